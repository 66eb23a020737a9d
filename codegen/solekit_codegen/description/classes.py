"""What makes a model a classifier."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from solekit_codegen.description.checking import keep_parts, require

Label = str | int | float
Link = Literal["softmax", "shares"]
_LEAST_LOGIT = -600  # just short of underflow


@dataclass(frozen=True, eq=False)
class Classes:
    """Turns a model's scores into a probability for each label.

    With `softmax` the scores are logits. The first class may have none, and its logit is then 0.
    With `shares` they are the probabilities of all classes but the first, which gets the rest.
    """

    labels: tuple[Label, ...]
    link: Link = "softmax"

    def __post_init__(self) -> None:
        keep_parts(self, "labels", Label)
        require(len(self.labels) > 1, self, "there must be two or more labels")
        finite = all(math.isfinite(label) for label in self.labels if isinstance(label, float))
        require(finite, self, "a label is NaN or infinite")
        require(self.link in get_args(Link), self, "the link is not softmax or shares")

    def takes(self, n_scores: int) -> bool:
        lacking = len(self.labels) - n_scores
        return lacking == 1 or (lacking == 0 and self.link == "softmax")

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if self.link == "shares":
            return np.column_stack([1 - scores.sum(axis=1), scores]).clip(0, 1)
        logits = np.pad(scores, ((0, 0), (len(self.labels) - scores.shape[1], 0)))
        odds = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(_LEAST_LOGIT))
        return odds / odds.sum(axis=1, keepdims=True)
