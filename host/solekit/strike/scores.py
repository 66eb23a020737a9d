"""How well a model's three outputs agree with measured angles."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from solekit.gait.feature_sets import lowest_deg
from solekit.gait.strike_classes import CLASSES, strike_class
from solekit_device.features import features_named


class Score(BaseModel):
    """Errors are of the `scored` steps. The figures by class leave out a class without steps."""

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
    rmse_with_unfamiliar_deg: float | None = None  # None: the other figures count them too

    @property
    def notes(self) -> list[str]:
        if self.rmse_with_unfamiliar_deg is None or not self.unfamiliar:
            return []
        if self.unfamiliar == 1:
            return ["Every step is unfamiliar to the model. Use none of its angles on such steps."]
        return [
            f"{round(self.unfamiliar * self.steps):,} of {self.steps:,} steps are unfamiliar to "
            "the model, and left out of its errors. With them, the RMSE is "
            f"{self.rmse_with_unfamiliar_deg:.2f} deg."
        ]


def scored(outputs: np.ndarray) -> np.ndarray:
    """Which steps count: the familiar ones, whose angles get used. If there are none, all do."""
    familiar = outputs[:, 2] <= 1
    return familiar if familiar.any() else ~familiar


def interval_deg(
    outputs: np.ndarray, features: np.ndarray, feature_set: str
) -> tuple[np.ndarray, np.ndarray]:
    """The low and the high end of each step's 90% interval."""
    predicted_deg, half_width_deg, _ = outputs.T
    landing_share = features[:, features_named(feature_set).landing_share]
    return lowest_deg(predicted_deg - half_width_deg, landing_share), predicted_deg + half_width_deg


def score(
    outputs: np.ndarray,
    interval: tuple[np.ndarray, np.ndarray],
    fsa_deg: np.ndarray,
    runner: np.ndarray,
) -> Score:
    predicted_deg, _, novelty = outputs.T
    counted, flagged = scored(outputs), novelty > 1
    errors_deg = (predicted_deg - fsa_deg)[counted]
    measured = strike_class(fsa_deg)
    right = strike_class(predicted_deg) == measured
    members = {name: measured == name for name in CLASSES if name in measured}
    recall = {n: right[rows & counted].mean() for n, rows in members.items() if counted[rows].any()}
    return Score(
        rmse_deg=rmse(errors_deg, 0),
        mae_deg=np.abs(errors_deg).mean(),
        bias_deg=errors_deg.mean(),
        class_accuracy=right[counted].mean(),
        recall=recall,
        mean_recall=sum(recall.values()) / len(recall),
        coverage=((interval[0] <= fsa_deg) & (fsa_deg <= interval[1]))[counted].mean(),
        unfamiliar=flagged.mean(),
        unfamiliar_by_class={name: flagged[rows].mean() for name, rows in members.items()},
        steps=len(fsa_deg),
        runners=len(set(runner)),
        rmse_with_unfamiliar_deg=rmse(predicted_deg, fsa_deg),
    )


def rmse(predicted: np.ndarray, measured: np.ndarray | float) -> float:
    return float(np.sqrt(np.mean((predicted - measured) ** 2)))
