"""Finding and opening the port of a real or a virtual board."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport
from serial.tools.list_ports import comports

from solekit.board.connection import VIRTUAL_PORT, Board
from solekit.errors import SolekitError
from solekit_sim.board import VirtualBoardError

if TYPE_CHECKING:
    from solekit_sim.board.virtual import VirtualBoard

# Raspberry Pi, Espressif, MicroPython, and the Silicon Labs, WCH and FTDI bridges of ESP32 boards.
_BOARD_VENDORS = {0x2E8A, 0x303A, 0xF055, 0x10C4, 0x1A86, 0x0403}
_NO_BOARD = "No board is attached"

Port = Board | str | None
"""An open board; a port's name; "sim" for a new virtual board; or None for the one attached."""


class NoVirtualBoardError(SolekitError):
    """This machine cannot run one."""


@contextmanager
def connect(port: Port = None) -> Iterator[Board]:
    """Open a board, and leave it running its program. A `Board` is passed through, still open."""
    if isinstance(port, Board):
        yield port
        return
    with ExitStack() as cleanup:
        name = port or find_port()
        device = cleanup.enter_context(new_virtual_board()).port if name == VIRTUAL_PORT else name
        try:
            transport = SerialTransport(device)
        except (TransportError, ValueError):
            attached = ", ".join(_attached()) or "none"
            raise SolekitError(
                f"The port {name} cannot be opened: there is no such port, another program has "
                f"it, or you lack permission. Boards attached: {attached}."
            ) from None
        cleanup.callback(_close, transport, board := Board(transport, name))
        yield board


@contextmanager
def new_virtual_board(folder: Path | None = None, chip: str = "rp2040") -> Iterator["VirtualBoard"]:
    """Its flash memory lasts in `folder`, if one is given."""
    from solekit_sim.board.interpreter import find_micropython

    try:
        find_micropython()
    except VirtualBoardError as error:
        raise NoVirtualBoardError(f"There is no virtual board here: {error}") from None
    from solekit_sim.board.virtual import virtual_board  # which only POSIX can import

    with virtual_board(folder, chip=chip) as board:
        yield board


def find_port() -> str:
    attached = _attached()
    if len(attached) != 1:
        found = f"Several boards are attached ({', '.join(attached)})" if attached else _NO_BOARD
        raise SolekitError(f"{found}. Name one with --port, or use --port sim for a virtual one.")
    return attached[0]


def _attached() -> list[str]:
    return sorted(port.device for port in comports() if port.vid in _BOARD_VENDORS)


def _close(transport: Any, board: Board) -> None:
    with suppress(SolekitError):
        board.leave()
    with suppress(OSError):  # it may have been unplugged
        transport.serial.exclusive = False  # a child being started may share the lock for a moment
        transport.close()
