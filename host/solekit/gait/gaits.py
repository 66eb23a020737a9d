"""Which kind of movement each step belongs to, by the firmware's limits and with hindsight."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from solekit.gait.feature_sets import landing_share_in
from solekit.recordings import SIDES, Foot, Side
from solekit.signals import nearest, sampled_at
from solekit_device import fixed, gait

UNKNOWN, RUNNING, WALKING, STAIRS, HOPPING, JUMPING, STANDING = gait.GAIT_NAMES
OTHER_GAITS = (WALKING, STAIRS, HOPPING, JUMPING, STANDING)
BOUNCING = (HOPPING, JUMPING)  # these are no steps at all, and stay out of every summary

_LONGEST_HOP_CYCLE_S = 1.2


def gait_of(steps: pd.DataFrame, feet: Mapping[Side, Foot] | None = None) -> np.ndarray:
    """One of the names above for each of `steps`, which are in time order.

    The `feet` tell whether a foot that does not land was being measured at all.
    """
    start_s, stance_s = (steps[c].to_numpy(float) for c in ("contact_time_s", "stance_duration_s"))
    sides, quality = steps["side"].to_numpy(), steps["quality"].to_numpy()
    together, bouncing, in_rhythm = np.zeros((3, len(steps)), bool)
    for side, other_side in (SIDES, SIDES[::-1]):
        own, other = np.flatnonzero(sides == side), np.flatnonzero(sides == other_side)
        if len(own) and len(other):
            twin = other[nearest(start_s[own], start_s[other])]
            near_s = gait.TOGETHER_OF_STANCE_PCT / 100 * np.minimum(stance_s[own], stance_s[twin])
            together[own] = np.abs(start_s[own] - start_s[twin]) < near_s
        soon = np.diff(start_s[own]) < _LONGEST_HOP_CYCLE_S
        in_rhythm[own[1:][soon]] = in_rhythm[own[:-1][soon]] = True
        if len(own) > 2:
            bouncing[_bounces(own, start_s, stance_s, (feet or {}).get(other_side))] = True

    slow = stance_s > gait.LONGEST_RUNNING_STANCE_MS / 1000
    by_rule = {
        STANDING: (quality == "long") | (stance_s > gait.LONGEST_WALKING_STANCE_MS / 1000),
        JUMPING: together & (slow | ~in_rhythm),
        HOPPING: together | bouncing,
        UNKNOWN: (quality == "gap") | np.isnan(stance_s),
        STAIRS: slow & _lands_on_forefoot(steps),
        WALKING: slow,
    }
    return np.select(list(by_rule.values()), list(by_rule), RUNNING)


def _bounces(
    own: np.ndarray, start_s: np.ndarray, stance_s: np.ndarray, other_foot: Foot | None
) -> np.ndarray:
    """Those of one foot's steps that follow each other like hops, with no other step between."""
    stride_ms = 1000 * np.diff(start_s[own])
    on_ground_pct = 1e5 * stance_s[own[:-1]] / np.maximum(stride_ms, 1e-3)
    bounce = (stride_ms < gait.QUICK_STRIDE_MS) & (on_ground_pct > gait.QUICK_ON_GROUND_PCT)
    if other_foot:
        slow = (stride_ms < gait.SLOW_STRIDE_MS) & (on_ground_pct > gait.SLOW_ON_GROUND_PCT)
        felt_n = sampled_at(start_s[own[1:]], other_foot.time_s, other_foot.force_n[:, 0])
        bounce |= slow & ~np.isnan(felt_n)
    bounce &= np.diff(own) == 1
    twice = np.flatnonzero(bounce[:-1] & bounce[1:])  # once may be a stumble
    return own[np.concatenate([twice, twice + 1, twice + 2])]


def _lands_on_forefoot(steps: pd.DataFrame) -> np.ndarray:
    """In three steps of five, as one that starts a walk or turns it may do so too."""
    if (name := landing_share_in(steps.columns)) is None:
        return np.zeros(len(steps), bool)
    usual = steps[name].rolling(5, center=True, min_periods=3).median()
    return usual.to_numpy() > gait.STAIRS_SHARE / fixed.ONE
