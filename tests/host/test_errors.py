"""A message is written once, and suits both Python and the command line."""

import pickle
import subprocess
import sys
from importlib.metadata import version

import pytest

from solekit.cli.flags import with_flags
from solekit.errors import SolekitError
from tests.host.formats.command import run


def test_the_problem_and_the_remedy_stay_apart_in_a_worker():
    error = pickle.loads(pickle.dumps(SolekitError("It has no times.", "Give `rate_hz`.")))
    assert (error.problem, error.remedy) == ("It has no times.", "Give `rate_hz`.")
    assert str(error) == "It has no times. Give `rate_hz`."
    assert str(SolekitError("It has no times.")) == "It has no times."


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Give `rate_hz`.", "Give --rate."),
        ("Give another `output`.", "Give another --output."),
        ('as in `layout="pedar99"`', "as in --layout pedar99"),
        ("`band=(0, 8)` with `absolute=True`", "--band 0 8 with --absolute"),
        ("`noise=False`", "--no-noise"),
        ("Run `solekit flash`, or `train`.", "Run `solekit flash`, or `train`."),
    ],
)
def test_the_command_line_names_flags(written, shown):
    run("report", "--help")
    assert with_flags(written) == shown


def test_the_version():
    assert run("--version").stdout == f"solekit {version('solekit')}\n"


WARNS = """
import logging, warnings
from joblib import Parallel, delayed
from solekit.cli import app, main

@app.command()
def noisy():
    warnings.simplefilter("always")
    warnings.warn("from the command")
    logging.getLogger("matplotlib").warning("from a log")
    Parallel(2)(delayed(warnings.warn)("from a worker") for _ in range(2))

main()
"""


def test_no_library_warns_on_the_terminal():
    done = subprocess.run([sys.executable, "-c", WARNS, "noisy"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
