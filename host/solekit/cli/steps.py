"""`steps`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from solekit.cli.output import JsonFlag, progress_bar, show, tell
from solekit.cli.reading_options import (
    ColumnsOption,
    FromOption,
    ImuFlag,
    LayoutOption,
    RateOption,
    ToOption,
)


def steps(
    recording: Annotated[Path, typer.Argument(help="An insole's or a force plate's file.")],
    model: Annotated[
        Path | None,
        typer.Option(help="A model file, or starter, to add each step's foot strike angle."),
    ] = None,
    imu: ImuFlag = True,
    body_mass_kg: Annotated[
        float | None,
        typer.Option(
            "--body-mass", metavar="KG", help="Estimate forces and angles for a log of raw counts."
        ),
    ] = None,
    from_s: FromOption = None,
    to_s: ToOption = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print one CSV row for each step: timing, load, symmetry, features and angle.

    Example: solekit steps run.csv --model strike.model > steps.csv
    """
    from solekit.files.tables import as_csv
    from solekit.inspection.steps import list_steps

    with progress_bar() as progress:
        found = list_steps(
            recording,
            model,
            imu=imu,
            body_mass_kg=body_mass_kg,
            from_s=from_s,
            to_s=to_s,
            layout=layout,
            columns=columns,
            rate_hz=rate_hz,
            progress=progress,
        )
    if as_json:
        rows = json.loads(found.table.to_json(orient="records"))
        show({**found.summary(), "rows": rows}, "", as_json=True)
    else:
        sys.stdout.write(as_csv(found.table.round(6)))
        for note in found.notes:
            tell(note)
