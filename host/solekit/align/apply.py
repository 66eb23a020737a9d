"""Applying saved aligners to a trial that has no force plate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solekit.align.faulty_frames import faulty_frames
from solekit.align.pairing import given_sync, pair
from solekit.align.saved import AlignerAbout, SavedAligner, load_aligner
from solekit.cropping import cropped
from solekit.errors import SolekitError
from solekit.gait.notes import recording_notes
from solekit.lab.footprints import footprint
from solekit.lab.plates import MIN_FORCE_N
from solekit.lab.shoe_tracking import follow, up_axis_of, with_shoes_completed
from solekit.lab.sync.clocks import Sync
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, as_insole, as_markers
from solekit.layouts import BUILT_IN
from solekit.recordings import Floats, InsoleRecording, MarkerRecording, Origin

LAB_COLUMNS = ("cop_x_mm", "cop_y_mm", "cop_z_mm")

_FLOOR_TOLERANCE_MM = 25.0


@dataclass(frozen=True, eq=False)
class CopTrack:
    """A row for each frame of each foot; what is unknown, such as a CoP in swing, is NaN.

    The columns are `time_s`, `side`, `force_n`, `cop_ap_mm` and `cop_ml_mm`. With markers,
    `LAB_COLUMNS` follow, in the markers' axes, the time is the markers', and the force is zero
    while the foot is off the floor.
    """

    rows: pd.DataFrame
    participant: str
    origin: Origin
    """Unless all are `recorded`, that of the aligners, the insoles or the markers."""
    notes: Sequence[str] = ()
    markers: MarkerRecording | None = None
    """With the shoes' hidden markers rebuilt."""
    up_axis: int | None = None
    sync: Sync | None = None
    files: Sequence[Path] = ()


def track_cop(
    recording: InsoleOrPath,
    aligners: Sequence[SavedAligner | str | Path] | SavedAligner | str | Path,
    *,
    markers: MarkersOrPath | None = None,
    offset_s: float | None = None,
    drift_ppm: float | None = None,
    trigger: str | None = None,
    together: bool = False,
    floor_mm: float | None = None,
    from_s: float | None = None,
    to_s: float | None = None,
    checks: bool = True,
    **reading: Any,
) -> CopTrack:
    """The CoP, and the vertical force scaled to the plates', of each aligner's foot.

    Args:
        offset_s, drift_ppm, trigger: As for `synchronise`.
        together: Whether a trigger started insoles and cameras. With none of these four, the
            timing comes from equal lengths if the aligners' lab used a trigger, from stamps, or
            from the shoes' motion.
        floor_mm: The height of the floor, if it is not that of the plates.
        from_s, to_s: The part to give, on the markers' clock if there are markers.
        checks: Refuse markers whose shoes do not move as the insoles are loaded, and leave out
            frames with a dead or saturated cell.
        reading: The options of `read_insole`. A layout of the user's own need not be given again.
    """
    listed = [aligners] if isinstance(aligners, SavedAligner | str | Path) else aligners
    aligners = [load_aligner(each) if isinstance(each, str | Path) else each for each in listed]
    _check_pair(aligners)
    about = aligners[0].about
    if not reading.get("layout") and about.insole.layout.name not in BUILT_IN:
        reading["layout"] = about.insole.layout
    recording = as_insole(recording, **reading)
    notes = recording_notes(recording)
    if checks:
        recording, faults = _without_faults(recording, aligners)
        notes += faults
    if markers is None:
        if together or any(o is not None for o in (offset_s, drift_ppm, trigger, floor_mm)):
            raise SolekitError("Timing and floor only matter with markers.", "Give `markers`.")
        recording = cropped(recording, from_s, to_s)
        rows = _in_time_order([_in_shoe(recording, aligner) for aligner in aligners])
        return CopTrack(rows, about.participant, _origin(about, recording), notes)

    if not np.isfinite(floor_mm or 0):
        raise SolekitError("`floor_mm` must be a finite number.")
    markers = as_markers(markers)
    up_axis, *others = {up_axis_of(aligner.shoe, markers) for aligner in aligners}
    if others:
        raise SolekitError(f"{markers.name}: the two shoes disagree on up.", "Check the labels.")
    given = given_sync(
        recording,
        markers,
        offset_s=offset_s,
        drift_ppm=drift_ppm,
        trigger=trigger,
        together=together,
    )
    sync, doubts = pair(recording, markers, aligners, up_axis=up_axis, given=given, checks=checks)
    shown = cropped(with_shoes_completed(markers, [each.shoe for each in aligners]), from_s, to_s)
    recording = cropped(recording, *(s if s is None else sync.to_insole(s) for s in (from_s, to_s)))
    feet = [_in_lab(recording, each, markers, sync, up_axis, floor_mm) for each in aligners]
    origin, rows = _origin(about, recording, markers), _in_time_order(feet)
    return CopTrack(rows, about.participant, origin, notes + doubts, shown, up_axis, sync)


