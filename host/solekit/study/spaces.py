"""The settings that are searched. Schranz et al. give none, so these ranges are our own."""

from collections.abc import Mapping
from typing import Any

from optuna.distributions import BaseDistribution
from optuna.distributions import CategoricalDistribution as Choice
from optuna.distributions import FloatDistribution as Real
from optuna.distributions import IntDistribution as Whole

from solekit.augment import MAX_RATIO
from solekit.study.protocol import Pair

Settings = Mapping[str, Any]  # by part and name, such as "jit.noise" or "svm.C"

_RATIO = {"ratio": (1.0, Real(0.25, MAX_RATIO, log=True))}

# Each setting's value in the first trial, and its range. Network sizes are not searched for
# the VAE and the GAN: each new shape would be compiled afresh, which costs ten trainings.
_SPACES: Mapping[str, Mapping[str, tuple[Any, BaseDistribution]]] = {
    "jit": _RATIO | {"noise": (0.1, Real(0.02, 0.4, log=True))},
    "pm": _RATIO | {"alpha_mean": (0.9, Real(0.5, 1)), "alpha_sd": (0.2, Real(0.05, 0.5))},
    "smote": _RATIO | {"neighbours": (5, Whole(2, 30, log=True)), "balance": (0.5, Real(0, 1))},
    "vae": _RATIO
    | {
        "updates": (1500, Whole(500, 2500, step=100)),
        "learning_rate": (0.01, Real(0.003, 0.02, log=True)),
        "beta": (1.0, Real(0.3, 1.5, log=True)),
    },
    "gan": _RATIO
    | {
        "updates": (800, Whole(400, 1600, step=100)),
        "learning_rate": (0.002, Real(0.0005, 0.004, log=True)),
        "discriminator_pace": (3.0, Real(1, 5, log=True)),
        "blur": (0.1, Real(0.02, 0.5, log=True)),
    },
    "signal": _RATIO,
    "mlp": {
        "hidden_layer_sizes": (12, Whole(4, 32, log=True)),
        "alpha": (3.0, Real(0.1, 100, log=True)),
        "activation": ("tanh", Choice(["tanh", "relu"])),
    },
    "rf": {
        "n_estimators": (50, Whole(30, 100, log=True)),
        "max_features": (0.3, Real(0.1, 0.7)),
        "max_samples": (0.5, Real(0.2, 1)),
        "min_samples_leaf": (3, Whole(1, 20, log=True)),
    },
    "svm": {
        "C": (1.0, Real(0.1, 30, log=True)),
        "gamma": (0.03, Real(0.003, 0.3, log=True)),
        "epsilon": (0.2, Real(0.05, 0.5, log=True)),
    },
    "xgb": {
        "n_estimators": (100, Whole(50, 300, log=True)),
        "learning_rate": (0.06, Real(0.02, 0.3, log=True)),
        "max_depth": (3, Whole(2, 6)),
        "min_child_weight": (3.0, Real(1, 30, log=True)),
        "subsample": (0.6, Real(0.4, 1)),
        "colsample_bynode": (0.4, Real(0.2, 1)),
    },
}


def search_space(pair: Pair) -> dict[str, BaseDistribution]:
    return {name: distribution for name, (_, distribution) in _entries(pair).items()}


def first_settings(pair: Pair) -> Settings:
    return {name: first for name, (first, _) in _entries(pair).items()}


def settings_of(part: str, settings: Settings) -> dict[str, Any]:
    """The keywords for one model or one stage."""
    return {name: settings[f"{part}.{name}"] for name in _SPACES[part]}


def _entries(pair: Pair) -> dict[str, tuple[Any, BaseDistribution]]:
    parts = [*pair.stages, pair.model]
    return {f"{part}.{name}": entry for part in parts for name, entry in _SPACES[part].items()}
