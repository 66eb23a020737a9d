"""A foot's line through a trial, and its angle to the floor (Altman and Davis 2012)."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from solekit.errors import SolekitError
from solekit.lab.markers import FootMarkers
from solekit.recordings import Floats, MarkerRecording
from solekit.rigid_motion import rebuild_hidden
from solekit.signals import runs, sampled_at

LONGEST_BRIDGED_S = 0.021  # from the frame before a gap to the frame after it

_SHOE_REACH_MM = 170  # from the middle of the foot's line
_SHOE_HEIGHT_MM = 70  # above it
_RIGID_MM = 5  # a shoe's marker keeps its distance from the heel this well
_LENGTH_TOLERANCE = 0.2
_FOOT_LINE_MM = (80, 350)


@dataclass(frozen=True, eq=False)
class FootTrack:
    """The ends of a foot's line in each frame, NaN where they are unknown."""

    markers: FootMarkers
    time_s: Floats
    heel_mm: Floats
    forefoot_mm: Floats
    repaired: NDArray[np.bool_]
    up: Floats
    standing_deg: float
    standing_length_mm: float

    def at(self, times_s: Floats) -> tuple[Floats, Floats]:
        heel_mm, forefoot_mm = (
            sampled_at(times_s, self.time_s, path) for path in (self.heel_mm, self.forefoot_mm)
        )
        return heel_mm, forefoot_mm

    def angle_deg(self, times_s: Floats) -> Floats:
        """The line's elevation less that in standing, positive with the toes up."""
        angles_deg = _elevation_deg(self.forefoot_mm - self.heel_mm, self.up) - self.standing_deg
        return sampled_at(times_s, self.time_s, angles_deg)

    def lift_mm(self, times_s: Floats) -> Floats:
        """How far the lower end of the foot is above where it is on the ground."""
        heights_mm = np.column_stack([self.heel_mm @ self.up, self.forefoot_mm @ self.up])
        lifts_mm = (heights_mm - np.nanquantile(heights_mm, 0.05, axis=0)).min(axis=1)
        return sampled_at(times_s, self.time_s, lifts_mm)


def track_foot(
    trial: MarkerRecording, pose_mm: Mapping[str, Floats], foot: FootMarkers, up: Floats
) -> FootTrack | None:
    """Follow a foot, or return None if it is never seen. `pose_mm` is the standing trial.

    A hidden marker is rebuilt from three or more others on the shoe. Failing that, only the
    shortest gaps are bridged, as the angle changes fastest right at contact.
    """
    standing_mm = np.mean([pose_mm[name] for name in foot.forefoot], axis=0) - pose_mm[foot.heel]
    length_mm, standing_deg = float(np.linalg.norm(standing_mm)), _elevation_deg(standing_mm, up)
    if not _FOOT_LINE_MM[0] < length_mm < _FOOT_LINE_MM[1] or abs(standing_deg) > 35:
        raise SolekitError(
            f"In standing, the line from {foot.heel} to {' and '.join(foot.forefoot)} is "
            f"{length_mm:.0f} mm long and {standing_deg:.0f} degrees from level, which is no foot "
            "flat on the floor.",
            "Check the markers' names, the standing trial, and `up`.",
        )

    names = [*foot.names, *_others_on_shoe(trial, pose_mm, foot, up)]
    seen_mm = np.stack([trial.positions_mm[name] for name in names], axis=1)
    # The two forefoot markers are often labelled the other way round in a trial.
    labellings = (
        [foot.heel, *order, *names[len(foot.names) :]] for order in permutations(foot.forefoot)
    )
    shapes_mm = [np.array([pose_mm[name] for name in labelling]) for labelling in labellings]
    rebuilt_mm = rebuild_hidden(seen_mm, min(shapes_mm, key=lambda s: _misfit_mm(seen_mm, s)))
    ends_mm = rebuilt_mm[:, 0], rebuilt_mm[:, 1 : len(foot.names)].mean(axis=1)
    heel_mm, forefoot_mm = (_bridged(trial.time_s, path) for path in ends_mm)
    # A marker that took another's label makes the foot too long or too short.
    stretch = np.linalg.norm(forefoot_mm - heel_mm, axis=1) / length_mm - 1
    known = np.abs(stretch) < _LENGTH_TOLERANCE
    if not known.any():
        return None
    heel_mm[~known] = forefoot_mm[~known] = np.nan
    repaired = np.isnan(seen_mm[:, : len(foot.names)].sum(axis=(1, 2)))
    return FootTrack(
        foot, trial.time_s, heel_mm, forefoot_mm, repaired, up, float(standing_deg), length_mm
    )


def _elevation_deg(line_mm: Floats, up: Floats) -> Floats:
    return np.degrees(np.arctan2(line_mm @ up, np.linalg.norm(np.cross(line_mm, up), axis=-1)))


def _others_on_shoe(
    trial: MarkerRecording, pose_mm: Mapping[str, Floats], foot: FootMarkers, up: Floats
) -> list[str]:
    """The markers near the foot in standing that move as one with its best seen marker."""
    middle_mm = (pose_mm[foot.heel] + np.mean([pose_mm[n] for n in foot.forefoot], axis=0)) / 2
    anchor_mm = min((trial.positions_mm[n] for n in foot.names), key=lambda p: np.isnan(p).sum())
    others = []
    for name in sorted(trial.positions_mm.keys() & pose_mm.keys() - set(foot.names)):
        offset_mm = pose_mm[name] - middle_mm
        if np.linalg.norm(offset_mm) < _SHOE_REACH_MM and offset_mm @ up < _SHOE_HEIGHT_MM:
            distances_mm = np.linalg.norm(trial.positions_mm[name] - anchor_mm, axis=1)
            if not np.isnan(distances_mm).all() and np.nanstd(distances_mm) < _RIGID_MM:
                others.append(name)
    return others


def _misfit_mm(seen_mm: Floats, shape_mm: Floats) -> float:
    """How far the distances between the markers are from those of a shape, in a few frames."""
    frames_mm = np.concatenate([shape_mm[None], seen_mm[:: 1 + len(seen_mm) // 200]])
    distances_mm = np.linalg.norm(frames_mm[:, :, None] - frames_mm[:, None], axis=3)
    return float(np.nansum(np.abs(distances_mm - distances_mm[0])))


def _bridged(time_s: Floats, path_mm: Floats) -> Floats:
    known = ~np.isnan(path_mm[:, 0])
    bridged_mm = path_mm.copy()
    for first, end in zip(*runs(~known), strict=True):
        around = np.r_[first - 2 : first, end : end + 2]
        inside = around[0] >= 0 and around[-1] < len(known) and known[around].all()
        if inside and time_s[end] - time_s[first - 1] <= LONGEST_BRIDGED_S:
            cubic = np.polyfit(around - first, path_mm[around], 3)
            bridged_mm[first:end] = np.vander(np.arange(end - first), 4) @ cubic
    return bridged_mm
