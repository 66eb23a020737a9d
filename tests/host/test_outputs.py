"""The one rule for output, on its own. `test_every_writer.py` holds each command to it."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from solekit.errors import SolekitError
from solekit.outputs import staged_additions, staged_file, staged_files, staged_folder
from solekit.written import FILE_NAME


def write(path, text="new", kind="table", **options):
    with staged_file(path, kind, **options) as staged:
        staged.write_text(text)


def fill(folder, files, stage=staged_folder, **options):
    with stage(folder, "study", **options) as staged:
        for name, text in files.items():
            write(staged / name, text)


def entries(folder):
    return sorted(path.name for path in folder.iterdir())


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != FILE_NAME)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_an_earlier_result_is_replaced_also_after_its_folder_moved(tmp_path):
    write(tmp_path / "a" / "x.csv", "old")
    (tmp_path / "a").rename(tmp_path / "b")
    os.utime(tmp_path / "b" / "x.csv", (0, 0))
    write(tmp_path / "b" / "x.csv")
    assert entries(tmp_path / "b") == [FILE_NAME, "x.csv"]
    assert contents(tmp_path) == {"b/x.csv": "new"}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("old"), "is not a table that solekit remembers"),
        (lambda path: write(path, "old", "model"), "is not a table"),
        (lambda path: (write(path, "odd"), path.write_text("old")), "was changed"),
        (lambda path: (write(path, "old"), path.chmod(0o400)), "write-protected"),
    ],
)
def test_anything_else_needs_force(make, message, tmp_path):
    make(path := tmp_path / "x.csv")
    with pytest.raises(SolekitError, match=message):
        staged_file(path, "table")  # before any work
    assert contents(tmp_path) == {"x.csv": "old"}
    write(path, force=True)
    write(path, "newer")
    assert contents(tmp_path) == {"x.csv": "newer"}


@pytest.mark.parametrize("spelling", ["in/x.csv", "in/../in/x.csv", "soft", "hard", "up/x.csv"])
@pytest.mark.parametrize("given", ["in/x.csv", "soft", "in", "up"])
def test_an_input_is_never_replaced(spelling, given, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("in/x.csv", "data", "recording")
    Path("soft").symlink_to("in/x.csv")
    Path("hard").hardlink_to("in/x.csv")
    Path("up").symlink_to("in")
    with pytest.raises(SolekitError, match="among the inputs"):
        write(spelling, inputs=[None, "two-zone", "long" * 999, given], force=True)
    assert Path("in/x.csv").read_text() == "data"


def test_a_result_may_live_in_an_input_folder_but_not_be_the_input(tmp_path):
    for _ in range(2):
        write(tmp_path / "x.csv", inputs=[tmp_path])
    with pytest.raises(SolekitError, match="among the inputs"):
        write(tmp_path / "x.csv", inputs=[tmp_path / "x.csv"])


def test_a_file_that_appears_during_the_work_stays(tmp_path):
    result = staged_file(tmp_path / "x.csv", "table")
    (tmp_path / "x.csv").write_text("mine")
    with pytest.raises(SolekitError), result as staged:
        staged.write_text("new")
    assert entries(tmp_path) == ["x.csv"]
    assert contents(tmp_path) == {"x.csv": "mine"}


def test_places_that_cannot_take_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "file").touch()
    for name, message in {"": "a folder", "pipe": "a pipe", "file/x": "is a file"}.items():
        with pytest.raises(SolekitError, match=message):
            staged_file(tmp_path / name, "table", force=True)
    with pytest.raises(SolekitError, match="named twice"):
        staged_files([(tmp_path / "a", "model"), (tmp_path / "b/../a", "report")])


def test_a_folder_keeps_no_old_results_and_all_else(tmp_path):
    fill(tmp_path, {"a": "1", "P2/b": "1"})
    (tmp_path / "notes").write_text("mine")
    write(tmp_path / "other", "1")
    fill(tmp_path, {"a": "2", "c": "2"})
    assert entries(tmp_path) == [FILE_NAME, "a", "c", "notes", "other"]
    write(tmp_path / "P2/b", "mine now", force=False)
    fill(tmp_path, {"a": "3"})
    assert contents(tmp_path) == {"a": "3", "notes": "mine", "other": "1", "P2/b": "mine now"}


def test_a_folder_is_refused_whole(tmp_path):
    fill(tmp_path, {"a": "1", "b": "1"})
    (tmp_path / "z").write_text("mine")
    with pytest.raises(SolekitError, match="z exists, and is not part of a study"):
        staged_folder(tmp_path, "study", names=["[x-z]"])
    with pytest.raises(SolekitError, match="z exists, and is not part of a study"):
        fill(tmp_path, {"a": "2", "z": "2"})
    (tmp_path / "b").write_text("edited")
    with pytest.raises(SolekitError, match="b was changed"):
        staged_folder(tmp_path, "study")
    assert contents(tmp_path) == {"a": "1", "b": "edited", "z": "mine"}


@pytest.mark.parametrize("busy", "abc")
def test_a_move_that_fails_is_undone(busy, tmp_path, monkeypatch):
    fill(tmp_path, old := {"a": "1", "b": "1", "c": "1"})
    replace = Path.replace

    def as_on_windows(source, target):
        if tmp_path / busy in (source, target):
            raise PermissionError("open in Excel")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(PermissionError):
        fill(tmp_path, {"a": "2", "b": "2", "d": "2"})
    assert contents(tmp_path) == old
    monkeypatch.undo()
    fill(tmp_path, {"a": "2"})


def test_additions_keep_earlier_results_and_amend_a_list(tmp_path):
    (tmp_path / "list").write_text("mine")
    for name in "ab":
        files = {name: "1", "list": f"mine {name}"}
        fill(tmp_path, files, staged_additions, amended=["list"], inputs=[tmp_path])
    assert contents(tmp_path) == {"a": "1", "b": "1", "list": "mine b"}


def test_the_list_of_results_stays_short_and_names_nothing_outside(tmp_path):
    for number in range(250):
        write(tmp_path / "out/x", str(number))
    listing = tmp_path / "out" / FILE_NAME
    assert len(listing.read_text().splitlines()) < 100
    (tmp_path / "mine").write_text("mine")
    listing.write_text(listing.read_text() + 'damaged\n["../mine", "study", ""]\n')
    fill(tmp_path / "out", {"a": "1"}, force=True)
    assert contents(tmp_path) == {"mine": "mine", "out/a": "1", "out/x": "249"}


def test_commands_may_write_side_by_side(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        for _ in range(2):
            list(pool.map(write, [tmp_path / str(number) for number in range(24)]))
    assert len(entries(tmp_path)) == 25


KILLED = """
import os, signal
from solekit.outputs import staged_folder
with staged_folder("out", "study") as staged:
    (staged / "a").write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_next_command_clears_up_after_a_killed_one(tmp_path):
    assert (
        subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path).returncode == -signal.SIGKILL
    )
    assert entries(tmp_path)
    fill(tmp_path / "out", {"a": "1"})
    assert entries(tmp_path) == ["out"]


def test_a_result_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").mkdir()
    with staged_folder(tmp_path / "out", "study") as staged:
        assert staged.stat().st_mode == (tmp_path / "usual").stat().st_mode
