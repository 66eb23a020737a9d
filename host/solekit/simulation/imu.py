"""Simulated IMUs for recordings whose shoes' motion was captured."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.recordings import Imu, InsoleRecording, Side
from solekit_sim.imu import ShoeMotion, ShoeSensor

LATEST_INSOLE_S = 0.01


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
) -> InsoleRecording:
    """The recording with an IMU on each shoe. What is not given is drawn anew for each foot."""
    imu = {}
    for side, motion in motions.items():
        late_s = random.uniform(0, LATEST_INSOLE_S) if insole_late_s is None else insole_late_s
        time_s = np.arange(motion.time_s[0], motion.time_s[-1] - late_s, 1 / rate_hz)
        readings = (sensor or ShoeSensor.draw(random)).read(motion, time_s + late_s, random)
        imu[side] = Imu(time_s, *readings)
    return replace(recording, imu=imu, origin="simulated")
