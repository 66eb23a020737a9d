"""Force plates with their moments: filtered, resampled, turned, and what lies over them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from solekit.errors import SolekitError
from solekit.lab.shoe_frame import z_up
from solekit.recordings import Floats, Plate, PlateRecording
from solekit.signals import low_pass, sampled_at

MIN_FORCE_N = 20.0  # under which the alignment paper takes a foot to be off the ground
MAX_DELAY_S = 0.5


def low_passed(recording: PlateRecording, *, cutoff_hz: float) -> PlateRecording:
    """Forces and moments are filtered, and the centre of pressure follows from them."""
    return _changed(
        recording, lambda load: low_pass(load, cutoff_hz=cutoff_hz, rate_hz=recording.rate_hz)
    )


def resampled(recording: PlateRecording, time_s: Floats) -> tuple[Plate, ...]:
    return _changed(recording, lambda load: sampled_at(time_s, recording.time_s, load)).plates


def without_delay(recording: PlateRecording, delay_s: float) -> PlateRecording:
    """Plates whose amplifier or link makes their forces `delay_s` late, on the cameras' clock."""
    if not abs(delay_s) <= MAX_DELAY_S:
        raise SolekitError(
            f"A plate's delay of {delay_s:g} s is over {MAX_DELAY_S:g} s.", "Give it in seconds."
        )
    return replace(recording, time_s=recording.time_s - delay_s)


def with_z_up(recording: PlateRecording) -> PlateRecording:
    up = recording.plates[0].up_axis
    turned = _changed(recording, lambda load: z_up(load.reshape(-1, 2, 3), up).reshape(-1, 6))
    plates = (
        replace(p, up_axis=2, corners_mm=None if p.corners_mm is None else z_up(p.corners_mm, up))
        for p in turned.plates
    )
    return replace(recording, plates=tuple(plates))


def over_plate(plate: Plate, points_mm: Floats, *, margin_frac: float = 0.0) -> np.ndarray:
    """Which points are over a plate, or within a share of its size. All, if it has no corners."""
    if plate.corners_mm is None:
        return np.ones(points_mm.shape[:-1], bool)
    corner_mm, edges_mm = plate.corners_mm[0], plate.corners_mm[[1, 3]] - plate.corners_mm[0]
    along_edges = (points_mm - corner_mm) @ np.linalg.pinv(edges_mm)
    return np.abs(along_edges - 0.5).max(axis=-1) <= 0.5 + margin_frac


def load_of(plate: Plate) -> Floats:
    """(frames, 6): the force and the moment. Unlike the CoP, they are linear in the load."""
    return np.hstack([plate.force_n, np.asarray(plate.moment_nmm)])


def with_load(plate: Plate, load: Floats) -> Plate:
    return replace(plate, force_n=load[:, :3], moment_nmm=load[:, 3:])


def _changed(recording: PlateRecording, change: Callable[[Floats], Floats]) -> PlateRecording:
    if any(plate.moment_nmm is None for plate in recording.plates):
        raise SolekitError(
            f"{recording.name} has no centre of pressure in the lab's frame.",
            "Export the plates as C3D, or with their moments or centre of pressure.",
        )
    plates = tuple(with_load(plate, change(load_of(plate))) for plate in recording.plates)
    return replace(recording, plates=plates)
