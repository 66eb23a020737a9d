"""The three public treadmill trials, and ways to make them harder."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from solekit.formats import read_insole, read_markers, read_plates
from solekit.recordings import InsoleRecording, MarkerRecording, PlateRecording

RUNNERS = ("RBDS008", "RBDS021", "RBDS028")


@dataclass(frozen=True)
class Trial:
    markers: MarkerRecording
    standing: MarkerRecording
    plates: PlateRecording
    insole: InsoleRecording
    labels: pd.DataFrame


@cache
def trial(shared_data, runner="RBDS008"):
    folder = shared_data / "running"
    return Trial(
        read_markers(folder / f"raw/{runner}runT25markers.txt.gz"),
        read_markers(folder / f"raw/{runner}static.txt.gz"),
        read_plates(folder / f"raw/{runner}runT25forces.txt.gz"),
        read_insole(folder / f"recordings/{runner}_25.csv.gz"),
        pd.read_csv(folder / "labels.csv").query(f"recording == '{runner}_25'"),
    )


def on_own_clock(insole, offset_s, drift_ppm):
    feet = {
        side: replace(foot, time_s=foot.time_s * (1 + drift_ppm / 1e6) + offset_s)
        for side, foot in insole.feet.items()
    }
    return replace(insole, feet=feet)


def with_markers(markers, change):
    """`change` takes a marker's name and positions, and returns both."""
    return replace(
        markers, positions_mm=dict(change(*item) for item in markers.positions_mm.items())
    )


def rms_deg(labels, truth):
    """The error of labels that must be of exactly the true steps."""
    assert labels["side"].tolist() == truth["side"].tolist()
    return np.sqrt(np.mean((labels["fsa_deg"].to_numpy() - truth["fsa_deg"].to_numpy()) ** 2))


def with_stamps(trial, *, ends=(True, True)):
    """Markers and insoles with 3 s before and after, in which the right foot stamps once."""
    stamps_s = np.array([-1.5037, 31.4981])[list(ends)]

    def padded(time_s, values, rate_hz, standing):
        longer_s = np.arange(-3 * rate_hz, 33 * rate_hz) / rate_hz
        longer = np.tile(standing, (len(longer_s), 1))
        longer[np.searchsorted(longer_s, -1e-9) :][: len(time_s)] = values
        return longer_s, longer

    def lift_mm(time_s):  # up slowly, then down ever faster
        before_s = stamps_s[:, None] - time_s
        heights = np.minimum(
            1 - ((before_s - 0.15) / 0.15).clip(-1, 0) ** 2, (0.6 - before_s) / 0.3
        )
        return 120 * heights.clip(0).sum(axis=0)

    positions_mm, feet = {}, {}
    for name, xyz in trial.markers.positions_mm.items():
        stance_mm = xyz[np.argmin(trial.markers.positions_mm[f"{name[0]}.Heel.Bottom"][:, 1])]
        time_s, positions_mm[name] = padded(trial.markers.time_s, xyz, 150, stance_mm)
        positions_mm[name][:, 1] += lift_mm(time_s) * name.startswith("R.")
    for side, foot in trial.insole.feet.items():
        insole_s, force_n = padded(foot.time_s, foot.force_n, 100, [170.0, 170.0])
        if side == "right":
            since_s = insole_s - stamps_s[:, None]
            force_n *= np.where(since_s > -0.6, (since_s / 0.012).clip(0, 1), 1).prod(axis=0)[
                :, None
            ]
        feet[side] = replace(foot, time_s=insole_s, force_n=force_n)
    return replace(trial.markers, time_s=time_s, positions_mm=positions_mm), replace(
        trial.insole, feet=feet
    )
