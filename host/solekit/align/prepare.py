"""From a participant's files to an insole's frames, each with the plates' CoP in the shoe frame."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from solekit.align.base import MIN_FRAMES
from solekit.align.faulty_frames import faulty_frames
from solekit.align.insole import Insole
from solekit.align.saved import check_calibrated, layout_matches
from solekit.align.table import to_centinewtons
from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.formats import read_plates
from solekit.gait.notes import recording_notes
from solekit.lab.feet_on_plates import FeetOnPlates
from solekit.lab.manifest import Lab, Participant, ShoeMarkers, TrialEntry
from solekit.lab.plates import MIN_FORCE_N, low_passed, with_z_up
from solekit.lab.shoe_frame import ShoeGeometry
from solekit.lab.shoe_tracking import measure_shoes, up_axis_of
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync, started_together
from solekit.lab.sync.foot_loads import sync_by_load
from solekit.lab.trial import as_markers, read_trial
from solekit.recordings import Floats, Foot, InsoleRecording, MarkerRecording, PlateRecording, Side
from solekit.signals import sampled_at
from solekit_device.pressure import MAX_CELLS, MIN_TOTAL_CN

_LEAST_CORRELATION = 0.6  # on average, of the force and of the CoP along the foot
_FARTHEST_COP_MM = 100.0  # from the insole's own, in the median


@dataclass(frozen=True, eq=False)
class FootTrial:
    """One foot in one trial, at the insole's frames in which every instrument has a value."""

    task: str
    repetition: int
    time_s: Floats  # on the lab's clock
    forces_n: Floats  # (frames, cells)
    tilt_deg: Floats
    cop_mm: Floats  # the plates', as (ap, ml)
    plate_n: Floats

    def frames(self, *, kinematics: bool) -> Floats:
        """An aligner's X."""
        return np.hstack([self.forces_n, self.tilt_deg]) if kinematics else self.forces_n

    def part(self, frames: slice | np.ndarray) -> "FootTrial":
        arrays = ("time_s", "forces_n", "tilt_deg", "cop_mm", "plate_n")
        return replace(self, **{name: getattr(self, name)[frames] for name in arrays})


@dataclass(frozen=True, eq=False)
class FootData:
    """All that was recorded of one foot of one participant."""

    participant: str
    insole: Insole
    shoe: ShoeGeometry
    floor_mm: float
    trials: Sequence[FootTrial]


def prepare(lab: Lab, person: Participant) -> tuple[list[FootData], list[str]]:
    """A participant's feet, and a note on whatever had to be left out."""
    sole_mm, body_mass_kg = sizes_of(person)
    empty = None
    if person.empty_plates:
        empty = _filtered(read_plates(person.empty_plates, rate_hz=lab.plate_rate_hz), lab)
    shoes: dict[Side, ShoeGeometry] = {}
    feet: dict[Side, FootData] = {}
    notes = []
    for task, repetition, entry in lab.numbered_trials(person):
        with _naming(name := f"{person.name}, {task} {repetition}"):
            markers, plates, worn = _read(lab, person, entry)
            up_axis, floor_mm = plates.plates[0].up_axis, plates.plates[0].surface_mm
            new: dict[Side, ShoeMarkers] = {
                side: lab.markers.get(side, ShoeMarkers())
                for side in worn.feet
                if side not in shoes
            }
            if new:
                # Without a static trial, this trial's flat-footed frames serve as one.
                standing = as_markers(person.static or markers)
                shoes |= measure_shoes(standing, new, up_axis=up_axis, floor_mm=floor_mm)
            if any(up_axis_of(shoes[side], markers) != up_axis for side in worn.feet):
                problem = f"{'XYZ'[up_axis]} is up for the plates, but not for the markers."
                raise SolekitError(problem, "Export both in the same axes.")
            on_plates = FeetOnPlates(markers, up_axis, _filtered(plates, lab), shoes, sole_mm)
            on_plates = on_plates.zeroed(empty)
            sync = _sync(lab, entry, worn, on_plates)
            found = recording_notes(worn)
            for side, foot in worn.feet.items():
                insole = Insole(foot.layout, *sole_mm, body_mass_kg, lab.active_kpa)
                data = feet.get(side) or FootData(person.name, insole, shoes[side], floor_mm, ())
                _check_layout(foot, data.insole)
                faulty, faults = faulty_frames(foot, side, fate="and are left out")
                found += faults
                paired = FootTrial(task, repetition, *_paired(worn, on_plates, sync, side, ~faulty))
                if len(paired.time_s) >= MIN_FRAMES:
                    _check_agreement(paired, insole, side)
                    feet[side] = replace(data, trials=(*data.trials, paired))
                elif not faulty.all():
                    found.append(
                        f"The {side} foot is left out, as it is seen alone on the plates in only "
                        f"{len(paired.time_s)} frames."
                    )
            notes += [f"{name}: {note}" for note in found]
    return [feet[side] for side in sorted(feet)], notes


