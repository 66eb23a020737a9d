"""What a study compares, and how thoroughly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from solekit.augment import stage_names
from solekit.errors import SolekitError

NONE = "none"
AUGMENTATIONS = (NONE, "jit", "pm", "smote", "vae", "gan")
MODELS = ("mlp", "rf", "svm", "xgb")


class Pair(NamedTuple):
    augmentation: str
    model: str

    @property
    def stages(self) -> list[str]:
        return [] if self.augmentation == NONE else self.augmentation.split("+")


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str
    folds: int
    trials: int
    inner_folds: int | None  # None tunes on the test folds themselves, as Schranz et al. do
    steps_per_runner: int | None  # to train and tune on; None takes all. Testing always does.
    draws: int  # of training runners, for each count and fold; one unlucky draw can double an error
    every_count: bool = False  # of participants, rather than four
    augmentations: Sequence[str] = AUGMENTATIONS
    models: Sequence[str] = MODELS
    features: str = "moore"
    seed: int = 0

    @property
    def pairs(self) -> list[Pair]:
        return [Pair(name, model) for name in self.augmentations for model in self.models]

    def changed(self, **changes: object) -> "Protocol":
        """The same, apart from those `changes` that are not None."""
        return replace(self, **{key: value for key, value in changes.items() if value is not None})

    def checked(self) -> "Protocol":
        """The same with each name spelt one way, and `none` first, as all are compared with it."""
        names, models = _names(self.augmentations), _names(self.models)
        chains = ["+".join(stage_names(name)) for name in names if name != NONE]
        for model in models or [""]:
            if model not in MODELS:
                raise SolekitError(f"The study has no model '{model}'. Use {', '.join(MODELS)}.")
        return replace(
            self,
            augmentations=tuple(dict.fromkeys([NONE, *chains])),
            models=tuple(dict.fromkeys(models)),
        )


def _names(lists: Sequence[str]) -> list[str]:
    return [name.strip().lower() for names in lists for name in names.split(",")]


DEFAULT = Protocol(name="default", folds=5, trials=10, inner_folds=3, steps_per_runner=40, draws=5)
QUICK = Protocol(name="quick", folds=3, trials=3, inner_folds=2, steps_per_runner=20, draws=2)
PAPER = Protocol(
    name="paper",
    folds=10,
    trials=200,
    inner_folds=None,
    steps_per_runner=None,
    draws=1,
    every_count=True,
)
