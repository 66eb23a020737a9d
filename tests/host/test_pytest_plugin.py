"""The plugin, by way of the example that users are given."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from solekit.board.flashing import flash
from solekit.board.ports import new_virtual_board
from solekit.strike import starter_model
from tests.host.board.models import shifted_starter

EXAMPLE = Path(__file__).parents[2] / "examples" / "regression-test"


@pytest.fixture
def project(tmp_path, simulated_runners):
    folder = shutil.copytree(EXAMPLE, tmp_path / "project")
    (folder / "recordings").mkdir()
    shutil.copy(simulated_runners.files["sim01_rearfoot"], folder / "recordings")
    starter_model().save(folder / "strike.model")
    return folder


def run_pytest(project, *options):
    command = [sys.executable, "-m", "pytest", "-q", *options]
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


def test_require_hardware_fails_without_a_board(project):
    output = run_pytest(project, "--require-hardware")
    assert "no board was named with --port" in output
    assert "2 errors" in output
