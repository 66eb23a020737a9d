import io
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from solekit.errors import SolekitError
from solekit.formats import write_insole
from solekit.gait.steps import measure_steps, summarise
from tests.host.formats.command import run, run_json
from tests.host.gait.strides import lose, strides


@pytest.mark.parametrize("preload_n", [0, 35])
def test_running_matches_the_closed_forms(preload_n):
    steps = measure_steps(strides(preload_n=preload_n))
    typical = steps.median(numeric_only=True)
    above_50_s = 0.25 * (1 - 2 * np.arcsin(50 / 1600) / np.pi)
    rise_s = (0.25 - above_50_s) / 2 + np.array([0.2, 0.8]) * 0.13 * typical["stance_duration_s"]
    rate_n_per_s = np.diff(1600 * np.sin(np.pi * rise_s / 0.25))[0] / np.diff(rise_s)[0]
    assert steps["side"].tolist() == ["left", "right"] * 10
    assert typical["stance_duration_s"] == pytest.approx(above_50_s, abs=1e-4)
    assert typical["flight_time_s"] == pytest.approx(0.35 - above_50_s, abs=0.01)
    assert typical["double_support_s"] == 0
    assert typical["cadence_steps_per_min"] == pytest.approx(120 / 0.7, abs=0.1)
    assert typical["peak_force_n"] == pytest.approx(1600, abs=1)
    assert typical["impulse_n_s"] == pytest.approx(1600 * 0.25 * 2 / np.pi, rel=0.005)
    assert typical["loading_rate_n_per_s"] == pytest.approx(rate_n_per_s, rel=0.01)
    assert typical["cop_mean_x_frac"] == pytest.approx(0.46, abs=0.003)
    assert typical["cop_landing_x_frac"] < 0.26 < 0.66 < typical["cop_leaving_x_frac"]
    assert steps["cop_mean_y_frac"].isna().all()


def test_walking_has_double_support_and_no_flight():
    steps = measure_steps(strides(stance_s=0.7, stride_s=1.1, peaks_n=(800, 800)))[:-1]
    assert (steps["flight_time_s"] == 0).all()
    above_50_s = 0.7 * (1 - 2 * np.arcsin(50 / 800) / np.pi)
    assert steps["double_support_s"].tolist() == pytest.approx([above_50_s - 0.55] * 19, abs=0.01)


def test_symmetry_is_positive_when_left_is_more():
    steps = measure_steps(strides(peaks_n=(1650, 1350)))
    assert steps["peak_force_symmetry_pct"][:-1].tolist() == pytest.approx([20] * 19, abs=0.1)
    assert summarise(steps)["symmetry_pct"]["impulse_n_s"] == pytest.approx(20, abs=0.3)


def test_a_dropout_neither_makes_nor_splits_a_step():
    recording = lose(lose(strides(), "left", 1.28, 1.36), "right", 2.6, 2.8)  # stance, swing
    steps = measure_steps(recording)
    assert len(steps) == 20
    assert steps.index[steps["quality"] == "gap"].tolist() == [2]
    assert steps.loc[2, ["peak_force_n", "impulse_n_s", "flight_time_s"]].isna().all()


def test_a_step_lost_in_a_dropout_does_not_halve_the_cadence():
    steps = measure_steps(lose(strides(), "left", 1.8, 2.3))
    assert len(steps) == 19
    assert steps["cadence_steps_per_min"].count() >= 13
    assert steps["cadence_steps_per_min"].min() > 171
    assert steps["flight_time_s"].max() < 0.12


def test_a_recording_without_steps_gives_the_header_and_says_why(tmp_path):
    write_insole(tmp_path / "still.csv", strides(peaks_n=(0, 0)))
    result = run("steps", tmp_path / "still.csv")
    assert result.stdout.startswith("side,contact_time_s,stance_duration_s,")
    assert result.stdout.count("\n") == 1
    assert "No whole step" in result.stderr
    assert run_json("steps", tmp_path / "still.csv")["median"]["peak_force_n"] is None


def test_one_zone_gets_timing_and_the_reason_for_no_features(shared_data):
    result = run("steps", shared_data / "formats/loadsol/fixed_1zone_run.txt")
    steps = pd.read_csv(io.StringIO(result.stdout))
    assert steps["stance_duration_s"].median() == pytest.approx(0.3175, abs=0.005)
    assert steps["impulse_ratio_fore"].isna().all()
    assert "one force for the whole foot" in result.stderr


@pytest.mark.parametrize("peak", [3.0, 60_000])
def test_volts_and_counts_get_times_but_no_forces(tmp_path, peak):
    write_insole(tmp_path / "log.csv", strides(peaks_n=(peak, peak), preload_n=peak / 10))
    found = run_json("steps", tmp_path / "log.csv", "--columns", "time_s,left_heel,left_fore,-,-")
    assert found["steps"] == 10
    assert found["left"]["cadence_steps_per_min"] == pytest.approx(171.4, abs=0.1)
    assert found["left"]["peak_force_n"] is None


def test_a_model_adds_angles_for_many_cells_and_refuses_one_zone(shared_data):
    model = files("solekit.strike") / "starter.model"
    file = shared_data / "formats/moticon/walk_fast.txt"
    walk = run_json("steps", file, "--model", model, "--no-imu")
    assert all(step["strike"] in ("midfoot", "rearfoot") for step in walk["rows"])
    assert np.median([step["fsa_deg"] for step in walk["rows"]]) > 8  # walkers land on the heel
    assert walk["median"]["fsa_deg"] is None  # but a model of running is not to be trusted there
    with pytest.raises(SolekitError, match="one force for the whole foot"):
        run("steps", shared_data / "formats/loadsol/fixed_1zone_run.txt", "--model", model)


def test_a_treadmills_file_gives_the_labelled_contacts(shared_data):
    running = shared_data / "running"
    labels = pd.read_csv(running / "labels.csv").query("recording == 'RBDS021_25'")
    found = run_json("steps", running / "raw/RBDS021runT25forces.txt.gz")
    times_s = [step["contact_time_s"] for step in found["rows"]]
    assert times_s == pytest.approx(labels["contact_time_s"].tolist(), abs=1e-4)
    assert found["median"]["cadence_steps_per_min"] == pytest.approx(
        60 / np.diff(times_s).mean(), abs=2
    )
    with pytest.raises(SolekitError, match="It holds markers"):
        run("steps", running / "raw/RBDS021static.txt.gz")


def test_a_plates_missing_sample_loses_one_step_and_does_not_halve_the_cadence(tmp_path):
    feet = lose(strides(), "left", 1.3, 1.301).feet
    total_n = feet["left"].total_n + feet["right"].total_n
    table = pd.DataFrame({"time_s": feet["left"].time_s, "Fx": 0, "Fy": 0, "Fz": total_n})
    table.to_csv(tmp_path / "belt.csv", index=False)
    found = run_json("steps", tmp_path / "belt.csv")
    cadences = {step["cadence_steps_per_min"] for step in found["rows"]}
    assert (found["steps"], cadences) == (19, {171.43, None})
    assert "lacks 1 samples" in found["notes"][0]
