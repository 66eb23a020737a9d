"""The board's commands, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from solekit.board.calibration_fit import POSES
from solekit.board.compiling import compile_model
from solekit.errors import SolekitError
from solekit.strike import starter_model
from tests.host.board.models import wide_network


def refusal(done):
    assert done.returncode == 1
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def test_compile_reports_size_cost_and_error(solekit, tmp_path):
    starter_model().save(tmp_path / "m")
    result = json.loads(solekit("compile", tmp_path / "m", "-o", tmp_path / "out", "--json").stdout)
    assert (result["backend"], result["target"]) == ("c", "cortex-m0plus")
    assert 0 < result["max_error"] <= 0.02
    assert 1000 < result["bytes"] <= 8000
    assert result["instructions"] > 500
    assert sorted(path.name for path in tmp_path.glob("out/model.*")) == result["files"]


def test_an_xtensa_board_gets_the_python_back_end(tmp_path):
    assert compile_model(starter_model(), tmp_path, board="esp32").files == [
        "model.mpy",
        "model.py",
    ]


def test_compile_refuses_what_will_not_fit_and_writes_nothing(tmp_path):
    with pytest.raises(SolekitError, match=r"esp32 has 40,000 beside the firmware.*--max-bytes"):
        compile_model(wide_network(), tmp_path / "out", board="esp32")
    assert list(tmp_path.iterdir()) == []


def test_bad_input_gets_one_message(solekit, tmp_path):
    (tmp_path / "cut.model").write_bytes(starter_model().to_bytes()[:3000])
    assert "cut.model is damaged" in refusal(
        solekit("flash", tmp_path / "cut.model", "--port", "sim")
    )
    assert "no such port" in refusal(solekit("flash", "--port", tmp_path / "ttyACM9"))
    assert "lacks solekit" in refusal(solekit("doctor", "--port", "sim"))
    assert "low end first" in refusal(solekit("start", "--runner", "A", "--band", 5, 1))


def test_board_serves_a_port_until_it_is_stopped():
    command = [sys.executable, "-m", "solekit", "board"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as board:
        mpremote = [sys.executable, "-m", "mpremote", "connect", board.stdout.readline().strip()]
        listing = subprocess.run([*mpremote, "ls"], capture_output=True, text=True, timeout=60)
        board.terminate()
    assert (listing.stdout.strip(), board.returncode) == ("ls :", 0)


@pytest.mark.full
def test_a_day_in_the_lab(wearer, solekit, simulated_runners, tmp_path):
    port = ["--port", wearer.port, "--json"]
    command = [sys.executable, "-m", "solekit", "calibrate", "--runner", "=R2", "--body-mass", "70"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*command, *port], text=True, **pipes) as calibrating:
        calibrating.stderr.readline()
        for pose in POSES:
            assert pose.instruction in calibrating.stderr.readline()
            wearer.runner.take_pose(pose)
            print(file=calibrating.stdin, flush=True)
        cells = json.load(calibrating.stdout)["cells"]
    assert [cell["rising"] for cell in cells] == wearer.runner.sensors.rising.tolist()

    wearer.rest(1)
    options = ["--runner", "=r2", "--phase", "../up", "--band", -10, -4, "--silent", "5-7"]
    started = json.loads(solekit("start", *options, *port).stdout)
    assert started["silent_min"] == [[5, 7]]
    assert started["log_minutes_left"] > 120
    force_n = wearer.runner.forces_n(simulated_runners.recording("sim01_rearfoot"))
    wearer.play(np.pad(force_n, ((50, 50), (0, 0))))

    last = json.loads(solekit("download", "-o", tmp_path / "logs", *port).stdout)["logs"][-1]
    assert last["steps"] > 20
    assert Path(last["folder"]).parent == tmp_path / "logs"
    assert (
        (Path(last["folder"]) / "steps.csv").read_text().splitlines()[1].startswith("'=R2,../up,")
    )
