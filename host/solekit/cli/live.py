"""`live`."""

import io
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solekit.cli.output import JsonFlag, progress_bar, show
from solekit.cli.port_option import PortsOption
from solekit.cli.reading_options import ColumnsOption, ImuFlag, LayoutOption, RateOption
from solekit.cli.run_options import AbsoluteFlag, BandOption, BaselineOption, ModelOption
from solekit.errors import SolekitError

if TYPE_CHECKING:
    from solekit.live.view import LiveView

commands = typer.Typer()


@commands.command()
def live(
    recording: Annotated[
        Path | None, typer.Argument(help="A recording to replay, in place of a board.")
    ] = None,
    port: PortsOption = None,
    model: ModelOption = None,
    imu: ImuFlag = True,
    band: BandOption = None,
    absolute: AbsoluteFlag = False,
    baseline_steps: BaselineOption = None,
    speed: Annotated[float, typer.Option(help="Of a replay: 0.25 is slow motion.")] = 1,
    once: Annotated[bool, typer.Option("--once", help="End with the replay; do not loop.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Record steps from the start.")] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for recorded steps.")
    ] = Path(),
    terminal: Annotated[bool, typer.Option("--terminal", help="Show the view here.")] = False,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    http_port: Annotated[
        int, typer.Option(min=0, max=65535, help="The page's port; 0 takes any that is free.")
    ] = 0,
    phone: Annotated[
        bool, typer.Option("--phone", help="Show it on a phone on this network too, by a QR code.")
    ] = False,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show pressure, angles and pace as they happen, on a page. Ctrl-C ends it.

    Example: solekit live run.csv --band 0 8 --absolute
    """
    if recording and port:
        raise SolekitError("Give a recording or --port, not both.")
    if not recording and (model or not imu or once or speed != 1 or layout or columns or rate_hz):
        raise SolekitError(
            "--model, --no-imu, --speed, --once, --layout, --columns and --rate are for a "
            "recording: name one. A board takes its model from `solekit flash`."
        )
    if terminal and as_json:
        raise SolekitError("--terminal and --json both need standard output. Leave one out.")
    from solekit.live.view import view_board, view_recording
    from solekit.runs.band import chosen_band

    target = chosen_band(band, absolute=absolute, baseline_steps=baseline_steps)
    options = {
        "band": target,
        "folder": output,
        "record": record,
        "http_port": http_port,
        "phone": phone,
    }
    if recording:
        from solekit.formats import read_insole

        with progress_bar() as progress:
            played = read_insole(
                recording, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress
            )
        opening = view_recording(
            played, model=model, imu=imu, speed=speed, loop=not once, **options
        )
    else:
        opening = view_board(port, **options)

    with opening as view, suppress(KeyboardInterrupt):
        show({"url": view.url, "phone_urls": view.phone_urls}, _addresses(view), as_json=as_json)
        sys.stdout.flush()
        _attend(view, terminal=terminal, browser=browser)
    for path in view.monitor.recorded:
        print(f"The steps are in {path}. `solekit report` reads them.", file=sys.stderr)


def _addresses(view: "LiveView") -> str:
    text = io.StringIO()
    text.write(f"The live view is at {view.url}")
    if view.phone_urls:
        text.write(f"\nOn a phone on the same network, open {' or '.join(view.phone_urls)}\n")
        text.write("Whoever has that address can watch, set the band and record.\n")
        if sys.stdout.isatty():
            import segno

            segno.make_qr(view.phone_urls[0]).terminal(text, compact=True)
    return text.getvalue().rstrip("\n")


def _attend(view: "LiveView", *, terminal: bool, browser: bool) -> None:
    if terminal:
        from rich.console import Console

        from solekit.live.terminal import show_in_terminal

        show_in_terminal(view, Console())
        return
    if browser and sys.stdout.isatty():
        typer.launch(view.url)
    view.wait()
