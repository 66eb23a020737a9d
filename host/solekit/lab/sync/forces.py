"""Synchronising insoles and plates by their forces.

Running is periodic, so a match one stride off still correlates well. What sets the true one
apart is that it also explains how each stride differs from the last. So the best offset is
accepted only if it clearly beats every other, in the shape of the forces or in their timing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from solekit.errors import SolekitError
from solekit.lab.sync.clocks import MAX_DRIFT, Sync
from solekit.lab.sync.force_match import (
    Lags,
    Pair,
    insole_signals,
    local_lags,
    plate_signals,
    pooled_correlation,
    scan,
)
from solekit.recordings import Channel, Floats

MAX_DURATION_S = 86_400
ANCHOR_S = 40.0
LEAST_CORRELATION = 0.8

_CANDIDATES = 24
_DISTINCT_S = 0.15  # offsets closer than this are one match
_SMEAR_S = 0.02  # between neighbouring drifts of the scan, from end to end
_JITTER_FLOOR_S = 0.0005
_CHANCE_JITTER_S = 0.008  # about what unrelated strides give
_REMEDY = "Give `offset_s` or `trigger`, or stamp a foot on the plate before and after the trial."


@dataclass(frozen=True, eq=False)
class _Match:
    sync: Sync
    signals: Sequence[int]
    """For each plate, which of the insoles' signals it measures."""
    correlation: float
    jitter_s: float
    """How much the lag changes from one second to the next."""
    windows: int

    @property
    def misfit(self) -> float:
        """Shape and timing together. A short overlap is handicapped, as it may fit by chance."""
        timing_s = min(self.jitter_s, _CHANCE_JITTER_S) if self.windows >= 4 else _CHANCE_JITTER_S
        return (1.001 - self.correlation) * timing_s * (1 + 10 / max(self.windows, 1))


def sync_forces(feet: Sequence[Channel], plates: Sequence[Channel]) -> Sync:
    """Find the offset and drift from each foot's total force and each plate's vertical force.

    Which foot is on which plate is found too. Raises `SolekitError` unless one match stands out.
    """
    if max(np.ptp(channel.time_s) for channel in (*feet, *plates)) > MAX_DURATION_S:
        raise SolekitError("A recording spans over 24 hours.", "Cut it down to the trial.")
    loaded, insoles = plate_signals(plates), insole_signals(feet)
    if not loaded:
        raise SolekitError("No plate is stood on, so forces cannot synchronise them.", _REMEDY)
    refusals = []
    for lab, worn in _anchors(loaded, insoles):
        best, *rivals = _matches(lab, worn)
        rival = next(iter(rivals), None)
        if refusal := _doubt(best, rival):
            refusals.append((best.correlation, refusal))
            continue
        pairs = [Pair(plate, insoles[i]) for plate, i in zip(loaded, best.signals, strict=True)]
        middle_s = _middle_s(lab, worn, best.sync)
        sync = _followed(pairs, best.sync, middle_s)
        rival_correlation = rival.correlation if rival else None
        return replace(sync, correlation=best.correlation, rival_correlation=rival_correlation)
    raise SolekitError(max(refusals)[1], f"Check that the files are of one trial. {_REMEDY}")


def _anchors(
    plates: list[Channel], insoles: list[Channel]
) -> Iterator[tuple[list[Channel], list[Channel]]]:
    """Stretches of the shorter recording, over which drift cannot blur a match, with the other."""
    lab_is_shorter = np.ptp(plates[0].time_s) <= np.ptp(insoles[0].time_s)
    shorter = plates if lab_is_shorter else insoles
    time_s = shorter[0].time_s
    loaded_s = time_s[np.any([signal.values > 100 for signal in shorter], axis=0)]
    loaded_s = loaded_s if len(loaded_s) else time_s
    if np.ptp(loaded_s) <= ANCHOR_S:
        starts_s = [loaded_s[0]]
    else:
        middles_s = np.quantile(loaded_s, [0.5, 0, 1, 0.25, 0.75], method="nearest")
        starts_s = np.clip(middles_s - ANCHOR_S / 2, loaded_s[0], loaded_s[-1] - ANCHOR_S)
    for start_s in starts_s:
        part = [_between(signal, start_s - 1, start_s + ANCHOR_S + 1) for signal in shorter]
        yield (part, insoles) if lab_is_shorter else (plates, part)


def _matches(plates: list[Channel], insoles: list[Channel]) -> list[_Match]:
    """The most promising offsets, each with its own best drift, the best first."""
    span_s = min(np.ptp(plates[0].time_s), np.ptp(insoles[0].time_s))
    steps = round(MAX_DRIFT * span_s / _SMEAR_S)
    peaks = []
    for drift in np.arange(-steps, steps + 1) * MAX_DRIFT / max(steps, 1):
        offsets_s, explained, signals = scan(plates, insoles, drift)
        tops = np.flatnonzero(explained == ndimage.maximum_filter1d(explained, 15))
        # A peak lies between the offsets tried, so rank each by the top of its parabola.
        before, after = (explained.take(tops + step, mode="clip") for step in (-1, 1))
        bend = np.maximum(2 * explained[tops] - before - after, 1e-9)
        heights = explained[tops] + ((after - before) ** 2 / (8 * bend)).clip(0, 0.02)
        for index in np.argsort(-heights)[:_CANDIDATES]:
            sync = Sync(float(offsets_s[tops[index]]), float(drift * 1e6), "forces")
            peaks.append((heights[index], sync, signals[:, tops[index]].tolist()))

    matches: list[_Match] = []
    for _, sync, signals in sorted(peaks, key=lambda peak: -peak[0]):
        middle_s = _middle_s(plates, insoles, sync)
        apart_s = [abs(m.sync.to_insole(middle_s) - sync.to_insole(middle_s)) for m in matches]
        if len(matches) < _CANDIDATES and min(apart_s, default=np.inf) > _DISTINCT_S:
            pairs = [Pair(plate, insoles[i]) for plate, i in zip(plates, signals, strict=True)]
            matches.append(_refined(_around(pairs, middle_s, span_s / 2 + 1), sync, signals))
    return sorted(matches, key=lambda match: match.misfit)


