"""`steps`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from solekit.cli.output import JsonFlag, progress_bar, show
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption


def steps(
    recording: Annotated[Path, typer.Argument(help="An insole's or a force plate's file.")],
    model: Annotated[
        Path | None, typer.Option(help="A model file, to add each step's foot strike angle.")
    ] = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Print one CSV row for each step: timing, load, symmetry, features and angle.

    Example: solekit steps run.csv --model strike.model > steps.csv
    """
    from solekit.files.tables import as_csv
    from solekit.formats import read_file
    from solekit.formats.reading import lacking
    from solekit.gait.steps import measure_plate_steps, measure_steps, summarise

    strike_model = None
    if model:
        from solekit.strike.model import load_model

        strike_model = load_model(model)
    with progress_bar() as progress:
        contents = read_file(
            recording, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress
        )
        progress("Finding steps", 0, 1)
        if contents.insole:
            table = measure_steps(contents.insole, strike_model)
        elif contents.plates and not model:
            table = measure_plate_steps(contents.plates)
        else:
            raise lacking(recording, contents, "insole recording")

    notes = []
    origin = contents.insole.origin if contents.insole else "recorded"
    if origin != "recorded":
        notes.append(f"These steps are from a {origin} insole.")
    if contents.insole:
        notes += filter(None, {foot.layout.why_no_zones for foot in contents.insole.feet.values()})
        if not contents.insole.calibrated:
            notes.append("Only times are given, as the cells have no unit. Newtons end in _n.")
    if table.empty:
        notes.append("No whole step was found: 0.1 s above 50 N, with lift-off before and after.")
    if as_json:
        rows = json.loads(table.to_json(orient="records"))
        result = {**summarise(table), "origin": origin, "notes": notes, "rows": rows}
        show(result, "", as_json=True)
    else:
        sys.stdout.write(as_csv(table.round(6)))
        sys.stderr.writelines(f"{note}\n" for note in notes)
