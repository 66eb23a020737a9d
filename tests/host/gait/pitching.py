"""Strides whose feet pitch by a known curve, with an IMU at an odd attitude on each."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from solekit.recordings import Imu
from tests.host.gait.strides import strides


def pitching(fsa_deg=15.0, *, stance_s=0.25, stride_s=0.7, rate_hz=100, imu_rate_hz=200, late_s=0):
    recording = strides(stance_s=stance_s, stride_s=stride_s, rate_hz=rate_hz)
    swing_s = stride_s - stance_s
    toes_up_deg = PchipInterpolator(
        [0, 0.25 * stance_s, 0.5 * stance_s, stance_s + 0.2 * swing_s, stride_s - 0.03, stride_s],
        [fsa_deg, 0, 0, -70, fsa_deg, fsa_deg],
    )
    mounting, random = Rotation.from_euler("xyz", [30, -50, 100], True), np.random.default_rng(0)
    time_s = (late_s + np.arange(0, recording.feet["left"].time_s[-1], 1 / imu_rate_hz)).round(6)
    imu = {}
    for side, start_s in (("left", 0.5), ("right", 0.5 + stride_s / 2)):
        phase_s = (time_s - start_s) % stride_s
        pitch = np.radians(toes_up_deg(phase_s))
        size_g = np.where(phase_s > stance_s, 2, 1)[:, None]
        acc_g = size_g * np.column_stack([np.sin(pitch), 0 * pitch, np.cos(pitch)])
        gyro_dps = np.outer(toes_up_deg(phase_s, 1), [0, -1, 0])
        noise = random.normal(size=acc_g.shape)
        imu[side] = Imu(
            time_s, mounting.apply(acc_g) + noise / 200, mounting.apply(gyro_dps) + noise
        )
    return replace(recording, imu=imu)
