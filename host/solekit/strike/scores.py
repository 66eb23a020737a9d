"""How well a model's three outputs agree with measured angles."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from solekit.gait.strike_classes import CLASSES, strike_class


class Score(BaseModel):
    """The figures by class leave out a class that no measured step belongs to."""

    model_config = ConfigDict(frozen=True)

    rmse_deg: float
    mae_deg: float
    bias_deg: float
    class_accuracy: float
    recall: dict[str, float]
    mean_recall: float
    coverage: float  # the share of measured angles inside their interval
    unfamiliar: float  # the share of steps that are flagged
    unfamiliar_by_class: dict[str, float]
    steps: int
    runners: int


def score(outputs: np.ndarray, fsa_deg: np.ndarray, runner: np.ndarray) -> Score:
    predicted_deg, half_width_deg, novelty = outputs.T
    errors_deg = predicted_deg - fsa_deg
    measured = strike_class(fsa_deg)
    right, flagged = strike_class(predicted_deg) == measured, novelty > 1
    members = {name: measured == name for name in CLASSES if name in measured}
    recall = {name: right[rows].mean() for name, rows in members.items()}
    return Score(
        rmse_deg=rmse(predicted_deg, fsa_deg),
        mae_deg=np.abs(errors_deg).mean(),
        bias_deg=errors_deg.mean(),
        class_accuracy=right.mean(),
        recall=recall,
        mean_recall=sum(recall.values()) / len(recall),
        coverage=(np.abs(errors_deg) <= half_width_deg).mean(),
        unfamiliar=flagged.mean(),
        unfamiliar_by_class={name: flagged[rows].mean() for name, rows in members.items()},
        steps=len(fsa_deg),
        runners=len(set(runner)),
    )


def rmse(predicted: np.ndarray, measured: np.ndarray | float) -> float:
    return float(np.sqrt(np.mean((predicted - measured) ** 2)))
