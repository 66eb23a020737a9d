"""A finished study's errors, and their intervals over runners."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solekit.strike.examples import Examples
from solekit.study.design import Design
from solekit.study.procedures import Errors, Outcome
from solekit.study.protocol import Pair, Protocol

RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure in degrees. All share their resamples of runners, so differences are paired."""

    draws: np.ndarray  # on the runners as they are, and then on each resample

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% percentile interval."""
        low, high = np.percentile(self.draws[1:], [2.5, 97.5]).tolist()
        return low, high

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.draws - other.draws)


@dataclass(frozen=True, eq=False)
class Study:
    protocol: Protocol
    examples: Examples
    design: Design
    outcomes: Sequence[Outcome]
    forest_by_runner: Sequence[Errors]
    forest_by_step: Sequence[Errors]

    def rmse(self, counts: Sequence[int], augmentation: str, model: str | None = None) -> Estimate:
        """The mean over `counts` of participants, and over every model unless one is named."""
        models = [model] if model else self.protocol.models
        cells = [self._errors[Pair(augmentation, m), count] for m in models for count in counts]
        return Estimate(np.mean([self.pooled_rmse(folds).draws for folds in cells], axis=0))

    def pooled_rmse(self, folds: Sequence[Errors]) -> Estimate:
        """The RMSE of all the folds' test steps together."""
        squared = [sum(fold.get(name, 0) for fold in folds) for name in self.steps]
        return Estimate(np.sqrt(self._weights @ squared / (self._weights @ [*self.steps.values()])))

    def results(self) -> pd.DataFrame:
        """One row for each pair, number of participants and fold."""
        rows = []
        for (pair, count), folds in self._errors.items():
            for fold, errors in enumerate(folds):
                steps = sum(self.steps[name] for name in errors)
                rows.append((*pair, count, fold, (sum(errors.values()) / steps) ** 0.5, steps))
        columns = ["augmentation", "model", "participants", "fold", "rmse_deg", "steps"]
        return pd.DataFrame(rows, columns=columns)

    def settings(self) -> pd.DataFrame:
        """What the tuner chose: one row for each pair, fold and setting."""
        rows = [
            (*outcome.pair, fold, name, value)
            for outcome in self.outcomes
            for fold in sorted({fold for _, fold in outcome.errors})
            for name, value in outcome.settings.items()
        ]
        return pd.DataFrame(rows, columns=["augmentation", "model", "fold", "setting", "value"])

    @cached_property
    def steps(self) -> dict[str, int]:
        """How many each runner has."""
        names, counts = np.unique(self.examples.runner, return_counts=True)
        return dict(zip(names.tolist(), counts.tolist(), strict=True))

    @cached_property
    def _errors(self) -> dict[tuple[Pair, int], list[Errors]]:
        found = {(o.pair, *key): errors for o in self.outcomes for key, errors in o.errors.items()}
        return {
            (pair, count): [found[pair, count, fold] for fold in range(self.design.folds)]
            for pair in self.protocol.pairs
            for count in self.design.counts
        }

    @cached_property
    def _weights(self) -> np.ndarray:
        """How often each runner counts: once in the first row, then as in each resample."""
        runners = len(self.steps)
        rng = np.random.default_rng(self.protocol.seed)
        resamples = rng.multinomial(runners, np.full(runners, 1 / runners), RESAMPLES)
        return np.vstack([np.ones(runners), resamples])
