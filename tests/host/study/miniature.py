"""A data set and a protocol that are small enough to study in a second."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from solekit.datasets import FeatureTable
from solekit.gait.feature_sets import feature_names
from solekit.study.protocol import DEFAULT
from solekit.study.workers import Workers

NOISE_DEG = 1.0
SMALL = replace(
    DEFAULT, folds=3, trials=3, inner_folds=2, draws=2, augmentations=["jit"], models=["svm"]
)


def runners(count=6, steps=30, bias_deg=0.0):
    """The angle follows from the features, apart from noise and each runner's own bias."""
    rng = np.random.default_rng(0)
    runner = np.repeat(np.arange(count), steps)
    share = rng.uniform(0.2, 0.8, len(runner))
    rows = pd.DataFrame(
        {name: share + rng.normal(0, 0.01, len(share)) for name in feature_names("moore")}
    )
    rows["peak_rfd_ratio_aft"] = 0.5 + runner / 10  # lets a model recognise a runner
    noise_deg = rng.normal(0, NOISE_DEG, len(runner)) + bias_deg * (-1) ** runner
    rows = rows.assign(runner=[f"r{n}" for n in runner], fsa_deg=30 - 40 * share + noise_deg)
    return FeatureTable("miniature", rows, "simulated")


@contextmanager
def in_this_process(jobs=None):
    """Stands in for `local_workers`: quicker to start, and open to spies."""
    with ThreadPoolExecutor(1) as executor:
        yield Workers(executor, cores=1, queue=2)
