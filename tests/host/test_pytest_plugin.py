"""The plugin, by way of the example that users are given."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from solekit.board.flashing import flash
from solekit.board.ports import new_virtual_board
from solekit.strike import starter_model
from solekit.testing import options
from tests.host.board.models import shifted_starter

EXAMPLE = Path(__file__).parents[2] / "examples" / "regression-test"
NAMING_THE_MODEL = """
from test_my_insole import solekit_models

def test_it(solekit_models, monkeypatch):
    monkeypatch.chdir("/")
    assert [(path.name, path.exists()) for path in solekit_models] == [("other.model", True)]
"""


@pytest.fixture
def project(tmp_path, simulated_runners):
    folder = shutil.copytree(EXAMPLE, tmp_path / "project")
    (folder / "recordings").mkdir()
    shutil.copy(simulated_runners.files["sim01_rearfoot"], folder / "recordings")
    starter_model().save(folder / "strike.model")
    return folder


def run_pytest(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=project, capture_output=True, text=True).stdout


@pytest.mark.full
def test_stored_results_catch_a_changed_model(project):
    assert "2 passed" in run_pytest(project, "--update-stored", "--junitxml=out.xml")
    named = {
        element.get("name"): element.get("value")
        for element in ElementTree.parse(project / "out.xml").iter("property")
    }
    assert (named["board"], named["backend"]) == ("virtual rp2040", "c")
    assert named["strike_hash"] == starter_model().hash
    assert len(named["firmware_hash"]) == 12

    shifted_starter(0.2).save(project / "strike.model")
    with new_virtual_board() as bench:  # it stands in for a user's own board, which keeps its model
        own = flash([shifted_starter(7)], bench.port).bundle.manifest
        assert "1 failed, 1 passed" in run_pytest(project, "--port", bench.port)
        assert flash([], bench.port).bundle.manifest == own
        assert "is a virtual board" in run_pytest(
            project, "--port", bench.port, "--require-hardware"
        )


def test_a_model_is_taken_from_anywhere(project, tmp_path):
    """`-p` stands in for the entry point, which a checkout that is not installed lacks."""
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "other.model").write_bytes(b"")
    (project / "pytest.ini").write_text("[pytest]\npython_files = check_*.py\n")
    (project / "check_model.py").write_text(NAMING_THE_MODEL)
    arguments = "-p", "solekit.testing.options", "--solekit-model", "../elsewhere/other.model"
    assert "1 passed" in run_pytest(project, *arguments)


def test_the_options_are_an_entry_point_by_their_modules_name():
    """By any other name, a conftest.py that asks for the plugin would load them twice."""
    project = tomllib.loads((EXAMPLE.parents[1] / "pyproject.toml").read_text())["project"]
    assert project["entry-points"]["pytest11"] == {options.__name__: options.__name__}


def test_require_hardware_fails_without_a_board(project):
    output = run_pytest(project, "--require-hardware")
    assert "no board was named with --port" in output
    assert "2 errors" in output
