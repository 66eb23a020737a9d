"""Scoring a model on a data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.datasets import AnyDataset, read_dataset
from solekit.files.tables import write_table
from solekit.layouts import Layout
from solekit.outputs import staged_file
from solekit.progress import Progress, silent
from solekit.strike.agreement import Agreement, agreement, predictions
from solekit.strike.examples import Examples, gather_examples
from solekit.strike.model import StrikeModel, load_model
from solekit.strike.scores import Score, interval_deg, score


@dataclass(frozen=True, eq=False)
class Evaluation:
    model: StrikeModel
    score: Score
    examples: Examples
    outputs: np.ndarray  # steps x `OUTPUTS`
    is_training_data: bool  # if so, the score says nothing about new steps

    @property
    def predictions(self) -> pd.DataFrame:
        """A row a step."""
        return predictions(self.examples, self.outputs)

    @property
    def agreement(self) -> Agreement:
        return agreement(self.examples, self.outputs)

    @property
    def notes(self) -> list[str]:
        """What was left out, and what else must be said with the score."""
        about, notes = self.model.about, [*self.examples.notes, *self.score.notes]
        if self.is_training_data:
            where, found = "On unseen runners", about.validation
            if about.adaptations and self.examples.hash != about.data_hash:
                where, found = "On those held out in adapting", about.adaptations[-1]
            notes.append(
                "The model was fitted to these very steps. "
                f"{where} its RMSE was {found.rmse_deg:.2f} deg."
            )
        return [*notes, *filter(None, [about.caveat_for(self.outputs[:, 0])])]


def evaluate(
    model: StrikeModel | str | Path,
    dataset: AnyDataset,
    output: str | Path | None = None,
    *,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Score a model on a data set.

    Args:
        model: A model, its file, or "starter".
        dataset: A data set's folder, a CSV of ready features, or what `read_dataset` gave.
        output: A CSV for the `predictions`, if any.
        layout, columns, rate_hz: Given to `read_insole` for each recording.
        force: Replace a file that solekit did not write, or that was edited since.
        progress: Told how far the work has come.

    Returns:
        The `score` and its `notes`, the limits of `agreement`, and each step's `predictions`.
    """
    given, model = model, load_model(model)
    about = model.about
    dataset = read_dataset(
        dataset, features=about.feature_names, layout=layout, columns=columns, rate_hz=rate_hz
    )
    inputs = [given, *dataset.sources]
    result = output and staged_file(output, "table of predictions", inputs=inputs, force=force)
    examples = gather_examples(
        dataset, features=about.features, rate_hz=about.rate_hz, progress=progress
    )
    outputs = model.regressor.predict(examples.features)
    seen = examples.hash in {about.data_hash, *(past.data_hash for past in about.adaptations)}
    interval = interval_deg(outputs, examples.features, about.features)
    found = score(outputs, interval, examples.fsa_deg, examples.runner)
    evaluation = Evaluation(model, found, examples, outputs, seen)
    if result:
        with result as path:
            write_table(path, evaluation.predictions)
    return evaluation
