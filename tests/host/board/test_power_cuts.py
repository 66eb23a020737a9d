"""The power fails halfway through a write or an erase. `--power-cuts` sets how often."""

import json
import shutil
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from solekit.board.flashing import flash
from solekit.board.identity import installation_of
from solekit.board.parity import check
from solekit.board.ports import connect, new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.settings import Session
from solekit.board.starting import start
from solekit.board.virtual_runner import NAME, VirtualRunner
from solekit.errors import SolekitError
from solekit.runs.logs import run_steps
from solekit_device import messages
from solekit_device.framing import Decoder
from tests.host.board.conftest import Wearer
from tests.host.board.models import shifted_starter

pytestmark = pytest.mark.full


@contextmanager
def doomed(folder, writes, heard=lambda data: None):
    """A board whose power fails, taking its USB port with it."""
    with new_virtual_board(folder) as virtual:

        def cable(data):
            heard(data)
            if b"hard reset" in data:
                virtual.unplug()
            return data

        virtual.set_cable(cable)
        virtual.cut_power_after(writes)
        yield virtual
        virtual.cut_power_after(None)


@pytest.fixture
def folder(calibrated_flash, tmp_path):
    return shutil.copytree(calibrated_flash, tmp_path / "board")


def test_a_cut_while_flashing_leaves_the_old_or_the_new(folder, simulated_runners, pytestconfig):
    random, cuts = np.random.default_rng(0), 0
    recording = simulated_runners.recording("sim01_midfoot")
    held, most_writes = flash_hash(folder), 600
    while cuts < pytestconfig.getoption("power_cuts") // 2:
        new, writes = shifted_starter(random.uniform(1, 9)), int(random.integers(most_writes))
        with doomed(folder, writes) as virtual:
            with suppress(SolekitError):
                flash([new], virtual.port, backend="python")
            if left := virtual.writes_until_power_cut():
                most_writes = writes - left + 2  # aim within what a flash takes
            else:
                cuts += 1
        with new_virtual_board(folder) as virtual, connect(virtual.port) as board:
            assert booted_status(board)["state"] == "ready"
            parity = check([recording], board)
        assert parity.passed
        assert parity.summary()["strike_hash"] in (held, new.hash)
        held = parity.summary()["strike_hash"]


def booted_status(board):
    """As the board gives it after booting by itself: `status` alone would restart it."""
    board.frames.send(messages.HELLO)
    return json.loads(board.frames.expect(messages.STATUS, timeout_s=10))


def flash_hash(folder):
    with new_virtual_board(folder) as virtual, connect(virtual.port) as board:
        return installation_of(board).manifest["models"]["strike"]["hash"]


def test_a_cut_while_logging_keeps_every_synced_record(folder, simulated_runners, pytestconfig):
    random, profile = np.random.default_rng(0), load_profile("pico-4")
    recording = simulated_runners.recording("sim01_rearfoot")
    with new_virtual_board(folder) as virtual:
        start(Session(runner=NAME, raw=True), virtual.port)

    for _ in range(pytestconfig.getoption("power_cuts") // 2):
        heard = bytearray()
        with doomed(folder, int(random.integers(80)), heard.extend) as virtual:
            runner = VirtualRunner(virtual, profile)
            runner.play(np.tile(runner.forces_n(recording), (3, 1)))
            wait_for(lambda heard=heard: b"hard reset" in heard)
        frames = Decoder().feed(bytes(heard))
        rows = b"".join(payload for kind, payload in frames if kind == messages.RUN_STEP)
        sent = run_steps(rows, 10_000)

        with new_virtual_board(folder) as virtual:
            with connect(virtual.port) as board:
                assert booted_status(board)["state"] == "ready"
            logs = Wearer(virtual, None, folder.parent).logs(erase=True)
        assert all(log.lost_bytes == 0 for log in logs)
        logged_s = {time_s for log in logs for time_s in log.steps["contact_time_s"]}
        # With samples to log, it syncs every three or four seconds.
        synced = sent[sent["contact_time_s"] < sent["contact_time_s"].max() - 4.5]
        assert logged_s >= set(synced["contact_time_s"])


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
