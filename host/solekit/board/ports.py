"""Opening the port of a real or a virtual board."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from solekit.board.connection import VIRTUAL_PORT, Board
from solekit.board.finding import find_port, usb_boards
from solekit.board.link.stream import SerialStream
from solekit.errors import SolekitError
from solekit_sim.board import VirtualBoardError

if TYPE_CHECKING:
    from solekit_sim.board.virtual import VirtualBoard

Port = Board | str | None
"""An open board; a port's name; "sim" for a new virtual board; or None for the one attached."""


class NoVirtualBoardError(SolekitError):
    """This machine cannot run one."""


@contextmanager
def connect(port: Port = None) -> Iterator[Board]:
    """Open a board for the length of a `with` block, and then leave it running its program.

    Args:
        port: A port's name, an open board, "sim", or None for the board that is attached.

    Yields:
        The board, which any function takes as its `port`. One that was given stays open.
    """
    if isinstance(port, Board):
        yield port
        return
    with ExitStack() as cleanup:
        name = port or find_port()
        device = cleanup.enter_context(new_virtual_board()).port if name == VIRTUAL_PORT else name
        try:
            stream = SerialStream(device, name)
        except OSError:
            raise SolekitError(
                f"The port {name} cannot be opened: there is no such port, another program has "
                f"it, or you lack permission. Boards attached: {', '.join(usb_boards()) or 'none'}."
            ) from None
        cleanup.callback(stream.close)
        cleanup.callback(_leave_running, board := Board(stream))
        yield board


@contextmanager
def new_virtual_board(
    folder: str | Path | None = None, chip: str = "rp2040"
) -> Iterator["VirtualBoard"]:
    """Run a virtual board for the length of a `with` block.

    Args:
        folder: Keeps its flash memory from one run to the next.
        chip: The chip whose ADC, timers and console it has, as in a profile.

    Yields:
        The board, with its `port`, and ways to drive its pins and cut its power.
    """
    from solekit_sim.board.interpreter import find_micropython

    try:
        find_micropython()
    except VirtualBoardError as error:
        raise NoVirtualBoardError(f"There is no virtual board here: {error}") from None
    from solekit_sim.board.virtual import foreign_file, virtual_board  # only POSIX can import it

    if folder and (stranger := foreign_file(Path(folder))):
        raise SolekitError(
            f"{stranger} is not a virtual board's, and the board would replace it.",
            "Give the board a folder of its own.",
        )
    with virtual_board(Path(folder) if folder else None, chip=chip) as board:
        yield board


def _leave_running(board: Board) -> None:
    with suppress(SolekitError):  # it may have been unplugged
        board.leave_repl()
