"""`doctor`, `calibrate`, `start` and `download`."""

import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solekit.cli.output import ForceFlag, JsonFlag, progress_bar, show
from solekit.cli.port_option import PortOption, PortsOption
from solekit.errors import SolekitError
from solekit.runs.band import Band

if TYPE_CHECKING:
    from solekit.board.calibration_fit import Pose
    from solekit.board.doctor import Diagnosis
    from solekit.board.starting import Started

commands = typer.Typer()

RunnerOption = Annotated[str, typer.Option(help="Who wears the board: a name or a code.")]
_BAR_WIDTH = 40


@commands.command()
def doctor(
    port: PortOption = None,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to watch.")] = 5,
    as_json: JsonFlag = False,
) -> None:
    """Show each cell live, and test the wiring, the sample rate, the memory and the speed.

    Press on each sensor while it runs.

    Example: solekit doctor --seconds 20
    """
    from rich.console import Console
    from rich.live import Live

    from solekit.board import doctor as bring_up

    with Live(console=Console(stderr=True), transient=True, refresh_per_second=20) as live:
        found = bring_up.doctor(port, duration_s=seconds, show=lambda now: live.update(_bars(now)))
    result = {
        "board": found.board.name,
        "cells": [asdict(cell) for cell in found.cells],
        "rate_hz": found.rate_hz,
        **asdict(found.self_test),
        "status": found.status,
        "problems": found.problems,
        "notes": found.notes,
    }
    show(result, _diagnosis_text(found), as_json=as_json)
    if found.problems:
        raise SolekitError(" ".join(found.problems))


