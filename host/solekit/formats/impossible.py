"""Values that no foot can give, which loggers write for a lost sample: -999, 65535 and the like."""

from dataclasses import replace

import numpy as np

from solekit.files.source import Source
from solekit.recordings import Floats, Foot, InsoleRecording, Side

_LOWEST_OFFSET_N = -500.0  # of a cell that was not zeroed
_DEEPEST_DIP_N = 90.0  # below a cell's level in the air
_HIGHEST_N = 6000.0  # on one cell: over three times a runner's peak
_LOADED_N = 50.0


def without_impossible(source: Source, recording: InsoleRecording) -> InsoleRecording:
    """The recording with each such sample missing, and a note of it."""
    feet: dict[Side, Foot] = {}
    notes = list(recording.notes)
    for side, foot in recording.feet.items():
        force_n = foot.force_n
        lowest_n, highest_n = np.fmin.reduce(force_n, None), np.fmax.reduce(force_n, None)
        wrong = _one_negative_code(force_n, lowest_n) if lowest_n <= -1 else np.array([[False]])
        if recording.calibrated and lowest_n < -_DEEPEST_DIP_N:
            wrong = wrong | _too_low(force_n)
        if recording.calibrated and highest_n > _HIGHEST_N:
            wrong = wrong | _too_high(force_n)
        if wrong.any():
            rows = np.asarray(wrong.any(axis=1))
            notes.append(
                f"{rows.sum()} {side} samples have an impossible force, such as "
                f"{force_n[wrong][0]:g}, and are taken as missing."
            )
            foot = replace(foot, force_n=np.where(rows[:, None], np.nan, force_n))
        if np.isnan(foot.force_n[0]).any() and np.isnan(foot.total_n).all():
            raise source.error(
                f"no row has a possible force in every cell of the {side} foot.",
                "Check its columns and their unit.",
            )
        feet[side] = foot
    return replace(recording, feet=feet, notes=tuple(notes))


def _one_negative_code(force_n: Floats, lowest_n: float) -> np.ndarray:
    """Rows in which every cell has the same whole negative number, and no other value is below 0.

    That is a code if the other rows show the foot in the air. If not, it is the air's reading.
    """
    coded = force_n == lowest_n
    rows = coded.all(axis=1)
    others_n = force_n[~rows].sum(axis=1)
    others_n = others_n[~np.isnan(others_n)]
    if lowest_n % 1 or not len(others_n) or (force_n[~rows] < 0).any():
        return np.zeros_like(coded)
    near_lowest = others_n <= others_n.min() + 0.03 * np.ptp(others_n)
    return coded & (near_lowest.mean() > 0.2)


def _too_low(force_n: Floats) -> np.ndarray:
    wrong = force_n <= _LOWEST_OFFSET_N
    for index in np.flatnonzero((force_n < -_DEEPEST_DIP_N).any(axis=0)):
        cell_n = force_n[:, index]
        if len(possible_n := cell_n[cell_n > _LOWEST_OFFSET_N]):
            in_air_n = min(np.quantile(possible_n, 0.25), 0)
            wrong[:, index] |= cell_n < in_air_n - _DEEPEST_DIP_N
    return wrong


def _too_high(force_n: Floats) -> np.ndarray:
    """Nothing if most loads are that high, and vary: then the unit is wrong, not the sample."""
    wrong = force_n > _HIGHEST_N
    rare = 2 * wrong.sum() < (force_n > _LOADED_N).sum()
    return wrong & (rare or np.ptp(force_n[wrong]) == 0)
