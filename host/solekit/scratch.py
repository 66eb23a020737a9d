"""Where a result waits until it is whole, and how it then gets to its place."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".solekit-scratch-"


@contextmanager
def scratch_folder(destination: Path) -> Iterator[Path]:
    """An empty folder on the file system of the folder `destination`, so that a rename gets there.

    A lock shows that it is in use. What a killed command left is removed by the next to write here.
    """
    parent = nearest_folder(destination)
    for folder in {parent, parent.parent}:  # the destination may not have existed then
        _remove_abandoned(folder)
    # Not mkdtemp: on Windows, files keep its private permissions when they move out.
    scratch = parent / f"{_PREFIX}{os.urandom(4).hex()}"
    _lock_of(scratch).touch()  # FileLock would wait for good where no file can be made
    try:
        with FileLock(_lock_of(scratch), blocking=False):
            try:
                scratch.mkdir()
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    finally:
        with suppress(OSError):
            _lock_of(scratch).unlink()


def is_scratch(path: Path) -> bool:
    return any(part.startswith(_PREFIX) for part in path.parts)


def nearest_folder(path: Path) -> Path:
    """`path` if it is a folder, or else the closest above it that exists."""
    return next(folder for folder in (path, *path.parents) if folder.is_dir())


def move_into_place(files: Mapping[Path, Path], outdated: Sequence[Path] = ()) -> None:
    """Give each place its new file, and remove the `outdated` ones: all of that, or none.

    On Windows a file that is open in Excel cannot be replaced, so a move may well fail midway.
    """
    for place, new in files.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        if place.exists():
            new.chmod(place.stat().st_mode & 0o777 | 0o200)  # a private file stays private
    if not files:
        return
    *first, last = files
    with ExitStack() as undo:
        for number, place in enumerate(filter(Path.exists, (*first, *outdated))):
            aside = files.get(place, files[last]).with_name(f".earlier-{number}")
            undo.callback(place.replace(aside).replace, place)
        for place in first:
            undo.callback(files[place].replace(place).unlink)
        files[last].replace(last)
        undo.pop_all()
    for folder in sorted({place.parent for place in outdated}, reverse=True):
        with suppress(OSError):  # unless it still holds something
            folder.rmdir()


def _remove_abandoned(folder: Path) -> None:
    for scratch in filter(Path.is_dir, folder.glob(f"{_PREFIX}*")):
        with suppress(OSError):  # a Timeout is one too: the command that made it is still running
            with FileLock(_lock_of(scratch), blocking=False):
                shutil.rmtree(scratch, ignore_errors=True)
            _lock_of(scratch).unlink()


def _lock_of(scratch: Path) -> Path:
    return scratch.with_suffix(".lock")
