"""`report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from solekit.cli.output import ForceFlag, JsonFlag, arguments_of, progress_bar, show
from solekit.cli.reading_options import ColumnsOption, ImuFlag, LayoutOption, RateOption
from solekit.cli.run_options import AbsoluteFlag, BandOption, BaselineOption, ModelOption

commands = typer.Typer()


@commands.command()
def report(
    context: typer.Context,
    sources: Annotated[
        list[Path],
        typer.Argument(
            help="Recordings, logs, folders of downloaded logs, or recorded steps. Or a plan: a "
            "CSV with file, runner, phase, and optionally group and session."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="The page. NAME_phases.csv and NAME_files/ go beside it."
        ),
    ] = Path("report.html"),
    model: ModelOption = None,
    imu: ImuFlag = True,
    band: BandOption = None,
    absolute: AbsoluteFlag = False,
    baseline_steps: BaselineOption = None,
    runner: Annotated[
        str | None, typer.Option(help="Take the recordings as this one runner's phases.")
    ] = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a page about runs or a whole study, with its tables and figures as files.

    Example: solekit report logs -o report.html
    """
    from solekit.pages.companions import folder_beside
    from solekit.pages.wording import for_terminal
    from solekit.runs.report import report_paths, report_runs

    with progress_bar() as progress:
        made = report_runs(**arguments_of(context), progress=progress)
    page, table = report_paths(output)
    result = {
        "report": str(page),
        "csv": str(table),
        "files": str(folder_beside(page)),
        "conclusion": made.conclusion,
        **{
            name: json.loads(made.tables[name].to_json(orient="records"))
            if name in made.tables
            else []
            for name in ("changes", "contrasts", "reliability")
        },
        "steps": int(made.summary["steps"].sum()),
        "phases": json.loads(made.summary.to_json(orient="records")),
        "caveats": made.caveats,
    }
    figures = "\n".join(f"  {line.value} {line.label}" for line in made.headlines)
    lines = [
        *made.caveats,
        for_terminal(f"{made.conclusion}\n{figures}"),
        f"The table: {table}",
        f"The steps, statistics and figures: {folder_beside(page)}",
        f"The report: {page}",
    ]
    show(result, "\n".join(lines), as_json=as_json)
