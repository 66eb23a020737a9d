"""The guides to feedback and to a study, command by command, on a pair of virtual boards."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from solekit.cli import app
from solekit.live.view import LiveView
from solekit_sim.running import draw_runner
from tests.guides import attached_shoes, blocks, commands_in
from tests.host.live.watching import latest, until

GUIDE = "guide-study.md"
HABIT_DEG = 12
RUN_S = {"before": 17, "training": 10, "retention": 10}
# What each runner changes by, from the training on. The even ones are the controls.
PLANTED_DEG = {"R01": -7, "R02": 1, "R03": -8, "R04": 0, "R05": -9, "R06": -1}
CONTROLS = ("R02", "R04", "R06")


@pytest.mark.full
def test_a_study_finds_the_planted_effect_and_none_in_the_controls(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    flash, *visits, report = commands_in(GUIDE)
    second_visit_at = [name for name, *_ in visits].index("download") + 1
    rng = np.random.default_rng(0)
    people = {code: draw_runner(rng) for code in PLANTED_DEG}

    with attached_shoes(monkeypatch) as shoes:
        app(flash, standalone_mode=False)
        for visit in (visits[:second_visit_at], visits[second_visit_at:]):
            for code, runner in people.items():
                shoes.lace_up(seed=rng.integers(1000))
                monkeypatch.setattr("sys.stdin", shoes.posing())
                for command in visit:
                    silent = ["--no-feedback"] * (command[0] == "start" and code in CONTROLS)
                    app(
                        [*(w.replace("R01", code) for w in command), *silent], standalone_mode=False
                    )
                    if command[0] == "start":
                        phase = command[command.index("--phase") + 1]
                        change_deg = 0 if phase == "before" else PLANTED_DEG[code]
                        shoes.run(runner, HABIT_DEG + change_deg, RUN_S[phase], rng)

    header, rows = blocks(GUIDE, "csv")[0].split("\n", 1)
    codes = list(people)
    rows = [
        rows.replace("R01", a).replace("R02", b) for a, b in zip(codes[::2], CONTROLS, strict=True)
    ]
    Path("plan.csv").write_text(f"{header}\n{''.join(rows)}")
    app(report, standalone_mode=False)

    phases = pd.read_csv("study_phases.csv")
    assert list(phases["phase"]) == list(RUN_S) * len(people)
    assert list(phases["duration_s"]) == pytest.approx(list(phases["phase"].map(RUN_S)), abs=1.5)
    assert (phases.groupby("runner")[["left_band_low_deg", "right_band_low_deg"]].std() < 0.02).all(
        axis=None
    )
    retention = phases[phases["phase"] == "retention"].groupby("group")["in_band_pct"]
    assert retention.min()["feedback"] > 60
    assert retention.max()["control"] < 25

    def at_retention(table):
        rows = pd.read_csv(f"study_files/{table}.csv")
        return rows.query("phase == 'retention' and foot == 'both'").set_index("group")

    changes, contrast = at_retention("changes"), at_retention("contrasts").loc["feedback"]
    assert changes.loc["feedback", "low_deg"] < -8 < changes.loc["feedback", "high_deg"] < 0
    assert changes.loc["control", "low_deg"] < 0 < changes.loc["control", "high_deg"]
    assert contrast["low_deg"] < -8 < contrast["high_deg"] < 0


@pytest.mark.full
def test_the_guide_to_feedback(monkeypatch, tmp_path):
    """The IMUs lie still, as if they had fallen off, so pressure has to take over."""

    def look_at_both_feet(view):
        until(lambda: set(latest(view, "forces")) == {"left", "right"})
        bands_deg.update(latest(view, "bands"))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(LiveView, "wait", look_at_both_feet)
    rng, bands_deg, angles_deg = np.random.default_rng(0), {}, iter([16, 9])
    runner = draw_runner(rng)
    with attached_shoes(monkeypatch, "pico-imu") as shoes:
        monkeypatch.setattr("sys.stdin", shoes.posing())
        for command in commands_in("guide-feedback.md"):
            port = ["--port", shoes.boards[0].port] * (command[0] == "doctor")
            shoes.rest()
            app([*command, *port], standalone_mode=False)
            if command[0] == "start":
                shoes.run(runner, next(angles_deg), 17, rng)
    phases = pd.read_csv("run_phases.csv").set_index("phase")
    assert list(phases.index) == ["before", "feedback"]
    assert phases.loc["feedback", "in_band_pct"] > 70
    assert bands_deg == {side: pytest.approx([6, 12], abs=1.5) for side in ("left", "right")}
    steps = pd.read_csv(next(Path("logs").glob("*_feedback_pair_*/steps.csv")))
    assert steps["contact_time_s"].diff().dropna().between(0.28, 0.42).all()
