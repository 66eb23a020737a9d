"""Simulated IMUs for recordings whose shoes' motion was captured."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.recordings import Imu, InsoleRecording, Side
from solekit_sim.imu import ShoeMotion, ShoeSensor

LATEST_INSOLE_S = 0.01
_STANDING_N = 350  # on each foot


def read_shoe_motion(path: str | Path, side: Side, contacts_s: np.ndarray) -> ShoeMotion:
    """From a table of `time_s`, `left_x_mm` to `left_z_mm`, and `left_about_x_deg` and so on."""
    table = pd.read_csv(path)
    return ShoeMotion(
        table["time_s"].to_numpy(),
        table[[f"{side}_{axis}_mm" for axis in "xyz"]].to_numpy(),
        table[[f"{side}_about_{axis}_deg" for axis in "yzx"]].to_numpy(),
        np.sort(contacts_s),
    )


def with_imu(
    recording: InsoleRecording,
    motions: dict[Side, ShoeMotion],
    random: np.random.Generator,
    *,
    rate_hz: float = 100.0,
    sensor: ShoeSensor | None = None,
    insole_late_s: float | None = None,
    standing_s: float = 0.0,
    rings: bool = True,
) -> InsoleRecording:
    """The recording with an IMU on each shoe. What is not given is drawn anew for each foot.

    With `standing_s`, the runner first stands still for so long, before time 0.
    """
    imu, feet = {}, dict(recording.feet)
    for side, motion in motions.items():
        late_s = random.uniform(0, LATEST_INSOLE_S) if insole_late_s is None else insole_late_s
        time_s = np.arange(motion.time_s[0], motion.time_s[-1] - late_s, 1 / rate_hz)
        worn, foot = sensor or ShoeSensor.draw(random), feet[side]
        if not rings:
            worn = replace(worn, gyro_ringing_dps=np.zeros(3), acc_ringing_g=np.zeros(3))
        moving = worn.read(motion, time_s + late_s, random)
        before_s = np.arange(-round(standing_s * rate_hz), 0) / rate_hz
        readings = zip(worn.read_still(len(before_s), 0, random), moving, strict=True)
        imu[side] = Imu(np.append(before_s, time_s), *map(np.vstack, readings))

        before_s = np.arange(-round(standing_s * recording.rate_hz), 0) / recording.rate_hz
        cells = len(foot.layout.cells)
        force_n = np.vstack([np.full((len(before_s), cells), _STANDING_N / cells), foot.force_n])
        feet[side] = replace(foot, time_s=np.append(before_s, foot.time_s), force_n=force_n)
    return replace(recording, feet=feet, imu=imu, origin="simulated")
