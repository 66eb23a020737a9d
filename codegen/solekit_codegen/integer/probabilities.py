"""A classifier's integer scores to its probabilities."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solekit_codegen.description import Affine, Model


@dataclass(frozen=True)
class Softmax:
    """Scores are logits to base 2, so a power is a polynomial and a shift."""

    template: ClassVar[str] = "softmax"
    exponent: ClassVar[int] = 30  # of the probabilities
    largest_score_exponent: ClassVar[int] = 24
    # 2 ** -f is 32767 - f * (a - f * (b - f * (c - f * d))), for f of 15 bits from 0 to 1.
    coefficients: ClassVar[tuple[int, ...]] = (22716, 7870, 1778, 240)
    n_classes: int
    score_exponent: int

    def run(self, scores: np.ndarray) -> np.ndarray:
        scores = np.pad(scores, ((0, 0), (self.n_classes - scores.shape[1], 0)))
        below = scores.max(axis=1, keepdims=True) - scores
        whole = np.minimum(below >> self.score_exponent, 16)
        fraction = below << 15 >> self.score_exponent & 32767
        power = 0
        for coefficient in (*reversed(self.coefficients), 32767):
            power = coefficient - (power * fraction >> 15)
        odds = (2 * power >> whole) + 1 >> 1
        return odds * ((2**30 - 1) // odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Shares:
    """Each class takes its score from what is left of 1, and the first class has the rest."""

    template: ClassVar[str] = "shares"
    largest_score_exponent: ClassVar[int] = 28
    n_classes: int
    score_exponent: int

    @property
    def exponent(self) -> int:
        return self.score_exponent

    def run(self, scores: np.ndarray) -> np.ndarray:
        taken = np.minimum(scores.clip(0).cumsum(axis=1), 1 << self.exponent)
        return np.column_stack([(1 << self.exponent) - taken[:, -1], np.diff(taken, prepend=0)])


LINKS = {"softmax": Softmax, "shares": Shares}


def score_map(model: Model) -> Affine:
    """The output map, to scores in the unit that the model's link takes here."""
    if not model.classes or model.classes.link != "softmax":
        return model.output_map
    to_base_2 = np.full(model.n_scores, 1 / np.log(2))
    return model.output_map.then(Affine(to_base_2, 0 * to_base_2))
