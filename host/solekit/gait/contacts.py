"""Contacts on a force plate: at least 0.1 s of unfiltered force above 50 N."""

from dataclasses import replace

import numpy as np
import pandas as pd

from solekit.recordings import Floats, Plate, PlateRecording
from solekit.signals import crossing_times, runs

CONTACT_N = 50.0
SHORTEST_CONTACT_S = 0.1

_LEAST_OFFSET_N = 5.0
_SURE_OFFSET_N = 25.0  # a treadmill rings in flight, so less than this may be only its noise
_MOST_OFFSET_N = 150.0  # a higher level may be someone who never stepped off


def unloaded(force_n: Floats) -> np.ndarray:
    """The samples near a signal's lowest level, or none if it is under load even there."""
    lowest_n = np.inf if np.isnan(force_n).all() else np.nanquantile(force_n, 0.02)
    return (force_n < lowest_n + CONTACT_N) & (lowest_n < _MOST_OFFSET_N)


def zeroed(plate: Plate) -> Plate:
    """The plate without the offset that it shows when empty, if it was clearly not zeroed."""
    empty = unloaded(plate.vertical_n)
    if not empty.any():
        return plate
    low_n, level_n, high_n = np.quantile(plate.vertical_n[empty], [0.25, 0.5, 0.75])
    if abs(level_n) < np.clip(2 * (high_n - low_n), _LEAST_OFFSET_N, _SURE_OFFSET_N):
        return plate
    return without_offset(plate, plate, empty)


def without_offset(plate: Plate, empty: Plate, frames: np.ndarray | slice = slice(None)) -> Plate:
    """Subtract what the plate reads in `frames` of `empty`, with nobody on it."""
    force_n, moment_nmm = (
        None if signal is None or zero is None else signal - np.nanmedian(zero[frames], axis=0)
        for signal, zero in ((plate.force_n, empty.force_n), (plate.moment_nmm, empty.moment_nmm))
    )
    return replace(plate, force_n=force_n, moment_nmm=moment_nmm)


def zeroed_plates(recording: PlateRecording) -> PlateRecording:
    return replace(recording, plates=tuple(map(zeroed, recording.plates)))


def contacts(time_s: Floats, force_n: Floats) -> pd.DataFrame:
    """One row a contact: its samples `first` to `end` (excluded), `start_s` and `end_s`.

    A contact that either end of the recording cuts is listed too, with NaN for the time that was
    not seen.
    """
    first, end = runs(force_n > CONTACT_N)
    period_s = float(np.median(np.diff(time_s))) if len(time_s) > 1 else 0.0
    cut = (first == 0) | (end == len(time_s))
    lasting = (time_s[end - 1] - time_s[first] + 1.001 * period_s >= SHORTEST_CONTACT_S) | cut
    first, end = first[lasting], end[lasting]
    start_s, end_s = np.full((2, len(first)), np.nan)
    start_s[first > 0] = crossing_times(time_s, force_n, first[first > 0], CONTACT_N)
    end_s[end < len(time_s)] = crossing_times(time_s, force_n, end[end < len(time_s)], CONTACT_N)
    return pd.DataFrame({"first": first, "end": end, "start_s": start_s, "end_s": end_s})


def if_stood_on(recording: PlateRecording | None) -> PlateRecording | None:
    """None for plates that took no part: a lab's files list them whether or not they were used."""
    return recording if recording and len(plate_contacts(zeroed_plates(recording))) else None


def plate_contacts(recording: PlateRecording) -> pd.DataFrame:
    """The `contacts` of every plate in time order, with the `plate`'s index."""
    found = [
        contacts(recording.time_s, plate.vertical_n).assign(plate=index)
        for index, plate in enumerate(recording.plates)
    ]
    return pd.concat(found).sort_values("first", kind="stable", ignore_index=True)
