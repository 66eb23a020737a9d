"""From a participant's files to an insole's frames, each with the plates' CoP in the shoe frame."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from solekit.align.base import MIN_FRAMES
from solekit.align.insole import Insole
from solekit.align.saved import check_calibrated, layout_matches
from solekit.align.table import to_centinewtons
from solekit.errors import SolekitError
from solekit.formats import read_markers, read_plates
from solekit.lab.feet_on_plates import FeetOnPlates
from solekit.lab.manifest import Lab, Participant, TrialEntry, path_in
from solekit.lab.plates import MIN_FORCE_N, low_passed, with_z_up
from solekit.lab.shoe_frame import ShoeGeometry
from solekit.lab.shoe_tracking import measure_shoes, no_shoe, started_together, up_axis_of
from solekit.lab.sync.clocks import Sync
from solekit.lab.sync.foot_loads import sync_by_load
from solekit.lab.trial import Trial, read_trial
from solekit.recordings import Floats, Foot, InsoleRecording, Side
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


def prepare(lab: Lab, person: Participant, folder: Path) -> tuple[list[FootData], list[str]]:
    """A participant's feet, and a note on each trial of a foot that had to be left out."""
    empty = read_plates(path_in(folder, person.empty_plates)) if person.empty_plates else None
    empty = empty and with_z_up(low_passed(empty, cutoff_hz=lab.plate_cutoff_hz))
    sole_mm = (person.insole_length_mm, person.insole_width_mm)
    shoes: dict[Side, ShoeGeometry] = {}
    feet: dict[Side, FootData] = {}
    notes = []
    for task, repetition, trial in lab.numbered_trials(person):
        with _naming(f"{person.name}, {task} {repetition}"):
            files = read_trial(lab, person, trial, folder)
            check_calibrated(files.insole)
            if not files.insole.feet.keys() <= shoes.keys():
                shoes = _measure(lab, person, folder, files) | shoes
            up_axis = _checked_up_axis(files, shoes)
            plates = with_z_up(low_passed(files.plates, cutoff_hz=lab.plate_cutoff_hz))
            on_plates = FeetOnPlates(files.markers, up_axis, plates, shoes, sole_mm).zeroed(empty)
            sync = _sync(lab, trial, files.insole, on_plates)
            for side, foot in files.insole.feet.items():
                insole = Insole(foot.layout, *sole_mm, person.body_mass_kg, lab.active_kpa)
                data = feet.get(side) or FootData(
                    person.name, insole, shoes[side], on_plates.floor_mm, ()
                )
                _check_layout(foot, data.insole)
                paired = _pair(files.insole, on_plates, sync, side, task, repetition)
                if len(paired.time_s) < MIN_FRAMES:
                    notes.append(
                        f"{person.name}, {task} {repetition}: the {side} foot is left out, as "
                        f"it is seen alone on the plates in only {len(paired.time_s)} frames."
                    )
                    continue
                _check_agreement(paired, insole, side)
                feet[side] = replace(data, trials=(*data.trials, paired))
    return [feet[side] for side in sorted(feet)], notes


@contextmanager
def _naming(trial: str) -> Iterator[None]:
    try:
        yield
    except SolekitError as error:
        raise SolekitError(f"{trial}: {error}") from None


def _measure(lab: Lab, person: Participant, folder: Path, files: Trial) -> dict[Side, ShoeGeometry]:
    """Without a static trial, this trial's flat-footed frames serve as one."""
    standing = read_markers(path_in(folder, person.static)) if person.static else files.markers
    plate = files.plates.plates[0]
    shoes = measure_shoes(standing, lab.markers, up_axis=plate.up_axis, floor_mm=plate.surface_mm)
    for side in files.insole.feet:
        if side not in shoes:
            raise no_shoe(standing, side)
    return shoes


def _checked_up_axis(files: Trial, shoes: dict[Side, ShoeGeometry]) -> int:
    up_axis = files.plates.plates[0].up_axis
    if any(up_axis_of(shoes[side], files.markers) != up_axis for side in files.insole.feet):
        raise SolekitError(
            f"{'XYZ'[up_axis]} is up for the plates, but not for the markers. Export both in the "
            "same axes."
        )
    return up_axis


def _sync(lab: Lab, trial: TrialEntry, insole: InsoleRecording, on_plates: FeetOnPlates) -> Sync:
    if trial.offset_s is not None:
        return Sync(trial.offset_s)
    if lab.started_together:
        return started_together(insole, on_plates.markers)
    return sync_by_load(insole, on_plates)


def _pair(
    insole: InsoleRecording,
    on_plates: FeetOnPlates,
    sync: Sync,
    side: Side,
    task: str,
    repetition: int,
) -> FootTrial:
    """Markers and plates go to the insole's times, as a cell between frames has no state."""
    foot = insole.feet[side]
    time_s = sync.to_lab(foot.time_s)
    unloaded: dict[Side, np.ndarray] = {
        each: sampled_at(foot.time_s, worn.time_s, worn.total_n) < MIN_FORCE_N
        for each, worn in insole.feet.items()
    }
    load = on_plates.load(side, time_s, unloaded=unloaded)
    whole = FootTrial(
        task, repetition, time_s, foot.force_n, load.tilt_deg, load.cop_mm, load.vertical_n
    )
    loaded = to_centinewtons(foot.force_n).sum(axis=1) >= MIN_TOTAL_CN
    return whole.part(np.isfinite(load.cop_mm).all(axis=1) & loaded)


def _check_layout(foot: Foot, insole: Insole) -> None:
    cells = len(foot.layout.cells)
    if not 2 <= cells <= MAX_CELLS:
        raise SolekitError(
            f"a centre of pressure needs an insole with 2 to {MAX_CELLS} cells, and the layout "
            f"'{foot.layout.name}' has {cells}."
        )
    if not layout_matches(foot, insole):
        raise SolekitError(
            f"the insole is '{foot.layout.name}', and was '{insole.layout.name}' before. List "
            "each insole's trials under a participant of its own."
        )


def _check_agreement(trial: FootTrial, insole: Insole, side: Side) -> None:
    """Refuse what no aligner should be asked to explain."""
    total_n = trial.forces_n.sum(axis=1)
    own_mm = trial.forces_n @ insole.positions_mm / total_n[:, None]
    apart_mm = np.median(np.linalg.norm(own_mm - trial.cop_mm, axis=1))
    if apart_mm > _FARTHEST_COP_MM:
        raise SolekitError(
            f"the plates' CoP is typically {apart_mm:.0f} mm from the {side} insole's. Check the "
            "plates' zero (empty_plates) and position, the insole's length, and the timing."
        )
    pairs = ((total_n, trial.plate_n, 30.0), (own_mm[:, 0], trial.cop_mm[:, 0], 10.0))
    varying = [np.corrcoef(a, b)[0, 1] for a, b, noise in pairs if b.std() > noise and a.std() > 0]
    if varying and np.mean(varying) < _LEAST_CORRELATION:
        raise SolekitError(
            f"the {side} insole does not follow the plates (r = {np.mean(varying):.2f}). Check "
            "that the files are of one trial, that left is left, and offset_s or started_together."
        )