def _without_faults(
    recording: InsoleRecording, aligners: Sequence[SavedAligner]
) -> tuple[InsoleRecording, list[str]]:
    feet, notes = dict(recording.feet), []
    for aligner in aligners:
        side, foot = aligner.about.side, aligner.foot_in(recording)
        faulty, faults = faulty_frames(foot, side, fate="and give no CoP")
        if faulty.all():
            remedy = "Check the insole. If that cell was only never stood on, give `checks=False`."
            raise SolekitError(f"{recording.name}: {faults[-1]}", remedy)
        feet[side] = replace(foot, force_n=np.where(faulty[:, None], np.nan, foot.force_n))
        notes += faults
    return replace(recording, feet=feet), notes


def _origin(*sources: AlignerAbout | InsoleRecording | MarkerRecording) -> Origin:
    unreal = [each for each in sources if each.origin != "recorded"]
    return unreal[0].origin if unreal else "recorded"


def _check_pair(aligners: Sequence[SavedAligner]) -> None:
    sides = [aligner.about.side for aligner in aligners]
    if not sides or len(set(sides)) < len(sides):
        raise SolekitError("Give one aligner, or one for the left foot and one for the right.")
    if len(people := sorted({aligner.about.participant for aligner in aligners})) > 1:
        raise SolekitError(
            f"The aligners are of {' and '.join(people)}.", "Give one person's pair."
        )


def _in_shoe(
    recording: InsoleRecording, aligner: SavedAligner, tilt_deg: Floats | None = None
) -> pd.DataFrame:
    foot = aligner.foot_in(recording)
    frames = foot.force_n
    if aligner.about.kinematics:
        if tilt_deg is None:
            raise SolekitError("This aligner was fitted with `kinematics`.", "Give `markers`.")
        frames = np.hstack([frames, tilt_deg])
    ap_mm, ml_mm = aligner.predict(frames).T
    return pd.DataFrame(
        {
            "time_s": foot.time_s,
            "side": aligner.about.side,
            "force_n": foot.total_n * aligner.about.force_scale,
            "cop_ap_mm": ap_mm,
            "cop_ml_mm": ml_mm,
        }
    )


def _in_lab(
    recording: InsoleRecording,
    aligner: SavedAligner,
    markers: MarkerRecording,
    sync: Sync,
    up_axis: int,
    floor_mm: float | None,
) -> pd.DataFrame:
    about = aligner.about
    time_s = sync.to_lab(aligner.foot_in(recording).time_s)
    poses = follow(aligner.shoe, markers, time_s, up_axis=up_axis)
    rows = _in_shoe(recording, aligner, poses.tilt_deg)
    sole_mm = rows[["cop_ap_mm", "cop_ml_mm"]].to_numpy()
    heights_mm = poses.to_lab(sole_mm)[:, 2]
    if np.isnan(heights_mm).all():
        raise SolekitError(
            f"The {about.side} insole is never loaded while its markers are seen.",
            "Check `offset_s`, and that the files are of one trial.",
        )
    if floor_mm is None:
        floor_mm, sole_height_mm = about.floor_mm, np.nanmedian(heights_mm)
        if abs(sole_height_mm - floor_mm) > _FLOOR_TOLERANCE_MM:
            raise SolekitError(
                f"The loaded {about.side} sole is at a height of {sole_height_mm:.0f} mm, and the "
                f"plates were at {floor_mm:.0f} mm.",
                "Give `floor_mm`, or check the timing.",
            )
    on_floor_mm = np.roll(poses.to_floor(sole_mm, floor_mm), up_axis - 2, axis=1)
    # Tight laces load an insole in the air too, and the markers know better.
    sole = (about.insole.length_mm, about.insole.width_mm)
    outline = footprint(poses, sole_mm=sole, floor_mm=floor_mm)
    rows = rows.assign(time_s=time_s, **dict(zip(LAB_COLUMNS, on_floor_mm.T, strict=True)))
    unloaded = aligner.foot_in(recording).total_n < MIN_FORCE_N
    off_floor = unloaded | (outline.seen & ~outline.down.any(axis=1))
    rows.loc[off_floor, ["cop_ap_mm", "cop_ml_mm", *LAB_COLUMNS]] = np.nan
    rows.loc[off_floor, "force_n"] = 0.0
    return rows


def _in_time_order(feet: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(feet).sort_values(["time_s", "side"], kind="stable", ignore_index=True)
