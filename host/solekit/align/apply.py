"""`solekit cop`: apply saved aligners to a trial that has no force plate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solekit.align.saved import AlignerAbout, SavedAligner, load_aligner
from solekit.errors import SolekitError
from solekit.lab.footprints import footprint
from solekit.lab.plates import MIN_FORCE_N
from solekit.lab.shoe_tracking import follow, up_axis_of
from solekit.lab.sync.clocks import Sync, started_together
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, as_insole, as_markers
from solekit.layouts import BUILT_IN
from solekit.recordings import Floats, InsoleRecording, MarkerRecording

LAB_COLUMNS = ("cop_x_mm", "cop_y_mm", "cop_z_mm")

_SAME_LENGTH_PERIODS = 2.5
_FLOOR_TOLERANCE_MM = 25.0


@dataclass(frozen=True, eq=False)
class CopTrack:
    """A row for each frame of each foot; what is unknown, such as a CoP in swing, is NaN.

    The columns are `time_s`, `side`, `force_n`, `cop_ap_mm` and `cop_ml_mm`. With markers,
    `LAB_COLUMNS` follow, in the markers' axes, the time is the markers', and the force is zero
    while the foot is off the floor.
    """

    rows: pd.DataFrame
    about: AlignerAbout
    up_axis: int | None = None
    sync: Sync | None = None


def track_cop(
    recording: InsoleOrPath,
    aligners: Sequence[SavedAligner | str | Path],
    *,
    markers: MarkersOrPath | None = None,
    offset_s: float | None = None,
    together: bool = False,
    floor_mm: float | None = None,
    **reading: Any,
) -> CopTrack:
    """The CoP, and the vertical force scaled to the plates', of each aligner's foot.

    Args:
        offset_s: Insole time minus marker time.
        together: Whether a trigger started both. It is assumed if one did in the aligners' lab,
            and the two recordings are equally long.
        floor_mm: The height of the floor, if it is not that of the plates.
        reading: The options of `read_insole`. A layout of the user's own need not be given again.
    """
    aligners = [load_aligner(each) if isinstance(each, str | Path) else each for each in aligners]
    _check_pair(aligners)
    if not np.isfinite([offset_s or 0, floor_mm or 0]).all():
        raise SolekitError("`offset_s` and `floor_mm` must be finite numbers.")
    if not reading.get("layout") and aligners[0].about.insole.layout.name not in BUILT_IN:
        reading["layout"] = aligners[0].about.insole.layout
    recording, markers = as_insole(recording, **reading), as_markers(markers) if markers else None
    about = aligners[0].about
    if markers is None:
        if offset_s is not None or together or floor_mm is not None:
            raise SolekitError(
                "The timing and the floor only matter with markers.", "Give `markers`."
            )
        return CopTrack(_in_time_order([_in_shoe(recording, each) for each in aligners]), about)

    sync = _sync(recording, markers, aligners[0], offset_s, together)
    up_axis = up_axis_of(aligners[0].shoe, markers)
    feet = [_in_lab(recording, each, markers, sync, up_axis, floor_mm) for each in aligners]
    return CopTrack(_in_time_order(feet), about, up_axis, sync)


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
    if up_axis_of(aligner.shoe, markers) != up_axis:
        raise SolekitError(f"{markers.name}: the two shoes disagree on up.", "Check the labels.")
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


def _sync(
    recording: InsoleRecording,
    markers: MarkerRecording,
    aligner: SavedAligner,
    offset_s: float | None,
    together: bool,
) -> Sync:
    if offset_s is not None:
        if together:
            raise SolekitError("Give `offset_s` or `together=True`, not both.")
        return Sync(offset_s)
    insole_s = max(np.ptp(foot.time_s) for foot in recording.feet.values())
    periods = abs(insole_s - np.ptp(markers.time_s)) * min(recording.rate_hz, markers.rate_hz)
    if together or (aligner.about.started_together and periods < _SAME_LENGTH_PERIODS):
        return started_together(recording, markers)
    raise SolekitError(
        f"Nothing says how the clocks of {recording.name} and {markers.name} relate.",
        "Give `together=True` if a trigger started both, or the `offset_s` that `solekit sync` "
        "finds.",
    )


def _in_time_order(feet: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(feet).sort_values(["time_s", "side"], kind="stable", ignore_index=True)
