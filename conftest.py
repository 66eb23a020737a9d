"""Fixtures for `tests/` and `hil_tests/`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parent.parent / "shared" / "data"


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
def solekit():
    """Run the command line as a user does, and return the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "solekit", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run
