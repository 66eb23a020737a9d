"""Which boards there are, and where one has gone that comes back under another port's name."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from serial.tools.list_ports import comports

from solekit.errors import SolekitError

# Raspberry Pi, Espressif, MicroPython, and the Silicon Labs, WCH and FTDI bridges of ESP32 boards.
_BOARD_VENDORS = {0x2E8A, 0x303A, 0xF055, 0x10C4, 0x1A86, 0x0403}
_VIRTUAL = "virtual "


def usb_boards() -> dict[str, str]:
    """Each attached board's port, and what tells it from most others."""
    return {
        port.device: f"{port.vid}:{port.pid} {port.serial_number}"
        for port in sorted(comports(), key=lambda port: port.device)
        if port.vid in _BOARD_VENDORS
    }


def find_port() -> str:
    """The port of the only board that is attached."""
    attached = list(usb_boards())
    if len(attached) != 1:
        several = f"Several boards are attached ({', '.join(attached)})."
        raise SolekitError(
            several if attached else "No board is attached.",
            'Name one with `port`, or give `port="sim"` for a virtual one.',
        )
    return attached[0]


class Whereabouts:
    """Remembers which board is on a port now, to find that same board later."""

    def __init__(self, port: str) -> None:
        self._port, self._others = port, _all_boards()
        self._identity = self._others.pop(port, None)

    def find(self) -> str | None:
        """Its present port, or None while it is away. Its old one may by then be another's."""
        if not self._identity:
            return self._port
        found = [
            port
            for port, identity in _all_boards().items()
            if identity == self._identity and self._others.get(port) != identity
        ]
        return self._port if self._port in found else next(iter(found), None)


@contextmanager
def listed_as_virtual(port: str, folder: Path | None) -> Iterator[None]:
    """Let other programs find a virtual board, which USB knows nothing about."""
    entry = _virtual_entries() / f"{os.getpid()}-{Path(port).name}.json"
    with FileLock(entry.with_suffix(".lock")):  # held for as long as the process lives
        entry.write_text(json.dumps({port: f"{_VIRTUAL}{folder and folder.resolve()}"}))
        try:
            yield
        finally:
            entry.unlink()
    entry.with_suffix(".lock").unlink(missing_ok=True)


def _all_boards() -> dict[str, str]:
    boards = usb_boards()
    for entry in _virtual_entries().glob("*.json"):
        try:
            with FileLock(entry.with_suffix(".lock"), timeout=0):  # so its process was killed
                entry.unlink(missing_ok=True)
            entry.with_suffix(".lock").unlink(missing_ok=True)
        except Timeout:
            with suppress(OSError, ValueError):  # it is just being written, or removed
                boards |= json.loads(entry.read_text())
    return boards


def _virtual_entries() -> Path:
    return user_cache_path("solekit") / "virtual-boards"
