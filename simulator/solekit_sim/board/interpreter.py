"""Finding, or fetching, the MicroPython that the virtual board runs."""

import asyncio
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from solekit_sim.board import VirtualBoardError

# Uploads go through the raw REPL, which older Unix ports (Debian's 1.25, for one) lack.
VERSION = (1, 29)
VERSION_NAME = ".".join(map(str, VERSION))


@cache
def find_micropython() -> Path:
    """The `micropython` on PATH if it is recent enough, otherwise conda-forge's, fetched once."""
    if sys.platform == "win32":
        raise VirtualBoardError("the virtual board needs a pty, which Windows lacks. Use WSL.")
    on_path = shutil.which("micropython")
    if on_path and _version(on_path) >= VERSION:
        return Path(on_path)

    prefix = user_cache_path("solekit", ensure_exists=True) / f"micropython-{VERSION_NAME}"
    if not prefix.exists():
        _fetch(prefix)
    return prefix / "bin" / "micropython"


def _version(executable: str) -> tuple[int, ...]:
    command = [executable, "-c", "import sys; print(sys.implementation.version[:2])"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return tuple(int(number) for number in re.findall(r"\d+", answer))


def _fetch(prefix: Path) -> None:
    """Install beside `prefix` and rename, so that an interrupted fetch leaves nothing."""
    import rattler

    async def install(staging: Path) -> None:
        packages = await rattler.solve(
            ["conda-forge"],
            [f"micropython {VERSION_NAME}.*"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            packages, staging, alternative_target_prefix=prefix, show_progress=False
        )

    with TemporaryDirectory(dir=prefix.parent) as scratch:
        staging = Path(scratch) / "prefix"
        try:
            asyncio.run(install(staging))
            staging.rename(prefix)
        except Exception as error:  # rattler's errors share no narrower base
            if not prefix.exists():  # if it does, another process fetched it meanwhile
                raise VirtualBoardError(
                    f"MicroPython could not be fetched from conda-forge ({error}). "
                    f"Connect once, or put micropython {VERSION_NAME} or later on PATH."
                ) from error
