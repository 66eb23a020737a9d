"""`solekit align` and `solekit cop`."""

from pathlib import Path
from typing import Annotated

import typer

from solekit.cli.lab import DriftOption, OffsetOption, TriggerOption, sync_text
from solekit.cli.output import (
    ForceFlag,
    JsonFlag,
    SeedOption,
    arguments_of,
    progress_bar,
    show,
    tell,
)
from solekit.cli.reading_options import (
    ColumnsOption,
    FromOption,
    LayoutOption,
    RateOption,
    ToOption,
)

commands = typer.Typer()

_METHOD_HELP = (
    "auto, rigid, mfnn1 to mfnn4, affine or residual; several, with commas; paper (the first "
    "five); or all."
)


@commands.command()
def align(
    context: typer.Context,
    lab: Annotated[Path, typer.Argument(help="A folder with a lab.toml.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    methods: Annotated[str, typer.Option("--method", metavar="NAME", help=_METHOD_HELP)] = "auto",
    paper_split: Annotated[
        bool, typer.Option("--paper-split", help="Train on Kim and Nussbaum's two tasks only.")
    ] = False,
    kinematics: Annotated[
        bool, typer.Option("--kinematics", help="Use the foot's tilt too. Not for a board.")
    ] = False,
    seed: SeedOption = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Fit and compare maps from an insole's centre of pressure to the force plates'.

    Example: solekit align lab -o aligned --method all
    """
    from solekit.align.study import align_lab

    with progress_bar() as progress:
        study = align_lab(**arguments_of(context), progress=progress)
    errors = study.overall.pivot(index="method", columns="measure", values="mean")
    errors = errors.loc[study.results["method"].unique(), ["rmse_ap_mm", "rmse_ml_mm"]]
    result = {
        "origin": study.lab.origin,
        "participants": study.results["participant"].nunique(),
        "methods": errors.round(3).to_dict("index"),
        "results": str(output / "results.csv"),
        "report": str(output / "report.html"),
        "aligners": [str(output / name) for name in study.aligners],
        "notes": study.notes,
    }
    origin = "" if study.lab.origin == "recorded" else f", on {study.lab.origin} data"
    lines = [
        *study.notes,
        f"RMSE in mm on frames that were not trained on{origin}:",
        f"{'':10}{'along':>8}{'across':>8}",
        *(f"{name:10}{ap:8.1f}{ml:8.1f}" for name, ap, ml in errors.itertuples()),
        f"Wrote {result['report']}, the tables, and {len(study.aligners)} aligners in "
        f"{output / 'aligners'}.",
    ]
    show(result, "\n".join(lines), as_json=as_json)


@commands.command()
def cop(
    context: typer.Context,
    recording: Annotated[Path, typer.Argument(help="An insole recording.")],
    aligners: Annotated[list[Path], typer.Option("--aligner", help="From `align`; one a foot.")],
    markers: Annotated[Path | None, typer.Option(help="Motion capture, for the lab frame.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, or a .mot for OpenSim with its TRC and XML."),
    ] = None,
    from_s: FromOption = None,
    to_s: ToOption = None,
    offset_s: OffsetOption = None,
    drift_ppm: DriftOption = None,
    trigger: TriggerOption = None,
    together: Annotated[
        bool, typer.Option("--started-together", help="A trigger started insoles and cameras.")
    ] = False,
    floor_mm: Annotated[
        float | None, typer.Option(help="The floor's height, if not the plates'.")
    ] = None,
    shear: Annotated[Path | None, typer.Option(help="For a .mot: a CSV of level forces.")] = None,
    vertical_only: Annotated[
        bool, typer.Option("--vertical-only", help="For a .mot: write zero shear.")
    ] = False,
    checks: Annotated[
        bool, typer.Option(help="Refuse another trial's markers, and leave out faulty frames.")
    ] = True,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Apply aligners to a trial without plates: the centre of pressure of every frame, as CSV.

    Example: solekit cop walk.asc --aligner aligned/aligners/P01_left_auto.model --markers walk.c3d
    """
    from solekit.align.export import as_csv, cop

    with progress_bar() as progress:
        track = cop(**arguments_of(context), progress=progress)
    frame = "lab" if markers else "shoe"
    result: dict[str, object] = {
        "participant": track.participant,
        "origin": track.origin,
        "frame": frame,
        "frames": len(track.rows),
        "offset_s": track.sync and track.sync.offset_s,
        "clocks_from": track.sync and track.sync.method,
        "notes": track.notes,
    }
    if track.origin != "recorded":
        tell(f"This rests on {track.origin} data.")
    for note in [*([sync_text(track.sync)] if track.sync else []), *track.notes]:
        tell(note)
    if output:
        files = list(map(str, track.files))
        text = f"Wrote the CoP of {track.participant}, in the {frame} frame, to {', '.join(files)}."
        show({**result, "output": str(output), "files": files}, text, as_json=as_json)
    elif as_json:
        columns_by_name = track.rows.astype(object).where(track.rows.notna(), None).to_dict("list")
        show({**result, "columns": columns_by_name}, "", as_json=True)
    else:
        print(as_csv(track), end="")
