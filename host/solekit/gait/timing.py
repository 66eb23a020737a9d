"""The timing between steps, and how the two feet differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from solekit.gait.gaits import BOUNCING
from solekit.recordings import Floats

LONGEST_STRIDE_S = 4.0  # beyond this, the person has stopped

SYMMETRY_OF = {
    "stance_duration_s": "stance_symmetry_pct",
    "peak_force_n": "peak_force_symmetry_pct",
    "impulse_n_s": "impulse_symmetry_pct",
}


def sound(steps: pd.DataFrame) -> pd.Series:
    """Which steps may enter a summary: all but those with a gap or a fault, and hops."""
    return ~steps["quality"].isin(["gap", "fault"]) & ~steps["gait"].isin(BOUNCING)


def timing(steps: pd.DataFrame, dropouts_s: Sequence[tuple[Floats, Floats]]) -> pd.DataFrame:
    """Times from each step to the next, for `steps` in time order.

    `dropouts_s` has the starts and ends of each foot's gaps in which a whole step could be lost. A
    time that rests on one of those, or on a step that is not `sound`, is NaN. Steps without a
    side, as on a treadmill's one belt, are taken to alternate.
    """
    landed_s = steps["contact_time_s"].where(sound(steps))
    stance_s = steps["stance_duration_s"]

    def until(next_s: pd.Series) -> pd.Series:
        lost = np.zeros(len(steps), bool)
        for starts_s, ends_s in dropouts_s:
            lost |= np.searchsorted(starts_s, next_s) > np.searchsorted(ends_s, landed_s)
        return (next_s - landed_s).where(~lost & (next_s - landed_s <= LONGEST_STRIDE_S))

    stride_s = until(landed_s.groupby(steps["side"]).shift(-1))
    step_s = until(landed_s.shift(-1).where(_followed_by_other_foot(steps)))
    step_s = step_s.where(step_s <= LONGEST_STRIDE_S / 2)
    sideless = steps["side"].isna()
    return pd.DataFrame(
        {
            "flight_time_s": (step_s - stance_s).clip(lower=0),
            "double_support_s": np.minimum(stance_s - step_s, stance_s.shift(-1)).clip(0),
            "swing_time_s": stride_s - stance_s,
            "step_time_s": step_s,
            "stride_time_s": stride_s,
            "cadence_steps_per_min": (120 / stride_s).mask(
                sideless, 60 / step_s.where(step_s > 0.1)
            ),
        }
    )


def symmetry(steps: pd.DataFrame) -> pd.DataFrame:
    """Each step against the other foot's next one. It needs `step_time_s` and `SYMMETRY_OF`."""
    leftward = steps["side"].map({"left": 1.0, "right": -1.0}).where(steps["step_time_s"].notna())
    return pd.DataFrame(
        {
            name: leftward * symmetry_pct(steps[column], steps[column].shift(-1))
            for column, name in SYMMETRY_OF.items()
        }
    )


def symmetry_pct(left: pd.Series, right: pd.Series) -> pd.Series:
    """The symmetry index: the difference as a percentage of the mean, positive if left is more."""
    return 200 * (left - right) / (left + right)


def _followed_by_other_foot(steps: pd.DataFrame) -> pd.Series:
    return steps["side"].isna() | (steps["side"] != steps["side"].shift(-1))
