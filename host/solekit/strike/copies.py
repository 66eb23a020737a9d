"""The features of real steps whose force curves were perturbed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from solekit.gait.detection import firmware_steps
from solekit.gait.feature_sets import feature_names
from solekit.recordings import InsoleRecording
from solekit.strike.matching import match_times


@dataclass(frozen=True, eq=False)
class Copies:
    """Each row comes from its own step's recording alone, so it follows that step into a fold."""

    features: np.ndarray
    fsa_deg: np.ndarray
    source: np.ndarray  # the position of the real step

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features and angles of the copies of these real steps."""
        chosen = np.isin(self.source, rows)
        return self.features[chosen], self.fsa_deg[chosen]

    @staticmethod
    def joined(parts: Sequence["Copies"], width: int) -> "Copies":
        parts = [Copies(np.empty((0, width)), np.empty(0), np.empty(0, int)), *parts]
        return Copies(
            np.vstack([part.features for part in parts]),
            np.concatenate([part.fsa_deg for part in parts]),
            np.concatenate([part.source for part in parts]),
        )


def copy_steps(
    recording: InsoleRecording,
    steps: pd.DataFrame,
    *,
    features: str,
    rate_hz: float,
    count: int,
    steeper: bool,
    rng: np.random.Generator,
) -> Iterator[Copies]:
    """`count` copies of the labelled `steps`, whose index becomes their `source`.

    A copy passes through the firmware like any recording, so now and then a step is lost.
    """
    from solekit.strike.perturbation import Run, Strikes, perturb, steepen, vary  # loads scipy

    names = feature_names(features)
    for side, foot in recording.feet.items():
        own = steps[steps["side"] == side]
        if own.empty:
            continue
        strikes = Strikes(*own[["contact_time_s", "stance_duration_s", "fsa_deg"]].to_numpy().T)
        real = Run.of(foot, recording.rate_hz, strikes)
        for _ in range(count):
            run = perturb(vary(steepen(real, rng), rng) if steeper else real, rng)
            copy = InsoleRecording(recording.name, run.rate_hz, {side: run.foot})
            found = firmware_steps(copy, rate_hz=rate_hz, features=features)
            values = found[names].to_numpy()
            paired, partners = match_times(
                run.strikes.contact_time_s, found["contact_time_s"].to_numpy()
            )
            whole = np.isfinite(values[partners]).all(axis=1)
            paired, partners = paired[whole], partners[whole]
            yield Copies(
                values[partners], run.strikes.fsa_deg[paired], own.index.to_numpy()[paired]
            )
