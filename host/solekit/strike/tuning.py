"""Choosing a model's settings by validation on held-out runners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from solekit.strike.augmentation import Augmentation
from solekit.strike.confidence import Ranges
from solekit.strike.examples import Examples
from solekit.strike.regressors import REGRESSORS
from solekit.strike.sampling import sample_rows
from solekit.strike.scores import rmse
from solekit.strike.trend import fit_trend
from solekit_codegen import Model, describe

Settings = Mapping[str, Any]

_FOREST = {"n_estimators": 100, "max_features": 0.3, "max_samples": 0.5}
_BOOSTING = {"n_estimators": 100, "learning_rate": 0.08, "subsample": 0.5, "max_bin": 64}

# A few settings a family, the simplest first: with tens of runners, a finer search fits only the
# split's noise. The first also serves when there are too few runners to compare them.
CANDIDATES: Mapping[str, Sequence[Settings]] = {
    "auto": [{"penalty": penalty} for penalty in (0.01, 0.001)],
    "linear": [{"alpha": alpha} for alpha in (30.0, 1.0)],
    "mlp": [{"hidden_layer_sizes": [8], "alpha": alpha} for alpha in (3.0, 0.5)],
    "svm": [
        {"C": c, "gamma": gamma, "epsilon": 0.2}
        for c, gamma in ((3.0, 0.01), (2.0, 0.03), (1.0, 0.1))
    ],
    "xgb": [_BOOSTING | {"colsample_bynode": 0.4, "max_depth": depth} for depth in (3, 5)],
    "rf": [_FOREST | {"min_samples_leaf": leaf} for leaf in (10, 3)],
}

_FOLDS = 4
_TUNING_STEPS = 1500  # one runner's steps are much alike, so a sample of them ranks as all do
_TUNING_TREES = 25  # more trees only average longer, and change no ranking
_WINNING_SHARE = 0.98  # a later, more flexible candidate must cut the error to this share
# An SVM's cost grows with the square of the steps, and its accuracy hardly at all beyond this.
_MOST_SVM_STEPS = 8000


@dataclass(frozen=True)
class Recipe:
    family: str
    settings: Settings

    def fit(self, features: np.ndarray, fsa_deg: np.ndarray, seed: int, **changes: object) -> Model:
        settings: dict[str, Any] = {**self.settings, **changes}
        if self.family == "auto":
            return fit_trend(features, fsa_deg, seed=seed, **settings)
        if self.family == "svm":
            rows = sample_rows(len(fsa_deg), _MOST_SVM_STEPS, seed)
            features, fsa_deg = features[rows], fsa_deg[rows]
        return describe(REGRESSORS[self.family](seed, **settings).fit(features, fsa_deg))


@dataclass(frozen=True, eq=False)
class Tuning:
    """The best recipe, and how the steps of held-out runners fared under it."""

    recipe: Recipe
    errors_deg: np.ndarray
    excess: np.ndarray  # beyond the other runners' ranges

    @property
    def rmse_deg(self) -> float:
        return rmse(self.errors_deg, 0)


def tune(examples: Examples, rows: np.ndarray, family: str, augmentation: Augmentation) -> Tuning:
    """Compare the family's candidates on `rows`. A lone runner can only be tested on itself."""
    seed = augmentation.seed
    rows = rows[sample_rows(len(rows), _TUNING_STEPS, seed)]
    recipes = [Recipe(family, settings) for settings in CANDIDATES[family]]
    if len(set(examples.runner[rows])) > 1:
        folds = folds_by_runner(examples, rows, _FOLDS)
    else:
        recipes, folds = recipes[:1], [(rows, rows)]

    changes = {"n_estimators": _TUNING_TREES} if family == "rf" else {}
    errors_deg, excess = [[] for _ in recipes], []
    for fitted, held_out in folds:
        training, tests = augmentation.training_steps(examples, fitted), examples.features[held_out]
        excess.append(Ranges.of(training[0]).excess(tests))
        for recipe, own in zip(recipes, errors_deg, strict=True):
            predicted_deg = recipe.fit(*training, seed, **changes).predict(tests)[:, 0]
            own.append(predicted_deg - examples.fsa_deg[held_out])

    best, *others = (
        Tuning(recipe, np.concatenate(own), np.concatenate(excess))
        for recipe, own in zip(recipes, errors_deg, strict=True)
    )
    for other in others:
        if other.rmse_deg < _WINNING_SHARE * best.rmse_deg:
            best = other
    return best


def folds_by_runner(
    examples: Examples, rows: np.ndarray, most: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows to fit and the rows to hold out in each fold. No runner is in both."""
    runner = examples.runner[rows]
    splits = GroupKFold(min(most, len(set(runner)))).split(rows, groups=runner)
    return [(rows[fitted], rows[held_out]) for fitted, held_out in splits]
