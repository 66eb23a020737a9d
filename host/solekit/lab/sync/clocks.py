"""How an insole's clock relates to the lab's."""

from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from solekit.recordings import Floats, InsoleRecording, MarkerRecording

MAX_DRIFT = 0.005  # quartz is within 0.0001, but a logger that counts loops is far worse

Times = TypeVar("Times", float, Floats)


@dataclass(frozen=True)
class Sync:
    """insole time = lab time + `offset_s` + `drift_ppm` / 1e6 * lab time."""

    offset_s: float
    drift_ppm: float = 0.0
    method: Literal["given", "trigger", "forces", "stamps", "shoe motion"] = "given"
    uncertainty_s: float | None = None
    """One standard deviation, where it is worst. None if nothing was measured."""
    correlation: float | None = None
    """Of the two devices' forces, once aligned."""
    rival_correlation: float | None = None
    """The same at the next best offset, which is often one stride away."""

    def to_insole(self, lab_s: Times) -> Times:
        return lab_s * (1 + self.drift_ppm / 1e6) + self.offset_s

    def to_lab(self, insole_s: Times) -> Times:
        return (insole_s - self.offset_s) / (1 + self.drift_ppm / 1e6)


def through_events(
    lab_s: Floats, insole_s: Floats, *, method: Literal["trigger", "stamps"], error_s: float
) -> Sync:
    """The line through events that both devices saw, each timed to about `error_s`."""
    lag_s = insole_s - lab_s
    span_s = np.ptp(lab_s)
    # Events too close together would give a drift that is all noise.
    with_drift = span_s * MAX_DRIFT > 4 * error_s
    drift, offset_s = np.polyfit(lab_s, lag_s, 1) if with_drift else (0.0, lag_s.mean())
    scatter_s = float(np.std(lag_s - drift * lab_s))
    return Sync(float(offset_s), float(drift * 1e6), method, max(scatter_s, error_s))


def started_together(insole: InsoleRecording, markers: MarkerRecording) -> Sync:
    """A trigger starts both, so their first samples coincide, whatever each calls that time."""
    first_s = min(foot.time_s[0] for foot in insole.feet.values())
    return Sync(float(first_s - markers.time_s[0]), method="trigger")
