"""The target band, and verdicts on steps that no board has judged, by the firmware's own coach."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from solekit.errors import SolekitError
from solekit_device import records
from solekit_device.features import HEEL_UP_LOWEST_DEG
from solekit_device.gait import GAIT_NAMES, WALKING
from solekit_device.wearable.coach import Coach

STEEPEST_DEG = 90
BAND_COLUMNS = ["band_low_deg", "band_high_deg"]
VERDICT_COLUMNS = [*BAND_COLUMNS, "verdict"]


@dataclass(frozen=True)
class Band:
    """Angles or, if `relative`, changes from the median of each foot's first steps."""

    low_deg: float = -3.0
    high_deg: float = 3.0
    relative: bool = True
    baseline_steps: int = 20

    def __post_init__(self) -> None:
        if not -STEEPEST_DEG <= self.low_deg < self.high_deg <= STEEPEST_DEG:
            raise SolekitError(
                f"{self.low_deg:g} to {self.high_deg:g} is no band.",
                f"Give its low end first, and both within {STEEPEST_DEG} degrees of zero.",
            )

    def coach(self) -> Coach:
        """A coach that has seen no step yet. It can judge, but has no schedule to cue by."""
        session = {
            "band_deg": (self.low_deg, self.high_deg),
            "relative": self.relative,
            "baseline_steps": self.baseline_steps,
        }
        return Coach(session, [0, 1])


def chosen_band(
    band: Band | tuple[float, float] | None, *, absolute: bool, baseline_steps: int | None
) -> Band | None:
    """The band that a user's options describe, or None if they leave it open."""
    if absolute and not band:
        raise SolekitError("`absolute=True` needs the angles too.", "Give them as `band=(0, 8)`.")
    if isinstance(band, Band) or not (band or baseline_steps):
        return band or None
    steps = baseline_steps or Band.baseline_steps
    return Band(*band or (), relative=not absolute, baseline_steps=steps)


def judge(coach: Coach, step: Mapping[Any, Any]) -> dict[str, float | str]:
    """The `VERDICT_COLUMNS` of the next step, as a board would log them."""
    side, verdict = int(step["side"] == "right"), records.UNMEASURED
    band = coach.bands[side] or (math.nan, math.nan)
    if step["quality"] == "ok" and not math.isnan(step["fsa_deg"]):
        by_pressure = step.get("fsa_source") != "imu"
        heel_up = by_pressure and step.get("fsa_low_deg", 0) <= HEEL_UP_LOWEST_DEG
        if step.get("unfamiliar", by_pressure and step.get("gait") in GAIT_NAMES[WALKING:]):
            verdict = records.UNFAMILIAR
        else:
            verdict = coach.judge(side, step["fsa_deg"], step["novelty"], heel_up)
    return dict(zip(VERDICT_COLUMNS, (*band, records.VERDICT_NAMES[verdict]), strict=True))
