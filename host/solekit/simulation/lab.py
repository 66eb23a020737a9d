"""`solekit simulate lab`: a lab folder of simulated lifting, as the vendors' files."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.formats import write_insole
from solekit.formats.c3d_library import has_ezc3d
from solekit.formats.pedar import write_pedar
from solekit.formats.vicon import write_vicon
from solekit.formats.write_c3d import write_c3d
from solekit.lab.manifest import FILE_NAME
from solekit.layouts import BUILT_IN, Layout, load_layout
from solekit.layouts.toml_file import layout_as_toml
from solekit.outputs import staged_folder
from solekit.progress import Progress, silent
from solekit.recordings import (
    SIDES,
    Foot,
    InsoleRecording,
    MarkerRecording,
    Plate,
    PlateRecording,
    Side,
)
from solekit.simulation.cells import cells_of
from solekit_sim import lab
from solekit_sim.lifting import TASKS

# Three sizes, as in Kim and Nussbaum 2014. A Pedar's areas fix the ratios of these lengths.
PEDAR_LENGTHS_MM = {"v": 247, "w": 261, "x": 275}
REPETITIONS = (1, 2)


def simulate_lab(
    folder: str | Path,
    *,
    seed: int = 0,
    participants: int = 10,
    duration_s: float = 15.0,
    layout: Layout | str | Path = "pedar99",
    deformation: bool = True,
    noise: bool = True,
    trigger: bool = True,
    force: bool = False,
    progress: Progress = silent,
) -> int:
    """Write a lab folder in which everyone does the four tasks of Kim and Nussbaum 2014 twice.

    Args:
        folder: Gets `lab.toml` and each participant's files. `truth/` gets each foot's transform,
            and each trial's offset and CoP. All of an earlier simulated lab there is replaced.
        seed: Of every random choice.
        participants: How many people.
        duration_s: Of each trial.
        layout: The insoles'. `pedar99` stands for three sizes of it.
        deformation: Soles that bend, and feet that shift in them.
        noise: The faults of cells, plates and cameras.
        trigger: Without it, the insoles start up to a second before the cameras.
        force: Replace files that solekit did not write, or that were edited.
        progress: Told how far the work has come.

    Returns:
        The number of trials.
    """
    names = [FILE_NAME, "layout.toml", "truth/transforms.csv"]
    result = staged_folder(folder, "simulated lab", names=names, inputs=[layout], force=force)
    layout = load_layout(layout)
    if len(layout.cells) < 2:
        raise SolekitError(f"The layout '{layout.name}' has one cell, so it shows no CoP.")
    pedar = layout.name in BUILT_IN and layout.name.startswith("pedar99")
    realism = lab.Realism(deformation, noise, cell_threshold_kpa=15.0 if pedar else 2.5)
    lines = ["version = 1", 'origin = "simulated"', f"started_together = {json.dumps(trigger)}"]
    transforms = []
    with result as staged:
        if not pedar:
            (staged / "layout.toml").write_text(layout_as_toml(layout), encoding="utf-8")
            lines.append('layout = "layout.toml"')
        for index, rng in enumerate(np.random.default_rng(seed).spawn(participants)):
            progress("Simulating participants", index, participants)
            size = str(rng.choice(list(PEDAR_LENGTHS_MM)))
            worn = load_layout(f"pedar99-{size}") if layout.name == "pedar99" else layout
            person = lab.draw_participant(rng, cells_of(worn), length_mm=PEDAR_LENGTHS_MM[size])
            session = _Session(staged, f"P{index + 1:02}", person, worn, realism, rng)
            lines += ["", *session.write_participant(), "trials = ["]
            for task in TASKS:
                for repetition in REPETITIONS:
                    trial = lab.record_trial(person, task, realism, rng, duration_s=duration_s)
                    files = session.write_trial(f"{task}_{repetition}", trial, pedar, trigger)
                    lines.append(f'  {{ task = "{task}", repetition = {repetition}, {files} }},')
            lines.append("]")
            transforms += [(session.name, s, *person.shoes[s].true_transform) for s in SIDES]
        (staged / FILE_NAME).write_text("\n".join(lines) + "\n", encoding="utf-8")
        columns = ["participant", "side", "rotation_deg", "shift_ap_mm", "shift_ml_mm"]
        truth = pd.DataFrame(transforms, columns=columns).round(4).assign(simulated=1)
        truth.to_csv(staged / "truth" / "transforms.csv", index=False)
    return participants * len(TASKS) * len(REPETITIONS)


@dataclass(frozen=True)
class _Session:
    """One participant's visit, and the folder that its files go to."""

    folder: Path
    name: str
    person: lab.Participant
    layout: Layout
    realism: lab.Realism
    rng: np.random.Generator

    def write_participant(self) -> list[str]:
        """Write the static trial and the empty plates. Returns the lines of `lab.toml`."""
        (self.folder / self.name).mkdir()
        (self.folder / "truth").mkdir(exist_ok=True)
        standing = _markers(lab.standing_markers(self.person, self.realism, self.rng))
        static = self._write_motion("static", standing, None)
        nobody = replace(
            standing, positions_mm={"none": np.full((len(standing.time_s), 3), np.nan)}
        )
        empty = self._plates(lab.empty_plates(self.person, self.realism, self.rng))
        if has_ezc3d():
            write_c3d(self.folder / self.name / "empty.c3d", nobody, empty)
        sole = self.person.shoes["left"].sole
        return [
            "[[participants]]",
            f'name = "{self.name}"',
            f"body_mass_kg = {self.person.lifter.body_mass_kg}",
            f"insole_length_mm = {sole.length_mm}",
            f"insole_width_mm = {sole.width_mm}",
            f'static = "{static}"',
            *([f'empty_plates = "{self.name}/empty.c3d"'] if has_ezc3d() else []),
        ]

    def write_trial(self, stem: str, trial: lab.LabTrial, pedar: bool, trigger: bool) -> str:
        """Write a trial's files and its truth. Returns the keys that name the files."""
        markers = _markers(trial.markers_mm)
        motion = self._write_motion(stem, markers, trial.plate_loads)

        kept = slice(-len(markers.time_s) - 1 if trigger else 0, -1)
        forces_n = {side: trial.cell_forces_n[side][kept] for side in SIDES}
        time_s = np.arange(len(forces_n["left"])) / lab.FRAME_RATE_HZ
        feet: dict[Side, Foot] = {side: Foot(time_s, forces_n[side], self.layout) for side in SIDES}
        recording = InsoleRecording(stem, lab.FRAME_RATE_HZ, feet, origin="simulated")
        insole = f"{self.name}/{stem}.{'asc' if pedar else 'csv'}"
        if pedar:
            write_pedar(self.folder / insole, recording, size=self.layout.name.partition("-")[2])
        else:
            write_insole(self.folder / insole, recording)

        truth = {
            "time_s": markers.time_s,
            "insole_frame": np.arange(len(time_s))[-len(markers.time_s) :],
        }
        for side in SIDES:
            truth |= {
                f"{side}_cop_{axis}_mm": trial.cop_mm[side][:, i] for i, axis in enumerate("xy")
            }
        pd.DataFrame(truth).round(4).assign(simulated=1).to_csv(
            self.folder / "truth" / f"{self.name}_{stem}.csv", index=False
        )
        return f'insole = "{insole}", markers = "{motion}"'

    def _write_motion(
        self, stem: str, markers: MarkerRecording, loads: dict[str, np.ndarray] | None
    ) -> str:
        """Write C3D or, where ezc3d is missing, Vicon's CSV of zeroed plates. Returns its name."""
        write, name = write_c3d, f"{self.name}/{stem}.c3d"
        if not has_ezc3d():
            write, name = write_vicon, f"{self.name}/{stem}_lab.csv"
            empty = lab.empty_plates(self.person, self.realism, np.random.default_rng(0))
            loads = loads and {side: loads[side] - empty[side].mean(axis=0) for side in SIDES}
        write(self.folder / name, markers, self._plates(loads) if loads else None)
        return name

    def _plates(self, loads: dict[str, np.ndarray]) -> PlateRecording:
        """The plates, numbered along the lab's X, so that either foot may be on the first."""
        corners_mm = {side: lab.plate_corners_mm(self.person, side) for side in SIDES}
        plates = []
        for side in sorted(SIDES, key=lambda side: corners_mm[side][:, 0].mean()):
            force_n, moment_nmm = np.hsplit(loads[side], 2)
            about_origin_nmm = moment_nmm + np.cross(corners_mm[side].mean(axis=0), force_n)
            plates.append(Plate("plate", force_n, about_origin_nmm, corners_mm=corners_mm[side]))
        time_s = np.arange(len(loads["left"])) / lab.PLATE_RATE_HZ
        return PlateRecording("plates", lab.PLATE_RATE_HZ, time_s, tuple(plates))


def _markers(paths_mm: dict[str, dict[str, np.ndarray]]) -> MarkerRecording:
    named = {
        f"{side[0].upper()}.{name}": path for side in SIDES for name, path in paths_mm[side].items()
    }
    time_s = np.arange(len(paths_mm["left"]["HEEL"])) / lab.FRAME_RATE_HZ
    return MarkerRecording("markers", lab.FRAME_RATE_HZ, time_s, named, origin="simulated")
