"""`inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from solekit.cli.flags import with_flags
from solekit.cli.output import ForceFlag, JsonFlag, progress_bar, show
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption


def inspect(
    file: Annotated[
        Path, typer.Argument(help="An export of insoles, plates or markers, or a model.")
    ],
    plot: Annotated[
        Path | None, typer.Option(help="Draw the signals into this PNG, PDF or SVG file.")
    ] = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Say what a file holds, and what is wrong with it.

    Example: solekit inspect walk.asc --plot walk.png
    """
    from solekit.inspection import findings

    with progress_bar() as progress:
        found = findings.inspect(
            file,
            plot=plot,
            layout=layout,
            columns=columns,
            rate_hz=rate_hz,
            force=force,
            progress=progress,
        )
    found["problems"] = list(map(with_flags, found["problems"]))
    lines = _model_lines(found) if found["format"] == "model" else _recording_lines(found)
    problems = [f"  - {problem}" for problem in found["problems"]]
    verdict = "Problems:" if problems else "No problems found."
    show(found, "\n".join([*lines, "", verdict, *problems]), as_json=as_json)


def _model_lines(found: dict[str, Any]) -> list[str]:
    if found["kind"] == "aligner":
        return [
            f"aligner {found['hash']}: {found['method']}, for the {found['side']} foot of "
            f"{found['participant']}" + ", with markers" * found["kinematics"],
            f"fitted to a {found['origin']} insole, layout {found['insole']['layout']['name']}",
            f"RMSE on test trials: {found['rmse_ap_mm']:.1f} mm along the foot, "
            f"{found['rmse_ml_mm']:.1f} mm across it",
        ]
    score = found["validation"]
    return [
        f"strike model {found['hash']}: {found['family']}, on {len(found['feature_names'])} "
        f"{found['features']} features at {found['rate_hz']:g} Hz",
        f"fitted to {score['steps']:,} steps of {score['runners']} runners, from "
        f"{found['origin']} insoles",
        f"on runners it had not seen: RMSE {score['rmse_deg']:.2f} deg, class right "
        f"{score['class_accuracy']:.0%}, inside the 90% interval {score['coverage']:.0%}",
        *(
            f"adapted to {adaptation['steps']:,} {adaptation['origin']} steps: RMSE "
            f"{adaptation['rmse_before_deg']:.2f} deg before, {adaptation['rmse_deg']:.2f} after"
            for adaptation in found["adaptations"]
        ),
        *filter(None, [found["credit"]]),
    ]


def _recording_lines(found: dict[str, Any]) -> list[str]:
    from solekit.files.names import listed

    rate = f"{found['rate_hz']:g} Hz" if found["rate_hz"] else "an unknown rate"
    origin, device = found["origin"], "insole" if "feet" in found else "lab"
    lines = [
        f"{found['format']}: {found['frames']} frames at {rate}"
        + ("" if origin == "recorded" else f", from a {origin} {device}"),
        f"{len(found['channels'])} channels: {listed(found['channels'], most=8)}",
    ]
    for side, foot in found.get("feet", {}).items():
        facts = [foot["layout"], f"{foot['start_s']:g} to {foot['end_s']:g} s"]
        if foot["contacts"] is not None:
            facts.append(f"{foot['contacts']} contacts")
        if foot["peak_force_n"] is not None:
            facts.append(f"peak {foot['peak_force_n']:.0f} N")
        lines.append(f"{side} foot: {', '.join(facts)}")
    lines += [
        f"{side} IMU: {imu['rate_hz']:g} Hz, {imu['start_s']:g} to {imu['end_s']:g} s, up to "
        f"{imu['peak_acc_g']:.1f} g{' (clipped)' if imu['clipped_acc_samples'] else ''} and "
        f"{imu['peak_gyro_dps']:.0f} degrees a second"
        for side, imu in found.get("imu", {}).items()
    ]
    if markers := found.get("markers"):
        lines.append(f"{markers['count']} markers, {markers['missing_samples']} samples missing")
    lines += [
        f"{plate['name']}: {plate['rate_hz']:g} Hz, {plate['up'].upper()} up, "
        f"{plate['contacts']} contacts, peak {plate['peak_force_n']:.0f} N"
        for plate in found.get("plates", [])
    ]
    return lines
