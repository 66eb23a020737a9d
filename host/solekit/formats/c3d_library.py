"""ezc3d, which some computers lack, and which cannot open every path."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from solekit.errors import SolekitError

ORIGIN_GROUP = "SOLEKIT"  # its parameter ORIGIN marks a simulated trial


def has_ezc3d() -> bool:
    return find_spec("ezc3d") is not None


def require_ezc3d(path: Path) -> Any:
    """The module, or an error about the file that needs it."""
    try:
        import ezc3d
    except ImportError:
        raise SolekitError(
            f"{path}: C3D files need the package ezc3d, which pip has no build of for ARM Linux.",
            "Install it from conda-forge, or use TRC files for markers and MOT files for plates.",
        ) from None
    return ezc3d


@contextmanager
def scratch_c3d() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder) / "trial.c3d"


@contextmanager
def ascii_name(scratch: Path) -> Iterator[str]:
    """The name by which ezc3d can open a `scratch_c3d`.

    On Windows it opens only ASCII paths, and the temporary folder's holds the user's name. The
    file's own name serves then, from within that folder.
    """
    if str(scratch).isascii():
        yield str(scratch)
    else:
        with chdir(scratch.parent):
            yield scratch.name
