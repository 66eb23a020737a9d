"""What a training gives."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.strike.agreement import Agreement, agreement, predictions
from solekit.strike.examples import Examples
from solekit.strike.model import StrikeModel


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
    report: Path | None = None  # if one was written

    @property
    def predictions(self) -> pd.DataFrame:
        """A row a step, as predicted by the fold that did not see its runner."""
        return predictions(self.examples, self.held_out)

    @property
    def agreement(self) -> Agreement:
        return agreement(self.examples, self.held_out)

    @property
    def notes(self) -> list[str]:
        """What was left out, and the model's caveat."""
        about = self.model.about
        return [*self.examples.notes, *about.validation.notes, *filter(None, [about.caveat])]
