"""Writing results so that a failure leaves nothing half-written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from solekit.errors import SolekitError


@contextmanager
def staged_file(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block ends without an error."""
    path = Path(path)
    if path.is_dir():
        raise SolekitError(f"{path} is a folder. Give the name of a file to write.")
    with _scratch_folder(path) as scratch:
        yield scratch / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        (scratch / path.name).replace(path)


@contextmanager
def staged_folder(path: str | Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `path` if the block ends without an error.

    Files already in `path` stay, unless a new one has the same name.
    """
    path = Path(path)
    if path.exists() and not path.is_dir():
        raise SolekitError(f"{path} is a file. Give the name of a folder to write into.")
    with _scratch_folder(path) as scratch:
        yield scratch
        for file in [entry for entry in scratch.rglob("*") if entry.is_file()]:
            destination = path / file.relative_to(scratch)
            destination.parent.mkdir(parents=True, exist_ok=True)
            file.replace(destination)


@contextmanager
def _scratch_folder(destination: Path) -> Iterator[Path]:
    """A temporary folder on the destination's file system, from which a rename is atomic."""
    destination = destination.absolute()
    nearest = next(folder for folder in (destination, *destination.parents) if folder.is_dir())
    with TemporaryDirectory(prefix=".solekit-", dir=nearest) as scratch:
        yield Path(scratch)
