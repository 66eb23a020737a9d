"""The unit of work: augment some real steps, fit one model, and predict other real steps."""

import hashlib
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from solekit.augment import make_augmenter
from solekit.augment.base import Steps
from solekit.strike.examples import Examples
from solekit.strike.regressors import REGRESSORS
from solekit.study.design import Split
from solekit.study.protocol import Pair
from solekit.study.spaces import Settings, settings_of


@dataclass(frozen=True, eq=False)
class Fit:
    pair: Pair
    settings: Settings
    split: Split
    seed: int

    @property
    def key(self) -> str:
        """A digest of all that decides the result, apart from the data and the software."""
        text = json.dumps([self.pair, self.settings, self.seed, len(self.split.train)])
        rows = np.concatenate([self.split.train, self.split.test]).astype("<i8")
        return hashlib.sha256(text.encode() + rows.tobytes()).hexdigest()

    def task(self, examples: Examples, bounds: np.ndarray) -> Callable[[], np.ndarray]:
        """The work, to be sent anywhere. It holds nothing of the test steps but their features."""
        train = self.split.train
        copies = examples.copies.of(train) if "signal" in self.pair.stages else None
        real = examples.features[train], examples.fsa_deg[train]
        unseen = examples.features[self.split.test]
        return partial(_predict, self.pair, self.settings, self.seed, real, copies, bounds, unseen)

    def squared_errors(self, predicted_deg: np.ndarray, examples: Examples) -> dict[str, float]:
        """Their sum for each test runner."""
        names, runner = np.unique(examples.runner[self.split.test], return_inverse=True)
        sums = np.bincount(runner, (predicted_deg - examples.fsa_deg[self.split.test]) ** 2)
        return dict(zip(names.tolist(), sums.tolist(), strict=True))


def _predict(
    pair: Pair,
    settings: Settings,
    seed: int,
    steps: Steps,
    copies: Steps | None,
    bounds: np.ndarray,
    unseen: np.ndarray,
) -> np.ndarray:
    if pair.stages:
        by_stage = {stage: settings_of(stage, settings) for stage in pair.stages}
        augmenter = make_augmenter(
            pair.augmentation, bounds=bounds, random_state=seed, settings=by_stage
        )
        steps = augmenter.fit_resample(*steps, copies=copies)
    regressor = REGRESSORS[pair.model](seed, **settings_of(pair.model, settings))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early regularises
        warnings.filterwarnings("ignore", ".*max_samples")  # one runner has few steps, by design
        return regressor.fit(*steps).predict(unseen)
