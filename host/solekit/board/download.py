"""Copying a board's logs to the host, as CSV."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from solekit.board.connection import sha256
from solekit.board.ports import Port, connect
from solekit.errors import SolekitError
from solekit.files.tables import write_table
from solekit.formats import write_insole
from solekit.formats.description import Description, write_description
from solekit.outputs import staged_folder
from solekit.progress import Progress, silent
from solekit.runs.logs import LOG_FILE, BoardLog, parse_header, parse_log
from solekit_device import records


@dataclass(frozen=True)
class Downloaded:
    folder: Path
    log: BoardLog | None  # None if this solekit cannot read it; the copy is kept all the same


def download(
    folder: str | Path, port: Port = None, *, erase: bool = False, progress: Progress = silent
) -> list[Downloaded]:
    """Give each log a folder: the log itself, steps.csv, events.csv, and its samples if it has any.

    With `erase`, the board removes a log once it has the hash of the copy on the host's disk.
    """
    downloaded = []
    with connect(port) as board:
        names = sorted(board.evaluate(f"walk({records.FOLDER!r})"))
        for done, name in enumerate(names):
            progress("Downloading", done, len(names))
            path = f"{records.FOLDER}/{name}"
            content = board.read_file(path) or b""  # empty if the power failed before a sync
            if content:
                downloaded.append(_save(content, Path(name).stem, Path(folder)))
            if erase:
                copy = _synced(downloaded[-1].folder / LOG_FILE) if content else b""
                board.run(f"erase({path!r}, {sha256(copy)!r})")
    return downloaded


def _save(content: bytes, number: str, parent: Path) -> Downloaded:
    try:
        session = parse_header(content, number)["settings"]["session"]
        labels = [session["date"], session["runner"], session["phase"]]
    except SolekitError:
        labels = []
    name = "_".join(re.sub(r"[^\w-]+", "-", label) for label in [*labels, number])
    earlier = parent / name / LOG_FILE
    if earlier.exists() and earlier.read_bytes() != content:  # numbers restart after an erase
        name += f"_{sha256(content)[:6]}"

    log = parse_log(content, name) if labels else None
    with staged_folder(parent / name) as staged:
        (staged / LOG_FILE).write_bytes(content)
        if log:
            write_table(staged / "steps.csv", log.steps)
            write_table(staged / "events.csv", log.events)
        if log and log.samples:
            layout = next(iter(log.samples.feet.values())).layout
            write_insole(staged / "recordings" / f"{name}.csv", log.samples)
            write_description(staged, Description(log.samples.origin, layout))
    return Downloaded(parent / name, log)


def _synced(path: Path) -> bytes:
    """A file's content, once it is sure to outlast a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
        return file.read()
