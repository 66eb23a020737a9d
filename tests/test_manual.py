"""The manual says what is so: its guides run, and its links and names exist."""

import gzip
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from solekit.board.profile import load_profile
from solekit.cli import app
from tests.guides import blocks, commands_in

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def run_all(page, solekit, folder):
    for arguments in commands_in(page):
        done = solekit(*arguments, cwd=folder)
        assert done.returncode == 0, (arguments, done.stderr)


def run_python(page, folder):
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_code_that_is_named_exists():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = set(re.findall(r"`(solekit\w*(?:\.\w+)+)`", text))
    assert len(names) > 50
    for name in names:
        assert pkgutil.resolve_name(name)


def test_every_command_is_listed_and_has_an_example():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert set(re.findall(r"^\| `(\w+)` \|", reference, re.M)) == set(COMMANDS)
    for name, command in COMMANDS.items():
        for each in getattr(command, "commands", {name: command}).values():
            assert f"solekit {name}" in each.help


def test_the_profile_example_loads(tmp_path):
    (tmp_path / "mine.toml").write_text(blocks("board-profiles.md", "toml")[0])
    assert load_profile(tmp_path / "mine.toml").cell_names == [
        "right_heel",
        "right_mid",
        "right_fore",
    ]


@pytest.mark.full
def test_the_notebook_example(tmp_path):
    assert "Parity passed" in run_python("reference.md", tmp_path)


@pytest.mark.full
def test_the_guide_to_testing_boards(solekit, tmp_path):
    run_all("testing-boards.md", solekit, tmp_path)
    assert " 12 1" in run_python("testing-boards.md", tmp_path)  # the sync LED flashed


@pytest.mark.full
def test_the_guide_to_the_lab(solekit, shared_data, tmp_path):
    running = shared_data / "running"
    for name, source in {
        "run.csv": "recordings/RBDS008_25.csv.gz",
        "markers.txt": "raw/RBDS008runT25markers.txt.gz",
        "forces.txt": "raw/RBDS008runT25forces.txt.gz",
        "standing.txt": "raw/RBDS008static.txt.gz",
    }.items():
        with gzip.open(running / source) as packed, (tmp_path / name).open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    run_all("guide-lab.md", solekit, tmp_path)
    assert len((tmp_path / "cop.csv").read_text().splitlines()) > 500
