import json
import math
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from solekit.errors import SolekitError
from solekit.files.tables import write_table
from solekit.formats import read_insole, write_insole
from solekit.gait.steps import measure_steps, summarise
from solekit.runs.band import Band
from solekit.runs.logs import parse_log
from solekit.runs.report import report_runs
from solekit.simulation.running import simulate_runners
from solekit.strike import starter_model
from tests.host.runs.made_logs import step_row, steps_at, write_log


@pytest.fixture
def summary(no_drawing):
    """Call with a report's arguments for its table. Drawing is left out, as it is slow."""
    return lambda *sources, **options: report_runs(sources, **options).summary.set_index("phase")


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    labels = simulate_runners(folder, runners=1, duration_s=10)
    return folder / "recordings", labels


@pytest.fixture
def study(tmp_path):
    """The logs' numbers started again after an erase, and each start placed its own band."""
    logs = tmp_path / "logs"
    after, during = [6] * 60 + [12] * 40, [12] * 20 + [2] * 10 + [6] * 70
    write_log(logs, steps_at(after, band=(-2, 2)), phase="after", number=1, feedback=False)
    write_log(logs, steps_at([12] * 100, band=(5, 9)), phase="before", number=2, feedback=False)
    write_log(logs, steps_at(during, band=(4, 8), cued=True), phase="feedback", number=1)
    return logs


def test_a_log_gives_the_figures_that_it_was_made_with(summary, tmp_path):
    rows = steps_at([10, 2] * 50 + [-4, -4] * 10, band=(0, 5), cued=True)
    row = summary(write_log(tmp_path, rows)).loc["run"]
    expected = {
        "steps": 120,
        "duration_s": 119 * 0.4 + 0.18,
        "fsa_deg": (500 + 100 - 80) / 120,
        "left_fsa_deg": (500 - 40) / 60,
        "right_fsa_deg": (100 - 40) / 60,
        "forefoot_pct": 100 / 6,
        "rearfoot_pct": 500 / 12,
        "below_pct": 100 / 6,
        "in_band_pct": 500 / 12,
        "above_pct": 500 / 12,
        "in_band_s": 50 * 0.4,
        "cues": 70,
        "cadence_steps_per_min": 150,
        "left_stance_duration_s": 0.22,
        "stance_symmetry_pct": 20,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)


def test_pauses_and_doubtful_steps_count_for_nothing(summary, tmp_path):
    rows = [
        *steps_at([4] * 10, band=(0, 5)),
        step_row(1000, 40, band=(0, 5), novelty=3),
        step_row(1001, math.nan, band=(0, 5), quality=4),
    ]
    row = summary(write_log(tmp_path, rows)).loc["run"]
    assert (row["steps"], row["measured_steps"], row["unfamiliar_steps"]) == (12, 10, 1)
    assert (row["fsa_deg"], row["in_band_pct"]) == (4, 100)
    assert row["duration_s"] == pytest.approx(10 * 0.4 + 2 * 0.18)


def test_phases_are_in_order_and_held_to_the_feedbacks_band(summary, study):
    table = summary(study)
    assert list(table.index) == ["before", "feedback", "after"]
    assert list(table["in_band_pct"]) == [0, 70, 60]
    assert list(table["fsa_change_deg"]) == pytest.approx([0, -5.2, -3.6])
    assert list(table["cues"]) == [0, 30, 0]
    assert set(table["left_band_high_deg"]) == {8}


def test_an_order_that_rests_on_names_is_called_a_guess(no_drawing, study):
    assert "guessed from the phases' names" in " ".join(report_runs(study).caveats)


def test_a_given_band_judges_every_phase_anew(summary, study):
    assert list(summary(study, band=Band(10, 14, relative=False))["in_band_pct"]) == [100, 20, 40]
    from_first_steps = summary(study, band=Band(-11, -9))
    assert list(from_first_steps["in_band_pct"]) == [0, 10, 0]


def test_runners_keep_their_own_bands(summary, study):
    write_log(study, steps_at([1] * 9, band=(0, 2)), runner="R02", phase="other", feedback=False)
    assert summary(study).loc["other", ["runner", "in_band_pct"]].tolist() == ["R02", 100]


