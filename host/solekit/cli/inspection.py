"""`inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from solekit.cli.output import JsonFlag, progress_bar, show
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption


def inspect(
    file: Annotated[Path, typer.Argument(help="An export of insoles, plates or markers.")],
    plot: Annotated[
        Path | None, typer.Option(help="Draw the signals into this PNG, PDF or SVG file.")
    ] = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what a file holds, and what is wrong with it.

    Example: solekit inspect walk.asc --plot walk.png
    """
    from solekit.formats import read_file
    from solekit.inspection import findings

    with progress_bar() as progress:
        contents = read_file(
            file, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress
        )
        found = findings.inspect(contents)
    if plot:
        from solekit.inspection import plot as drawing

        drawing.plot(contents, plot)
    show(found, _text(found), as_json=as_json)


def _text(found: dict[str, Any]) -> str:
    from solekit.files.names import listed

    rate = f"{found['rate_hz']:g} Hz" if found["rate_hz"] else "an unknown rate"
    origin = found.get("origin", "recorded")
    lines = [
        f"{found['format']}: {found['frames']} frames at {rate}"
        + ("" if origin == "recorded" else f", from a {origin} insole"),
        f"{len(found['channels'])} channels: {listed(found['channels'], most=8)}",
    ]
    for side, foot in found.get("feet", {}).items():
        facts = [foot["layout"], f"{foot['start_s']:g} to {foot['end_s']:g} s"]
        if foot["contacts"] is not None:
            facts.append(f"{foot['contacts']} contacts")
        if foot["peak_force_n"] is not None:
            facts.append(f"peak {foot['peak_force_n']:.0f} N")
        lines.append(f"{side} foot: {', '.join(facts)}")
    if markers := found.get("markers"):
        lines.append(f"{markers['count']} markers, {markers['missing_samples']} samples missing")
    lines += [
        f"{plate['name']}: {plate['rate_hz']:g} Hz, {plate['up'].upper()} up, "
        f"{plate['contacts']} contacts, peak {plate['peak_force_n']:.0f} N"
        for plate in found.get("plates", [])
    ]
    problems = [f"  - {problem}" for problem in found["problems"]]
    return "\n".join([*lines, "", "Problems:" if problems else "No problems found.", *problems])