@commands.command()
def calibrate(
    runner: RunnerOption,
    body_mass_kg: Annotated[
        float, typer.Option("--body-mass", metavar="KG", help="Dressed to run.")
    ],
    port: PortsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Calibrate the cells in the shoe, from a few poses and the runner's weight.

    Example: solekit calibrate --runner R01 --body-mass 68
    """
    from solekit.board import calibration

    def take_pose(pose: "Pose") -> None:
        print(f"{pose.instruction}. Press Enter, and hold for two seconds.", file=sys.stderr)
        if not sys.stdin.readline():
            raise SolekitError("Calibration needs someone at the keyboard. Nothing was changed.")

    print("Lace up as for a run. Steady yourself with one finger on a wall.", file=sys.stderr)
    made = calibration.calibrate(
        port, runner=runner, body_mass_kg=body_mass_kg, take_pose=take_pose
    )
    preloads = ", ".join(f"{cell.preload_n:.0f}" for cell in made.cells)
    text = (
        f"Calibrated {len(made.cells)} cells for {made.runner} (preloads: {preloads} N).\n"
        "Unplug and run, or choose the feedback with `solekit start`."
    )
    show(made.model_dump(mode="json"), text, as_json=as_json)


@commands.command()
def start(
    runner: RunnerOption,
    phase: Annotated[str, typer.Option(help="A label for the log, such as before.")] = "run",
    band: Annotated[
        tuple[float, float],
        typer.Option(metavar="LOW HIGH", help="Target angles, from the runner's baseline."),
    ] = (Band.low_deg, Band.high_deg),
    absolute: Annotated[
        bool, typer.Option("--absolute", help="Take the band as angles, not as changes.")
    ] = False,
    baseline_steps: Annotated[
        int, typer.Option(help="First steps of each foot that give a baseline.")
    ] = Band.baseline_steps,
    new_baseline: Annotated[
        bool, typer.Option("--new-baseline", help="Take the baseline anew, from the next steps.")
    ] = False,
    baseline_from: Annotated[
        Path | None,
        typer.Option(metavar="LOGS", help="Take the baseline over from these downloaded logs."),
    ] = None,
    cadence: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="Steps a minute.")
    ] = None,
    feedback: Annotated[bool, typer.Option(help="Give cues, or only keep the log.")] = True,
    fade_min: Annotated[float, typer.Option(help="Fade the cues out over so many minutes.")] = 0,
    silent: Annotated[
        list[str] | None,
        typer.Option(metavar="FROM-TO", help="Minutes without cues, such as 5-7. May be repeated."),
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Log every sample too.")] = False,
    port: PortsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Set who runs next, and with what feedback. It holds from each power-on until changed.

    Example: solekit start --runner R01 --phase feedback --band -10 -4 --fade-min 20
    """
    from solekit.board import starting
    from solekit.board.settings import new_session

    if wrong := [block for block in silent or [] if block.count("-") != 1]:
        raise SolekitError(f"--silent {wrong[0]} is no range of minutes. Write it like 5-7.")
    session = new_session(
        runner=runner,
        phase=phase,
        band_deg=band,
        relative=not absolute,
        baseline_steps=baseline_steps,
        cadence_spm=cadence,
        feedback=feedback,
        fade_min=fade_min,
        silent_min=[block.split("-") for block in silent or []],
        raw=raw,
    )
    started = starting.start_session(
        session, port, new_baseline=new_baseline, baseline_from=baseline_from
    )
    result = {
        **started.session.model_dump(mode="json"),
        "log_minutes_left": started.log_minutes_left,
        "baselines": {
            side: foot and foot.model_dump(mode="json") for side, foot in started.baselines.items()
        },
    }
    show(result, _started_text(started), as_json=as_json)


@commands.command()
def download(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")] = Path(
        "logs"
    ),
    erase: Annotated[
        bool, typer.Option("--erase", help="Erase each log from the board once its copy is proven.")
    ] = False,
    port: PortsOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Copy the board's logs to CSV.

    Example: solekit download -o logs --erase
    """
    from solekit.board import download as logs

    with progress_bar() as progress:
        downloaded = logs.download(output, port, erase=erase, force=force, progress=progress)
    rows = [
        {"folder": str(each.folder), "steps": len(each.log.steps) if each.log else None}
        | ({"pair": str(each.pair)} if each.pair else {})
        for each in downloaded
    ]
    lines = [
        f"{row['folder']}: " + ("unreadable" if row["steps"] is None else f"{row['steps']:,} steps")
        for row in rows
    ]
    pairs = dict.fromkeys(each.pair for each in downloaded if each.pair)
    lines += [f"{pair / 'steps.csv'}: both feet, on one clock" for pair in pairs]
    ending = "They are erased from the board." if erase else "They stay on the board too."
    text = "\n".join([*lines, ending]) if rows else "The board has no logs."
    show({"logs": rows, "erased": erase}, text, as_json=as_json)


def _started_text(started: "Started") -> str:
    session = started.session
    lines = [
        f"Ready for {session.runner}, phase {session.phase}: {session.band_deg[0]:+g} to "
        f"{session.band_deg[1]:+g} deg{' from the baseline' * session.relative}, "
        f"{'with' if session.feedback else 'without'} cues. "
        f"{started.log_minutes_left} minutes of log left."
    ]
    if not started.keeps_baselines:
        lines.append("This firmware forgets the baseline at each power-on. Run `solekit flash`.")
    elif session.relative:
        awaited = f"none yet. Its first {session.baseline_steps} steps give it, so run as usual"
        lines += [
            f"  The {side} foot's baseline: {foot or awaited}."
            for side, foot in started.baselines.items()
        ]
    return "\n".join(lines)


def _bars(shares: Mapping[str, float]) -> str:
    return "\n".join(
        f"{name:>20} {'#' * round(_BAR_WIDTH * share):.<{_BAR_WIDTH}} {share:4.0%}"
        for name, share in shares.items()
    )


def _diagnosis_text(found: "Diagnosis") -> str:
    from solekit.board.imu_checks import describe_imu

    test, status = found.self_test, found.status
    clock = " (on this computer, not on a chip)" if found.board.virtual else ""
    predictions = ", ".join(f"{role} {time_us} us" for role, time_us in test.prediction_us.items())
    log = (
        f", {status['log_minutes_left']} minutes of log left" if status["state"] == "ready" else ""
    )
    return "\n".join(
        [
            f"{found.board.name}, MicroPython {found.board.micropython}: {status['state']}{log}",
            *(
                f"  {cell.name:<20} {cell.lowest:4.0%} to {cell.highest:4.0%} of the supply, noise "
                f"{cell.noise_counts:.1f} counts: {cell.fault or cell.doubt or 'ok'}"
                for cell in found.cells
            ),
            *(f"  {describe_imu(imu)}" for imu in status.get("imus", [])),
            f"Sampling at {found.rate_hz:.1f} Hz, with {status['gaps']} gaps and "
            f"{status['overruns']} overruns. {test.free_heap_bytes:,} bytes of memory free.",
            f"A sample takes {test.sample_us} us; a prediction: {predictions}{clock}.",
            *found.notes,
        ]
    )
