"""Fixtures for `tests/` and `hil_tests/`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from solekit_sim.board.interpreter import find_micropython

pytest_plugins = ["solekit.testing.plugin"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parent.parent / "shared" / "data"
MICROPYTHON_32_BIT = Path(sys.prefix) / "micropython32"  # unpacked by `make test-full`


def pytest_addoption(parser):
    parser.addoption("--power-cuts", type=int, default=12, help="How many `make test-full` tries.")
    parser.addoption("--run-minutes", type=int, default=20, help="Of its long simulated run.")
    parser.addoption("--random-fits", type=int, default=1, help="Of each kind that is compiled.")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, as tests of boards spend much of their time waiting."""
    from joblib import cpu_count  # which knows of a container's limits

    return cpu_count() + 1


@pytest.fixture(scope="session")
def unavailable():
    """Call with a reason when a test lacks something from outside. CI must lack nothing."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared_data(unavailable):
    """The public data that is kept beside the checkout, and never in it."""
    if not SHARED_DATA.is_dir():
        unavailable("the public data in ../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def cases(shared_data):
    """Small inputs beside the public data, each of which stands for a kind of fault."""
    return shared_data.parent / "cases"


@pytest.fixture(scope="session")
def solekit():
    """Run the command line as a user does, and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "solekit", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def micropython():
    """The command that runs the virtual board's 64-bit MicroPython."""
    return [str(find_micropython())]


@pytest.fixture(scope="session")
def micropython_x86(unavailable):
    """The command that runs Debian's 32-bit x86 MicroPython."""
    return debian_micropython("i386", "i386-linux-gnu", "ld-linux.so.2", unavailable)


@pytest.fixture(scope="session")
def micropython_arm(unavailable):
    """The command that runs Debian's 32-bit ARM MicroPython, under qemu."""
    if not shutil.which("qemu-arm"):
        unavailable("qemu-arm is not installed")
    command = debian_micropython("armhf", "arm-linux-gnueabihf", "ld-linux-armhf.so.3", unavailable)
    return ["qemu-arm", *command]


def debian_micropython(architecture, triplet, loader, unavailable):
    root = MICROPYTHON_32_BIT / architecture / "usr"
    if not root.is_dir():
        unavailable(f"no {architecture} MicroPython: `make test-full` fetches it")
    libraries = root / "lib" / triplet
    return [str(libraries / loader), "--library-path", str(libraries), f"{root}/bin/micropython"]


@pytest.fixture(scope="session")
def simulated_runners(tmp_path_factory):
    """A small simulated data set: four runners in the six strike conditions."""
    from solekit.datasets import read_dataset
    from solekit.simulation.running import simulate_runners

    folder = tmp_path_factory.mktemp("runners")
    simulate_runners(folder, runners=4, duration_s=10)
    return read_dataset(folder)
