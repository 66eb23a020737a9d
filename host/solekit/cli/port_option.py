"""The option of every command that talks to a board."""

from typing import Annotated

import typer

PortOption = Annotated[
    str | None,
    typer.Option(
        "--port",
        help="The board's serial port, or sim for a new virtual board. "
        "Not needed when one board is attached.",
    ),
]
PortsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--port",
        help="The board's serial port, or sim for a new virtual board. Give it twice for a pair. "
        "Not needed when one board, or one pair, is attached.",
    ),
]