def sizes_of(person: Participant) -> tuple[tuple[float, float], float]:
    """The insole's length and width, and the body's mass, which labelling does without."""
    sizes = person.model_dump(include={"body_mass_kg", "insole_length_mm", "insole_width_mm"})
    if missing := [key for key, size in sizes.items() if size is None]:
        problem = f"{person.name} has no {listed(missing)} in lab.toml, which aligning needs."
        raise SolekitError(problem, "Add what is missing.")
    return (sizes["insole_length_mm"], sizes["insole_width_mm"]), sizes["body_mass_kg"]


def _read(
    lab: Lab, person: Participant, entry: TrialEntry
) -> tuple[MarkerRecording, PlateRecording, InsoleRecording]:
    options = lab.model_dump(include={"columns", "rate_hz", "plate_rate_hz", "plate_delay_s"})
    trial = read_trial(entry.markers, entry.plates, entry.insole, layout=person.layout, **options)
    if trial.insole is None:
        raise SolekitError("it has no insole.", "Name its file as insole.")
    if trial.plates is None:
        raise SolekitError(f"{entry.markers} holds no force plates.", "Name their file as plates.")
    check_calibrated(trial.insole)
    return trial.markers, trial.plates, trial.insole


def _filtered(plates: PlateRecording, lab: Lab) -> PlateRecording:
    return with_z_up(low_passed(plates, cutoff_hz=lab.plate_cutoff_hz))


@contextmanager
def _naming(trial: str) -> Iterator[None]:
    try:
        yield
    except SolekitError as error:
        raise SolekitError(f"{trial}: {error.problem}", error.remedy) from None


def _sync(lab: Lab, trial: TrialEntry, insole: InsoleRecording, on_plates: FeetOnPlates) -> Sync:
    if trial.offset_s is not None or trial.drift_ppm is not None:
        return synchronise(
            insole, on_plates.plates, offset_s=trial.offset_s, drift_ppm=trial.drift_ppm
        )
    if lab.trigger:
        return synchronise(insole, on_plates.plates, trigger=lab.trigger)
    if lab.started_together:
        return started_together(insole, on_plates.markers)
    return sync_by_load(insole, on_plates)


def _paired(
    insole: InsoleRecording, on_plates: FeetOnPlates, sync: Sync, side: Side, sound: np.ndarray
) -> list[Floats]:
    """Markers and plates go to the insole's times, as a cell between frames has no state."""
    foot = insole.feet[side]
    time_s = sync.to_lab(foot.time_s)
    unloaded: dict[Side, np.ndarray] = {
        each: sampled_at(foot.time_s, worn.time_s, worn.total_n) < MIN_FORCE_N
        for each, worn in insole.feet.items()
    }
    load = on_plates.load(side, time_s, unloaded=unloaded)
    loaded = to_centinewtons(foot.force_n).sum(axis=1) >= MIN_TOTAL_CN
    kept = np.isfinite(load.cop_mm).all(axis=1) & loaded & sound
    return [a[kept] for a in (time_s, foot.force_n, load.tilt_deg, load.cop_mm, load.vertical_n)]


def _check_layout(foot: Foot, insole: Insole) -> None:
    cells = len(foot.layout.cells)
    if not 2 <= cells <= MAX_CELLS:
        raise SolekitError(
            f"a centre of pressure needs an insole with 2 to {MAX_CELLS} cells, and the layout "
            f"'{foot.layout.name}' has {cells}."
        )
    if not layout_matches(foot, insole):
        raise SolekitError(
            f"the insole is '{foot.layout.name}', and was '{insole.layout.name}' before.",
            "List each insole's trials under a participant of its own.",
        )


def _check_agreement(trial: FootTrial, insole: Insole, side: Side) -> None:
    """Refuse what no aligner should be asked to explain."""
    total_n = trial.forces_n.sum(axis=1)
    own_mm = trial.forces_n @ insole.positions_mm / total_n[:, None]
    apart_mm = np.median(np.linalg.norm(own_mm - trial.cop_mm, axis=1))
    if apart_mm > _FARTHEST_COP_MM:
        raise SolekitError(
            f"the plates' CoP is typically {apart_mm:.0f} mm from the {side} insole's.",
            "Check the plates' zero (empty_plates) and position, the insole's length, and the "
            "timing.",
        )
    pairs = ((total_n, trial.plate_n, 30.0), (own_mm[:, 0], trial.cop_mm[:, 0], 10.0))
    varying = [np.corrcoef(a, b)[0, 1] for a, b, noise in pairs if b.std() > noise and a.std() > 0]
    if varying and np.mean(varying) < _LEAST_CORRELATION:
        raise SolekitError(
            f"the {side} insole does not follow the plates (r = {np.mean(varying):.2f}).",
            "Check that the files are of one trial, that left is left, and offset_s or "
            "started_together.",
        )
