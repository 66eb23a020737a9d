import itertools
import json
import os
import select
import signal
import subprocess
import sys
from contextlib import ExitStack

import pandas as pd
import pytest

from solekit.board.download import download
from solekit.board.ports import new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.virtual_runner import VirtualRunner
from solekit.errors import SolekitError
from solekit.live.view import view_board
from solekit.runs.band import Band
from solekit.runs.report import report_runs
from tests.host.live.watching import latest, news, until
from tests.host.runs.made_logs import steps_at

BAND = Band(1, 7, relative=False)


def test_forces_steps_and_pace_arrive_without_stopping_the_board(board, view):
    forces = until(lambda: latest(view, "forces"))
    assert forces["left"] == {"force_n": [600, 200], "cop_frac": [0.33, 0], "aligned_mm": None}
    assert forces["right"]["cop_frac"] is None
    board.aligned_mm[:2] = 88, -4
    until(lambda: latest(view, "forces")["left"]["aligned_mm"] == [88, -4])

    board.send_steps(steps_at([12, 3] * 3, band=(0, 5)))
    until(lambda: len(news(view, "step")) == 6)
    seen = [(step["side"], step["strike"], step["words"]) for step in news(view, "step")[:2]]
    assert seen == [("left", "rearfoot", "Too high"), ("right", "midfoot", "In the band")]
    board.send_status()
    until(lambda: latest(view, "pace").get("cadence_steps_per_min") == pytest.approx(150))
    assert latest(view, "pace")["stance_symmetry_pct"] == pytest.approx(20)
    assert [caveat[:9] for caveat in latest(view, "setup")["caveats"]] == ["Simulated", "Unvalidat"]
    assert b"\x03" not in board.received


def test_faults_are_named(board, view):
    board.status |= {"faulty_cells": [3], "log_minutes_left": 0, "log_full": True}
    board.send_status()
    cell, log = until(lambda: latest(view, "health")["problems"])
    assert "right foot: fore" in cell
    assert "log is full" in log
    assert latest(view, "health")["faulty_cells"] == {"left": [], "right": ["fore"]}


def test_the_recording_and_the_band_outlast_unplugging_and_a_restart(board, view):
    view.monitor.record(True)
    view.set_band(BAND)
    until(lambda: latest(view, "bands") == {"left": [1, 7], "right": [1, 7]})
    board.send_steps(steps_at([2] * 4))
    until(lambda: len(news(view, "step")) == 4)

    board.unplug()
    until(lambda: latest(view, "health")["link"] == "lost")
    assert len(pd.read_csv(view.monitor.recorded[0])) == 4
    with pytest.raises(SolekitError, match="not connected"):
        view.set_band(Band(0, 1, relative=False))
    board.restart()
    board.plug_in()
    until(lambda: board.status["bands_deg"] == [(1, 7)] * 2)
    board.send_steps(steps_at([4] * 4))
    until(lambda: latest(view, "recording")["steps"] == 8)

    board.restart()
    until(lambda: board.status["bands_deg"] == [(1, 7)] * 2)
    board.send_steps(steps_at([6] * 4))
    until(lambda: latest(view, "recording")["steps"] == 12)
    assert b"\x03" not in board.received

    report = report_runs(view.monitor.recorded)
    row = report.summary.iloc[0]
    assert row[["runner", "phase", "origin"]].tolist() == ["R01", "feedback", "simulated"]
    assert row[["steps", "fsa_deg", "cadence_steps_per_min"]].tolist() == [12, 4, 150]
    assert "Unvalidated: a trial." in report.caveats


def test_the_next_runner_does_not_get_the_last_ones_band(board, view):
    view.set_band(BAND)
    until(lambda: latest(view, "bands")["left"])
    board.description["runner"] = "R02"
    board.restart()
    until(lambda: latest(view, "setup")["runner"] == "R02")
    until(lambda: latest(view, "forces"))
    assert board.status["bands_deg"] == [None, None]


