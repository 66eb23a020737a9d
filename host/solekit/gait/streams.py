"""A recording as the integers that the firmware takes. Host and board get the very same ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from solekit.errors import SolekitError
from solekit.recordings import SIDES, Foot, Imu, InsoleRecording
from solekit.signals import GAP_PERIODS, sampled_at
from solekit_device.imu import history
from solekit_device.resampler import MAX_ELAPSED_US, MAX_FORCE_CN

STANDARD_RATE_HZ = 100.0
SLOWEST_RATE_HZ = 5.0
SLOWEST_ANGLE_RATE_HZ = 50.0  # from here up, samples are filled in for a faster model
_PART_US = 1_000_000
_RATE_TOLERANCE = 0.95  # a clock this much too slow still counts as the nominal rate


@dataclass(frozen=True, eq=False)
class Stream:
    """One foot's samples, from its first or from a pause too long for the firmware's clock."""

    side: int  # an index into SIDES
    start_s: float
    rows: np.ndarray  # int32: microseconds since the row before, then centinewtons
    imu_rows: np.ndarray | None = None  # int32, as `solekit_device.imu.history` takes them

    def in_turn(self) -> Iterator[tuple[bool, np.ndarray]]:
        """Its rows in parts, each with whether they are the IMU's, which keeps a little ahead."""
        if self.imu_rows is None:
            yield False, self.rows
            return
        time_us, imu_time_us = (rows[:, 0].cumsum(dtype=int) for rows in (self.rows, self.imu_rows))
        ends = [*np.flatnonzero(np.diff(time_us // _PART_US)) + 1, len(time_us)]
        imu_ends = np.searchsorted(imu_time_us, time_us[np.subtract(ends, 1)]) + 1
        parts = zip(np.split(self.imu_rows, imu_ends), np.split(self.rows, ends[:-1]), strict=False)
        for imu_rows, rows in parts:
            if len(imu_rows):
                yield True, imu_rows
            yield False, rows


def natural_rate_hz(recording: InsoleRecording) -> float:
    """The rate at which steps are sought when no model sets it."""
    if recording.rate_hz < SLOWEST_RATE_HZ:
        raise SolekitError(
            f"{recording.name} is sampled at {recording.rate_hz:.3g} Hz, too slowly to show "
            "steps. Check that its times are in seconds."
        )
    return STANDARD_RATE_HZ if runs_fast_enough(recording, STANDARD_RATE_HZ) else recording.rate_hz


def runs_fast_enough(recording: InsoleRecording, rate_hz: float) -> bool:
    return recording.rate_hz >= _RATE_TOLERANCE * rate_hz


def serves_model(recording: InsoleRecording, rate_hz: float) -> bool:
    return runs_fast_enough(recording, min(rate_hz, SLOWEST_ANGLE_RATE_HZ))


def require_rate(recording: InsoleRecording, rate_hz: float) -> None:
    if not serves_model(recording, rate_hz):
        raise SolekitError(
            f"{recording.name} is sampled at {recording.rate_hz:.4g} Hz, too slowly for a model "
            f"of {rate_hz:.4g} Hz.",
            f"Record at {min(rate_hz, SLOWEST_ANGLE_RATE_HZ):.4g} Hz or more, or train a model on "
            "recordings of this rate.",
        )


def period_us(rate_hz: float) -> int:
    return round(1e6 / rate_hz)


def zone_streams(recording: InsoleRecording, rate_hz: float | None = None) -> Iterator[Stream]:
    """Heel and forefoot forces. An insole that cannot tell them apart has all on the forefoot.

    A recording slower than the model's `rate_hz` is filled in, or it would seem full of dropouts.
    """
    for side, foot in recording.feet.items():
        zones_n = _zones_n(foot)
        present = ~np.isnan(zones_n[:, 0] + zones_n[:, 1])
        time_s, zones_cn = foot.time_s[present], np.rint(zones_n.compress(present, axis=0) * 100)
        if not len(time_s):
            continue
        if np.abs(zones_cn).max() > MAX_FORCE_CN:
            raise SolekitError(
                f"{recording.name}: the {side} foot reads {np.abs(zones_cn).max() / 100:.0f} N, "
                f"beyond the limit of {MAX_FORCE_CN // 100} N. Give the forces in newtons."
            )
        if rate_hz and not runs_fast_enough(recording, rate_hz):
            filled_s = _filled_in(time_s, 1 / recording.rate_hz, 1 / rate_hz)
            time_s, zones_cn = filled_s, np.rint(sampled_at(filled_s, time_s, zones_cn))
        elapsed_us = np.diff(np.rint((time_s - time_s[0]) * 1e6), prepend=0)
        starts = np.union1d([0], np.flatnonzero(elapsed_us > MAX_ELAPSED_US))
        elapsed_us[starts] = 0
        rows = np.column_stack([elapsed_us, zones_cn]).astype("<i4")
        for start, part in zip(starts, np.split(rows, starts[1:]), strict=True):
            start_s, imu = float(time_s[start]), recording.imu.get(side)
            imu_rows = _imu_rows(imu, start_s, part[:, 0].sum(dtype=int)) if imu else None
            yield Stream(SIDES.index(side), start_s, part, imu_rows)


def _filled_in(time_s: np.ndarray, own_period_s: float, period_s: float) -> np.ndarray:
    """Times at most a period apart. A lost sample still reads as one, and a dropout stays one."""
    elapsed_s = np.diff(time_s)
    longest_s = np.where(elapsed_s < 1.5 * own_period_s, 1.05 * period_s, 2.4 * period_s)
    pieces = np.where(elapsed_s < GAP_PERIODS * own_period_s, np.ceil(elapsed_s / longest_s), 1)
    positions = np.append(0, pieces.clip(1).cumsum())
    return np.interp(np.arange(positions[-1] + 1), positions, time_s)


def _imu_rows(imu: Imu, start_s: float, duration_us: int) -> np.ndarray:
    time_us = np.rint((imu.time_s - start_s) * 1e6)
    counts = np.hstack([imu.gyro_dps * history.COUNTS_PER_DPS, imu.acc_g * history.COUNTS_PER_G])
    kept = (time_us >= 0) & (time_us < duration_us + _PART_US) & ~np.isnan(counts).any(axis=1)
    readings = np.rint(counts[kept] + history.ZERO).clip(1, 0xFFFF)
    elapsed_us = np.diff(time_us[kept], prepend=0).astype(int)
    # A pause too long for the firmware's clock becomes several, each of which is still a pause.
    pieces = np.maximum(1, -(-elapsed_us // MAX_ELAPSED_US))
    rows = np.column_stack([elapsed_us // pieces, readings]).repeat(pieces, axis=0)
    rows[pieces.cumsum() - 1, 0] += elapsed_us % pieces
    return rows.astype("<i4")


def _zones_n(foot: Foot) -> np.ndarray:
    if foot.layout.why_no_zones:
        return np.column_stack([np.zeros(len(foot.time_s)), foot.total_n])
    return foot.zones_n
