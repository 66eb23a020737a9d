"""The options that `live` and `report` share."""

from pathlib import Path
from typing import Annotated

import typer

from solekit.runs.band import Band

ModelOption = Annotated[
    Path | None, typer.Option(help="The model for a recording's angles; by default the starter.")
]
BandOption = Annotated[
    tuple[float, float] | None,
    typer.Option(
        metavar="LOW HIGH",
        help="Target angles, from the runner's baseline; by default the board's, or "
        f"{Band.low_deg:g} {Band.high_deg:g}.",
    ),
]
AbsoluteFlag = Annotated[
    bool, typer.Option("--absolute", help="Take the band as angles, not as changes.")
]
_BASELINE_HELP = f"First steps of each foot that give a baseline; by default {Band.baseline_steps}."
BaselineOption = Annotated[int | None, typer.Option(min=1, max=100, help=_BASELINE_HELP)]
