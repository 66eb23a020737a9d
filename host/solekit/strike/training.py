"""Tuning, validating and fitting a foot strike angle model."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import cpu_count
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from solekit.datasets import AnyDataset, Dataset, FeatureTable, read_dataset
from solekit.errors import SolekitError
from solekit.gait.feature_sets import feature_names
from solekit.layouts import Layout
from solekit.model_file import StoredModel
from solekit.progress import Progress, silent
from solekit.strike.assembly import with_confidence
from solekit.strike.augmentation import AUTO, NONE, Augmentation
from solekit.strike.confidence import Confidence, Ranges
from solekit.strike.examples import Examples, gather_examples
from solekit.strike.model import OUTPUTS, AboutStrike, StrikeModel, Validation, compiler_inputs
from solekit.strike.scores import rmse, score
from solekit.strike.shrinking import Shrinker, board_bytes
from solekit.strike.tuning import CANDIDATES, Recipe, folds_by_runner, tune
from solekit_codegen import Model, tuned_size_bytes
from solekit_device.features import FEATURE_SETS

DEFAULT_MAX_BYTES = 32_000
FOLDS = 10
FEWEST_STEPS = 20
SLOWEST_EARLY_RATE_HZ = 47.5
# Independent differences of a quarter of the error add 3% to it.
_SHRINKING_TOLERANCE = 0.25


@dataclass(frozen=True, eq=False)
class Fold:
    runners: frozenset[str]
    model: StrikeModel  # made without them


@dataclass(frozen=True, eq=False)
class Training:
    model: StrikeModel
    examples: Examples
    folds: tuple[Fold, ...]
    held_out: np.ndarray  # each step's `OUTPUTS`, from the fold that did not see its runner
    bytes: int  # on the board at most, under the tuned back ends
    full_bytes: int


@dataclass(frozen=True, eq=False)
class Fit:
    recipe: Recipe
    confidence: Confidence
    full: Model
    small: Model


@dataclass(frozen=True)
class Plan:
    """The whole procedure from steps to a model for the board."""

    family: str
    augmentation: Augmentation
    max_bytes: int = DEFAULT_MAX_BYTES
    distil: bool = False

    def fit(self, examples: Examples, rows: np.ndarray) -> Fit:
        """Tune, calibrate, fit and shrink, on `rows` alone."""
        seed = self.augmentation.seed
        tuning = tune(examples, rows, self.family, self.augmentation)
        features, fsa_deg = self.augmentation.training_steps(examples, rows)
        confidence = Confidence.calibrated(Ranges.of(features), tuning.errors_deg, tuning.excess)
        full = tuning.recipe.fit(features, fsa_deg, seed)
        inputs = compiler_inputs(examples.features[rows], self.augmentation.features)
        small = Shrinker(full, tuning.recipe, confidence, features, fsa_deg, inputs, seed).shrink(
            max_bytes=self.max_bytes,
            tolerance_deg=_SHRINKING_TOLERANCE * tuning.rmse_deg,
            distil=self.distil,
        )
        models = (with_confidence(angle, confidence) for angle in (full, small))
        return Fit(tuning.recipe, confidence, *models)


def train(
    dataset: AnyDataset,
    *,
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
    progress: Progress = silent,
) -> Training:
    """Fit a model of at most `max_bytes` on the board, and validate it by runner.

    Every fold repeats the augmentation, tuning, calibration and shrinking without its own
    runners, so the reported figures are those of the whole procedure on new people.
    """
    if model not in CANDIDATES:
        raise SolekitError(f"No model is called '{model}'. Use {', '.join(CANDIDATES)}.")
    opened = read_dataset(dataset, layout=layout, columns=columns, rate_hz=rate_hz)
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

    everyone = np.arange(len(examples.fsa_deg))
    folds = folds_by_runner(examples, everyone, FOLDS)
    final, *fits = _fit_all(plan, examples, [everyone, *(fitted for fitted, _ in folds)], progress)
    held_out, full_held_out = np.empty((2, len(everyone), len(OUTPUTS)))
    for (_, rows), fit in zip(folds, fits, strict=True):
        held_out[rows] = fit.small.predict(examples.features[rows])
        full_held_out[rows] = fit.full.predict(examples.features[rows])

    about = AboutStrike(
        family=f"mlp distilled from {model}" if distil else model,
        settings=dict(final.recipe.settings),
        augment=augment,
        features=features,
        feature_names=tuple(feature_names(features)),
        confidence=final.confidence,
        layout=examples.layout,
        rate_hz=examples.rate_hz,
        origin=examples.origin,
        data_hash=examples.hash,
        seed=seed,
        validation=Validation(
            **score(held_out, examples.fsa_deg, examples.runner).model_dump(),
            full_rmse_deg=rmse(full_held_out[:, 0], examples.fsa_deg),
            folds=len(folds),
        ),
    )
    stored = StoredModel(about, final.small, compiler_inputs(examples.features, features))
    kept = tuple(
        Fold(
            frozenset(examples.runner[rows]),
            replace(
                stored,
                about=about.model_copy(update={"confidence": fit.confidence}),
                regressor=fit.small,
            ),
        )
        for (_, rows), fit in zip(folds, fits, strict=True)
    )
    sizes = board_bytes(final.small, stored.typical_inputs), tuned_size_bytes(final.full)
    return Training(stored, examples, kept, held_out, *sizes)


def _choose_features(dataset: Dataset | FeatureTable, *, features: str | None, early: bool) -> str:
    """The set that is asked for. Else `onset`, or for ready features the set that they hold."""
    if early:
        if features == "moore":
            raise SolekitError(
                "The moore features need the whole stance, so they make no early model. "
                "Leave out --features or --early."
            )
        return "early" if features in (None, "onset") else features
    if features is None and isinstance(dataset, FeatureTable):
        held = {name: dataset.rows.columns.isin(feature_names(name)).sum() for name in FEATURE_SETS}
        return max(held, key=lambda name: (held[name] / len(feature_names(name)), name == "moore"))
    return features or "onset"


def _fit_all(
    plan: Plan, examples: Examples, subsets: list[np.ndarray], progress: Progress
) -> list[Fit]:
    fits = []
    # One thread a fit, so that the sums, and with them the model, do not depend on the cores.
    # Warnings are also recorded and dropped, as a forest resets the filters of every thread.
    with warnings.catch_warnings(record=True), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early regularises
        with ThreadPoolExecutor(cpu_count()) as threads:  # after an error, none is left running
            for fit in threads.map(lambda rows: plan.fit(examples, rows), subsets):
                fits.append(fit)
                progress("Fitting and validating", len(fits), len(subsets))
    return fits


def _require_enough(examples: Examples, features: str) -> None:
    if len(set(examples.runner)) < 2:
        raise SolekitError(
            f"The data set has only one runner, {examples.runner[0]}. A model is validated on "
            "runners it has not seen, so training needs two or more. To fit a model to one "
            "runner, use `solekit adapt`."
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
            "50 Hz or more. Record faster, or leave out --early."
        )