def test_logs_of_one_phase_add_up_and_copies_count_once(summary, tmp_path):
    first = write_log(tmp_path / "a", steps_at([1] * 10))
    write_log(tmp_path / "a", steps_at([3] * 30), number=2, runner="r01")
    shutil.copy(first / "board.log", tmp_path / "0001.log")
    row = summary(tmp_path / "a", first, tmp_path / "0001.log").loc["run"]
    assert (row["steps"], row["fsa_deg"], row["cadence_steps_per_min"]) == (40, 2.5, 150)


def test_a_table_of_steps_gives_what_its_log_gives(summary, study, tmp_path):
    logs = [parse_log(path.read_bytes(), "log").steps for path in study.rglob("board.log")]
    logs.sort(key=lambda steps: ["before", "feedback", "after"].index(steps["phase"][0]))
    write_table(tmp_path / "steps.csv", pd.concat(logs).assign(runner="007"))
    expected = summary(study).assign(runner="007")
    found = summary(tmp_path / "steps.csv")
    assert found.pop("caveat").str.contains("does not say").all()
    pd.testing.assert_frame_equal(found, expected.drop(columns="caveat"))


def test_recordings_give_the_true_angles_and_the_pace_of_solekit_steps(summary, simulated):
    folder, labels = simulated
    names = ["sim01_rearfoot", "sim01_midfoot"]
    paths = [folder / f"{name}.csv.gz" for name in names]
    table = summary(*paths, runner="A", band=Band(baseline_steps=5))
    assert list(table.index) == names
    true_deg = labels.groupby("recording")["fsa_deg"].mean()[names]
    assert np.abs(table["fsa_deg"] - true_deg).max() < 5
    assert table["in_band_pct"].iloc[0] > 70
    assert table["below_pct"].iloc[1] > 75  # the first phase placed the band

    measured = summarise(measure_steps(read_insole(paths[0]), starter_model()))
    ours = table.iloc[0]
    assert ours["cadence_steps_per_min"] == pytest.approx(
        measured["median"]["cadence_steps_per_min"], abs=0.01
    )
    assert ours["stance_symmetry_pct"] == measured["symmetry_pct"]["stance_duration_s"]


def test_recordings_are_different_runners_even_if_namesakes(summary, simulated, tmp_path):
    for day in ("monday", "tuesday"):
        (tmp_path / day).mkdir()
        shutil.copy(simulated[0] / "sim01_natural.csv.gz", tmp_path / day / "run.csv.gz")
    assert summary(*tmp_path.glob("*/run.csv.gz"))["runner"].nunique() == 2


def test_the_page_is_self_contained_and_keeps_text_as_text(tmp_path):
    runner, caveat = "=<script>$x^$", "Unvalidated: a trial."
    for number, phase in enumerate(["before", "_<b>", "after"]):
        rows = steps_at([5, 6] * 9, band=(0, 5.5), cued=True)
        write_log(
            tmp_path, rows, runner=runner, phase=phase, number=number, virtual=True, caveat=caveat
        )
    page, table = report_runs([tmp_path]).save(tmp_path / "out" / "run.html")
    html = page.read_text("utf-8")
    assert re.findall("<h2>(.*?)</h2>", html) == [
        "Angle over time",
        "Before, during and after feedback",
        "Time in the band",
        "Left against right",
        "Terms and methods",
        "How this page was made",
        "Tables and figures",
    ]
    assert "Simulated data" in html
    assert "Simulated data" in (page.parent / "run_files" / "time_in_band.svg").read_text("utf-8")
    assert caveat in html
    assert not re.search(
        r"<script|<b>|<link|(src|href)=\"(?!data:|\./)|\bnan\b", re.sub('base64,[^"]*', "", html)
    )
    assert list(pd.read_csv(table)["runner"]) == [f"'{runner}"] * 3


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning:matplotlib")
@pytest.mark.parametrize("rows", [steps_at([5]), steps_at([math.nan] * 4, quality=2)])
def test_a_single_step_or_none_with_an_angle_still_gives_a_page(rows, tmp_path):
    assert "No step was judged" in report_runs([write_log(tmp_path, rows)]).html()


