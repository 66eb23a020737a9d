"""Virtual boards at each stage of their life. The slow stages are done once, and then copied."""

import shutil
from contextlib import ExitStack

import numpy as np
import pytest

from solekit.board.download import download
from solekit.board.ports import connect, new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.settings import Session
from solekit.board.starting import start
from solekit.board.virtual_runner import NAME, VirtualRunner
from solekit.formats import read_insole


class Wearer:
    """A calibrated virtual board, on a simulated runner."""

    def __init__(self, virtual, runner, scratch):
        self.virtual, self.runner, self.port, self._scratch = virtual, runner, virtual.port, scratch

    def start(self, **session):
        return start(Session(runner=NAME, **session), self.port)

    def play(self, force_n, **options):
        return self.runner.play(force_n, **options).wait()

    def rest(self, duration_s):
        return self.play(np.zeros((100 * duration_s, len(self.runner.circuit.lines))))

    def status(self):
        with connect(self.port) as board:
            return board.status()

    def logs(self, **options):
        return [each.log for each in download(self._scratch / "logs", self.port, **options)]


@pytest.fixture(scope="session")
def recording(shared_data):
    return read_insole(shared_data / "running" / "recordings" / "RBDS008_25.csv.gz")


@pytest.fixture
def blank():
    with new_virtual_board() as virtual:
        yield virtual


@pytest.fixture(scope="session")
def calibrated_flash(tmp_path_factory):
    """The flash memory of a four-sensor Pico with the starter model, calibrated and at rest."""
    folder = tmp_path_factory.mktemp("calibrated")
    with new_virtual_board(folder) as virtual:
        wearer = Wearer(virtual, VirtualRunner(virtual, load_profile("pico-4")), folder)
        wearer.runner.put_on()
        wearer.rest(1)
        wearer.logs(erase=True)
    return folder


@pytest.fixture
def wearer(calibrated_flash, tmp_path):
    folder = shutil.copytree(calibrated_flash, tmp_path / "board")
    with new_virtual_board(folder) as virtual:
        yield Wearer(virtual, VirtualRunner(virtual, load_profile("pico-4")), tmp_path)


@pytest.fixture
def wear(tmp_path):
    """Call with a profile and models to flash and calibrate a new board."""
    with ExitStack() as boards:

        def put_on(profile, models=()):
            profile = load_profile(profile)
            virtual = boards.enter_context(new_virtual_board(chip=profile.chip))
            wearer = Wearer(virtual, VirtualRunner(virtual, profile), tmp_path)
            wearer.runner.put_on(models)
            wearer.rest(1)
            wearer.logs(erase=True)
            return wearer

        yield put_on
