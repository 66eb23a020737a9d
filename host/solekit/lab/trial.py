"""Reading the files that `lab.toml` names for one trial."""

from dataclasses import dataclass, replace
from pathlib import Path

from solekit.errors import SolekitError
from solekit.formats import read_file, read_insole, read_plates
from solekit.formats.reading import lacking
from solekit.lab.manifest import Lab, Participant, TrialEntry, insole_files, path_in
from solekit.recordings import InsoleRecording, MarkerRecording, PlateRecording


@dataclass(frozen=True, eq=False)
class Trial:
    insole: InsoleRecording
    markers: MarkerRecording
    plates: PlateRecording


def read_trial(lab: Lab, person: Participant, trial: TrialEntry, folder: Path) -> Trial:
    layout = person.layout or lab.layout
    if layout and layout.lower().endswith(".toml"):
        layout = path_in(folder, layout)
    insole, *others = (read_insole(path_in(folder, f), layout=layout) for f in insole_files(trial))
    for other in others:
        if insole.feet.keys() & other.feet.keys():
            raise SolekitError("its two insole files hold the same foot. Give one for each.")
        calibrated = insole.calibrated and other.calibrated
        insole = replace(insole, feet={**insole.feet, **other.feet}, calibrated=calibrated)

    contents = read_file(markers_file := path_in(folder, trial.markers))
    if contents.markers is None:
        raise lacking(markers_file, contents, "markers")
    plates = read_plates(path_in(folder, trial.plates)) if trial.plates else contents.plates
    if plates is None:
        raise SolekitError(f"{trial.markers} holds no force plates. Name their file as plates.")
    return Trial(insole, contents.markers, plates)
