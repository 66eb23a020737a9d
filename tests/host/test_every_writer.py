"""Every command that writes is aimed at its own inputs, and at a file of a stranger."""

import shlex
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer.main

import solekit
from solekit.align.study import compare
from solekit.cli import app
from solekit.layouts.toml_file import layout_as_toml
from solekit_device import records
from tests.host.formats.command import run

STORED = Path(__file__).parents[1] / "stored"


@dataclass(frozen=True)
class Writer:
    line: str
    writes: str  # some of the files, with spaces between
    reads: str = ""


RUN = "in/runners/recordings/sim01_natural.csv.gz"
DATA = f"in/runners/labels.csv in/runners/runners.csv in/runners/dataset.json {RUN}"
LIFT = "in/lab/P01/LL_GROUND_1"
COP = f"cop {LIFT}.asc --aligner in/a.model --markers {LIFT}.c3d --started-together"
COP_READS = f"{LIFT}.asc {LIFT}.c3d in/a.model"
TRIAL = "--markers in/markers.txt --plates in/forces.txt --standing in/standing.txt"

WRITERS = {
    "demo": [Writer("demo -o out", "out/runners/labels.csv out/strike.model out/lab/lab.toml")],
    "inspect": [Writer(f"inspect {RUN} --plot out/p.png", "out/p.png", RUN)],
    "label": [
        Writer(
            f"label in/run.csv {TRIAL} --offset 0 --runner ann -o out",
            "out/recordings/run.csv.gz",
            "in/markers.txt in/forces.txt in/standing.txt",
        )
    ],
    "train": [
        Writer(
            "train in/runners --model linear -o out/m",
            "out/m out/m.html out/m_files/predictions.csv",
            DATA,
        )
    ],
    "evaluate": [
        Writer("evaluate in/s.model in/runners -o out/p.csv", "out/p.csv", f"in/s.model {DATA}")
    ],
    "adapt": [Writer("adapt in/s.model in/runners -o out/m", "out/m", f"in/s.model {DATA}")],
    "study": [
        Writer(
            "study in/runners --quick --augment jit --model svm --trials 1 --jobs 1 -o out",
            "out/results.csv out/settings.csv out/report.html",
            DATA,
        )
    ],
    "align": [
        Writer(
            "align in/lab --method rigid -o out",
            "out/results.csv out/report.html out/aligners/P01_left_rigid.model",
            f"in/lab/lab.toml {LIFT}.asc {LIFT}.c3d",
        )
    ],
    "cop": [
        Writer(f"{COP} -o out/c.csv", "out/c.csv", COP_READS),
        Writer(
            f"{COP} --vertical-only -o out/c.mot",
            "out/c.mot out/c_markers.trc out/c_loads.xml",
            COP_READS,
        ),
    ],
    "simulate run": [
        Writer(
            "simulate run --runners 1 --duration-s 2 --layout in/cells.toml -o out",
            "out/labels.csv out/dataset.json out/recordings/sim01_natural.csv.gz",
            "in/cells.toml",
        )
    ],
    "simulate lab": [
        Writer(
            "simulate lab --participants 1 --duration-s 3 --layout in/cells.toml -o out",
            "out/lab.toml out/layout.toml",
            "in/cells.toml",
        )
    ],
    "compile": [
        Writer("compile in/s.model --backend m2cgen-python -o out", "out/model.py", "in/s.model")
    ],
    "report": [
        Writer(
            f"report {RUN} --model in/s.model -o out/r.html",
            "out/r.html out/r_phases.csv out/r_files/steps.csv",
            f"{RUN} in/s.model",
        )
    ],
}
# These choose their files' names, and have tests of their own below.
NAME_THEIR_FILES = {"board", "download", "live"}
WRITE_NO_RESULT = {"steps", "sync", "flash", "check", "doctor", "calibrate", "start"}

EACH = [pytest.param(each, id=name) for name, writers in WRITERS.items() for each in writers]


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, {flag for option in command.params for flag in option.opts}


