"""The public runs as other insoles would have read them, for `strike_accuracy.py`.

These changes share no code with the `signal` augmentation that they test. Most start from the
force and the centre of pressure at 300 Hz, which training never sees.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import butter, sosfiltfilt

from solekit.datasets import Dataset
from solekit.recordings import Foot, InsoleRecording

PLATE_RATE_HZ = 300


def with_errors(dataset: Dataset, *, noise_n: float, gain_sd: float, gain: object = 1) -> Dataset:
    """White noise, also in the air, and a gain that is drawn for each zone of each recording."""
    rng = np.random.default_rng(0)

    def change(name: str, side: str, foot: Foot) -> Foot:
        force_n = foot.force_n * np.asarray(gain) * rng.normal(1, gain_sd, 2)
        return replace(foot, force_n=force_n + rng.normal(0, noise_n, force_n.shape))

    return _changed(dataset, change, rate_hz=100)


class Plates:
    """Makes virtual insoles from `stance_300hz.csv.gz`, as the data's README describes."""

    def __init__(self, folder: Path, dataset: Dataset) -> None:
        steps = pd.read_csv(folder / "steps.csv", usecols=["step_id", "recording", "side"])
        samples = pd.read_csv(folder / "stance_300hz.csv.gz").merge(steps)
        self._stances = dict(list(samples.groupby(["recording", "side"])))
        self._dataset = dataset

    def insole(
        self, *, cutoff_hz: float | None = None, cop_shift: float = 0, rate_hz: int = 100
    ) -> Dataset:
        """`cutoff_hz` smooths force and moment, both ways. `cop_shift` is in foot lengths."""

        def change(name: str, side: str, foot: Foot) -> Foot:
            stances = self._stances[name, side]
            plate = np.zeros((2, len(foot.time_s) * PLATE_RATE_HZ // 100))
            force_n, cop = stances[["force_n", "cop_along"]].to_numpy().T
            plate[:, stances["sample"]] = force_n, force_n * cop
            if cutoff_hz:
                plate = sosfiltfilt(butter(2, cutoff_hz, fs=PLATE_RATE_HZ, output="sos"), plate)
            force_n, moment = plate
            loaded = np.flatnonzero(force_n > 50)
            cop = np.interp(np.arange(len(force_n)), loaded, moment[loaded] / force_n[loaded])
            share = np.clip((cop + cop_shift - 0.20) / 0.52, 0, 1)
            zones_n = np.where(force_n < 20, 0, force_n)[:, None] * np.c_[1 - share, share]
            zones_n = zones_n[:: PLATE_RATE_HZ // rate_hz]
            return Foot(np.arange(len(zones_n)) / rate_hz, zones_n, foot.layout)

        return _changed(self._dataset, change, rate_hz=rate_hz)


def _changed(
    dataset: Dataset, change: Callable[[str, str, Foot], Foot], *, rate_hz: float
) -> Dataset:
    recordings: dict[Path, InsoleRecording] = {}
    for name, file in dataset.files.items():
        recording = dataset.recording(name)
        feet = {side: change(name, side, foot) for side, foot in recording.feet.items()}
        recordings[file] = replace(recording, rate_hz=rate_hz, feet=feet)
    return replace(dataset, reader=recordings.__getitem__)
