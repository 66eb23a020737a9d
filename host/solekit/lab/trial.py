"""One trial of a motion lab, from its files or from recordings that have been read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from solekit.errors import SolekitError
from solekit.formats import read_file, read_insole, read_markers, read_plates
from solekit.formats.reading import lacking
from solekit.lab.plates import without_delay
from solekit.recordings import InsoleRecording, MarkerRecording, PlateRecording

InsoleOrPath = InsoleRecording | str | Path | Sequence[str | Path]  # or a file for each foot
MarkersOrPath = MarkerRecording | str | Path
PlatesOrPath = PlateRecording | str | Path


@dataclass(frozen=True, eq=False)
class Trial:
    """Markers and plates share the lab's clock and axes. The insole has its own clock."""

    markers: MarkerRecording
    plates: PlateRecording | None
    insole: InsoleRecording | None


def read_trial(
    markers: MarkersOrPath,
    plates: PlatesOrPath | None,
    insole: InsoleOrPath | None,
    *,
    plate_rate_hz: float | None = None,
    plate_delay_s: float | None = None,
    **reading: Any,
) -> Trial:
    """Without `plates`, those of the markers' file serve. `reading` is for `read_insole`."""
    if isinstance(markers, str | Path):
        if (contents := read_file(markers)).markers is None:
            raise lacking(markers, contents, "markers")
        markers, plates = contents.markers, plates or contents.plates
    if isinstance(plates, str | Path):
        plates = read_plates(plates, rate_hz=plate_rate_hz)
    if plates and plate_delay_s:
        plates = without_delay(plates, plate_delay_s)
    return Trial(markers, plates, as_insole(insole, **reading) if insole else None)


def as_markers(markers: MarkersOrPath) -> MarkerRecording:
    return read_markers(markers) if isinstance(markers, str | Path) else markers


def as_insole(insole: InsoleOrPath, **reading: Any) -> InsoleRecording:
    if isinstance(insole, InsoleRecording):
        return insole
    paths = [insole] if isinstance(insole, str | Path) else insole
    both, *others = (read_insole(path, **reading) for path in paths)
    for other in others:
        if both.feet.keys() & other.feet.keys():
            raise SolekitError("The two insole files hold the same foot.", "Give one for each.")
        calibrated = both.calibrated and other.calibrated
        feet, imu = {**both.feet, **other.feet}, {**both.imu, **other.imu}
        both = replace(both, feet=feet, imu=imu, calibrated=calibrated)
    return both
