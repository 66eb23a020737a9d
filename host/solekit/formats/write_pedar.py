"""Writing a novel Pedar `.asc` file, with its columns as wide as the vendor's software has them."""

from pathlib import Path

import numpy as np

from solekit.recordings import SIDES, InsoleRecording


def write_pedar(path: Path, recording: InsoleRecording, *, size: str) -> None:
    """Write both feet, which share their times. `size` is the insole's letter, such as `w`."""
    feet = [recording.feet[side] for side in SIDES]
    pressure_kpa = np.hstack(
        [1000 * foot.force_n / np.array(foot.layout.area_mm2) for foot in feet]
    )
    period_s = 1 / recording.rate_hz
    cells = feet[0].layout.cells
    header = [
        f"file name:  {recording.name}.sol",
        f"sensor type:  {size}_{recording.origin}",
        f"total time [secs]:  {len(pressure_kpa) * period_s:.3f}\t"
        f"time per frame [secs]:  {period_s:.5f}\tscanning rate [Hz]:  {recording.rate_hz:g}",
        "pressure values in  kPa",
        "",
        "mask definition: ",
        *(f"{side} insole: {','.join(cells)}" for side in SIDES),
        "",
        "time[secs]    \t" + "".join(f"{cell:>7}\t" for cell in cells * 2),
    ]
    # Few pressures are distinct, so formatting each of them once is several times faster.
    distinct, which = np.unique(pressure_kpa.round(3), return_inverse=True)
    texts = np.array([f"{value:7.3f}\t" for value in distinct.tolist()], object)[which]
    rows = (
        f"{time_s + period_s:11.5f}\t{''.join(row)}"  # a Pedar's first frame is at one period
        for time_s, row in zip(feet[0].time_s, texts.tolist(), strict=True)
    )
    path.write_text("\n".join([*header, *rows, ""]), encoding="utf-8", newline="\n")
