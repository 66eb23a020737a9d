"""Faults, hops and weight shifts: found, marked, and kept out of summaries."""

from dataclasses import replace

import numpy as np
import pytest

from solekit.errors import SolekitError
from solekit.formats import read_insole, write_insole
from solekit.gait.angles import firmware_angles
from solekit.gait.detection import detect_steps
from solekit.gait.steps import measure_steps, summarise
from solekit.inspection.findings import inspect
from solekit.inspection.steps import list_steps
from solekit.recordings import InsoleRecording
from solekit.strike import predict_steps, starter_model
from tests.host.formats.command import run, run_json
from tests.host.gait.strides import lose, strides


def summary_of(cases, name, model=None):
    found = list_steps(cases / "steps" / name, model)
    return found.table, found.summary(), " ".join(found.notes)


def changed(recording, change):
    feet = {s: replace(f, force_n=change(f.force_n.copy())) for s, f in recording.feet.items()}
    return replace(recording, feet=feet)


def test_a_clean_run_has_only_the_models_caveat(cases):
    found = run_json("steps", cases / "steps/clean.csv", "--model", "starter")
    assert (found["steps"], found["steps_left_out"]) == (29, 0)
    assert found["median"]["peak_force_n"] == pytest.approx(1590, abs=1)
    assert found["median"]["fsa_deg"] == pytest.approx(14.5, abs=2)
    assert found["symmetry_pct"]["peak_force_n"] == pytest.approx(-3, abs=0.2)
    assert found["notes"] == [starter_model().about.caveat]
    assert "Unvalidated" in run("steps", cases / "steps/clean.csv", "--model", "starter").stderr


def test_clipped_steps_are_marked_and_left_out(cases):
    table, summary, notes = summary_of(cases, "saturated.csv", "starter")
    assert set(table["quality"]) == {"fault"}
    assert table[["peak_force_n", "fsa_deg"]].isna().all(axis=None)
    assert summary["median"]["peak_force_n"] is None
    assert "saturated" in notes


def test_only_the_steps_that_reach_the_ceiling_are_marked(cases):
    clean = read_insole(cases / "steps/clean.csv")
    left = clean.feet["left"]
    steps = detect_steps(clean).query("side == 'left'")
    peaks_n = np.array(
        [left.force_n[abs(left.time_s - t - 0.15) < 0.2, 1].max() for t in steps["contact_time_s"]]
    )
    ceiling_n = np.median(peaks_n) - 15
    marked = detect_steps(changed(clean, lambda f: f.clip(max=ceiling_n))).query("side == 'left'")
    assert (marked["quality"] == "fault").tolist() == (peaks_n >= ceiling_n).tolist()
    assert 0 < (peaks_n >= ceiling_n).sum() < len(peaks_n)


def test_a_dead_heel_marks_that_foot_and_gives_no_symmetry(cases):
    table, summary, notes = summary_of(cases, "dead_heel.csv", "starter")
    assert ((table["fault"] == "dead cell heel") == (table["side"] == "left")).all()
    assert set(summary["symmetry_pct"].values()) == {None}
    assert table["peak_force_symmetry_pct"].isna().all()
    assert summary["median"] == summary["right"]
    assert "14 of 14 left steps" in notes


def test_a_cell_is_dead_if_it_gives_only_noise():
    recording = strides(rate_hz=100)
    heel_n = recording.feet["right"].force_n[:, 0]
    heel_n[:] = np.random.default_rng(0).normal(3, 1, len(heel_n))
    steps = detect_steps(recording)
    assert ((steps["quality"] == "fault") == (steps["side"] == "right")).all()


@pytest.mark.parametrize("taken_over", [False, True])
def test_a_heel_that_fails_midway_is_told_from_a_change_to_the_forefoot(taken_over):
    recording = strides(rate_hz=100)
    late_n = recording.feet["left"].force_n[390:]
    late_n[:, 1] += late_n[:, 0] * taken_over
    late_n[:, 0] = 0
    faulty = detect_steps(recording).query("side == 'left'")["quality"] == "fault"
    assert faulty.tolist() == [False] * 4 + [not taken_over] * 6


