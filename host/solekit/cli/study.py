"""`solekit study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solekit.cli.output import ForceFlag, JsonFlag, SeedOption, progress_bar, show, tell
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption
from solekit.cli.strike import DatasetArgument
from solekit.errors import SolekitError

if TYPE_CHECKING:
    from solekit.study.results import Study

commands = typer.Typer()


@commands.command()
def study(
    dataset: DatasetArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    quick: Annotated[bool, typer.Option("--quick", help="A first look, in minutes.")] = False,
    paper: Annotated[
        bool, typer.Option("--paper", help="As Schranz et al. 2024: hours or days.")
    ] = False,
    augment: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="What to compare with none, such as jit,signal,jit+pm+gan. "
            "By default jit,pm,smote,vae,gan.",
        ),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="By default mlp,rf,svm,xgb.")
    ] = None,
    features: Annotated[
        str, typer.Option(help="The feature set: moore, onset or early.")
    ] = "moore",
    folds: Annotated[int | None, typer.Option(min=2, max=100, help="Folds of runners.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, max=1000, help="For each pair.")] = None,
    steps_per_runner: Annotated[int | None, typer.Option(min=2, help="To train on.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Cores to use. By default all.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    seed: SeedOption = 0,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Compare ways to augment training steps, by model and by number of participants.

    A study that was stopped goes on where it left off when the command is given again.

    Example: solekit study my-runners -o study --quick
    """
    if quick and paper:
        raise SolekitError("--quick and --paper are two sizes of study. Give only one.")
    from solekit.study.protocol import DEFAULT, PAPER, QUICK
    from solekit.study.run import run_study

    protocol = (PAPER if paper else QUICK if quick else DEFAULT).changed(
        augmentations=augment,
        models=model,
        features=features,
        folds=folds,
        trials=trials,
        steps_per_runner=steps_per_runner,
        seed=seed,
    )
    with progress_bar(log_every_s=20) as progress:
        done = run_study(
            dataset,
            output,
            protocol,
            jobs=jobs,
            scheduler=scheduler,
            announce=_announce,
            layout=layout,
            columns=columns,
            rate_hz=rate_hz,
            force=force,
            progress=progress,
        )
    show(_result(done, output), _text(done, output), as_json=as_json)


def _announce(fits: int, cores: int, duration_s: float) -> None:
    from solekit.study.duration import in_words

    tell(
        f"The whole study is {fits:,} fits, and will take roughly {in_words(duration_s)} on "
        f"{cores} core{'s' * (cores > 1)}. If it is stopped, the same command resumes it."
    )


def _result(done: "Study", output: Path) -> dict[str, object]:
    protocol = done.protocol
    return {
        "results": str(output / "results.csv"),
        "report": str(output / "report.html"),
        "protocol": protocol.name,
        "tuning_sees_test_folds": not protocol.inner_folds,
        "origin": done.examples.origin,
        "steps": len(done.examples.fsa_deg),
        "runners": len(done.steps),
        "unmatched_labels": done.examples.unmatched_labels,
        "notes": list(done.examples.notes),
        "tables": [
            {
                "participants": counts,
                "rmse_deg": {
                    name: {model: done.rmse(counts, name, model).value for model in protocol.models}
                    for name in protocol.augmentations
                },
            }
            for counts in (done.design.many, done.design.few)
        ],
        "grouped_forest_rmse_deg": done.pooled_rmse(done.forest_by_runner).value,
        "ungrouped_forest_rmse_deg": done.pooled_rmse(done.forest_by_step).value,
    }


def _text(done: "Study", output: Path) -> str:
    from solekit.study.wording import caveats, participants

    protocol, lines = done.protocol, [done.examples.describe(), *done.examples.notes]
    width = max(map(len, protocol.augmentations))
    for counts in (done.design.many, done.design.few):
        lines.append(f"\nRMSE in degrees on unseen runners, from {participants(counts)}:")
        lines.append(f"  {'':{width}}" + "".join(f"{m:>7}" for m in (*protocol.models, "mean")))
        for name in protocol.augmentations:
            row = [done.rmse(counts, name, model).value for model in (*protocol.models, None)]
            lines.append(f"  {name:{width}}" + "".join(f"{value:7.2f}" for value in row))
    written = f"Wrote {output / 'results.csv'}. The intervals are in {output / 'report.html'}."
    return "\n".join([*lines, "", *caveats(protocol), written])