def _refined(pairs: list[Pair], sync: Sync, signals: Sequence[int]) -> _Match:
    sync = _line(local_lags(pairs, sync), sync)
    lags = local_lags(pairs, sync)
    changes_s = np.diff(lags.lag_s - (sync.to_insole(lags.lab_s) - lags.lab_s))
    jitter_s = float(np.abs(changes_s).mean()) if len(changes_s) else np.inf
    jitter_s = max(jitter_s, _JITTER_FLOOR_S)
    r = pooled_correlation(pairs, sync)
    return _Match(_line(lags, sync), signals, r, jitter_s, len(lags.lab_s))


def _doubt(best: _Match, rival: _Match | None) -> str | None:
    """Why the best match cannot be trusted, if it cannot."""
    if best.correlation < LEAST_CORRELATION or best.windows == 0:
        return f"The forces do not match at any offset (r = {best.correlation:.2f} at best)."
    # Few strides agree by chance more easily than many.
    margin = min(1.8 + 250 / best.windows**2, 25)
    if rival and rival.misfit < margin * best.misfit:
        return (
            f"The match of the forces is ambiguous: offsets of {best.sync.offset_s:.3f} s "
            f"(r = {best.correlation:.3f}) and {rival.sync.offset_s:.3f} s "
            f"(r = {rival.correlation:.3f}) fit about as well."
        )
    return None


def _followed(pairs: list[Pair], sync: Sync, middle_s: float) -> Sync:
    """Extend a match from its anchor to the whole trial, in steps that its drift can foresee."""
    time_s, reach_s = pairs[0].plate.time_s, ANCHOR_S / 2
    while reach_s < max(middle_s - time_s[0], time_s[-1] - middle_s):
        reach_s *= 3
        sync = _line(local_lags(_around(pairs, middle_s, reach_s), sync), sync)
    return sync


def _line(lags: Lags, start: Sync) -> Sync:
    """A robust line through the lags. It has a drift only if they clearly show one."""
    if len(lags.lab_s) == 0:
        return start
    line, drift_error = _robust_fit(lags, degree=1) if len(set(lags.lab_s)) >= 4 else (None, 0)
    if line is None or not 2 * drift_error < abs(line.drift_ppm / 1e6) <= 1.5 * MAX_DRIFT:
        level, _ = _robust_fit(lags, degree=0)
        worst_s = max(level.uncertainty_s or 0, line.uncertainty_s or 0 if line else 0)
        return replace(level, uncertainty_s=worst_s)
    return line


def _robust_fit(lags: Lags, *, degree: int) -> tuple[Sync, float]:
    """Least squares with Cauchy weights. Returns the line, and its drift's standard error."""
    design = np.vander(lags.lab_s, degree + 1, increasing=True)
    weights = base = lags.sharpness / lags.sharpness.mean()
    fit, misses_s = np.zeros(degree + 1), lags.lag_s
    for _ in range(8):
        root = np.sqrt(weights)
        fit = np.linalg.lstsq(design * root[:, None], lags.lag_s * root)[0]
        misses_s = lags.lag_s - design @ fit
        scale_s = max(float(np.median(np.abs(misses_s))), _JITTER_FLOOR_S)
        weights = base / (1 + (misses_s / (3.5 * scale_s)) ** 2)
    spare = len(misses_s) - degree - 1
    variance = (weights * misses_s**2).sum() / spare if spare else 0.005**2
    covariance: Floats = variance * np.linalg.inv(design.T @ (design * weights[:, None]))
    worst_s = float(np.sqrt(np.vecdot(design @ covariance, design).max()))
    sync = Sync(float(fit[0]), float(fit[1] * 1e6) if degree else 0.0, "forces", worst_s)
    return sync, float(np.sqrt(covariance[-1, -1]))


def _middle_s(plates: list[Channel], insoles: list[Channel], sync: Sync) -> float:
    """The lab time halfway through the overlap."""
    first_s, last_s = sync.to_lab(insoles[0].time_s[[0, -1]])
    return float(max(first_s, plates[0].time_s[0]) + min(last_s, plates[0].time_s[-1])) / 2


def _around(pairs: list[Pair], middle_s: float, reach_s: float) -> list[Pair]:
    return [Pair(_between(p.plate, middle_s - reach_s, middle_s + reach_s), p.feet) for p in pairs]


def _between(signal: Channel, start_s: float, end_s: float) -> Channel:
    first, end = np.searchsorted(signal.time_s, [start_s, end_s])
    return Channel(signal.time_s[first:end], signal.values[first:end])
