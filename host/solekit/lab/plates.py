"""Preparing force plates as the paper does: filtered without lag, zeroed, and resampled."""

from dataclasses import replace

import numpy as np

from solekit.errors import SolekitError
from solekit.lab.shoe_frame import z_up
from solekit.recordings import Floats, Plate, PlateRecording
from solekit.signals import sampled_at

MIN_FORCE_N = 20.0  # under which the paper takes a foot to be off the ground


def low_passed(recording: PlateRecording, *, cutoff_hz: float) -> PlateRecording:
    """Forces and moments after a second-order Butterworth filter, forwards and backwards; Z up."""
    plates = []
    for plate in recording.plates:
        if plate.moment_nmm is None:
            raise SolekitError(
                f"{recording.name} holds forces only. Export the moments or CoP too."
            )
        load = np.hstack([z_up(v, plate.up_axis) for v in (plate.force_n, plate.moment_nmm)])
        if cutoff_hz < recording.rate_hz / 2:
            load = _zero_lag(load, cutoff_hz, recording.rate_hz)
        corners_mm = None if plate.corners_mm is None else z_up(plate.corners_mm, plate.up_axis)
        plates.append(replace(with_load(plate, load), up_axis=2, corners_mm=corners_mm))
    return replace(recording, plates=tuple(plates))


def resampled(recording: PlateRecording, time_s: Floats) -> list[Plate]:
    return [
        with_load(p, sampled_at(time_s, recording.time_s, load_of(p))) for p in recording.plates
    ]


def without_offset(plate: Plate, empty: Plate, frames: np.ndarray | slice = slice(None)) -> Plate:
    """Subtract what the plate reads in `frames` of `empty`, with nobody on it."""
    return with_load(plate, load_of(plate) - np.nanmedian(load_of(empty)[frames], axis=0))


def load_of(plate: Plate) -> Floats:
    """(frames, 6): the force and the moment. Unlike the CoP, they are linear in the load."""
    return np.hstack([plate.force_n, np.asarray(plate.moment_nmm)])


def with_load(plate: Plate, load: Floats) -> Plate:
    return replace(plate, force_n=load[:, :3], moment_nmm=load[:, 3:])


def _zero_lag(load: Floats, cutoff_hz: float, rate_hz: float) -> Floats:
    """A missing sample is bridged for the filter, and then stays missing."""
    from scipy import signal  # slow to import, and `solekit cop` filters nothing

    known, index = np.isfinite(load.sum(axis=1)), np.arange(len(load), dtype=float)
    if not known.any():
        return load
    bridged = sampled_at(index, index[known], load[known], hold_ends=True)
    sections = signal.butter(2, cutoff_hz, fs=rate_hz, output="sos")
    settling = min(round(3 * rate_hz / cutoff_hz), len(load) - 1)
    smooth = signal.sosfiltfilt(sections, bridged, axis=0, padlen=settling)
    return np.where(known[:, None], smooth, np.nan)
