"""Where one foot's contacts begin and end, going by the whole recording at its full rate.

The firmware sees a model's rate, and only the past. Its features stay as they are.
"""

import numpy as np
import pandas as pd

from solekit.gait.contacts import CONTACT_N
from solekit.recordings import Floats
from solekit.signals import GAP_PERIODS, gaps
from solekit_device.resampler import MAX_ELAPSED_US
from solekit_device.step import MAX_SAMPLES

# A straight line across a dropout this short misses a rounded peak by under 2%.
_SHORT_DROPOUT_S = 0.125
_SHORT_DROPOUT_OF_STANCE = 0.12
_MOST_LOST_OF_STANCE = 0.3

_LONGEST_WALKING_STANCE_S = 1.2
_FEWEST_STEPS_OF_GAIT = 3


def corrected_contacts(
    steps: pd.DataFrame, time_s: Floats, total_n: Floats, *, period_s: float, full_rate_hz: float
) -> pd.DataFrame:
    """The firmware's `steps`, found every `period_s`, after a look at the samples that exist."""
    steps = _with_standing_joined(steps, time_s, total_n, period_s)
    steps = _with_paused_contacts(steps, time_s, total_n)
    if steps.empty:
        return steps
    faster = full_rate_hz * period_s > 1.05
    has_gap = (steps["quality"] == "gap").to_numpy()
    if not faster and not has_gap.any():
        return steps

    start_s, stance_s, baseline_n = (
        steps[name].to_numpy() for name in ("contact_time_s", "stance_duration_s", "baseline_n")
    )
    landed_s, lifted_s = (
        _crossings(time_s, total_n, near_s, baseline_n + CONTACT_N, sign, period_s, full_rate_hz)
        for near_s, sign in ((start_s, 1), (start_s + stance_s, -1))
    )
    seen = lifted_s > landed_s
    bridged = (
        has_gap & seen & _has_only_short_dropouts(time_s, total_n, start_s, stance_s, period_s)
    )
    bridged_quality = np.where(stance_s > MAX_SAMPLES * period_s, "long", "bridged")
    return steps.assign(
        contact_time_s=np.where(bridged | (seen & faster), landed_s.round(6), start_s),
        stance_duration_s=np.where(seen & faster, (lifted_s - landed_s).round(6), stance_s),
        quality=np.where(bridged, bridged_quality, steps["quality"]),
    )


def _with_paused_contacts(steps: pd.DataFrame, time_s: Floats, total_n: Floats) -> pd.DataFrame:
    """Add each contact that a long pause cuts, as a `gap` like that of any shorter dropout.

    The firmware's clock cannot span such a pause, so to it the recording ends there.
    """
    added = []
    for last in np.flatnonzero(np.diff(time_s) > MAX_ELAPSED_US / 1e6):
        earlier = steps[steps["contact_time_s"] < time_s[last]].tail(1)
        for step in earlier.to_dict("records"):
            since = slice(np.searchsorted(time_s, step["contact_time_s"]), last + 1)
            in_air_s = time_s[since][total_n[since] <= step["baseline_n"] + CONTACT_N]
            if len(in_air_s) and in_air_s[-1] < time_s[last]:
                seen_s = round(time_s[last] - in_air_s[-1], 6)
                times = {"contact_time_s": in_air_s[-1], "stance_duration_s": seen_s}
                known = {name: step[name] for name in ("side", "baseline_n", "fault")}
                added.append(known | times | {"quality": "gap"})
    if not added:
        return steps
    return pd.concat([steps, pd.DataFrame(added)]).sort_values("contact_time_s", ignore_index=True)


def _crossings(
    time_s: Floats,
    total_n: Floats,
    near_s: Floats,
    level_n: Floats,
    sign: int,
    period_s: float,
    full_rate_hz: float,
) -> Floats:
    """When the force rises (`sign` 1) or falls through each level. NaN if not seen near there."""
    reach = int(period_s * full_rate_hz) + 2
    window = np.searchsorted(time_s, near_s)[:, None] + np.arange(-reach, reach + 1)
    window = window.clip(0, len(time_s) - 1)
    at_s, excess_n = time_s[window], total_n[window] - level_n[:, None]
    interval_s = np.diff(at_s)
    crosses = (np.diff((excess_n > 0).astype(int)) == sign) & (interval_s <= GAP_PERIODS * period_s)
    change_n = np.where(crosses, np.diff(excess_n), np.nan)
    crossed_s = at_s[:, :-1] - interval_s * excess_n[:, :-1] / change_n
    distance_s = np.nan_to_num(np.abs(crossed_s - near_s[:, None]), nan=np.inf)
    closest_s = crossed_s[np.arange(len(near_s)), distance_s.argmin(axis=1)]
    return np.where(distance_s.min(axis=1) <= 1.5 * period_s, closest_s, np.nan)


