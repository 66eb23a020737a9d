"""Scoring a model against measured angles."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np

from solekit.datasets import Dataset, FeatureTable
from solekit.progress import Progress, silent
from solekit.strike.classes import strike_class
from solekit.strike.examples import Examples, gather_examples
from solekit.strike.model import StrikeModel


class Score(TypedDict):
    rmse_deg: float
    mae_deg: float
    class_accuracy: float
    steps: int
    runners: int


@dataclass(frozen=True, eq=False)
class Evaluation:
    score: Score
    examples: Examples
    predicted_deg: np.ndarray
    is_training_data: bool  # if so, the score says nothing about new runners


def evaluate(
    model: StrikeModel,
    dataset: Dataset | FeatureTable | str | Path,
    *,
    progress: Progress = silent,
) -> Evaluation:
    about = model.about
    examples = gather_examples(
        dataset, features=about.features, rate_hz=about.rate_hz, progress=progress
    )
    predicted_deg = model.regressor.predict(examples.features)[:, 0]
    seen = examples.hash == about.data_hash
    return Evaluation(score(predicted_deg, examples), examples, predicted_deg, seen)


def score(predicted_deg: np.ndarray, examples: Examples) -> Score:
    same_class = strike_class(predicted_deg) == strike_class(examples.fsa_deg)
    return Score(
        rmse_deg=rmse(predicted_deg, examples.fsa_deg),
        mae_deg=float(np.mean(np.abs(predicted_deg - examples.fsa_deg))),
        class_accuracy=float(same_class.mean()),
        steps=len(predicted_deg),
        runners=len(set(examples.runner)),
    )


def rmse(predicted: np.ndarray, measured: np.ndarray) -> float:
    return float(np.sqrt(np.mean((predicted - measured) ** 2)))
