"""`train` and `evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solekit.cli.output import JsonFlag, SeedOption, progress_bar, show
from solekit.cli.reading_options import ColumnsOption, LayoutOption, RateOption

if TYPE_CHECKING:
    from solekit.strike.examples import Examples
    from solekit.strike.training import Training

commands = typer.Typer()

DatasetArgument = Annotated[
    Path,
    typer.Argument(help="A folder with recordings/ and labels.csv, or a CSV of ready features."),
]


@commands.command()
def train(
    dataset: DatasetArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    model: Annotated[str, typer.Option(help="auto, linear, mlp, svm, xgb or rf.")] = "auto",
    features: Annotated[str, typer.Option(help="The feature set: moore.")] = "moore",
    max_bytes: Annotated[int, typer.Option(help="The model's size on the board.")] = 32_000,
    distil: Annotated[
        bool, typer.Option("--distil", help="Shrink into a small network, whatever the family.")
    ] = False,
    seed: SeedOption = 0,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Tune, validate and fit a foot strike angle model that fits a board.

    Example: solekit train my-runners -o strike.model
    """
    from solekit.datasets import read_dataset
    from solekit.outputs import staged_file
    from solekit.strike import training
    from solekit.strike.steps import feature_names

    names = feature_names(features)
    data = read_dataset(dataset, features=names, layout=layout, columns=columns, rate_hz=rate_hz)
    with staged_file(output) as staged, progress_bar() as progress:
        trained = training.train(
            data,
            model=model,
            features=features,
            max_bytes=max_bytes,
            distil=distil,
            seed=seed,
            progress=progress,
        )
        trained.model.save(staged)
    about = trained.model.about
    result = {
        **about.validation.model_dump(),
        **_provenance(trained.examples),
        "model": about.family,
        "features": about.features,
        "bytes": trained.bytes,
        "full_bytes": trained.full_bytes,
        "hash": trained.model.hash,
    }
    show(result, f"{training_text(trained)}\nWrote {output}", as_json=as_json)


@commands.command()
def evaluate(
    model: Annotated[Path, typer.Argument(help="A model file from `train`.")],
    dataset: DatasetArgument,
    layout: LayoutOption = None,
    columns: ColumnsOption = None,
    rate_hz: RateOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a model on other data.

    Example: solekit evaluate strike.model other-runners
    """
    from solekit.datasets import read_dataset
    from solekit.strike import evaluation
    from solekit.strike.model import load_model

    loaded = load_model(model)
    names = loaded.about.feature_names
    data = read_dataset(dataset, features=names, layout=layout, columns=columns, rate_hz=rate_hz)
    with progress_bar() as progress:
        found = evaluation.evaluate(loaded, data, progress=progress)
    score = found.score
    lines = [
        _examples_text(found.examples),
        f"RMSE {score['rmse_deg']:.2f} deg, MAE {score['mae_deg']:.2f} deg, "
        f"class right {score['class_accuracy']:.1%}",
    ]
    if found.is_training_data:
        lines.append(
            "The model was trained on these very steps. "
            f"On unseen runners its RMSE was {loaded.about.validation.rmse_deg:.2f} deg."
        )
    result = {**score, **_provenance(found.examples), "is_training_data": found.is_training_data}
    show(result, "\n".join(lines), as_json=as_json)


def training_text(trained: "Training") -> str:
    about, validation = trained.model.about, trained.model.about.validation
    return (
        f"{_examples_text(trained.examples)}\n"
        f"Model: {about.family} on the {about.features} features. "
        f"On unseen runners, in {validation.folds} folds:\n"
        f"                 RMSE, deg       bytes\n"
        f"  full model     {validation.full_rmse_deg:9.2f} {trained.full_bytes:11,}\n"
        f"  for the board  {validation.rmse_deg:9.2f} {trained.bytes:11,}\n"
        f"  MAE {validation.mae_deg:.2f} deg, class right {validation.class_accuracy:.1%}"
    )


def _examples_text(examples: "Examples") -> str:
    origin = "" if examples.origin == "recorded" else f", from {examples.origin} insoles"
    return (
        f"{len(examples.fsa_deg):,} steps of {len(set(examples.runner))} runners{origin}. "
        f"Unmatched: {examples.unmatched_labels} labels, {examples.unlabelled_steps} steps."
    )


def _provenance(examples: "Examples") -> dict[str, object]:
    return {
        "origin": examples.origin,
        "unmatched_labels": examples.unmatched_labels,
        "unlabelled_steps": examples.unlabelled_steps,
    }
