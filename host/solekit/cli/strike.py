"""`train`, `evaluate` and `adapt`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solekit.cli.output import ForceFlag, JsonFlag, SeedOption, arguments_of, progress_bar, show
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption

if TYPE_CHECKING:
    from solekit.strike.examples import Examples
    from solekit.strike.scores import Score
    from solekit.strike.trained import Training

commands = typer.Typer()

DatasetArgument = Annotated[
    Path,
    typer.Argument(help="A folder with recordings/ and labels.csv, or a CSV of ready features."),
]
ModelArgument = Annotated[
    Path, typer.Argument(help="A file from `train` or `adapt`, or `starter` for the one built in.")
]
OutputOption = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]


@commands.command()
def train(
    context: typer.Context,
    dataset: DatasetArgument,
    output: OutputOption,
    model: Annotated[
        str,
        typer.Option(
            help="auto (a linear trend plus a small network), linear, mlp, svm, xgb or rf."
        ),
    ] = "auto",
    features: Annotated[
        str | None, typer.Option(help="onset or moore. By default onset, or what a CSV holds.")
    ] = None,
    augment: Annotated[
        str,
        typer.Option(
            help="none, signal, jit, pm, smote, vae, gan, or a chain such as jit+pm+gan. "
            "auto perturbs the force curves for the auto model, and is none for the others."
        ),
    ] = "auto",
    early: Annotated[
        bool, typer.Option("--early", help="Give the angle within 80 ms of contact.")
    ] = False,
    max_bytes: Annotated[
        int, typer.Option(min=1, help="The most that it may take on any board.")
    ] = 32_000,
    distil: Annotated[
        bool, typer.Option("--distil", help="Shrink into a small network, whatever the family.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(help="The HTML report. By default the model's name plus .html.")
    ] = None,
    seed: SeedOption = 0,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Tune, validate and fit a foot strike angle model that fits a board.

    Example: solekit train my-runners -o strike.model
    """
    from solekit.pages.companions import folder_beside
    from solekit.strike import training

    with progress_bar() as progress:
        trained = training.train(**arguments_of(context), progress=progress)
    assert trained.report
    about, folder = trained.model.about, folder_beside(trained.report)
    result = {
        **about.validation.model_dump(),
        **_provenance(trained.examples),
        "limits_of_agreement": asdict(trained.agreement),
        "model": about.family,
        "features": about.features,
        "augment": about.augment,
        "bytes_at_most": trained.bytes,
        "full_bytes_at_most": trained.full_bytes,
        "hash": trained.model.hash,
        "report": str(trained.report),
        "predictions": str(folder / "predictions.csv"),
        "caveat": about.caveat,
        "notes": trained.notes,
    }
    written = f"The predictions and figures: {folder}\nWrote {output} and {trained.report}"
    show(result, f"{training_text(trained)}\n{written}", as_json=as_json)


@commands.command()
def evaluate(
    context: typer.Context,
    model: ModelArgument,
    dataset: DatasetArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV for each step's prediction.")
    ] = None,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Score a model on other data.

    Example: solekit evaluate strike.model other-runners
    """
    from solekit.strike import evaluation

    with progress_bar() as progress:
        found = evaluation.evaluate(**arguments_of(context), progress=progress)
    lines = [found.examples.describe(), f"RMSE {found.score.rmse_deg:.2f} deg"]
    lines += [*_score_lines(found.score), found.agreement.describe(), *found.notes]
    lines += [f"Wrote {output}"] if output else []
    result = {
        **found.score.model_dump(),
        **_provenance(found.examples),
        "limits_of_agreement": asdict(found.agreement),
        "is_training_data": found.is_training_data,
        "caveat": found.model.about.caveat,
        "notes": found.notes,
    }
    show(result, "\n".join(lines), as_json=as_json)


@commands.command()
def adapt(
    context: typer.Context,
    model: ModelArgument,
    dataset: DatasetArgument,
    output: OutputOption,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Adjust a model to one runner or one insole, from a few labelled steps.

    Example: solekit adapt starter my-steps -o mine.model
    """
    from solekit.strike import adaptation

    with progress_bar() as progress:
        adapted = adaptation.adapt(**arguments_of(context), progress=progress)
    latest, caveat = adapted.about.adaptations[-1], adapted.about.caveat
    lines = [
        f"{latest.steps:,} steps, from {latest.origin} insoles. RMSE {latest.rmse_before_deg:.2f} "
        f"deg before, and {latest.rmse_deg:.2f} deg after, on stretches of them held out in turn.",
        f"Always giving their mean would err by {latest.rmse_constant_deg:.2f} deg.",
        "Another day or another style can err more.",
        *latest.notes,
        *filter(None, [caveat]),
        f"Wrote {output}",
    ]
    result = {**latest.model_dump(), "hash": adapted.hash, "caveat": caveat}
    show(result, "\n".join(lines), as_json=as_json)


def training_text(trained: "Training") -> str:
    about, validation = trained.model.about, trained.model.about.validation
    lines = [
        trained.examples.describe(),
        f"Model {about.family}, features {about.features}, augmentation {about.augment}. "
        f"On unseen runners, in {validation.folds} folds:",
        "                 RMSE, deg   bytes, at most",
        f"  full model     {validation.full_rmse_deg:9.2f} {trained.full_bytes:16,}",
        f"  for the board  {validation.rmse_deg:9.2f} {trained.bytes:16,}",
        "The sizes hold for any board. `solekit compile` gives one board's, often far less.",
        *_score_lines(validation),
        trained.agreement.describe(),
        *trained.notes,
    ]
    return "\n".join(lines)


def _score_lines(score: "Score") -> list[str]:
    recall = ", ".join(f"{name} {share:.0%}" for name, share in score.recall.items())
    return [
        f"MAE {score.mae_deg:.2f} deg, bias {score.bias_deg:+.2f} deg",
        f"Class right {score.class_accuracy:.1%}. Recall: {recall}",
        f"Inside the 90% interval {score.coverage:.1%}. Unfamiliar {score.unfamiliar:.1%}",
    ]


def _provenance(examples: "Examples") -> dict[str, object]:
    return {
        "origin": examples.origin,
        "unmatched_labels": examples.unmatched_labels,
        "unlabelled_steps": examples.unlabelled_steps,
        "faulty_steps": examples.faulty_steps,
    }