def test_no_command_is_missed():
    flags = dict(commands(typer.main.get_command(app)))
    assert set(flags) == {*WRITERS, *NAME_THEIR_FILES, *WRITE_NO_RESULT}
    assert all("--force" in flags[name] for name in WRITERS)
    assert not any({"--output", "--force", "--plot"} & flags[name] for name in WRITE_NO_RESULT)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    solekit.simulate_runners(folder / "runners", runners=3, duration_s=3)
    solekit.simulate_lab(folder / "lab", participants=1, duration_s=3)
    aligners = compare(folder / "lab", methods="rigid").aligners
    next(iter(aligners.values())).save(folder / "a.model")
    solekit.load_model("starter").save(folder / "s.model")
    (folder / "cells.toml").write_text(layout_as_toml(solekit.load_layout("moticon16")))
    return folder


@pytest.fixture
def here(inputs, tmp_path, monkeypatch, request):
    """An empty folder to work in, apart from `in`."""
    shutil.copytree(inputs, tmp_path / "in")
    if "label" in request.node.name:
        trial = request.getfixturevalue("shared_data").parent / "cases" / "label"
        shutil.copytree(trial, tmp_path / "in", dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(line, named, folder):
    before = snapshot(folder)
    with pytest.raises(solekit.SolekitError) as refusal:
        run(*shlex.split(line))
    assert snapshot(folder) == before
    assert Path(named).name in refusal.value.problem
    return refusal.value


@pytest.mark.parametrize("writer", EACH)
def test_a_strangers_file_stays(writer, here):
    for name in writer.writes.split():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("mine")
        assert "`force" in assert_refused(writer.line, name, here).remedy
        shutil.rmtree("out")


@pytest.mark.parametrize("writer", [each for each in EACH if each.values[0].reads])
def test_an_input_stays_even_by_force(writer, here):
    """A link lets any input stand where any result would go."""
    target = Path(writer.writes.split()[0])
    target.parent.mkdir(parents=True)
    for source in writer.reads.split():
        target.symlink_to(here / source)
        refusal = assert_refused(f"{writer.line} --force", target, here)
        assert "among the inputs" in refusal.problem
        target.unlink()


@pytest.mark.full
@pytest.mark.parametrize("writer", [each for each in EACH if each.id not in ("demo", "study")])
def test_a_command_replaces_its_own_result_until_that_is_edited(writer, here):
    """`demo` and `study` take too long to run twice."""
    arguments, files = shlex.split(writer.line), list(map(Path, writer.writes.split()))
    files[0].parent.mkdir(parents=True)
    files[0].write_text("mine")
    run(*arguments, "--force")
    assert all(file.read_bytes() != b"mine" for file in files)
    run(*arguments)
    files[0].write_text("edited")
    assert_refused(writer.line, files[0], here)
    assert not list(here.rglob(".solekit-scratch*"))


def test_download_keeps_an_edited_table_and_a_strangers_folder(tmp_path):
    with solekit.new_virtual_board() as board:
        with solekit.connect(board.port) as link:
            link.repl.write_file(
                f"{records.FOLDER}/0001.log", (STORED / "board-v1.log").read_bytes()
            )
        line = ["download", "--port", board.port, "-o", tmp_path / "out"]
        run(*line)
        (table,) = (tmp_path / "out").rglob("steps.csv")
        table.write_text("mine")
        run(*line)
        table.with_name("board.log").unlink()
        run(*line)
    assert table.read_text() == "mine"
    assert len(list((tmp_path / "out").rglob("board.log"))) == 1


def test_live_records_beside_files_of_the_same_name(here):
    (here / "out").mkdir()
    for ahead_s in range(60):
        stamp = time.strftime("%Y-%m-%d_%H-%M-%S", time.localtime(time.time() + ahead_s))
        (here / "out" / f"live_{stamp}.csv").write_text("mine")
    before = snapshot(here)
    run("live", RUN, "--once", "--speed", 20, "--record", "--no-browser", "-o", "out")
    after = snapshot(here)
    assert before.items() < after.items()
    assert [path.stem[-2:] for path in after.keys() - before.keys()] == ["_2"]


@pytest.mark.parametrize("name", ["flash.bin", "scene-1.mp4", "pins"])
def test_a_virtual_board_keeps_out_of_a_strangers_files(name, tmp_path):
    (tmp_path / name).write_text("mine" * 100)
    with pytest.raises(solekit.SolekitError, match=name), solekit.new_virtual_board(tmp_path):
        pass
    assert snapshot(tmp_path) == {tmp_path / name: b"mine" * 100}
