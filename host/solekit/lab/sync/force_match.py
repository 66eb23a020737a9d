"""Comparing plates with insoles: at every offset at once, and closely along one line.

A plate is compared only while it is loaded, as the insoles also record steps beside it. Gain and
zero are free throughout, since the two devices are never calibrated alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from solekit.gait.contacts import CONTACT_N, unloaded
from solekit.lab.sync.clocks import Sync
from solekit.recordings import Channel, Floats
from solekit.signals import correlation, sampled_at, shifted_correlations

GRID_HZ = 200
WINDOW_S = 1.0

_SMOOTHING_S = 0.012  # a Gaussian's deviation: below 13 Hz, insoles and plates agree
_BRIDGED_S = 0.045
_AROUND_CONTACT_S = 0.06
_LEAST_LOAD_N = 150
_COARSE_STEP = 4  # grid samples
_LEAST_OVERLAP = 0.4
_REACH = 16  # grid samples to either side of the expected lag
_LEAST_VARIATION_N = 10


@dataclass(frozen=True, eq=False)
class Pair:
    """A plate, and the insole force that it is taken to measure. Both are on the grid."""

    plate: Channel
    feet: Channel


@dataclass(frozen=True, eq=False)
class Lags:
    """How late the insole is in each window of lab time that has a clear best lag."""

    lab_s: Floats
    lag_s: Floats
    sharpness: Floats


def plate_signals(plates: Sequence[Channel]) -> list[Channel]:
    """The plates that were stood on, NaN while they are empty."""
    signals = []
    for plate in plates:
        grid_s = _grid([plate])
        force_n = _smoothed(plate, grid_s)
        empty = unloaded(force_n)
        force_n -= np.median(force_n[empty]) if empty.any() else 0
        if np.any(force_n > _LEAST_LOAD_N):
            signals.append(_while_loaded(grid_s, force_n))
    return signals


def insole_signals(feet: Sequence[Channel]) -> list[Channel]:
    """What a plate may be measuring: either foot, or both."""
    grid_s = _grid(feet)
    forces_n = [_smoothed(foot, grid_s) for foot in feet]
    if len(feet) == 1:  # it says nothing about a treadmill while the other foot is on it
        both = _while_loaded(grid_s, forces_n[0], margin_s=0.02)
    else:
        both = Channel(grid_s, forces_n[0] + forces_n[1] * _gain_ratio(*forces_n))
    return [*(Channel(grid_s, force_n) for force_n in forces_n), both]


def scan(
    plates: Sequence[Channel], feet: Sequence[Channel], drift: float
) -> tuple[Floats, Floats, np.ndarray]:
    """Every offset, the share of the plates' variance explained there, and each plate's signal."""
    step_s = _COARSE_STEP / GRID_HZ
    lab_s = np.arange(plates[0].time_s[0], plates[0].time_s[-1], step_s / (1 + drift))
    insoles = [signal.values[::_COARSE_STEP] for signal in feet]
    shifts = np.arange(1 - len(lab_s), len(insoles[0]))
    fits, weights = [], []
    for plate in plates:
        values = sampled_at(lab_s, plate.time_s, plate.values)
        r = shifted_correlations(values, insoles, least_overlap=_LEAST_OVERLAP, least_samples=5)
        fits.append(r.clip(0) ** 2)
        weights.append(_variation(values))
    offsets_s = feet[0].time_s[0] + shifts * step_s - lab_s[0] * (1 + drift)
    explained = np.average(np.max(fits, axis=1), axis=0, weights=np.add(weights, 1e-9))
    return offsets_s, explained, np.argmax(fits, axis=1)


def pooled_correlation(pairs: Sequence[Pair], sync: Sync) -> float:
    """The correlation along one line, pooled over the plates."""
    fits, weights = [], []
    for pair in pairs:
        feet_n = sampled_at(sync.to_insole(pair.plate.time_s), pair.feet.time_s, pair.feet.values)
        fits.append(max(float(correlation(pair.plate.values, feet_n)), 0) ** 2)
        weights.append(_variation(pair.plate.values) + 1e-9)
    return float(np.sqrt(np.average(fits, weights=weights)))


def local_lags(pairs: Sequence[Pair], sync: Sync) -> Lags:
    """The best lag near `sync`, second by second and plate by plate, to a part of a sample."""
    width = round(WINDOW_S * GRID_HZ)
    found = []
    for pair in pairs:
        count = -(-len(pair.plate.values) // width)
        lab_s = pair.plate.time_s[0] + np.arange(-_REACH, count * width + _REACH) / GRID_HZ
        plate_n = np.full(count * width, np.nan)
        plate_n[: len(pair.plate.values)] = pair.plate.values
        plate_n = plate_n.reshape(count, width)
        feet_n = sampled_at(sync.to_insole(lab_s), pair.feet.time_s, pair.feet.values)
        shifted_n = sliding_window_view(feet_n, count * width).reshape(-1, count, width)
        fit = np.column_stack([correlation(plate_n, windows_n) for windows_n in shifted_n])
        best = fit.argmax(axis=1)
        before, peak, after = (fit[np.arange(count), (best + i) % fit.shape[1]] for i in (-1, 0, 1))
        curvature = 2 * peak - before - after
        compared_n = np.ma.masked_where(np.isnan(plate_n + shifted_n[best, range(count)]), plate_n)
        varied = compared_n.std(axis=1).filled(0) > _LEAST_VARIATION_N
        clear = (best > 0) & (best < 2 * _REACH) & (peak > 0.8) & (curvature > 0)
        clear &= varied & (compared_n.count(axis=1) > 0.15 * width)
        shift = (best - _REACH)[clear] + (after - before)[clear] / (2 * curvature[clear])
        middle_s = pair.plate.time_s[0] + (np.flatnonzero(clear) + 0.5) * WINDOW_S
        lag_s = sync.to_insole(middle_s + shift / GRID_HZ) - middle_s
        found.append([middle_s, lag_s, (curvature / (1.01 - peak))[clear]])
    return Lags(*np.concatenate(found, axis=1))


def _gain_ratio(first_n: Floats, second_n: Floats) -> float:
    """Two feet load about alike, so a difference in their high forces is one of calibration."""
    first, second = (np.quantile(np.nan_to_num(f), 0.95) for f in (first_n, second_n))
    return float(np.clip(first / max(second, 1), 0.6, 1.6))


def _grid(channels: Sequence[Channel]) -> Floats:
    start_s = min(channel.time_s[0] for channel in channels)
    end_s = max(channel.time_s[-1] for channel in channels)
    return start_s + np.arange(int((end_s - start_s) * GRID_HZ) + 1) / GRID_HZ


def _smoothed(channel: Channel, grid_s: Floats) -> Floats:
    """The signal on the grid, NaN in its longer gaps."""
    present = ~np.isnan(channel.values)
    time_s, values = channel.time_s[present], channel.values[present]
    if len(time_s) < 2:
        return np.full(len(grid_s), np.nan)
    period_s = float(np.median(np.diff(time_s)))
    # Averaging over each grid step keeps a fast plate's noise from folding down.
    area = np.append(0, np.cumsum(np.diff(time_s) * (values[1:] + values[:-1]) / 2))
    averaged = np.diff(
        np.interp(np.append(grid_s, grid_s[-1] + 1 / GRID_HZ) - 0.5 / GRID_HZ, time_s, area)
    )
    inside = (grid_s > time_s[0] + 0.5 / GRID_HZ) & (grid_s < time_s[-1] - 0.5 / GRID_HZ)
    averaged = np.where(inside, averaged * GRID_HZ, np.interp(grid_s, time_s, values))
    smoothed = ndimage.gaussian_filter1d(averaged, _SMOOTHING_S * GRID_HZ, mode="nearest")
    after = np.searchsorted(time_s, grid_s).clip(1, len(time_s) - 1)
    in_gap = time_s[after] - time_s[after - 1] > max(_BRIDGED_S, 1.5 * period_s)
    return np.where(inside & ~in_gap, smoothed, np.nan)


def _while_loaded(grid_s: Floats, force_n: Floats, margin_s: float = _AROUND_CONTACT_S) -> Channel:
    loaded = ndimage.maximum_filter1d(force_n > CONTACT_N, 2 * round(margin_s * GRID_HZ) + 1)
    return Channel(grid_s, np.where(loaded, force_n, np.nan))


def _variation(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.var() * len(known)) if len(known) else 0.0
