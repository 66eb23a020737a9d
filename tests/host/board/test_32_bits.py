"""The firmware on a 32-bit MicroPython, which overflows and allocates where a board would."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.firmware import HEAP_TARGET_BYTES, write_slot
from benchmarks.imu_accuracy import simulated
from solekit.board.bundle import build_bundle
from solekit.board.download import download
from solekit.board.identity import installation_of
from solekit.board.parity import compare_steps
from solekit.board.ports import connect, new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.replay import replay_steps
from solekit.board.virtual_runner import VirtualRunner
from solekit.formats import read_insole
from solekit.gait.angles import firmware_angles
from solekit.strike import starter_model
from solekit.strike.training import train
from solekit_device import messages

pytestmark = pytest.mark.full
virtual = pytest.importorskip("solekit_sim.board.virtual", reason="it needs a pty")
PROFILE = load_profile("pico-4")


@pytest.fixture(params=[("micropython_x86", "x86"), ("micropython_arm", "armv6m")], ids=str)
def build(request):
    """A MicroPython's command, and the architecture to compile for."""
    return request.getfixturevalue(request.param[0]), request.param[1]


@pytest.fixture(scope="module")
def recording(shared_data):
    return read_insole(shared_data / "running" / "recordings" / "RBDS008_45.csv.gz")


@pytest.fixture(scope="module")
def with_imus(shared_data, recording):
    """The left heel never loads, so that the mean acceleration is worked out too."""
    labels = pd.read_csv(shared_data / "running" / "labels.csv").query(
        "recording == @recording.name"
    )
    made = simulated(shared_data / "running", recording.name, labels, 0, rate_hz=208, standing_s=3)
    left = replace(made.feet["left"], force_n=np.outer(made.feet["left"].total_n, [0, 1]))
    return replace(made, feet={**made.feet, "left": left})


@contextmanager
def board_of(command, architecture, model, calibrated_flash, folder):
    """Debian's MicroPython has no raw REPL, so the 64-bit board writes its files for it."""
    shutil.copytree(calibrated_flash, folder)
    models = {"strike": model}
    bundle = build_bundle(models, PROFILE, backend="c", architecture=architecture, virtual=True)
    with new_virtual_board(folder) as writer, connect(writer.port) as board:
        slot = installation_of(board).slot
        for name, content in bundle.files.items():
            board.repl.write_file(f"{slot}/{name}", content)
    with virtual.virtual_board(folder, micropython=command) as running:
        yield running, bundle.manifest


def strained(recording):
    """Forces near the limits, with noise and a drifting zero, at an odd rate with holes in it."""
    random, feet = np.random.default_rng(0), {}
    for (side, foot), gain in zip(recording.feet.items(), (5.0, 0.4), strict=True):
        time_s = np.arange(0, 29, 1 / 333)
        time_s = time_s[(time_s % 3.1 > 0.02) & (time_s % 7.7 > 0.2)]
        force_n = np.column_stack([np.interp(time_s, foot.time_s, cell) for cell in foot.force_n.T])
        force_n = gain * force_n - 3 * time_s[:, None] + random.normal(0, 5, force_n.shape)
        feet[side] = replace(foot, time_s=time_s, force_n=force_n.clip(max=9_999))
    return replace(recording, rate_hz=333, feet=feet)


@pytest.mark.parametrize("features", ["onset", "moore"])
def test_steps_and_features_are_the_hosts_bits(
    build, features, recording, with_imus, simulated_runners, calibrated_flash, tmp_path
):
    model = starter_model()
    if features == "moore":
        model = train(simulated_runners, model="linear", features=features).model
    with (
        board_of(*build, model, calibrated_flash, tmp_path / "board") as (running, manifest),
        connect(running.port) as board,
    ):
        board.frames.expect(messages.STATUS, timeout_s=60)
        for each in (recording, strained(recording), *[with_imus] * (features == "onset")):
            on_board = replay_steps(board, each, manifest["models"]["strike"])
            steps, mismatched, _ = compare_steps(firmware_angles(each, model), on_board)
            assert steps > 70
            assert mismatched == 0
        assert features != "onset" or on_board["fsa_imu_deg"].count() > 70


def test_sampling_allocates_nothing_and_the_firmware_fits_its_heap(build, recording, tmp_path):
    command, architecture = build
    write_slot(tmp_path, PROFILE, recording, architecture)
    script = ["-c", "import firmware_loop", tmp_path, "2000", "samples"]
    done = subprocess.run([*command, *script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["heap_bytes"] < HEAP_TARGET_BYTES


def test_a_long_run_loses_no_step_and_no_memory(
    micropython_x86, recording, calibrated_flash, tmp_path, pytestconfig
):
    """The microsecond clock wraps every 18 minutes. `--run-minutes` sets the length."""
    folder, model = tmp_path / "board", starter_model()
    with board_of(micropython_x86, "x86", model, calibrated_flash, folder) as (running, _):
        runner = VirtualRunner(running, PROFILE)
        lap = runner.forces_n(recording)
        landings = np.flatnonzero(np.diff((lap[:, :2].sum(axis=1) > 0).astype(int)) == 1)
        lap = lap[landings[0] - 2 : landings[-1] - 2]  # whole strides, so that laps join up
        steps_a_lap = 2 * (len(landings) - 1)

        def status_after(laps):
            runner.play(np.pad(np.tile(lap, (laps, 1)), ((100, 300), (0, 0)))).wait(timeout_s=800)
            with connect(running.port) as board:
                return board.status()

        laps = pytestconfig.getoption("run_minutes") * 6000 // len(lap)
        early, late = status_after(4), status_after(laps)
    assert late["steps"] - early["steps"] == laps * steps_a_lap
    assert late["free_heap_bytes"] > early["free_heap_bytes"] - 2000  # frames that nobody reads
    assert (late["overruns"], late["timer_restarts"], late["log_rows_dropped"]) == (0, 0, 0)

    with new_virtual_board(folder) as reader:
        steps = max((each.log.steps for each in download(tmp_path, reader.port)), key=len)
    assert len(steps) == late["steps"]
    assert steps["fsa_deg"].notna().mean() > 0.99  # a write to the log costs the step that it hits