def test_a_foot_that_is_never_loaded_is_named():
    notes = list_steps(strides(peaks_n=(1600, 0))).notes
    assert notes == ["The right foot is never loaded. Check its insole and connection."]


def test_minus_999_is_a_missing_sample(cases):
    table, summary, notes = summary_of(cases, "dropouts_as_minus_999.csv", "starter")
    assert ((table["quality"] == "gap") == (table["side"] == "left")).all()
    assert summary["median"]["fsa_deg"] == pytest.approx(16.8, abs=0.1)
    assert "impossible" in notes
    assert "impossible" in inspect(cases / "steps/dropouts_as_minus_999.csv")["problems"][0]


@pytest.mark.parametrize("code", [-1, -99, -9999, 9999, 65535])
def test_other_codes_for_a_lost_sample_are_missing_too(tmp_path, code):
    recording = strides(rate_hz=100)
    recording.feet["left"].force_n[128:133] = code
    write_insole(tmp_path / "run.csv", recording)
    lost = np.isnan(read_insole(tmp_path / "run.csv").feet["left"].total_n)
    assert np.flatnonzero(lost).tolist() == [128, 129, 130, 131, 132]


@pytest.mark.parametrize("offset_n", [-2, -120])
def test_an_insole_that_was_not_zeroed_loses_no_sample(tmp_path, offset_n):
    write_insole(tmp_path / "run.csv", changed(strides(rate_hz=100), lambda f: f + offset_n))
    assert read_insole(tmp_path / "run.csv").notes == ()


def test_counts_that_fall_under_load_give_the_same_steps(cases):
    falling, _, notes = summary_of(cases, "counts_fall_with_load.csv")
    rising, _, _ = summary_of(cases, "counts_rise_with_load.csv")
    assert falling["side"].tolist() == ["left", "right"] * 10
    assert falling["contact_time_s"][0] == pytest.approx(1.02, abs=0.005)
    assert falling.equals(rising)
    assert "fall under load" in notes


@pytest.mark.parametrize("name", ["heel_walk", "normal", "tiptoe"])
def test_real_counts_are_turned_over_only_if_they_were(shared_data, name):
    path = shared_data / f"formats/diy_fsr/cr_no_header_{name}.csv"
    rising = read_insole(path, columns="-,left_lateral,left_medial,left_heel,-", rate_hz=30)
    as_logged, turned = (list_steps(r) for r in (rising, changed(rising, lambda f: 1023 - f)))
    assert "fall under load" not in " ".join(as_logged.notes)
    assert turned.table["contact_time_s"].tolist() == pytest.approx(
        as_logged.table["contact_time_s"].tolist(), abs=0.001
    )


def test_a_shift_of_weight_does_not_end_standing(cases):
    table, _, _ = summary_of(cases, "weight_shift_while_standing.csv")
    assert table[["stance_duration_s", "baseline_n", "peak_force_n"]].to_numpy().tolist() == [
        [13.07, 0, 700]
    ]


@pytest.mark.parametrize(("from_s", "to_s"), [(2, None), (None, 13)])
def test_standing_that_the_recording_cuts_makes_no_contact(cases, from_s, to_s):
    path = cases / "steps/weight_shift_while_standing.csv"
    assert list_steps(path, from_s=from_s, to_s=to_s).table.empty


def test_a_new_preload_is_still_taken_as_one():
    recording = strides(rate_hz=100, stride_s=1.1, stance_s=0.7, peaks_n=(900, 900))
    recording.feet["left"].force_n[200:-30, 1] += 100
    last = detect_steps(recording).query("side == 'left'").iloc[-1]
    assert (last["quality"], last["baseline_n"]) == ("ok", pytest.approx(100, abs=1))


def test_an_early_impact_sets_the_loading_rate(cases):
    table, _, _ = summary_of(cases, "early_heel_impact.mot")
    assert table["loading_rate_n_per_s"].tolist() == pytest.approx([80_000], rel=0.01)


