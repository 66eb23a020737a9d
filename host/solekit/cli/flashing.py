"""`compile`, `flash`, `check` and `board`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from solekit.cli.output import ForceFlag, JsonFlag, progress_bar, show
from solekit.cli.port_option import PortOption, PortsOption
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption
from solekit.errors import SolekitError

if TYPE_CHECKING:
    from solekit.board.flashing import Flashed

commands = typer.Typer()

BackendOption = Annotated[
    str | None,
    typer.Option(help="c, python, m2cgen-c or m2cgen-python. By default, the fastest that works."),
]
_PROFILE_HELP = (
    "The wiring: pico, pico-imu, pico-4, pico-4-imu, pico2, esp32, esp32-s3, esp32-c3, one of "
    "those with -left or -right for that foot alone, or a TOML file."
)
ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        "--board",
        metavar="NAME|FILE",
        help=_PROFILE_HELP,
    ),
]
ReplaceMainFlag = Annotated[
    bool, typer.Option("--replace-main", help="Replace a main.py that is not solekit's.")
]
_NEXT_STEPS = {
    "ready": "It is calibrated and running.",
    "uncalibrated": "Next: solekit doctor, then solekit calibrate.",
    "replay_only": "Without --profile it samples nothing, and only answers `solekit check`.",
}


@commands.command("compile")
def compile_(
    model: Annotated[Path, typer.Argument(help="A model file from `train`, `adapt` or `align`.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    board: Annotated[
        str,
        typer.Option(help="A board profile, such as pico or esp32, or a target: cortex-m4f, x64."),
    ] = "pico",
    backend: BackendOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Generate a model's code for a board, and report its size, cost and error.

    Example: solekit compile strike.model -o generated --board pico
    """
    from solekit.board.compiling import compile_model

    compiled = compile_model(model, output, board=board, backend=backend, force=force)
    cost = (
        "not emulated" if compiled.instructions is None else f"{compiled.instructions:,} (emulated)"
    )
    text = (
        f"Wrote {', '.join(compiled.files)} to {output}: {compiled.backend} for {compiled.target}\n"
        f"  flash          {compiled.bytes:,} bytes\n"
        f"  RAM            {compiled.ram_bytes:,} bytes\n"
        f"  instructions   {cost}\n"
        f"  largest error  {compiled.max_error:.2g} {compiled.unit}, against floating point"
    )
    show(asdict(compiled), text, as_json=as_json)


@commands.command()
def flash(
    models: Annotated[
        list[Path] | None,
        typer.Argument(
            help="A strike model, aligners, or both. By default the board keeps its own."
        ),
    ] = None,
    port: PortsOption = None,
    backend: BackendOption = None,
    profile: Annotated[
        list[str] | None,
        typer.Option(
            "--profile",
            "--board",
            metavar="NAME|FILE",
            help=f"{_PROFILE_HELP} A pair takes one foot's for both boards, or one each.",
        ),
    ] = None,
    keep_models: Annotated[bool, typer.Option(help="Keep those that are not replaced.")] = True,
    replace_main: ReplaceMainFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Install the firmware and models on a board or a pair, and test them there.

    Example: solekit flash strike.model --profile pico-4
    """
    from solekit.board import flashing, pair_flashing, pairs

    ports = pairs.ports_of(port)
    with progress_bar() as progress:
        options: dict[str, Any] = {
            "backend": backend,
            "keep_models": keep_models,
            "replace_main": replace_main,
            "progress": progress,
        }
        if len(ports) == 2 or len(profile or []) > 1:
            boards = pair_flashing.flash_pair(models or [], port, profile=profile, **options)
        else:
            wiring = profile[0] if profile else None
            boards = [flashing.flash(models or [], ports[0], profile=wiring, **options)]
    results, lines = [_flashed_result(flashed) for flashed in boards], []
    for name, flashed, result in zip(ports, boards, results, strict=True):
        if len(boards) == 2:
            lines.append(f"The board on {name} is for the {result['feet'][0]} shoe.")
        lines.append(flashed_text(flashed))
    unready = [flashed.state for flashed in boards if flashed.state != "ready"]
    lines.append(_NEXT_STEPS[unready[0] if unready else "ready"])
    show({"boards": results} if len(boards) == 2 else results[0], "\n".join(lines), as_json=as_json)


@commands.command()
def check(
    recordings: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")],
    port: PortOption = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="Flash this model first. May be repeated.")
    ] = None,
    against: Annotated[
        list[Path] | None, typer.Option(help="Compare with this model, without flashing it.")
    ] = None,
    backend: BackendOption = None,
    replace_main: ReplaceMainFlag = False,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Replay recordings through a board, and compare its results with the host's.

    Example: solekit check my-runners/recordings --port sim --model strike.model
    """
    from solekit.board import parity

    with progress_bar() as progress:
        found = parity.check(
            recordings,
            port,
            model=model or [],
            against=against or [],
            backend=backend,
            replace_main=replace_main,
            layout=layout,
            columns=columns,
            rate_hz=rate_hz,
            progress=progress,
        )
    show(found.summary(), found.describe(), as_json=as_json)
    if not found.passed:
        raise SolekitError(found.diagnosis())


@commands.command()
def board(
    folder: Annotated[
        Path | None, typer.Option(help="Keep its flash memory here, from one run to the next.")
    ] = None,
    profile: ProfileOption = None,
    play: Annotated[
        Path | None,
        typer.Option(help="Flash and calibrate it, then loop this recording through its sensors."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a virtual board until stopped. The first line printed is its port.

    Example: solekit board --folder my-board
    """
    import signal
    import sys

    from solekit.board.serving import serve_virtual_board

    def announce(port: str) -> None:
        show({"port": port}, port, as_json=as_json)
        sys.stdout.flush()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        serve_virtual_board(announce, folder=folder, profile=profile, recording=play)
    except KeyboardInterrupt:
        return


def _flashed_result(flashed: "Flashed") -> dict[str, Any]:
    manifest, wired = flashed.bundle.manifest, flashed.bundle.profile
    return {
        "board": flashed.board.name,
        "micropython": flashed.board.micropython,
        "backend": manifest["backend"],
        "fallback_reason": flashed.fallback_reason,
        "profile": wired.name if wired else None,
        "feet": wired.sides if wired else [],
        "firmware": manifest["firmware"],
        "models": manifest["models"],
        "uploaded_bytes": flashed.uploaded_bytes,
        "free_heap_bytes": flashed.self_test.free_heap_bytes,
        "state": flashed.state,
    }


def flashed_text(flashed: "Flashed") -> str:
    manifest, profile = flashed.bundle.manifest, flashed.bundle.profile
    lines = [
        f"Flashed {flashed.board.name} (MicroPython {flashed.board.micropython}) with the "
        f"{manifest['backend']} back end{f', as {profile.name}' if profile else ''}: "
        f"{flashed.uploaded_bytes:,} bytes uploaded, self-test passed."
    ]
    if flashed.fallback_reason:
        lines.append(f"The native module was given up. {flashed.fallback_reason}")
    for role, model in manifest["models"].items():
        note = f"For the runner {model['participant']}." if role != "strike" else model["caveat"]
        lines.append(f"  {role} model {model['hash']}. {note or ''}".rstrip())
    if flashed.foreign_baseline:
        lines.append(
            "The runner's baseline was taken with another model or sensor, so a relative band "
            "gives no cues. Flash that again, or run `solekit start --new-baseline`."
        )
    return "\n".join(lines)
