"""Tuning, validating and fitting a foot strike angle model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn.model_selection import GroupKFold

from solekit.datasets import Dataset, FeatureTable
from solekit.errors import SolekitError
from solekit.model_file import StoredModel, typical_rows
from solekit.progress import Progress, silent
from solekit.strike.confidence import with_confidence
from solekit.strike.evaluation import rmse, score
from solekit.strike.examples import Examples, gather_examples
from solekit.strike.model import AboutStrike, StrikeModel, Validation
from solekit.strike.regressors import REGRESSORS
from solekit.strike.shrinking import Shrinker
from solekit.strike.steps import feature_names
from solekit.strike.tuning import Recipe, sample_rows, tune
from solekit_codegen import Model, tuned_size_bytes

DEFAULT_MAX_BYTES = 32_000
FOLDS = 10
FEWEST_STEPS = 20
# An SVM's cost grows with the square of the steps, and its accuracy hardly at all beyond this.
_MOST_SVM_STEPS = 8000
# Independent differences of a quarter of the error add 3% to it.
_SHRINKING_TOLERANCE = 0.25


@dataclass(frozen=True, eq=False)
class Training:
    model: StrikeModel
    examples: Examples
    held_out_deg: np.ndarray  # each step's angle, from the fold that did not see its runner
    bytes: int  # on the board, under the tuned back ends
    full_bytes: int


@dataclass(frozen=True)
class _Plan:
    families: tuple[str, ...]
    max_bytes: int
    distil: bool
    seed: int


def train(
    dataset: Dataset | FeatureTable | str | Path,
    *,
    model: str = "auto",
    features: str = "moore",
    max_bytes: int = DEFAULT_MAX_BYTES,
    distil: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> Training:
    """Fit a model of at most `max_bytes` on the board, and validate it by runner.

    Every fold repeats the choice of family, the tuning and the shrinking without its own
    runners, so the reported error is that of the whole procedure on new people.
    """
    if model != "auto" and model not in REGRESSORS:
        raise SolekitError(f"No model is called '{model}'. Use auto, {', '.join(REGRESSORS)}.")
    plan = _Plan(tuple(REGRESSORS) if model == "auto" else (model,), max_bytes, distil, seed)
    examples = gather_examples(dataset, features=features, progress=progress)
    _require_enough(examples)

    runners = len(set(examples.runner))
    splitter = GroupKFold(min(FOLDS, runners))
    folds = list(splitter.split(examples.features, groups=examples.runner))
    subsets = [fitted for fitted, _ in folds] + [np.arange(len(examples.fsa_deg))]
    fits = []
    parallel = Parallel(n_jobs=min(cpu_count(), len(subsets)), return_as="generator")
    for fit in parallel(delayed(_fit)(examples, rows, plan) for rows in subsets):
        fits.append(fit)
        progress("Fitting and validating", len(fits), len(subsets))

    recipe, full, small = fits.pop()
    held_out_deg, full_held_out_deg = np.empty((2, len(examples.fsa_deg)))
    for (_, rows), (_, fold_full, fold_small) in zip(folds, fits, strict=True):
        held_out_deg[rows] = fold_small.predict(examples.features[rows])[:, 0]
        full_held_out_deg[rows] = fold_full.predict(examples.features[rows])[:, 0]

    about = AboutStrike(
        family=f"mlp distilled from {recipe.family}" if distil else recipe.family,
        settings=dict(recipe.settings),
        features=features,
        feature_names=tuple(feature_names(features)),
        input_ranges=tuple((column.min(), column.max()) for column in examples.features.T),
        layout=examples.layout,
        rate_hz=examples.rate_hz,
        origin=examples.origin,
        data_hash=examples.hash,
        seed=seed,
        validation=Validation(
            **score(held_out_deg, examples),
            full_rmse_deg=rmse(full_held_out_deg, examples.fsa_deg),
            folds=len(folds),
        ),
    )
    small = with_confidence(small, examples.features, 1.645 * about.validation.rmse_deg)
    stored = StoredModel(about, small, typical_rows(examples.features))
    return Training(stored, examples, held_out_deg, tuned_size_bytes(small), tuned_size_bytes(full))


def _fit(examples: Examples, rows: np.ndarray, plan: _Plan) -> tuple[Recipe, Model, Model]:
    """The recipe, the full model and the small one, from `rows` alone."""
    features, fsa_deg = examples.features[rows], examples.fsa_deg[rows]
    recipe, rmse_deg = tune(
        features, fsa_deg, examples.runner[rows], families=plan.families, seed=plan.seed
    )
    if recipe.family == "svm":
        kept = sample_rows(len(rows), _MOST_SVM_STEPS, plan.seed)
        features, fsa_deg = features[kept], fsa_deg[kept]
    full = recipe.fit(features, fsa_deg, plan.seed)
    small = Shrinker(full, recipe, features, fsa_deg, plan.seed).shrink(
        max_bytes=plan.max_bytes, tolerance_deg=_SHRINKING_TOLERANCE * rmse_deg, distil=plan.distil
    )
    return recipe, full, small


def _require_enough(examples: Examples) -> None:
    if len(set(examples.runner)) < 2:
        raise SolekitError(
            f"The data set has only one runner, {examples.runner[0]}. A model is validated on "
            "runners it has not seen, so training needs at least two."
        )
    if len(examples.fsa_deg) < FEWEST_STEPS:
        raise SolekitError(
            f"The data set has only {len(examples.fsa_deg)} labelled steps. "
            f"Training needs at least {FEWEST_STEPS}."
        )
    if np.ptp(examples.fsa_deg) == 0:
        raise SolekitError("Every step has the same fsa_deg, so there is nothing to learn.")
