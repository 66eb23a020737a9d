"""The steps that one fit trains on: some real ones, and those that are made from them."""

from dataclasses import dataclass

import numpy as np

from solekit.augment import make_augmenter, needs_copies
from solekit.augment.base import Steps
from solekit.gait.feature_sets import feature_bounds
from solekit.strike.examples import Examples

NONE = "none"
AUTO = "auto"  # every perturbed copy, of which some land steeper
_SIGNAL_COPIES = 4


@dataclass(frozen=True)
class Augmentation:
    name: str  # NONE, AUTO, or what `make_augmenter` takes
    features: str
    seed: int

    @property
    def signal_copies(self) -> int:
        """How many copies the examples need."""
        needed = self.name == AUTO or (self.name != NONE and needs_copies(self.name))
        return _SIGNAL_COPIES if needed else 0

    def training_steps(self, examples: Examples, rows: np.ndarray) -> Steps:
        features, fsa_deg = examples.features[rows], examples.fsa_deg[rows]
        if self.name == NONE:
            return features, fsa_deg
        copies = examples.copies.of(rows)
        if self.name == AUTO:  # the real steps count twice, or their copies would drown them
            return np.vstack([features, features, copies[0]]), np.r_[fsa_deg, fsa_deg, copies[1]]
        bounds = feature_bounds(self.features)
        augmenter = make_augmenter(self.name, bounds=bounds, random_state=self.seed)
        return augmenter.fit_resample(features, fsa_deg, copies=copies)
