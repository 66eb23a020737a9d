"""Which kind of movement each step belongs to. So far it tells only hopping from the rest."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from solekit.recordings import SIDES, Foot, Side
from solekit.signals import nearest, sampled_at

HOPPING = "hopping"

_LONGEST_HOP_S = 1.0  # on the ground; longer is standing
_TOGETHER_OF_STANCE = 0.3  # walking and running land the feet half a stance or more apart
# A runner whose foot lands again this soon is sprinting, and is off the ground most of the time.
_QUICK_STRIDE_S, _QUICK_ON_GROUND = 0.58, 0.45
# Slow jogging is like slow hopping, except that the other foot lands in between.
_SLOW_STRIDE_S, _SLOW_ON_GROUND = 0.8, 0.52


def gait_of(steps: pd.DataFrame, feet: Mapping[Side, Foot] | None = None) -> np.ndarray:
    """`HOPPING`, on one foot or two, or "" for each of `steps`, which are in time order.

    The `feet` tell whether a foot that does not land was being measured at all.
    """
    start_s, stance_s = (steps[c].to_numpy(float) for c in ("contact_time_s", "stance_duration_s"))
    sides = steps["side"].to_numpy()
    hop = np.zeros(len(steps), bool)
    for side, other_side in (SIDES, SIDES[::-1]):
        own, other = np.flatnonzero(sides == side), np.flatnonzero(sides == other_side)
        if len(own) and len(other):
            twin = other[nearest(start_s[own], start_s[other])]
            apart_s = np.abs(start_s[own] - start_s[twin])
            hop[own] = apart_s < _TOGETHER_OF_STANCE * np.minimum(stance_s[own], stance_s[twin])
        if len(own) > 2:
            stride_s = np.diff(start_s[own])
            on_ground = stance_s[own[:-1]] / np.maximum(stride_s, 1e-6)
            bounce = (stride_s < _QUICK_STRIDE_S) & (on_ground > _QUICK_ON_GROUND)
            alone = np.diff(own) == 1
            if feet and (foot := feet.get(other_side)) and alone.any():
                alone &= ~np.isnan(sampled_at(start_s[own[1:]], foot.time_s, foot.force_n[:, 0]))
                bounce |= alone & (stride_s < _SLOW_STRIDE_S) & (on_ground > _SLOW_ON_GROUND)
            twice = np.flatnonzero(bounce[:-1] & bounce[1:])  # once may be a stumble
            hop[own[np.concatenate([twice, twice + 1, twice + 2])]] = True
    return np.where(hop & (stance_s < _LONGEST_HOP_S), HOPPING, "")
