"""`solekit simulate run`: a data set of simulated runners."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.datasets import TABLE_FILES, write_dataset
from solekit.formats.description import FILE_NAME
from solekit.layouts import Layout, load_layout
from solekit.outputs import staged_folder
from solekit.progress import Progress, silent
from solekit.recordings import SIDES, Foot, InsoleRecording, Side
from solekit.simulation.cells import cells_of
from solekit_sim.running import (
    STRIKE_CONDITIONS_DEG,
    Runner,
    draw_runner,
    plan_bout,
    record_bout,
)


def simulate_runners(
    folder: str | Path,
    *,
    seed: int = 0,
    runners: int = 30,
    duration_s: float = 8.0,
    rate_hz: float = 100.0,
    layout: Layout | str | Path = "two-zone",
    force: bool = False,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Write a data set in which each runner runs once in each strike condition.

    The defaults are about the size of the study of Schranz et al. 2024.

    Args:
        folder: Where the data set goes.
        seed: A runner and their steps depend on this alone, whatever the layout and the rate.
        runners: How many.
        duration_s: Of each recording.
        rate_hz: The insole's sampling rate.
        layout: The insole: a built-in layout's name, a TOML file, or a `Layout`.
        force: Replace files that solekit did not write, or that were edited since.
        progress: Told how far the work has come.

    Returns:
        The labels: each step's runner, recording, side, time, true angle and condition.
    """
    # A new description would pass off somebody's recordings in that folder as simulated.
    names = [*TABLE_FILES, *([] if (Path(folder) / FILE_NAME).exists() else ["recordings/[!.]*"])]
    result = staged_folder(folder, "simulated data set", names=names, inputs=[layout], force=force)
    layout = load_layout(layout)
    people: dict[str, Runner] = {}
    bouts = {}
    for number, rng in enumerate(np.random.default_rng(seed).spawn(runners), start=1):
        name = f"sim{number:02}"
        people[name] = draw_runner(rng)
        for condition in STRIKE_CONDITIONS_DEG:
            bouts[name, condition] = plan_bout(people[name], condition, duration_s, rng)

    def recordings() -> Iterator[InsoleRecording]:
        noise = np.random.default_rng(seed)
        time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
        for done, ((name, condition), bout) in enumerate(bouts.items()):
            progress("Simulating runs", done, len(bouts))
            forces_n = record_bout(bout, cells_of(layout), time_s, noise)
            feet: dict[Side, Foot] = {
                side: Foot(time_s, forces_n[side].round(2), layout) for side in SIDES
            }
            yield InsoleRecording(f"{name}_{condition}", rate_hz, feet, origin="simulated")

    labels = pd.concat(
        pd.DataFrame(
            {
                "runner": name,
                "recording": f"{name}_{condition}",
                "side": bout.sides,
                "contact_time_s": bout.contact_time_s.round(4),
                "fsa_deg": bout.fsa_deg.round(2),
                "condition": condition,
                "speed_m_s": round(bout.speed_m_s, 2),
                "origin": "simulated",
            }
        )
        for (name, condition), bout in bouts.items()
    ).reset_index(drop=True)
    masses_kg = [round(runner.body_mass_kg, 1) for runner in people.values()]
    table = pd.DataFrame({"runner": list(people), "body_mass_kg": masses_kg})
    with result as staged:
        write_dataset(staged, labels, recordings(), runners=table)
    return labels