def test_a_cut_log_and_an_empty_phase_are_told(summary, tmp_path):
    log = write_log(tmp_path, steps_at([5] * 60)) / "board.log"
    log.write_bytes(log.read_bytes()[:-9])
    write_log(tmp_path, [], phase="after")
    write_log(tmp_path, [], runner="only calibrated")
    made = report_runs([tmp_path])
    assert list(made.summary["steps"]) == [50]
    cut, empty = made.caveats
    assert "cut or damaged" in cut
    assert "(R01, after)" in empty
    assert "(only calibrated, run)" in empty


def test_bad_input_is_refused_by_its_cause(summary, simulated, tmp_path):
    with pytest.raises(SolekitError, match=r"holds no board\.log"):
        summary(tmp_path)
    with pytest.raises(SolekitError, match="There is no file"):
        summary(tmp_path / "absent.csv")
    (tmp_path / "board.log").write_text("something else")
    with pytest.raises(SolekitError, match="not a solekit log"):
        summary(tmp_path)
    header = "side,quality,contact_time_s,stance_duration_s,fsa_deg,novelty\n"
    (tmp_path / "steps.csv").write_text(f"{header}left,ok,1,0.2,5,0\nmiddle,ok,2,0.2,5,0\n")
    with pytest.raises(SolekitError, match="line 3: side is 'middle'"):
        summary(tmp_path / "steps.csv")
    recording = read_insole(simulated[0] / "sim01_natural.csv.gz")
    at_rest = {
        side: replace(foot, force_n=0 * foot.force_n) for side, foot in recording.feet.items()
    }
    with pytest.raises(SolekitError, match="no step to report on"):
        summary(replace(recording, feet=at_rest))
    with pytest.raises(SolekitError, match="low end first"):
        Band(3, -3)


def test_the_command_leaves_a_recording_of_the_same_name_alone(solekit, simulated, tmp_path):
    write_insole(tmp_path / "run.csv", read_insole(simulated[0] / "sim01_natural.csv.gz"))
    before = (tmp_path / "run.csv").read_bytes()
    arguments = ["run.csv", "-o", "run.html", "--band", -90, 90, "--absolute", "--json"]
    result = json.loads(solekit("report", *arguments, cwd=tmp_path).stdout)
    assert (result["report"], result["csv"]) == ("run.html", "run_phases.csv")
    assert result["phases"][0]["in_band_pct"] == 100
    refused = solekit("report", "run.csv", "-o", "run.csv", cwd=tmp_path)
    assert "is not a page" in refused.stderr
    assert (tmp_path / "run.csv").read_bytes() == before


def test_a_table_that_a_spreadsheet_saved_keeps_its_place_and_its_sides(summary, tmp_path):
    before = write_log(tmp_path, steps_at([12] * 10), phase="before")
    after = write_log(tmp_path, steps_at([5] * 10), phase="after") / "board.log"
    steps = parse_log(after.read_bytes(), "log").steps.assign(date="01/05/2026")
    write_table(tmp_path / "steps.csv", steps.assign(side=steps["side"].str[0].str.upper()))
    assert summary(tmp_path / "steps.csv", before).loc["after", "fsa_change_deg"] == -7


def test_a_short_first_run_is_the_baseline_all_the_same_and_is_told(no_drawing, tmp_path):
    for phase, rows in {"a": steps_at([20] * 10), "b": steps_at([5] * 100)}.items():
        write_log(tmp_path, rows, phase=phase, number=len(rows))
    made = report_runs(tmp_path, band=(-17, -13))
    assert made.summary["in_band_pct"].iloc[1] == 100
    assert "too short: the left foot has 5 of 20 steps" in " ".join(made.caveats)


def test_a_band_that_an_old_board_placed_anew_does_not_move_a_controls_target(summary, tmp_path):
    for number, angle_deg in enumerate([20, 5], start=1):
        rows = steps_at([angle_deg] * 40)
        rows += [step_row(at, angle_deg, band=(angle_deg - 3, angle_deg + 3)) for at in (40, 41)]
        write_log(tmp_path, rows, phase=str(number), number=number, feedback=False)
    assert list(summary(tmp_path)["in_band_pct"]) == [100, 0]
