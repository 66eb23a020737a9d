"""A track of the centre of pressure as OpenSim takes it: forces, markers and loads, with Y up."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.align.apply import LAB_COLUMNS, CopTrack
from solekit.cropping import cropped
from solekit.errors import SolekitError
from solekit.files.tables import read_table
from solekit.formats.write_opensim import write_external_loads, write_mot, write_trc
from solekit.recordings import SIDES, Floats, MarkerRecording, Side
from solekit.signals import gaps, sampled_at

LONGEST_BRIDGED_S = 0.15

_ROUNDING_S = 0.001
# For each vertical, the quarter turn that makes it Y. Rows are the lab's axes in OpenSim's.
_TO_Y_UP = (
    np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]),
    np.eye(3),
    np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
)


def opensim_files(mot: Path) -> list[tuple[Path, str]]:
    """The three files, each with its kind. Their names leave `walk.trc` free to be the input."""
    return [
        (mot, "ground force file"),
        (mot.with_name(f"{mot.stem}_markers.trc"), "marker file"),
        (mot.with_name(f"{mot.stem}_loads.xml"), "external loads file"),
    ]


def write_for_opensim(track: CopTrack, files: list[Path], shear: str | Path | None) -> None:
    """Write the span that insoles and markers share to the paths of `opensim_files`.

    `shear` is a CSV with `time_s`, on the markers' clock, and each foot's force along the markers'
    two level axes, such as `left_fx_n` and `left_fy_n`. Without it, the shear is zero.
    """
    assert track.markers is not None
    assert track.up_axis is not None
    seen_s, turn = track.markers.time_s[[0, -1]], _TO_Y_UP[track.up_axis]
    rows = track.rows[
        track.rows["time_s"].between(seen_s[0] - _ROUNDING_S, seen_s[1] + _ROUNDING_S)
    ]
    feet: dict[Side, pd.DataFrame] = {
        side: own for side in SIDES if len(own := rows[rows["side"] == side])
    }
    known: dict[Side, pd.DataFrame] = {side: _known(side, own) for side, own in feet.items()}
    time_s = _shared_times(list(known.values()))

    loads: dict[Side, tuple[Floats, Floats]] = {}
    for side, own in known.items():
        force_n = np.zeros((len(time_s), 3))
        force_n[:, track.up_axis] = np.interp(time_s, own["time_s"], own["force_n"])
        if shear is not None:
            level = [axis for axis in range(3) if axis != track.up_axis]
            force_n[:, level] = _shear_n(shear, side, level, time_s)
        cop_mm = np.zeros_like(force_n)
        if len(loaded := own.dropna(subset=LAB_COLUMNS)):  # in swing, no force has any point
            points_mm = loaded[list(LAB_COLUMNS)].to_numpy()
            cop_mm = sampled_at(time_s, loaded["time_s"].to_numpy(), points_mm, hold_ends=True)
        loads[side] = (force_n @ turn, cop_mm @ turn)

    mot, trc, xml = files
    origin = "" if track.origin == "recorded" else f"{track.origin} "
    kind = "vertical force only" if shear is None else "shear from another source"
    write_mot(mot, time_s, loads, title=f"Ground forces from {origin}insoles ({kind})")
    write_trc(
        trc,
        _turned(cropped(track.markers, time_s[0] - _ROUNDING_S, time_s[-1] + _ROUNDING_S), turn),
    )
    write_external_loads(xml, loads, mot_name=mot.name)


def _known(side: Side, rows: pd.DataFrame) -> pd.DataFrame:
    """The frames with a CoP on the floor, or with the foot surely off it. A MOT has no gaps."""
    known = rows.loc[rows["cop_x_mm"].notna() | (rows["force_n"] == 0)]
    time_s = np.array(known["time_s"])
    starts_s, ends_s = gaps(time_s, time_s, longer_than_s=LONGEST_BRIDGED_S + _ROUNDING_S)
    if len(starts_s):
        during = rows[rows["time_s"].between(starts_s[0], ends_s[0], inclusive="neither")]
        by_markers = during["force_n"].notna().sum() > len(during) / 2
        cause = "shoe shows too few markers" if by_markers else "insole is missing or faulty"
        raise SolekitError(
            f"The {side} {cause} from {starts_s[0]:.2f} to {ends_s[0]:.2f} s, and a MOT file "
            "cannot have gaps.",
            f"Export the part before it with `to_s={starts_s[0]:.2f}`, or the part after it with "
            f"`from_s={ends_s[0]:.2f}`.",
        )
    return known


def _shared_times(feet: list[pd.DataFrame]) -> Floats:
    """Even times at the insoles' rate, from when all feet are known until one no longer is."""
    times_s = [np.array(rows["time_s"]) for rows in feet]
    if times_s and min(map(len, times_s)) > 1:
        first_s, last_s = max(t[0] for t in times_s), min(t[-1] for t in times_s)
        steps_s = np.diff(times_s[0])
        period_s = steps_s.sum() / np.rint(steps_s / np.median(steps_s)).sum()
        if (periods := round((last_s - first_s) / period_s)) > 0:
            return np.linspace(first_s, last_s, periods + 1)
    raise SolekitError("The feet are never all known at once.", "Check the markers and insoles.")


def _turned(markers: MarkerRecording, turn: Floats) -> MarkerRecording:
    """A model's markers do not carry the subject's name, as `Ann:LHEE` does."""
    seen = {name: mm for name, mm in markers.positions_mm.items() if not np.isnan(mm).all()}
    bare = [name.rpartition(":")[2] for name in seen]
    names = bare if len(set(bare)) == len(bare) else seen
    turned = (mm @ turn + 0.0 for mm in seen.values())
    return replace(markers, positions_mm=dict(zip(names, turned, strict=True)))


def _shear_n(path: str | Path, side: Side, axes: list[int], time_s: Floats) -> Floats:
    columns = [f"{side}_f{'xyz'[axis]}_n" for axis in axes]
    table = read_table(path, text=[], numbers=["time_s", *columns])
    given_s = np.array(table["time_s"], float)
    if not (np.diff(given_s) > 0).all():
        raise SolekitError(
            f"{path}: time_s is empty or out of order somewhere.", "Fill in and sort it."
        )
    shear_n = sampled_at(time_s, given_s, table[columns].to_numpy(float))
    if len(missing_s := time_s[np.isnan(shear_n).any(axis=1)]):
        raise SolekitError(
            f"{path} has no {side} shear at {missing_s[0]:.3f} s.",
            f"It must cover {time_s[0]:.3f} to {time_s[-1]:.3f} s on the markers' clock.",
        )
    return shear_n
