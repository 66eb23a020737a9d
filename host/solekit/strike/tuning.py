"""Choosing a regressor and its settings by validation on held-out runners."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold

from solekit.strike.evaluation import rmse
from solekit.strike.regressors import Settings, fit_regressor
from solekit_codegen import Model

_FOREST = {"n_estimators": 100, "max_features": 0.3, "max_samples": 0.5}
_BOOSTING = {"n_estimators": 100, "learning_rate": 0.08, "subsample": 0.5, "max_bin": 64}

# A few settings a family: with tens of runners, a finer search fits only the split's noise.
# The first of each serves when there are too few runners to compare them.
CANDIDATES: Mapping[str, Sequence[Settings]] = {
    "linear": [{"alpha": alpha} for alpha in (1.0, 30.0)],
    "mlp": [{"hidden_layer_sizes": [8], "alpha": alpha} for alpha in (3.0, 0.5)],
    "svm": [
        {"C": c, "gamma": gamma, "epsilon": 0.2}
        for c, gamma in ((1.0, 0.03), (3.0, 0.01), (3.0, 0.03), (1.0, 0.1))
    ],
    "xgb": [_BOOSTING | {"colsample_bynode": 0.4, "max_depth": depth} for depth in (3, 5)],
    "rf": [_FOREST | {"min_samples_leaf": leaf} for leaf in (3, 10)],
}

_FOLDS = 3
_TUNING_STEPS = 1500  # one runner's steps are much alike, so a sample of them ranks as all do
_TUNING_TREES = 25  # more trees only average longer, and change no ranking
_WORTHWHILE = 0.99  # a later, more complex candidate must cut the error to this share


@dataclass(frozen=True)
class Recipe:
    family: str
    settings: Settings

    def fit(self, features: np.ndarray, fsa_deg: np.ndarray, seed: int, **changes: object) -> Model:
        return fit_regressor(
            self.family, {**self.settings, **changes}, features, fsa_deg, seed=seed
        )


def tune(
    features: np.ndarray,
    fsa_deg: np.ndarray,
    runner: np.ndarray,
    *,
    families: Sequence[str],
    seed: int,
) -> tuple[Recipe, float]:
    """The best recipe and its RMSE. With one runner, the first, and its error in training."""
    rows = sample_rows(len(fsa_deg), _TUNING_STEPS, seed)
    features, fsa_deg, runner = features[rows], fsa_deg[rows], runner[rows]
    recipes = [Recipe(family, settings) for family in families for settings in CANDIDATES[family]]
    runners = len(set(runner))
    if runners > 1:
        splits = list(GroupKFold(min(_FOLDS, runners)).split(features, groups=runner))
    else:
        recipes, splits = recipes[:1], [(slice(None), slice(None))]

    best, best_rmse_deg = recipes[0], np.inf
    for recipe in recipes:
        changes = {"n_estimators": _TUNING_TREES} if recipe.family == "rf" else {}
        predicted = np.empty_like(fsa_deg)
        for fitted, held_out in splits:
            model = recipe.fit(features[fitted], fsa_deg[fitted], seed, **changes)
            predicted[held_out] = model.predict(features[held_out])[:, 0]
        if (rmse_deg := rmse(predicted, fsa_deg)) < _WORTHWHILE * best_rmse_deg:
            best, best_rmse_deg = recipe, rmse_deg
    return best, best_rmse_deg


def sample_rows(available: int, wanted: int, seed: int) -> np.ndarray:
    """The indices of at most `wanted` rows, in order."""
    return np.sort(np.random.default_rng(seed).permutation(available)[:wanted])
