"""Copying a board's logs to the host, as CSV."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from solekit.board.connection import Board
from solekit.board.link.repl import sha256
from solekit.board.pairs import Ports, connect_worn
from solekit.errors import SolekitError
from solekit.files.tables import write_table
from solekit.formats import write_insole
from solekit.formats.description import Description, write_description
from solekit.outputs import staged_file, staged_folder
from solekit.progress import Progress, silent
from solekit.recordings import SIDES
from solekit.runs.logs import LOG_FILE, BoardLog, parse_log
from solekit.runs.pairs import group_pairs, merged
from solekit.runs.reading import logged_run
from solekit_device import records

# Of a runner's or a phase's name, within a file's. Windows allows a whole path 260 characters.
_LONGEST_LABEL_BYTES = 32
_LAST_NUMBER = ".end"  # an empty file among the logs


@dataclass(frozen=True)
class Downloaded:
    folder: Path
    log: BoardLog | None  # None if this solekit cannot read it; the copy is kept all the same
    pair: Path | None = None  # the folder above, if it shares that with the other foot's log


@dataclass(frozen=True, eq=False)
class _Copy:
    board: Board
    side: str  # empty unless the board is one of a pair
    name: str  # on the board
    content: bytes  # empty if the power failed before a sync

    @property
    def number(self) -> str:
        return Path(self.name).stem


def download(
    folder: str | Path,
    port: Ports = None,
    *,
    erase: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> list[Downloaded]:
    """Give each log a folder: the log itself, steps.csv, events.csv, and its samples if it has any.

    Args:
        folder: Where those folders go. A log that is already there is left as it is, edits and all.
        port: A port's name, an open board, "sim", a pair of those, or None for what is attached.
        erase: Have the board remove each log, once it has the hash of the copy on this disk.
        force: Write the files of a log that is already there again, over any changes.
        progress: Told of each log.

    Returns:
        Each log with its folder, oldest first. A pair's merged runs come before its strays.
    """
    with connect_worn(port) as boards:
        present = [board.repl.evaluate(f"walk({records.FOLDER!r})") for board in boards]
        found = [
            (board, side if len(boards) == 2 else "", name)
            for board, side, names in zip(boards, SIDES, present, strict=False)
            for name in sorted(names)
            if not name.endswith(_LAST_NUMBER)
        ]
        copies = []
        for done, (board, side, name) in enumerate(found):
            progress("Downloading", done, len(found))
            content = board.repl.read_file(f"{records.FOLDER}/{name}") or b""
            copies.append(_Copy(board, side, name, content))
        saved = _save_all([copy for copy in copies if copy.content], Path(folder), force)

        for board, names in zip(boards, present, strict=True) if erase else ():
            if names:
                _keep_last_number(board, names)
        for copy in copies if erase else ():
            kept = _synced(saved[copy].folder / LOG_FILE) if copy.content else b""
            path = f"{records.FOLDER}/{copy.name}"
            copy.board.repl.run(f"erase({path!r}, {sha256(kept)!r})", reads_bytes=len(kept))
    return list(saved.values())


def _keep_last_number(board: Board, names: list[str]) -> None:
    """So that the logs' numbers go on after an erase, and still tell their order."""
    last = max((int(name[:-4]) for name in names if name[:-4].isdigit()), default=0)
    board.repl.write_file(f"{records.FOLDER}/{last:04d}{_LAST_NUMBER}", b"")
    for name in names:
        if name.endswith(_LAST_NUMBER) and name != f"{last:04d}{_LAST_NUMBER}":
            board.repl.run(f"os.remove({f'{records.FOLDER}/{name}'!r})")


def _save_all(copies: list[_Copy], parent: Path, force: bool) -> dict[_Copy, Downloaded]:
    """The logs of one run of a pair share a folder, with their merged steps."""
    logs = {copy: _parsed(copy) for copy in copies}
    by_run = {logged_run(log): copy for copy, log in logs.items() if log and copy.side}
    saved = {}
    for together in (each for each in group_pairs(list(by_run)) if len(each) > 1):
        parts = [by_run[run] for run in together]
        first, run = parts[0], merged(together)
        name = _name(logs[first], "pair", first.number)
        pair = _own_folder(parent / name, first, within=f"{first.side}_{first.number}")
        for copy in parts:
            own = _own_folder(pair / f"{copy.side}_{copy.number}", copy)
            saved[copy] = replace(_save(copy, logs[copy], own, force), pair=pair)
        if force or not (pair / "steps.csv").exists():
            with staged_file(pair / "steps.csv", "pair's steps", force=force) as staged:
                write_table(staged, run.steps.drop(columns="fault").assign(origin=run.origin))
    for copy, log in logs.items():
        if copy not in saved:
            own = _own_folder(parent / _name(log, copy.side, copy.number), copy)
            saved[copy] = _save(copy, log, own, force)
    return saved


def _parsed(copy: _Copy) -> BoardLog | None:
    try:
        return parse_log(copy.content, copy.number)
    except SolekitError:
        return None


def _name(log: BoardLog | None, *ending: str) -> str:
    session = log.header["settings"]["session"] if log else {}
    labels = [session.get(label) for label in ("date", "runner", "phase")]
    return "_".join(map(_fit_for_a_file_name, filter(None, [*labels, *ending])))


def _own_folder(wanted: Path, copy: _Copy, within: str = "") -> Path:
    """Another board's log, or a stranger's file, may have the name already."""
    if wanted.exists() and not _holds(wanted / within, copy.content):
        return wanted.with_name(f"{wanted.name}_{sha256(copy.content)[:6]}")
    return wanted


def _save(copy: _Copy, log: BoardLog | None, folder: Path, force: bool) -> Downloaded:
    content, name = copy.content, folder.name
    if log:
        log = replace(log, name=name, samples=log.samples and replace(log.samples, name=name))
    if _holds(folder, content) and (folder / "steps.csv").exists() and not force:
        return Downloaded(folder, log)
    with staged_folder(folder, "downloaded log", force=force) as staged:
        (staged / LOG_FILE).write_bytes(content)
        if log:
            origin = "simulated" if log.header["manifest"]["virtual"] else "recorded"
            write_table(staged / "steps.csv", log.steps.assign(origin=origin))
            write_table(staged / "events.csv", log.events.assign(origin=origin))
        if log and log.samples:
            layout = next(iter(log.samples.feet.values())).layout
            write_insole(staged / "recordings" / f"{name}.csv", log.samples)
            write_description(staged, Description(log.samples.origin, layout))
    return Downloaded(folder, log)


def _fit_for_a_file_name(label: str) -> str:
    return re.sub(r"[^\w-]+", "-", label).encode()[:_LONGEST_LABEL_BYTES].decode(errors="ignore")


def _holds(folder: Path, content: bytes) -> bool:
    return (folder / LOG_FILE).is_file() and (folder / LOG_FILE).read_bytes() == content


def _synced(path: Path) -> bytes:
    """A file's content, once it is sure to outlast a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        return file.read()
