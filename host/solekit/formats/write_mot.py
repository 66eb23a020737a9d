"""Writing ground forces as an OpenSim MOT file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from solekit.recordings import Floats, Side


def write_mot(
    path: Path, time_s: Floats, loads: Mapping[Side, tuple[Floats, Floats]], *, title: str
) -> None:
    """`loads` has each foot's force in newtons and its point in mm. Free moments are zero."""
    columns = {"time": time_s}
    for side, (force_n, cop_mm) in loads.items():
        parts = {"force_v": force_n, "force_p": cop_mm / 1000, "torque_": np.zeros_like(force_n)}
        for part, values in parts.items():
            names = (f"{side[0].upper()}_ground_{part}{axis}" for axis in "xyz")
            columns |= dict(zip(names, values.T, strict=True))
    sizes = f"nRows={len(time_s)}\nnColumns={len(columns)}"
    header = f"{title}\nversion=1\n{sizes}\ninDegrees=yes\nendheader\n" + "\t".join(columns)
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, fmt="%.6f", delimiter="\t", header=header, comments="")
