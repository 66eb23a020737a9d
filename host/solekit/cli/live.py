"""`live` and `report`."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solekit.cli.output import JsonFlag, progress_bar, show
from solekit.cli.port_option import PortOption
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption
from solekit.errors import SolekitError

if TYPE_CHECKING:
    from solekit.live.view import LiveView
    from solekit.runs.band import Band
    from solekit.strike import StrikeModel

commands = typer.Typer()

ModelOption = Annotated[
    Path | None, typer.Option(help="The model for a recording's angles; by default the starter.")
]
BandOption = Annotated[
    tuple[float, float] | None,
    typer.Option(
        metavar="LOW HIGH",
        help="Target angles, from the runner's own first steps; by default the board's, or -3 3.",
    ),
]
AbsoluteFlag = Annotated[
    bool, typer.Option("--absolute", help="Take the band as angles, not as changes.")
]
BaselineOption = Annotated[
    int | None,
    typer.Option(min=1, max=100, help="First steps of each foot to place the band; by default 20."),
]


@commands.command()
def live(
    recording: Annotated[
        Path | None, typer.Argument(help="A recording to replay, in place of a board.")
    ] = None,
    port: PortOption = None,
    model: ModelOption = None,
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
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show pressure, angles and pace as they happen, on a page for this computer. Ctrl-C ends it.

    Example: solekit live run.csv --band 0 8 --absolute
    """
    if recording and port:
        raise SolekitError("Give a recording or --port, not both.")
    if not recording and (model or once or speed != 1 or layout or columns or rate_hz):
        raise SolekitError(
            "--model, --speed, --once, --layout, --columns and --rate are for a recording: name "
            "one. A board takes its model from `solekit flash`."
        )
    if terminal and as_json:
        raise SolekitError("--terminal and --json both need standard output. Leave one out.")
    from solekit.live.view import view_board, view_recording

    target = _band(band, absolute, baseline_steps)
    options = {"band": target, "folder": output, "record": record, "http_port": http_port}
    if recording:
        from solekit.formats import read_insole

        with progress_bar() as progress:
            played = read_insole(
                recording, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress
            )
        opening = view_recording(played, model=_model(model), speed=speed, loop=not once, **options)
    else:
        opening = view_board(port, **options)

    with opening as view, suppress(KeyboardInterrupt):
        show({"url": view.url}, f"The live view is at {view.url}", as_json=as_json)
        sys.stdout.flush()
        _attend(view, terminal=terminal, browser=browser)
    for path in view.monitor.recorded:
        print(f"The steps are in {path}. `solekit report` reads them.", file=sys.stderr)


@commands.command()
def report(
    runs: Annotated[
        list[Path],
        typer.Argument(help="Recordings, logs, folders of downloaded logs, or recorded steps."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The page. NAME_phases.csv goes beside it.")
    ] = Path("report.html"),
    model: ModelOption = None,
    band: BandOption = None,
    absolute: AbsoluteFlag = False,
    baseline_steps: BaselineOption = None,
    runner: Annotated[
        str | None, typer.Option(help="Take the recordings as this one runner's phases.")
    ] = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a page about runs, and a CSV with one row for each runner and phase.

    Example: solekit report logs -o report.html
    """
    from solekit.runs.report import report_paths, report_runs

    if clashes := {path.resolve() for path in runs} & {p.resolve() for p in report_paths(output)}:
        raise SolekitError(f"The report would replace {min(clashes)}. Give another --output.")
    with progress_bar() as progress:
        made = report_runs(
            runs,
            model=_model(model),
            band=_band(band, absolute, baseline_steps),
            runner=runner,
            layout=layout,
            columns=columns,
            rate_hz=rate_hz,
            progress=progress,
        )
    page, table = made.save(output)
    result = {
        "report": str(page),
        "csv": str(table),
        "steps": int(made.summary["steps"].sum()),
        "phases": json.loads(made.summary.to_json(orient="records")),
        "caveats": made.caveats,
    }
    figures = "\n".join(f"  {line.value} {line.label}" for line in made.headlines)
    text = "\n".join([*made.caveats, figures, f"The table: {table}", f"The report: {page}"])
    show(result, text, as_json=as_json)


def _attend(view: "LiveView", *, terminal: bool, browser: bool) -> None:
    if terminal:
        from rich.console import Console

        from solekit.live.terminal import show_in_terminal

        show_in_terminal(view, Console())
        return
    if browser and sys.stdout.isatty():
        typer.launch(view.url)
    view.wait()


def _band(
    ends_deg: tuple[float, float] | None, absolute: bool, baseline_steps: int | None
) -> "Band | None":
    from solekit.runs.band import Band

    if absolute and not ends_deg:
        raise SolekitError("--absolute needs the angles too, such as --band 0 8.")
    if not ends_deg and not baseline_steps:
        return None
    return Band(
        *ends_deg or (), relative=not absolute, baseline_steps=baseline_steps or Band.baseline_steps
    )


def _model(path: Path | None) -> "StrikeModel | None":
    from solekit.strike import load_model

    return load_model(path) if path else None
