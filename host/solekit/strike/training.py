"""`train`: from a data set to a foot strike angle model and its report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from solekit.datasets import AnyDataset, Dataset, FeatureTable, read_dataset
from solekit.errors import SolekitError
from solekit.gait.feature_sets import feature_names
from solekit.layouts import Layout
from solekit.outputs import staged_files, staged_folder
from solekit.pages.companions import folder_beside
from solekit.progress import Progress, silent
from solekit.strike.augmentation import AUTO, NONE, Augmentation
from solekit.strike.examples import Examples, gather_examples
from solekit.strike.trained import Training
from solekit.strike.tuning import CANDIDATES
from solekit.strike.validation import DEFAULT_MAX_BYTES, Plan, fit_and_validate
from solekit_device.features import FEATURE_SETS

FEWEST_STEPS = 20
SLOWEST_EARLY_RATE_HZ = 47.5


def train(
    dataset: AnyDataset,
    output: str | Path | None = None,
    *,
    report: str | Path | None = None,
    model: str = "auto",
    features: str | None = None,
    augment: str = AUTO,
    early: bool = False,
    max_bytes: int = DEFAULT_MAX_BYTES,
    distil: bool = False,
    seed: int = 0,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Training:
    """Fit a model of at most `max_bytes` on the board, and validate it by runner.

    Every fold repeats the augmentation, tuning, calibration and shrinking without its own
    runners, so the reported figures are those of the whole procedure on new people.

    Args:
        dataset: A data set's folder, a CSV of ready features, or what `read_dataset` gave.
        output: The model file to write, if any.
        report: The HTML page to write. By default it is `output` plus `.html`. Its figures and
            `predictions.csv` go into a folder beside it, whose name ends in `_files`.
        model: "auto" (a linear trend and a small network), "linear", "mlp", "svm", "xgb" or "rf".
        features: "onset" or "moore". By default "onset", or the set that a CSV holds.
        augment: "auto", "none", an augmenter such as "jit", or a chain such as "jit+pm+gan".
        early: Give the angle within 80 ms of contact.
        max_bytes: The most that the model may take on any board.
        distil: Shrink into a small network, whatever the family.
        seed: Of every random choice. The same seed gives the same file.
        layout, columns, rate_hz: Given to `read_insole` for each recording.
        force: Replace files that solekit did not write, or that were edited since.
        progress: Told how far the work has come.

    Returns:
        The `model`, whose `about.validation` has its errors, the limits of `agreement`, each
        step's `predictions`, and the folds.
    """
    if model not in CANDIDATES:
        raise SolekitError(f"No model is called '{model}'.", f"Use {', '.join(CANDIDATES)}.")
    opened = read_dataset(dataset, layout=layout, columns=columns, rate_hz=rate_hz)
    report = report or (output and f"{output}.html")
    kinds = [(output, "strike model"), (report, "training report")]
    wanted = [(path, kind) for path, kind in kinds if path]
    results = staged_files(wanted, inputs=opened.sources, force=force)
    more = report and staged_folder(
        folder_beside(report),
        "training report",
        names=["predictions.csv"],
        inputs=opened.sources,
        force=force,
    )
    features = _choose_features(opened, features=features, early=early)
    if augment == AUTO and (model != "auto" or isinstance(opened, FeatureTable)):
        augment = NONE
    plan = Plan(model, Augmentation(augment, features, seed), max_bytes, distil)
    examples = gather_examples(
        opened if isinstance(opened, Dataset) else dataset,  # a CSV is read for its features
        features=features,
        signal_copies=plan.augmentation.signal_copies,
        steeper=augment == AUTO,
        seed=seed,
        progress=progress,
    )
    _require_enough(examples, features)
    trained = fit_and_validate(plan, examples, progress)
    with results as paths:
        if output:
            paths[0].write_bytes(trained.model.to_bytes())
        if more:
            from solekit.strike.report import write_report  # loads matplotlib

            with more as folder:
                write_report(trained, paths[-1], folder)
    return replace(trained, report=Path(report) if report else None)


def _choose_features(dataset: Dataset | FeatureTable, *, features: str | None, early: bool) -> str:
    """The set that is asked for. Else `onset`, or for ready features the set that they hold."""
    if early:
        if features == "moore":
            raise SolekitError(
                "The moore features need the whole stance, so they make no early model.",
                "Leave out `features` or `early`.",
            )
        return "early" if features in (None, "onset") else features
    if features is None and isinstance(dataset, FeatureTable):
        held = {name: dataset.rows.columns.isin(feature_names(name)).sum() for name in FEATURE_SETS}
        return max(held, key=lambda name: (held[name] / len(feature_names(name)), name == "moore"))
    return features or "onset"


def _require_enough(examples: Examples, features: str) -> None:
    if len(set(examples.runner)) < 2:
        raise SolekitError(
            f"The data set has only one runner, {examples.runner[0]}. A model is validated on "
            "runners it has not seen, so training needs two or more.",
            "To fit a model to one runner, use `solekit adapt`.",
        )
    if len(examples.fsa_deg) < FEWEST_STEPS:
        raise SolekitError(
            f"The data set has only {len(examples.fsa_deg)} labelled steps. "
            f"Training needs at least {FEWEST_STEPS}."
        )
    if np.ptp(examples.fsa_deg) == 0:
        raise SolekitError("Every step has the same fsa_deg, so there is nothing to learn.")
    if features == "early" and examples.rate_hz < SLOWEST_EARLY_RATE_HZ:
        raise SolekitError(
            f"The recordings are sampled at {examples.rate_hz:.3g} Hz, and an early model needs "
            "50 Hz or more.",
            "Record faster, or leave out `early`.",
        )
