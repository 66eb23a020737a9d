"""The load in each step of one foot, from its samples at their full rate."""

import numpy as np
import pandas as pd

from solekit.gait.faults import MANY_CELLS
from solekit.gait.streams import STANDARD_RATE_HZ
from solekit.recordings import Floats, Foot
from solekit.signals import GAP_PERIODS, gaps, sampled_at

# Most midfoot and forefoot strikes have no impact peak. Where there is one, it comes at about
# this part of the stance, which therefore stands in for it, unless the peak is clearly earlier.
IMPACT_AT = 0.13
LOADING_FROM, LOADING_TO = 0.2, 0.8  # of the time to the impact
_IMPACT_WITHIN_S = 0.15  # of the landing; so is the dip that shows it to be a peak
_LEAST_IMPACT, _LEAST_DIP = 0.25, 0.05  # of the step's peak force
_LONGEST_STEP_S = 2.4  # a longer contact is standing, and has no loading rate

FORCE_COLUMNS = ("peak_force_n", "impulse_n_s", "loading_rate_n_per_s")
COP_COLUMNS = ("cop_landing_x_frac", "cop_mean_x_frac", "cop_leaving_x_frac", "cop_mean_y_frac")


def loading(foot: Foot, steps: pd.DataFrame) -> pd.DataFrame:
    """`FORCE_COLUMNS` and `COP_COLUMNS` for this foot's `steps`, above their `baseline_n`."""
    layout = foot.layout
    sums = foot.force_n @ np.column_stack(
        [np.ones(len(layout.cells)), layout.x_frac, layout.y_frac]
    )
    present = ~np.isnan(sums[:, 0])
    time_s, sums = foot.time_s[present], sums.compress(present, axis=0)
    start_s, duration_s, baseline_n = (
        steps[name].to_numpy(float)
        for name in ("contact_time_s", "stance_duration_s", "baseline_n")
    )
    areas = np.vstack(
        [np.zeros(3), np.cumsum(np.diff(time_s)[:, None] * (sums[1:] + sums[:-1]) / 2, 0)]
    )

    # A preload would pull the centre of pressure towards itself. It shows just before landing.
    in_air = sampled_at(start_s - 0.05, time_s, sums, hold_ends=True)
    preloaded = (baseline_n > 0) & (in_air[:, 0] > 0)
    preload = (
        in_air * np.where(preloaded, baseline_n / np.where(preloaded, in_air[:, 0], 1), 0)[:, None]
    )
    preload[:, 0] = baseline_n

    # The force and its two moments, integrated from the landing to some parts of each stance.
    parts_s = np.array([0, IMPACT_AT, 1 - IMPACT_AT, 1])[:, None] * duration_s
    at_start, at_impact, near_end, at_end = (
        sampled_at(start_s + parts_s, time_s, areas, hold_ends=True) - preload * parts_s[..., None]
    )
    whole, landing, leaving = at_end - at_start, at_impact - at_start, at_end - near_end
    bounds = np.searchsorted(time_s, np.column_stack([start_s, start_s + duration_s]).ravel())
    peak_n = np.maximum.reduceat(np.append(sums[:, 0], 0), bounds)[::2] - baseline_n
    along, across = (1.0 if np.ptp(axis) else np.nan for axis in (layout.x_frac, layout.y_frac))
    with np.errstate(divide="ignore", invalid="ignore"):
        measures = [
            peak_n,
            whole[:, 0],
            _loading_rates(time_s, sums[:, 0], start_s, duration_s, baseline_n, peak_n),
            *(along * (part[:, 1] / part[:, 0]).clip(0, 1) for part in (landing, whole, leaving)),
            across * whole[:, 2] / whole[:, 0],
        ]
    table = pd.DataFrame(
        dict(zip((*FORCE_COLUMNS, *COP_COLUMNS), measures, strict=True)), steps.index
    )
    unknown = ["gap"] if len(layout.cells) > MANY_CELLS else ["gap", "fault"]
    return table.mask(steps["quality"].isin(unknown))


def _loading_rates(
    time_s: Floats,
    force_n: Floats,
    start_s: Floats,
    duration_s: Floats,
    baseline_n: Floats,
    peak_n: Floats,
) -> Floats:
    """The mean slope over the middle of the way to the impact. NaN where a dropout hides it."""
    period_s = float(np.median(np.diff(time_s)))
    samples = np.arange(int(_IMPACT_WITHIN_S / period_s) + 2)
    window = (np.searchsorted(time_s, start_s)[:, None] + samples).clip(max=len(time_s) - 1)
    early = (force_n[window] - baseline_n[:, None]) / np.maximum(peak_n, 1)[:, None]
    highest = np.maximum.accumulate(early, axis=1)
    dipped = (highest >= _LEAST_IMPACT) & (early <= highest - _LEAST_DIP)
    rows = np.arange(len(start_s))
    first_peak = (early == highest[rows, dipped.argmax(axis=1), None]).argmax(axis=1)
    to_peak_s = time_s[window[rows, first_peak]] - start_s
    to_impact_s = np.where(duration_s <= _LONGEST_STEP_S, IMPACT_AT * duration_s, np.nan)
    sooner = dipped.any(axis=1) & (to_peak_s < LOADING_TO * IMPACT_AT * duration_s)
    to_impact_s = np.where(sooner, to_peak_s, to_impact_s)

    from_s, to_s = (start_s + part * to_impact_s for part in (LOADING_FROM, LOADING_TO))
    rise_n = np.interp(to_s, time_s, force_n) - np.interp(from_s, time_s, force_n)
    longest_s = max(GAP_PERIODS * period_s, GAP_PERIODS / STANDARD_RATE_HZ)
    before_s, after_s = gaps(time_s, force_n, longer_than_s=longest_s)
    hidden = np.searchsorted(before_s, to_s) > np.searchsorted(after_s, from_s)
    return np.where(hidden | ~(rise_n > 0), np.nan, rise_n / (to_s - from_s))