def _has_only_short_dropouts(
    time_s: Floats, total_n: Floats, start_s: Floats, stance_s: Floats, period_s: float
) -> np.ndarray:
    before_s, after_s = gaps(time_s, total_n, longer_than_s=GAP_PERIODS * period_s)
    step = np.searchsorted(start_s, after_s) - 1
    inside = (step >= 0) & (before_s < (start_s + stance_s)[step])
    step, lost_s = step[inside], (after_s - before_s)[inside]
    longest_s = np.zeros(len(start_s))
    np.maximum.at(longest_s, step, lost_s)
    short = longest_s <= np.minimum(_SHORT_DROPOUT_S, _SHORT_DROPOUT_OF_STANCE * stance_s)
    return short & (np.bincount(step, lost_s, len(start_s)) <= _MOST_LOST_OF_STANCE * stance_s)


def _with_standing_joined(
    steps: pd.DataFrame, time_s: Floats, total_n: Floats, period_s: float
) -> pd.DataFrame:
    """Undo the lift-offs that the firmware makes up while a person stands.

    When a foot stays down, the firmware takes a light, level stretch for a new preload. That is
    right if steps follow. If none do, the person only shifted their weight: the contact lasts
    until the force is back at the old baseline, and is left out if the recording cuts it.
    """
    start_s, stance_s, baseline_n = (
        steps[name].to_numpy(copy=True)
        for name in ("contact_time_s", "stance_duration_s", "baseline_n")
    )
    kept = np.ones(len(steps), bool)

    def drop_until_lift_off(from_s: float, level_n: float) -> float | None:
        """Returns when the foot lifts, or None, and drops nothing, if it takes steps first."""
        first = np.searchsorted(time_s, from_s)
        lifts = first + np.flatnonzero(total_n[first:] <= level_n + CONTACT_N)[:1]
        lifts_s = float(time_s[lifts[0]]) if len(lifts) else np.inf
        between = (start_s > from_s - period_s) & (start_s < lifts_s)
        if np.sum(stance_s[between] < _LONGEST_WALKING_STANCE_S) >= _FEWEST_STEPS_OF_GAIT:
            return None
        kept[between] = False
        return lifts_s

    # Standing from the start gives no contact. It shows in the next one's baseline, which was
    # taken after a far higher load, and which the force later falls well below.
    if baseline_n[0] > CONTACT_N:
        lowest_n, before_n = max(total_n.min(), 0), total_n[time_s <= start_s[0]]
        shifted = before_n.max() > 3 * baseline_n[0] and before_n.min() > lowest_n + CONTACT_N
        if shifted and start_s[0] - time_s[0] > MAX_SAMPLES * period_s / 2:
            drop_until_lift_off(time_s[0], lowest_n)

    for index in np.flatnonzero(stance_s > (MAX_SAMPLES - 16) * period_s):
        end_s = start_s[index] + stance_s[index]
        after_n = total_n[slice(*np.searchsorted(time_s, [end_s, end_s + 4 * period_s]))]
        still_loaded = len(after_n) and after_n.min() > baseline_n[index] + CONTACT_N
        if kept[index] and still_loaded:
            lifts_s = drop_until_lift_off(end_s, baseline_n[index])
            if lifts_s == np.inf:
                kept[index] = False
            elif lifts_s is not None:
                stance_s[index] = round((lifts_s - start_s[index]) / period_s - 0.499) * period_s
    lengthened = (stance_s != steps["stance_duration_s"]) & (steps["quality"] != "gap")
    quality = steps["quality"].mask(lengthened, "long")
    return steps.assign(stance_duration_s=stance_s.round(6), quality=quality)[kept]
