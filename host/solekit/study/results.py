"""A finished study's errors, and their intervals over runners."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from solekit.strike.bootstrap import Estimate, pooled_rmse, resample_runners
from solekit.strike.examples import Examples
from solekit.study.design import Design
from solekit.study.procedures import Errors, Outcome
from solekit.study.protocol import Pair, Protocol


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
        return pooled_rmse(self._resamples, squared, [*self.steps.values()])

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
    def _resamples(self) -> np.ndarray:
        return resample_runners(len(self.steps), self.protocol.seed)
