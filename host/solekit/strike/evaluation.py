"""Scoring a model on a data set."""

from dataclasses import dataclass

import numpy as np

from solekit.progress import Progress, silent
from solekit.strike.examples import AnyDataset, Examples, gather_examples
from solekit.strike.model import StrikeModel
from solekit.strike.scores import Score, score


@dataclass(frozen=True, eq=False)
class Evaluation:
    score: Score
    examples: Examples
    outputs: np.ndarray  # steps x `OUTPUTS`
    is_training_data: bool  # if so, the score says nothing about new steps


def evaluate(model: StrikeModel, dataset: AnyDataset, *, progress: Progress = silent) -> Evaluation:
    about = model.about
    examples = gather_examples(
        dataset, features=about.features, rate_hz=about.rate_hz, progress=progress
    )
    outputs = model.regressor.predict(examples.features)
    seen = examples.hash in {about.data_hash, *(past.data_hash for past in about.adaptations)}
    return Evaluation(score(outputs, examples.fsa_deg, examples.runner), examples, outputs, seen)
