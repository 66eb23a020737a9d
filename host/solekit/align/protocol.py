"""The evaluation of Kim and Nussbaum 2014: train on one repetition, and test on another."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from solekit.align.base import Aligner
from solekit.align.methods import describe_fit, make_aligner
from solekit.align.prepare import FootData, FootTrial
from solekit.align.saved import AlignerAbout
from solekit.errors import SolekitError
from solekit.lab.manifest import Lab
from solekit.model_file import StoredModel
from solekit.recordings import Floats

_MARGIN_FRAC = 0.01  # of a halved trial, on either side of the cut, that neither half gets


@dataclass(frozen=True, eq=False)
class Tested:
    """A trial, or half of one, as predicted by an aligner that was not trained on it."""

    method: str
    fold: int
    choice: str
    trial: FootTrial
    predicted_mm: Floats

    def measures(self) -> dict[str, float]:
        """RMSE, peak absolute error, and r2: the squared correlation, whose logarithm exists."""
        errors_mm = self.predicted_mm - self.trial.cop_mm
        pairs = zip(self.predicted_mm.T, self.trial.cop_mm.T, strict=True)
        by_measure = {
            "rmse_{}_mm": np.sqrt((errors_mm**2).mean(axis=0)),
            "peak_{}_mm": np.abs(errors_mm).max(axis=0),
            "r2_{}": [np.corrcoef(a, b)[0, 1] ** 2 if _vary(a, b) else np.nan for a, b in pairs],
        }
        return {
            name.format(axis): float(value)
            for name, values in by_measure.items()
            for axis, value in zip(("ap", "ml"), values, strict=True)
        }


@dataclass(frozen=True, eq=False)
class Comparison:
    """The tables of a study, and what its report draws."""

    lab: Lab
    results: pd.DataFrame  # a row for each test of a trial by a method
    means: pd.DataFrame  # by task and method
    overall: pd.DataFrame  # by method
    anova: pd.DataFrame
    tukey: pd.DataFrame
    aligners: dict[str, StoredModel[AlignerAbout]]  # by the name of its file
    examples: list[tuple[FootData, list[Tested]]]  # the first participant's feet
    notes: list[str]


def folds(
    trials: Sequence[FootTrial], training_tasks: Collection[str]
) -> Iterator[tuple[list[FootTrial], list[FootTrial]]]:
    """The trials to train on and to test on. Each frame is tested once at most.

    Each repetition is tested in turn, by training on the others. With only one repetition to
    train on, the two halves of every trial take the place of repetitions.
    """
    keyed = [(trial.repetition, trial) for trial in trials]
    if halved(trials, training_tasks):
        keyed = [pair for trial in trials for pair in enumerate(_halves(trial))]
    for held_out in sorted({key for key, _ in keyed}):
        train = [trial for key, trial in keyed if key != held_out and trial.task in training_tasks]
        yield train, [trial for key, trial in keyed if key == held_out]


def halved(trials: Sequence[FootTrial], training_tasks: Collection[str]) -> bool:
    return len({trial.repetition for trial in trials if trial.task in training_tasks}) < 2


def train(
    method: str, foot: FootData, trials: Sequence[FootTrial], *, kinematics: bool, seed: int
) -> Aligner:
    aligner = make_aligner(method, foot.insole, kinematics=kinematics, seed=seed)
    frames = np.vstack([trial.frames(kinematics=aligner.kinematics) for trial in trials])
    try:
        return aligner.fit(frames, np.vstack([trial.cop_mm for trial in trials]))
    except SolekitError as error:
        whose = f"{foot.participant}, {foot.shoe.side} foot"
        raise SolekitError(f"{whose}: {error.problem}", error.remedy) from None


def cross_validate(
    method: str, foot: FootData, training_tasks: Collection[str], *, kinematics: bool, seed: int
) -> list[Tested]:
    tested = []
    for fold, (training, tests) in enumerate(folds(foot.trials, training_tasks), start=1):
        aligner = train(method, foot, training, kinematics=kinematics, seed=seed)
        for trial in tests:
            predicted_mm = aligner.predict(trial.frames(kinematics=aligner.kinematics))
            tested.append(Tested(method, fold, describe_fit(aligner), trial, predicted_mm))
    return tested


def _halves(trial: FootTrial) -> tuple[FootTrial, FootTrial]:
    frames = len(trial.time_s)
    margin = round(_MARGIN_FRAC * frames)
    return trial.part(slice(frames // 2 - margin)), trial.part(slice(frames // 2 + margin, None))


def _vary(*signals_mm: Floats) -> bool:
    return all(np.ptp(signal_mm) > 1e-6 for signal_mm in signals_mm)
