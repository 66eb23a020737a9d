"""Writing a CoP track: as CSV, or as ground forces for OpenSim."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solekit.align.apply import LAB_COLUMNS, CopTrack, track_cop
from solekit.align.saved import SavedAligner
from solekit.errors import SolekitError
from solekit.files.tables import read_table
from solekit.formats.write_mot import write_mot
from solekit.lab.trial import InsoleOrPath
from solekit.outputs import staged_file
from solekit.recordings import SIDES, Floats, Side
from solekit.signals import gaps, sampled_at

LONGEST_BRIDGED_S = 0.15


def cop(
    recording: InsoleOrPath,
    aligners: Sequence[SavedAligner | str | Path],
    *,
    output: str | Path | None = None,
    shear: str | Path | None = None,
    vertical_only: bool = False,
    **options: Any,
) -> CopTrack:
    """`track_cop` with these `options`, and then `save_mot` or CSV, as `output` is named."""
    for_opensim = output and Path(output).suffix.lower() in (".mot", ".sto")
    if (shear or vertical_only) and not for_opensim:
        raise SolekitError(
            "`shear` and `vertical_only=True` are for OpenSim.", "Give `output=NAME.mot`."
        )
    inputs = [recording, *aligners, options.get("markers"), shear]
    if output and Path(output).resolve() in [Path(str(i)).resolve() for i in inputs]:
        raise SolekitError(f"{output} is one of the inputs.", "Give another name to write.")
    track = track_cop(recording, aligners, **options)
    if output and for_opensim:
        save_mot(track, output, shear=shear, vertical_only=vertical_only)
    elif output:
        with staged_file(output) as staged:
            staged.write_text(as_csv(track), encoding="utf-8", newline="\n")
    return track


def as_csv(track: CopTrack) -> str:
    rows = track.rows.round({name: 5 if name == "time_s" else 2 for name in track.rows.columns})
    return rows.to_csv(index=False, lineterminator="\n")


def save_mot(
    track: CopTrack,
    path: str | Path,
    *,
    shear: str | Path | None = None,
    vertical_only: bool = False,
) -> None:
    """Write the span that insoles and markers share, in the markers' axes.

    `shear` is a CSV with `time_s`, on the markers' clock, and each foot's force along the two
    level axes, such as `left_fx_n` and `left_fy_n`.
    """
    if track.up_axis is None:
        raise SolekitError("A MOT file needs the CoP in the lab frame.", "Give `markers`.")
    if (shear is None) != vertical_only:
        raise SolekitError(
            "An insole measures no shear, and joint moments are wrong without it.",
            "For a MOT file, give either `shear` or `vertical_only=True`.",
        )
    feet: dict[Side, pd.DataFrame] = {
        side: rows for side in SIDES if len(rows := track.rows.loc[track.rows["side"] == side])
    }
    known: dict[Side, pd.DataFrame] = {side: _known(side, rows) for side, rows in feet.items()}
    first_s = max(rows["time_s"].iloc[0] for rows in known.values())
    last_s = min(rows["time_s"].iloc[-1] for rows in known.values())
    time_s = np.array(next(iter(feet.values()))["time_s"])
    period_s = float(np.ptp(time_s) / np.rint(np.diff(time_s) / np.median(np.diff(time_s))).sum())
    time_s = np.linspace(first_s, last_s, max(round((last_s - first_s) / period_s) + 1, 0))
    if len(time_s) < 2:
        raise SolekitError(
            "The two feet are never known at once.", "Check the markers and insoles."
        )

    loads: dict[Side, tuple[Floats, Floats]] = {}
    for side, rows in known.items():
        force_n = np.zeros((len(time_s), 3))
        loaded = rows.dropna(subset=LAB_COLUMNS)  # in swing, the point of no force is of no account
        force_n[:, track.up_axis] = np.interp(time_s, rows["time_s"], rows["force_n"])
        if shear is not None:
            level = [axis for axis in range(3) if axis != track.up_axis]
            force_n[:, level] = _shear_n(shear, side, level, time_s)
        cop_mm = [np.interp(time_s, loaded["time_s"], loaded[name]) for name in LAB_COLUMNS]
        loads[side] = (force_n, np.column_stack(cop_mm))
    kind = "vertical force only" if vertical_only else "shear from another source"
    with staged_file(path) as staged:
        write_mot(staged, time_s, loads, title=f"Ground forces from insoles ({kind})")


def _known(side: Side, rows: pd.DataFrame) -> pd.DataFrame:
    """The frames with a CoP on the floor, or with the foot surely off it. A MOT has no gaps."""
    known = rows.loc[rows["cop_x_mm"].notna() | (rows["force_n"] == 0)]
    time_s = np.array(known["time_s"])
    starts_s, ends_s = gaps(time_s, time_s, longer_than_s=LONGEST_BRIDGED_S)
    if len(starts_s):
        raise SolekitError(
            f"The {side} insole or its markers are missing from {starts_s[0]:.2f} to "
            f"{ends_s[0]:.2f} s, and a MOT file cannot have gaps.",
            "Fill the gap, or cut the trial.",
        )
    return known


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
