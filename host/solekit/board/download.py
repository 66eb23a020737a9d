"""Copying a board's logs to the host, as CSV."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from solekit.board.connection import Board
from solekit.board.link.repl import sha256
from solekit.board.ports import Port, connect
from solekit.errors import SolekitError
from solekit.files.tables import write_table
from solekit.formats import write_insole
from solekit.formats.description import Description, write_description
from solekit.outputs import staged_folder
from solekit.progress import Progress, silent
from solekit.runs.logs import LOG_FILE, BoardLog, parse_header, parse_log
from solekit_device import records

# Of a runner's or a phase's name, within a file's. Windows allows a whole path 260 characters.
_LONGEST_LABEL_BYTES = 32
_LAST_NUMBER = ".end"  # an empty file among the logs


@dataclass(frozen=True)
class Downloaded:
    folder: Path
    log: BoardLog | None  # None if this solekit cannot read it; the copy is kept all the same


def download(
    folder: str | Path,
    port: Port = None,
    *,
    erase: bool = False,
    force: bool = False,
    progress: Progress = silent,
) -> list[Downloaded]:
    """Give each log a folder: the log itself, steps.csv, events.csv, and its samples if it has any.

    Args:
        folder: Where those folders go. A log that is already there is left as it is, edits and all.
        port: A port's name, an open board, "sim", or None for the board that is attached.
        erase: Have the board remove each log, once it has the hash of the copy on this disk.
        force: Write the files of a log that is already there again, over any changes.
        progress: Told of each log.

    Returns:
        Each log with its folder, oldest first.
    """
    downloaded = []
    with connect(port) as board:
        present = board.repl.evaluate(f"walk({records.FOLDER!r})")
        names = sorted(name for name in present if not name.endswith(_LAST_NUMBER))
        if erase and names:
            _keep_last_number(board, present)
        for done, name in enumerate(names):
            progress("Downloading", done, len(names))
            path = f"{records.FOLDER}/{name}"
            content = board.repl.read_file(path) or b""  # empty if the power failed before a sync
            if content:
                downloaded.append(_save(content, Path(name).stem, Path(folder), force))
            if erase:
                copy = _synced(downloaded[-1].folder / LOG_FILE) if content else b""
                board.repl.run(f"erase({path!r}, {sha256(copy)!r})", reads_bytes=len(copy))
    return downloaded


def _keep_last_number(board: Board, names: list[str]) -> None:
    """So that the logs' numbers go on after an erase, and still tell their order."""
    last = max((int(name[:-4]) for name in names if name[:-4].isdigit()), default=0)
    board.repl.write_file(f"{records.FOLDER}/{last:04d}{_LAST_NUMBER}", b"")
    for name in names:
        if name.endswith(_LAST_NUMBER) and name != f"{last:04d}{_LAST_NUMBER}":
            board.repl.run(f"os.remove({f'{records.FOLDER}/{name}'!r})")


def _save(content: bytes, number: str, parent: Path, force: bool) -> Downloaded:
    try:
        session = parse_header(content, number)["settings"]["session"]
        labels = [session["date"], session["runner"], session["phase"]]
    except SolekitError:
        labels = []
    name = "_".join(map(_fit_for_a_file_name, [*labels, number]))
    if (parent / name).exists() and not _holds(parent / name, content):
        name += f"_{sha256(content)[:6]}"  # another board's log, or a stranger's file

    folder, log = parent / name, parse_log(content, name) if labels else None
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
