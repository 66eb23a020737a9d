"""Cadence, contact time and symmetry, from nothing but the times of steps."""

import numpy as np
import pandas as pd

from solekit.gait.gaits import BOUNCING, STAIRS, gait_of
from solekit.gait.timing import LONGEST_STRIDE_S, symmetry_pct, timing
from solekit.recordings import SIDES


def with_timing(steps: pd.DataFrame) -> pd.DataFrame:
    """Steps on one clock, in time order, with their cadence and `lasts_s`.

    A step lasts until the next landing of either foot. Before a pause, it lasts for its stance.
    A hop loses its stance, which is no runner's.
    """
    steps = steps.sort_values("contact_time_s", ignore_index=True)
    on_stairs = steps.get("gait", "") == STAIRS  # which times alone do not show
    steps["gait"] = np.where(on_stairs, STAIRS, gait_of(steps))
    until_next_s = -steps["contact_time_s"].diff(-1)
    # A board marks standing on a faulty cell as a fault, and not as long.
    standing = (steps["quality"] == "long") | (steps["stance_duration_s"] > LONGEST_STRIDE_S / 2)
    stance_s = steps["stance_duration_s"].mask(standing, 0.0)
    return steps.assign(
        stance_duration_s=steps["stance_duration_s"].mask(steps["gait"].isin(BOUNCING)),
        cadence_steps_per_min=timing(steps, [])["cadence_steps_per_min"],
        lasts_s=until_next_s.where(until_next_s <= LONGEST_STRIDE_S / 2, stance_s),
    )


def median_timing(steps: pd.DataFrame) -> dict[str, float]:
    """Medians of steps `with_timing`, and the symmetry of the feet's medians. NaN if unknown."""
    stance_s = steps["stance_duration_s"].where(steps["quality"].isin(["ok", "bridged"]))
    left_s, right_s = (stance_s[steps["side"] == side].dropna().median() for side in SIDES)
    return {
        "cadence_steps_per_min": steps["cadence_steps_per_min"].dropna().median(),
        "stance_duration_s": stance_s.dropna().median(),
        "left_stance_duration_s": left_s,
        "right_stance_duration_s": right_s,
        "stance_symmetry_pct": symmetry_pct(pd.Series([left_s]), pd.Series([right_s])).item(),
    }
