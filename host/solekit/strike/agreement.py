"""Each step's prediction, and limits of agreement that allow for many steps a runner.

The method is that of Bland and Altman 2007 for a true value that varies. A one-way analysis of
variance splits the errors' variance into that within runners and that between them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from solekit.gait.angles import with_angles
from solekit.gait.feature_sets import OUTPUTS
from solekit.strike.bootstrap import Estimate, resample_runners
from solekit.strike.examples import Examples
from solekit.strike.scores import interval_deg, scored

_Z_95 = 1.96

Interval = tuple[float, float]


@dataclass(frozen=True)
class Agreement:
    """Of predicted minus measured angles. The 95% intervals need two runners or more."""

    bias_deg: float
    low_deg: float
    high_deg: float
    within_runner_sd_deg: float
    between_runner_sd_deg: float
    bias_interval_deg: Interval | None
    low_interval_deg: Interval | None
    high_interval_deg: Interval | None

    def describe(self) -> str:
        return f"95% limits of agreement {self.low_deg:+.1f} to {self.high_deg:+.1f} deg"


def agreement(examples: Examples, outputs: np.ndarray) -> Agreement:
    """Of the steps that count in a score."""
    counted = scored(outputs)
    errors_deg = (outputs[:, 0] - examples.fsa_deg)[counted]
    return limits_of_agreement(errors_deg, examples.runner[counted])


def limits_of_agreement(errors_deg: np.ndarray, runner: np.ndarray) -> Agreement:
    by_runner = pd.Series(errors_deg).groupby(runner)
    steps, means_deg = by_runner.size().to_numpy(), by_runner.mean().to_numpy()
    squares = by_runner.var(ddof=0).to_numpy() * steps

    counts, runners = resample_runners(len(steps), seed=0), len(steps)
    total = counts @ steps
    bias_deg = counts @ (steps * means_deg) / total
    within = counts @ squares / np.maximum(total - runners, 1)
    between = np.zeros(len(counts))
    if runners > 1:
        mean_square = (counts @ (steps * means_deg**2) - total * bias_deg**2) / (runners - 1)
        usual_steps = (total - counts @ steps**2 / total) / (runners - 1)
        between = np.maximum(mean_square - within, 0) / usual_steps
    reach_deg = _Z_95 * np.sqrt(within + between)
    bias, low, high = (Estimate(bias_deg + sign * reach_deg) for sign in (0, -1, 1))
    return Agreement(
        bias_deg=bias.value,
        low_deg=low.value,
        high_deg=high.value,
        within_runner_sd_deg=float(np.sqrt(within[0])),
        between_runner_sd_deg=float(np.sqrt(between[0])),
        bias_interval_deg=bias.interval if runners > 1 else None,
        low_interval_deg=low.interval if runners > 1 else None,
        high_interval_deg=high.interval if runners > 1 else None,
    )


def predictions(examples: Examples, outputs: np.ndarray) -> pd.DataFrame:
    """A row a step: whose it is, `measured_deg`, and the columns of `with_angles`."""
    table = pd.DataFrame({"runner": examples.runner, "side": examples.side, **examples.places})
    table = table.assign(
        measured_deg=examples.fsa_deg, **dict(zip(OUTPUTS, outputs.T, strict=True))
    )
    table = with_angles(table).rename(columns={"fsa_deg": "predicted_deg"})
    table["fsa_low_deg"] = interval_deg(outputs, examples.features, examples.feature_set)[0]
    error_deg = table["predicted_deg"] - table["measured_deg"]
    return table.assign(error_deg=error_deg, origin=examples.origin).round(4)
