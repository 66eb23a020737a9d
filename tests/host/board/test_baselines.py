"""A runner's target stays put on the board, until somebody asks for a new one."""

from dataclasses import replace

import numpy as np
import pytest

from solekit.board.flashing import flash
from solekit.board.ports import connect
from solekit.board.settings import Session
from solekit.board.starting import start
from solekit.board.virtual_runner import NAME
from solekit.errors import SolekitError
from solekit.runs.reading import logged_run
from solekit.runs.summary import in_order
from solekit.strike.training import train
from tests.host.runs.made_logs import steps_at, write_log

BUTTON_PIN = 10
TARGET = {"band_deg": (-30, -5), "baseline_steps": 8}


@pytest.fixture
def run(wearer, simulated_runners):
    """Call with a strike and a duration, to run so and then stand."""

    def run_so(strike, duration_s=10):
        force_n = wearer.runner.forces_n(simulated_runners.recording(f"sim01_{strike}"))
        return wearer.play(np.pad(force_n[: 100 * duration_s], ((50, 250), (0, 0))))

    return run_so


def test_the_baseline_outlasts_power_cuts_and_erasing_and_the_order_is_kept(wearer, run):
    wearer.start(phase="z", **TARGET)
    run("rearfoot")
    bands_deg = np.array(wearer.status()["bands_deg"])
    wearer.virtual.cut_power()
    logs = wearer.logs(erase=True)
    wearer.start(phase="a", **TARGET)
    for _ in range(2):
        run("forefoot")
        logs += wearer.logs(erase=True)

    assert np.array(wearer.status()["bands_deg"]) == pytest.approx(bands_deg, abs=1e-4)
    first, *later = runs = [logged_run(log) for log in logs if len(log.steps)]
    assert in_order(runs[::-1]) == runs
    for number, (side, foot) in enumerate(first.steps.groupby("side")):
        placing = foot["fsa_deg"][foot["verdict"] == "baseline"]
        assert len(placing) == first.baselines[side].steps == 8
        assert bands_deg[number] == pytest.approx(
            sorted(placing)[4] + np.array([-30, -5]), abs=0.02
        )
    assert all((each.steps["verdict"] == "in_band").mean() > 0.9 for each in later)


def test_a_baseline_is_carried_by_its_logs_and_replaced_on_request(wearer, run, tmp_path):
    wearer.start(**TARGET)
    run("rearfoot")
    taken_deg = wearer.status()["baselines_deg"]
    wearer.logs()
    with connect(wearer.port) as board:
        start(Session(runner=NAME), board, new_baseline=True)
        assert board.status()["baselines_deg"] == [None, None]
        start(Session(runner=NAME), board, baseline_from=tmp_path / "logs")
        assert board.status()["baselines_deg"] == pytest.approx(taken_deg)
        strangers = write_log(tmp_path, steps_at([5] * 60))
        with pytest.raises(SolekitError, match="holds no baseline for simulated's left foot"):
            start(Session(runner=NAME), board, baseline_from=strangers)


def test_a_few_steps_are_no_baseline_and_half_of_them_are(wearer, run):
    run("rearfoot", 3)
    wearer.start()
    assert wearer.status()["baselines_deg"] == [None, None]
    run("rearfoot")
    wearer.start()
    assert None not in wearer.status()["baselines_deg"]


def test_holding_the_button_asks_for_a_new_baseline_and_a_knock_does_not(wearer, run):
    def press(duration_s):
        level = np.repeat([1, 0, 1], [200, round(100 * duration_s), 200])
        wearer.play(np.zeros((len(level), 4)), trigger=level)

    wearer.start(**TARGET)
    run("rearfoot")
    wearer.runner.circuit = replace(wearer.runner.circuit, trigger_pin=BUTTON_PIN)
    press(1.5)
    assert None not in wearer.status()["baselines_deg"]
    press(3.5)
    wearer.virtual.cut_power()
    assert "new_baseline" in wearer.logs()[-1].events["value"].tolist()
    assert wearer.status()["bands_deg"] == [None, None]


@pytest.mark.full
def test_another_models_angles_are_never_judged_by_it(wearer, run, simulated_runners):
    wearer.start(**TARGET)
    run("rearfoot")
    taken_deg = wearer.status()["baselines_deg"]
    assert flash(train(simulated_runners, model="linear").model, wearer.port).foreign_baseline
    assert 500 in [change.value for change in run("rearfoot")]  # "cannot measure"
    steps = wearer.logs()[-1].steps
    assert (set(steps["cue"]), steps["band_low_deg"].count()) == ({""}, 0)
    with pytest.raises(SolekitError, match="whose angles differ"):
        wearer.start(**TARGET)
    assert not flash("starter", wearer.port).foreign_baseline
    assert wearer.status()["baselines_deg"] == pytest.approx(taken_deg)