def test_short_dropouts_leave_a_step_its_forces(cases):
    table, summary, notes = summary_of(cases, "loadsol_short_dropouts.txt")
    assert table["quality"].tolist() == ["bridged"] * 9
    assert [summary[side]["peak_force_n"] for side in ("left", "right")] == pytest.approx(
        [800, 760], rel=0.01
    )
    assert "bridged" in notes


def test_a_short_dropout_at_the_landing_is_not_bridged():
    walk = lose(strides(stance_s=0.7, stride_s=1.1), "left", 1.59, 1.64)
    assert detect_steps(walk)["quality"].tolist().count("gap") == 1


def test_hopping_is_not_running(cases):
    table, summary, notes = summary_of(cases, "two_footed_hopping.csv", "starter")
    assert table["gait"].tolist() == ["hopping"] * 44
    assert table[["fsa_deg", "cadence_steps_per_min"]].isna().all(axis=None)
    assert summary["steps_left_out"] == 44
    assert "not running" in notes


@pytest.mark.parametrize(
    ("stance_s", "stride_s", "gait"),
    [
        (0.27, 0.45, "hopping"),
        (0.12, 0.45, "running"),
        (0.4, 0.75, "running"),
        (0.65, 1.0, "walking"),
    ],
)
def test_one_insole_tells_hops_from_sprinting_jogging_and_walking(stance_s, stride_s, gait):
    both = strides(stance_s=stance_s, stride_s=stride_s)
    one = InsoleRecording("one", both.rate_hz, {"left": both.feet["left"]})
    assert set(detect_steps(one)["gait"]) == {gait}


def test_a_light_runners_angles_are_flagged_but_a_boards_are_as_they_were(cases):
    table, summary, notes = summary_of(cases, "light_runner.csv", "starter")
    assert table["unfamiliar"].all()
    assert summary["median"]["fsa_deg"] is None
    assert "unfamiliar" in notes
    on_board = firmware_angles(read_insole(cases / "steps/light_runner.csv"), starter_model())
    assert on_board["fsa_deg"].tolist() == table["fsa_deg"].tolist()
    assert on_board["unfamiliar"].mean() < 0.5


def test_a_model_that_was_trained_on_light_runners_does_not_flag_them(cases):
    starter = starter_model()
    model = replace(starter, about=starter.about.model_copy(update={"lightest_peak_n": 600}))
    assert predict_steps(cases / "steps/light_runner.csv", model)["unfamiliar"].mean() < 0.5


def test_contact_times_use_the_full_rate():
    left, right = (strides(stance_s=stance_s, rate_hz=200).feet for stance_s in (0.252, 0.248))
    recording = InsoleRecording("run", 200, {"left": left["left"], "right": right["right"]})
    symmetry_pct = summarise(measure_steps(recording))["symmetry_pct"]["stance_duration_s"]
    assert symmetry_pct == pytest.approx(1.6, abs=0.3)
    host, board = (find(recording, starter_model()) for find in (predict_steps, firmware_angles))
    assert host["fsa_deg"].tolist() == board["fsa_deg"].tolist()


def test_from_and_to_choose_whole_steps_on_the_recordings_clock(tmp_path):
    write_insole(tmp_path / "run.csv", strides())
    rows = run_json("steps", tmp_path / "run.csv", "--from", 2, "--to", 3.35)["rows"]
    assert [row["contact_time_s"] for row in rows] == pytest.approx([2.25, 2.6, 2.95], abs=0.005)
    with pytest.raises(SolekitError, match=r"runs from 0 to 8\.498 s"):
        list_steps(tmp_path / "run.csv", from_s=60)
    with pytest.raises(SolekitError, match="not before"):
        list_steps(tmp_path / "run.csv", from_s=3, to_s=2)


@pytest.mark.full
def test_real_runners_raise_no_alarm(shared_data):
    files = sorted((shared_data / "running/recordings").iterdir())
    tables = [detect_steps(read_insole(file)) for file in files]
    assert sum(map(len, tables)) == 7172
    assert all((table[["quality", "gait"]] == ["ok", "running"]).all(axis=None) for table in tables)