def test_a_board_that_cannot_measure_says_why(board, tmp_path):
    board.status["state"] = "uncalibrated"
    with view_board(board.port) as view:
        assert "solekit calibrate" in latest(view, "health")["problems"][0]
    board.status["state"] = "replay_only"
    with pytest.raises(SolekitError, match="no sensors"), view_board(board.port):
        pass
    with pytest.raises(SolekitError, match="cannot be opened"), view_board(str(tmp_path / "none")):
        pass
    with pytest.raises(SolekitError, match="keeps its own baseline"):
        view_board(board.port, band=Band(baseline_steps=5))


# A shell's & ignores Ctrl-C. `preexec_fn` could undo that, but may deadlock beside threads.
INTERRUPTIBLE = """
import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("solekit", run_name="__main__")
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_ending_of_the_command_loses_a_step(board, tmp_path, ending):
    command = [
        sys.executable,
        "-c",
        INTERRUPTIBLE,
        "live",
        "--port",
        board.port,
        "--record",
        "--json",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["url"].startswith("http://127.0.0.1:")
            board.send_steps(steps_at([5] * 7))
            (path,) = tmp_path.glob("live_*.csv")
            if ending == signal.SIGKILL:  # after Ctrl-C, it takes what is still on its way
                until(lambda: path.read_text().count("\n") == 8)
        finally:
            process.send_signal(ending)
    assert process.returncode == (0 if ending == signal.SIGINT else -ending)
    assert list(pd.read_csv(path)["fsa_deg"]) == [5] * 7


@pytest.mark.full
def test_the_real_firmware_takes_the_band_and_logs_what_was_recorded(recording, tmp_path):
    with new_virtual_board() as virtual:
        runner = VirtualRunner(virtual, load_profile("pico-4"))
        runner.put_on()
        with view_board(virtual.port, band=BAND, folder=tmp_path, record=True) as view:
            until(lambda: latest(view, "bands") == {"left": [1, 7], "right": [1, 7]})
            force_n = runner.forces_n(recording)
            runner.play(force_n, speed=4)
            runner.play(0 * force_n[:200], speed=2).wait()
            until(lambda: latest(view, "forces"))
            in_force = {"low_deg": 1, "high_deg": 7, "relative": False, "feedback": True}
            assert latest(view, "target").items() >= in_force.items()
        logged = download(tmp_path / "logs", virtual.port)[-1].folder / "steps.csv"
    logged, recorded = pd.read_csv(logged), pd.read_csv(view.monitor.recorded[0])
    assert logged.pop("started").iloc[0] <= recorded["started"].iloc[0]
    assert (recorded["band_high_deg"] == 7).sum() > 20
    recorded = recorded.sort_values("contact_time_s", ignore_index=True)
    pd.testing.assert_frame_equal(
        recorded[logged.columns], logged.tail(len(recorded)).reset_index(drop=True)
    )


@pytest.mark.full
def test_the_view_and_its_recording_resume_when_a_virtual_board_is_started_again(
    simulated_runners, tmp_path
):
    recording = simulated_runners.files["sim01_rearfoot"]
    command = [sys.executable, "-m", "solekit", "board", "--play", recording]
    with ExitStack() as cleanup:

        def serve():
            process = cleanup.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            cleanup.callback(process.kill)
            return process, process.stdout.readline().decode().strip()

        first, port = serve()
        view = cleanup.enter_context(view_board(port, folder=tmp_path, record=True))
        until(lambda: latest(view, "recording")["steps"] > 2)
        first.kill()
        until(lambda: latest(view, "health")["link"] == "lost")
        before = latest(view, "recording")["steps"]

        strangers = [os.openpty() for _ in range(4)]  # terminals that take the old port's name
        for descriptor in itertools.chain(*strangers):
            cleanup.callback(os.close, descriptor)
        assert serve()[1] != port
        until(lambda: latest(view, "recording")["steps"] > before + 2)
        assert not select.select([master for master, _ in strangers], [], [], 0)[0]
    assert set(pd.read_csv(view.monitor.recorded[0])["part"]) == {1, 2}
