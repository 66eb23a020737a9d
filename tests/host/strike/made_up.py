"""Small data sets whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from solekit.datasets import FeatureTable
from solekit.gait.feature_sets import feature_names

TEN = feature_names("moore")
NOISE_DEG = 1.0


def feature_table(*, runners=4, steps=60, seed=0):
    """The angle is a curve in two of the ten features, plus `NOISE_DEG` of noise."""
    rng = np.random.default_rng(seed)
    latent = rng.uniform(0.2, 0.8, (runners * steps, 2))
    features = np.tile(latent, 5) + rng.normal(0, 0.005, (len(latent), 10))
    fsa_deg = 40 * latent[:, 0] - 30 * latent[:, 1] ** 2 + rng.normal(0, NOISE_DEG, len(latent))
    runner = np.repeat([f"runner {number}" for number in range(runners)], steps)
    rows = pd.DataFrame(features, columns=TEN).assign(runner=runner, fsa_deg=fsa_deg)
    return FeatureTable("made up", rows, "simulated")


def with_forces(dataset, change):
    """The data set with `change(recording's name, force_n)` in place of each foot's forces."""

    def read(file):
        recording = dataset.reader(file)
        feet = {
            side: replace(foot, force_n=change(recording.name, foot.force_n))
            for side, foot in recording.feet.items()
        }
        return replace(recording, feet=feet)

    return replace(dataset, reader=read)


def only(dataset, query):
    return replace(dataset, labels=dataset.labels.query(query))
