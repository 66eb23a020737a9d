"""A gait lab: a lifter in two shoes on two force plates, seen by cameras.

Lab axes are right-handed, in millimetres, with Z up and the floor at zero.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from solekit_sim.lifting import FootMotion, Lifter, draw_lifter, perform
from solekit_sim.shoe import (
    CREASE_X_FRAC,
    Loading,
    Shoe,
    draw_shoe,
    load_soft_shoe,
    load_stiff_shoe,
    read_cells,
)
from solekit_sim.sole import SIDES, Cells

FRAME_RATE_HZ = 60  # of insoles and cameras
PLATE_RATE_HZ = 960
_PLATE_SIZE_MM = np.array([508.0, 464.0])
_LEFTWARD = {"left": -1, "right": 1}  # the way that medial points
_MARKER_NOISE_MM = 0.25
_PLATE_NOISE = (1.0, 1.0, 2.0, 400.0, 400.0, 200.0)  # N, then N mm


@dataclass(frozen=True)
class Realism:
    """Which of the things that spoil a rigid alignment are present."""

    deformation: bool = True  # soles that compress, shear and bend; feet that shift
    noise: bool = True  # faults of cells, plates and cameras
    cell_threshold_kpa: float = 15.0  # Pedar's


@dataclass(frozen=True)
class Participant:
    """A lifter, their shoes, and the lab as it was on their day."""

    lifter: Lifter
    shoes: dict[str, Shoe]
    place_mm: np.ndarray  # (3,), between the two plates
    heading_deg: float
    plate_zeros: dict[str, np.ndarray]  # what each foot's empty plate reads: N, then N mm


@dataclass(frozen=True)
class LabTrial:
    """What the instruments recorded, and the truth. Dictionaries are by side."""

    markers_mm: dict[str, dict[str, np.ndarray]]
    plate_loads: dict[str, np.ndarray]  # (samples, 6): force, and moment about the plate's centre
    cell_forces_n: dict[str, np.ndarray]
    insole_lead_s: float  # how long before the cameras the insoles were started
    cop_mm: dict[str, np.ndarray]  # (frames, 3), the true one


def draw_participant(rng: np.random.Generator, cells: Cells, *, length_mm: float) -> Participant:
    """Someone who stands anywhere in the lab, and faces any way."""
    return Participant(
        lifter=draw_lifter(rng),
        shoes={
            side: draw_shoe(rng, cells, length_mm=length_mm, width_mm=round(0.33 * length_mm))
            for side in SIDES
        },
        place_mm=np.append(rng.uniform(-2000, 2000, 2), 0),
        heading_deg=rng.uniform(-180, 180),
        plate_zeros={side: 3 * rng.normal(0, _PLATE_NOISE) for side in SIDES},
    )


def plate_corners_mm(participant: Participant, side: str) -> np.ndarray:
    """The four corners of the plate under one foot, clockwise from above."""
    centre = (0, -_LEFTWARD[side] * (_PLATE_SIZE_MM[1] / 2 + 2))
    corners = centre + _PLATE_SIZE_MM / 2 * [(1, 1), (1, -1), (-1, -1), (-1, 1)]
    return _to_lab(participant, np.pad(corners, ((0, 0), (0, 1))))


def standing_markers(
    participant: Participant, realism: Realism, rng: np.random.Generator
) -> dict[str, dict[str, np.ndarray]]:
    """One second of standing still, with the markers on the metatarsal heads still in place."""
    markers = {}
    for side, shoe in participant.shoes.items():
        turn, shift_mm = _stance(side, rng)
        markers[side] = {
            name: _to_lab(participant, turn.apply(place * (1, _LEFTWARD[side], 1)) + shift_mm)
            + realism.noise * rng.normal(0, _MARKER_NOISE_MM, (FRAME_RATE_HZ, 3))
            for name, place in shoe.markers_mm.items()
        }
    return markers


def empty_plates(
    participant: Participant, realism: Realism, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """One second of the plates with nobody on them."""
    return {
        side: realism.noise * rng.normal(zero, _PLATE_NOISE, (PLATE_RATE_HZ, 6))
        for side, zero in participant.plate_zeros.items()
    }


def record_trial(
    participant: Participant,
    task: str,
    realism: Realism,
    rng: np.random.Generator,
    *,
    duration_s: float = 15.0,
) -> LabTrial:
    """One trial of a task. The insoles start up to a second early, and no trigger says when."""
    lead = int(rng.integers(FRAME_RATE_HZ))
    frames = round(duration_s * FRAME_RATE_HZ)
    time_s = np.arange(-lead, frames + 1) / FRAME_RATE_HZ
    plate_time_s = np.arange(frames * PLATE_RATE_HZ // FRAME_RATE_HZ) / PLATE_RATE_HZ
    filmed = slice(lead, -1)

    trial = LabTrial({}, {}, {}, lead / FRAME_RATE_HZ, {})
    for side, motion in perform(participant.lifter, task, time_s, rng).items():
        shoe = participant.shoes[side]
        soft = realism.deformation
        loading = load_soft_shoe(shoe, motion, rng) if soft else load_stiff_shoe(shoe, motion)
        markers_mm, cop_mm, force_n = _place_in_lab(participant, side, motion, loading, soft, rng)
        arm_mm = cop_mm - plate_corners_mm(participant, side).mean(axis=0)
        plate = CubicSpline(time_s, np.hstack([force_n, np.cross(arm_mm, force_n)]))(plate_time_s)
        cell_forces_n = loading.cell_forces_n
        if realism.noise:
            plate += rng.normal(participant.plate_zeros[side], _PLATE_NOISE, plate.shape)
            markers_mm = {name: _film(path, rng) for name, path in markers_mm.items()}
            cell_forces_n = read_cells(
                shoe,
                cell_forces_n,
                rng,
                rate_hz=FRAME_RATE_HZ,
                threshold_kpa=realism.cell_threshold_kpa,
            )
        trial.markers_mm[side] = {name: path[filmed] for name, path in markers_mm.items()}
        trial.plate_loads[side] = plate
        trial.cell_forces_n[side] = cell_forces_n
        trial.cop_mm[side] = cop_mm[filmed]
    return trial


def _place_in_lab(
    participant: Participant,
    side: str,
    motion: FootMotion,
    loading: Loading,
    soft: bool,
    rng: np.random.Generator,
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """The paths of a shoe's markers, and the ground force's point and vector, in lab axes."""
    shoe = participant.shoes[side]
    mirror = np.array([1, _LEFTWARD[side], 1])
    ball_mm = np.array([CREASE_X_FRAC * shoe.sole.length_mm, 0, 0])
    cop_mm = np.pad(loading.floor_cop_mm, ((0, 0), (0, 1)))
    # A soft shoe bends at its crease and tilts with the foot. A stiff one rocks about the load.
    hinge_mm = ball_mm if soft else cop_mm
    pitch_deg = motion.heel_lift_deg + soft * motion.lean_deg / 2
    tilt = _rotation("y", pitch_deg) * _rotation("x", soft * -motion.eversion_deg / 2)
    pivot = _rotation("z", motion.pivot_deg)
    turn, shift_mm = _stance(side, rng)

    def to_lab(points_mm: np.ndarray) -> np.ndarray:
        pivoted_mm = pivot.apply(points_mm - ball_mm) + ball_mm
        return _to_lab(participant, turn.apply(pivoted_mm * mirror) + shift_mm)

    markers_mm = {}
    for name, place_mm in shoe.markers_mm.items():
        if name.startswith("MT"):
            continue  # taken off after the static trial
        # The upper bulges under load, and takes its markers with it.
        bulge_mm = np.outer(loading.sink_mm, (0, -0.1, -0.4))
        markers_mm[name] = to_lab(tilt.apply(place_mm + bulge_mm - hinge_mm) + hinge_mm)
    force_n = np.column_stack([motion.shear_n, motion.vertical_n])
    return markers_mm, to_lab(cop_mm), to_lab(cop_mm + force_n) - to_lab(cop_mm)


def _stance(side: str, rng: np.random.Generator) -> tuple[Rotation, np.ndarray]:
    """How a foot is turned out, and where its heel is, from between the plates."""
    outward = -_LEFTWARD[side]
    shift_mm = np.array([rng.normal(-130, 25), outward * rng.uniform(120, 190), 0])
    return _rotation("z", outward * rng.normal(10, 5)), shift_mm


def _to_lab(participant: Participant, points_mm: np.ndarray) -> np.ndarray:
    return _rotation("z", participant.heading_deg).apply(points_mm) + participant.place_mm


def _rotation(axis: str, angle_deg: float | np.ndarray) -> Rotation:
    return Rotation.from_euler(axis, np.asarray(angle_deg)[..., None], degrees=True)


def _film(path_mm: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A marker as cameras see it: with noise, and hidden for a moment by the box or a hand."""
    seen_mm = rng.normal(path_mm, _MARKER_NOISE_MM)
    hidden_from = rng.integers(len(path_mm))
    seen_mm[hidden_from : hidden_from + rng.integers(8)] = np.nan
    return seen_mm
