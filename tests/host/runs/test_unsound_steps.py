"""A report leaves out what a faulty cell, hopping or an unfamiliar step would distort."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import solekit
from solekit.files.tables import write_table
from solekit.runs.logs import parse_log
from tests.host.runs.made_logs import steps_at, write_log

pytestmark = pytest.mark.usefixtures("no_drawing")


@pytest.fixture(scope="module")
def run(simulated_runners):
    return simulated_runners.recording("sim01_rearfoot")


def with_dead_left_heel(run):
    left = run.feet["left"]
    return replace(run, feet={**run.feet, "left": replace(left, force_n=left.force_n * [0, 1])})


def as_table(run, folder):
    write_table(folder / "steps.csv", solekit.steps(run, "starter").table)
    return folder / "steps.csv"


def as_log_with_samples(run, folder):
    """The board has judged every step, as it knows nothing of the fault."""
    log = parse_log((write_log(folder, steps_at([0])) / "board.log").read_bytes(), "log")
    steps = solekit.predict_steps(run, "starter").drop(columns=["fault", "gait"])
    steps = steps.fillna({"fsa_deg": -9, "novelty": 0}).assign(quality="ok", verdict="in_band")
    return replace(log, steps=steps.assign(band_low_deg=-30, band_high_deg=30), samples=run)


@pytest.mark.parametrize("form", [lambda run, _: run, as_table, as_log_with_samples])
def test_a_faulty_foot_is_left_out_with_a_note(form, run, tmp_path):
    sound = solekit.report(run).summary.iloc[0]
    report = solekit.report(form(with_dead_left_heel(run), tmp_path))
    row = report.summary.iloc[0]
    assert row["fsa_deg"] == pytest.approx(sound["right_fsa_deg"], abs=0.001)
    assert np.isnan([row["left_fsa_deg"], row["stance_symmetry_pct"]]).all()
    assert row["faulty_steps"] == row["steps"] - row["measured_steps"] > 10
    assert "left steps have a fault (dead cell heel)" in report.html()


def test_losing_a_foot_is_no_change_of_angle(run):
    phases = [replace(run, name="before"), replace(with_dead_left_heel(run), name="after")]
    summary = solekit.report(phases, runner="R01").summary
    assert abs(summary["fsa_deg"].diff().iloc[1]) > 0.1
    assert summary["fsa_change_deg"].tolist() == [0, 0]


def test_hops_that_a_board_judged_are_left_out(tmp_path):
    log = parse_log((write_log(tmp_path, steps_at([5] * 40)) / "board.log").read_bytes(), "log")
    times_s = log.steps["contact_time_s"]
    hops = log.steps.assign(contact_time_s=times_s.mask(times_s.index % 2 == 1, times_s.shift()))
    report = solekit.report(replace(log, steps=hops))
    assert report.summary["measured_steps"].item() == 0
    assert "40 of 40 steps are hopping" in report.html()


def test_the_table_carries_the_caveat_of_its_angles(run, tmp_path):
    solekit.report(run, tmp_path / "r.html")
    assert pd.read_csv(tmp_path / "r_phases.csv")["caveat"].item().startswith("Unvalidated")


def test_the_models_steps_among_an_imus_are_not_judged_by_its_band(tmp_path):
    """The model reads 10 degrees lower, which would pass for a change of strike."""
    sources = (["imu"] * 8 + ["pressure"] * 2) * 12
    steps = pd.DataFrame(
        {
            "side": "left",
            "contact_time_s": 0.7 * np.arange(len(sources)),
            "stance_duration_s": 0.25,
            "fsa_deg": [18.0 if source == "imu" else 8.0 for source in sources],
            "fsa_source": sources,
            "quality": "ok",
            "novelty": 0,
        }
    )
    write_table(tmp_path / "steps.csv", steps)
    report = solekit.report(tmp_path / "steps.csv", tmp_path / "run.html")
    judged = pd.read_csv(tmp_path / "run_files" / "steps.csv").dropna(subset="band_low_deg")
    assert set(judged["fsa_source"]) == {"imu"}
    assert judged["verdict"].nunique() == 1
    assert "not judged against the band" in " ".join(report.caveats)
