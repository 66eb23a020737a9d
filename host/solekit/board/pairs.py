"""A pair of boards, one for each shoe, taken together by one command."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from solekit.board.connection import VIRTUAL_PORT, Board
from solekit.board.finding import usb_boards
from solekit.board.identity import installation_of
from solekit.board.ports import Port, connect
from solekit.errors import SolekitError
from solekit.recordings import SIDES, Side

Ports = Port | Sequence[Port]
"""One port or a pair's two. None stands for the one board, or the two, that are attached."""


def ports_of(ports: Ports) -> list[Port]:
    """One port, or two different ones."""
    named: list[Port] = [ports] if isinstance(ports, Board | str) else list(ports or [])
    if not named:
        attached = list(usb_boards())
        return [*attached] if len(attached) == 2 else [None]
    if len(named) > 2:
        raise SolekitError(f"{len(named)} ports are given.", "Give one board's, or a pair's two.")
    devices = [
        Path(port).resolve() if isinstance(port, str) else port
        for port in named
        if port != VIRTUAL_PORT
    ]
    if len(set(devices)) < len(devices):
        raise SolekitError("The same port is given twice.", "Give each board's own.")
    return named


@contextmanager
def connect_all(ports: Ports) -> Iterator[list[Board]]:
    """Like `connect`, for one board or for two."""
    with ExitStack() as opened:
        yield [opened.enter_context(connect(port)) for port in ports_of(ports)]


@contextmanager
def connect_worn(ports: Ports) -> Iterator[list[Board]]:
    """One board, or the left and the right of a pair that has been flashed."""
    with connect_all(ports) as boards:
        if len(boards) == 2:
            sides = [installation_of(board).required_profile().sides for board in boards]
            require_pair([board.port for board in boards], sides)
            boards = boards if sides[0] == ["left"] else boards[::-1]
        yield boards


def is_pair(sides: Sequence[Sequence[Side]]) -> bool:
    return sorted(map(list, sides)) == [[side] for side in SIDES]


def require_pair(ports: Sequence[str], sides: Sequence[Sequence[Side]]) -> None:
    if not is_pair(sides):
        first, second = (f"the {own[0]} foot" if len(own) == 1 else "both feet" for own in sides)
        raise SolekitError(
            f"The boards are no pair: {ports[0]} measures {first}, and {ports[1]} {second}.",
            "Name one with `port`, or flash them together with a `profile` for one foot.",
        )
