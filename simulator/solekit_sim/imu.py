"""What an IMU on a shoe reads, from the shoe's motion, with the faults of a cheap one.

Markers do not show how an impact rings, so that is added. Its size is set against a real LSM6DS3
taped to a running shoe, whose gyroscope rang by 200 to 400 degrees a second, and whose
accelerometer reached its limit of 16 g in two strides of three.
"""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import butter, sosfiltfilt
from scipy.spatial.transform import Rotation

from solekit_sim.sole import GRAVITY_M_S2

ACC_RANGE_G, GYRO_RANGE_DPS = 16.0, 2000.0
FILTER_DELAYS_S = {"MPU-6050": 0.0048, "LSM6DS3": 0.005, "LSM6DSOX": 0.005}
_TURNING_CUTOFF_HZ, _POSITION_CUTOFF_HZ = 50, 30  # beyond these, markers show only their noise
_DERIVATIVE_S = 0.001
_RINGING_LASTS_S = 0.12


@dataclass(frozen=True, eq=False)
class ShoeMotion:
    """Evenly sampled. The shoe's axes are x to the toes, y left and z up, as it stands."""

    time_s: np.ndarray
    heel_mm: np.ndarray  # frames x 3, in a lab whose z is up
    turn_deg: np.ndarray  # frames x 3: about y, then about the new z, then about the new x
    contacts_s: np.ndarray


@dataclass(frozen=True, eq=False)
class ShoeSensor:
    """A sensor, and how it sits on the shoe. Nothing that reads it is told any of this."""

    mounting: Rotation  # from the sensor's axes to the shoe's
    position_mm: np.ndarray  # from the heel, in the shoe's axes
    gyro_gains: np.ndarray  # 3 x 3: errors of scale, and of the axes' directions
    acc_gains: np.ndarray
    gyro_bias_dps: np.ndarray
    acc_bias_g: np.ndarray
    ringing_hz: float
    ringing_decay_s: float
    gyro_ringing_dps: np.ndarray  # the typical size and direction, in the shoe's axes
    acc_ringing_g: np.ndarray
    gyro_noise_dps: float = 0.3
    acc_noise_g: float = 0.01

    @staticmethod
    def draw(random: np.random.Generator) -> "ShoeSensor":
        """Any attitude, anywhere from the heel to the laces, with errors of 1%."""
        return ShoeSensor(
            mounting=Rotation.from_quat(random.normal(size=4)),
            position_mm=random.uniform([0, -30, 0], [150, 30, 60]),
            gyro_gains=np.eye(3) + random.normal(0, 0.01, (3, 3)),
            acc_gains=np.eye(3) + random.normal(0, 0.01, (3, 3)),
            gyro_bias_dps=random.normal(0, 3, 3),
            acc_bias_g=random.normal(0, 0.03, 3),
            ringing_hz=random.uniform(35, 90),
            ringing_decay_s=random.uniform(0.01, 0.02),
            gyro_ringing_dps=random.normal(0, 200, 3),
            acc_ringing_g=random.normal([-12, 0, 22], 5),
        )

    def read(
        self, motion: ShoeMotion, time_s: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Frames x 3 of acceleration in g, and of turning in degrees a second.

        Nothing filters the ringing before it is sampled, so at 100 Hz it is aliased.
        """
        turn = _smooth(motion.time_s, motion.turn_deg, _TURNING_CUTOFF_HZ)
        before, now, after = (
            Rotation.from_euler("YZX", turn(time_s + offset_s), degrees=True)
            for offset_s in (-_DERIVATIVE_S, 0, _DERIVATIVE_S)
        )
        gyro_dps = (before.inv() * after).as_rotvec(degrees=True) / (2 * _DERIVATIVE_S)
        attitude = Rotation.from_euler("YZX", motion.turn_deg, degrees=True)
        path_mm = motion.heel_mm + attitude.apply(self.position_mm)
        in_lab_g = _smooth(motion.time_s, path_mm, _POSITION_CUTOFF_HZ)(time_s, 2)
        acc_g = now.inv().apply(in_lab_g / (1000 * GRAVITY_M_S2) + [0, 0, 1])

        ringing = self._ringing(motion.contacts_s, time_s, random)[:, None]
        acc_g += ringing * self.acc_ringing_g
        return self._sense(acc_g, gyro_dps + ringing * self.gyro_ringing_dps, random)

    def read_still(
        self, frames: int, toes_down_deg: float, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        up = Rotation.from_euler("y", -toes_down_deg, degrees=True).apply([0, 0, 1])
        return self._sense(np.tile(up, (frames, 1)), np.zeros((frames, 3)), random)

    def _sense(
        self, acc_g: np.ndarray, gyro_dps: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """From what happens in the shoe's axes."""
        acc_g, gyro_dps = (self.mounting.inv().apply(each) for each in (acc_g, gyro_dps))
        acc_g = random.normal(acc_g @ self.acc_gains + self.acc_bias_g, self.acc_noise_g)
        gyro_dps = random.normal(
            gyro_dps @ self.gyro_gains + self.gyro_bias_dps, self.gyro_noise_dps
        )
        return acc_g.clip(-ACC_RANGE_G, ACC_RANGE_G), gyro_dps.clip(-GYRO_RANGE_DPS, GYRO_RANGE_DPS)

    def _ringing(
        self, contacts_s: np.ndarray, time_s: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """The rate of change of a dying oscillation, so that it leaves the sensor where it was."""
        if not len(contacts_s):
            return np.zeros(len(time_s))
        impact = np.maximum(np.searchsorted(contacts_s, time_s, side="right") - 1, 0)
        since_s = np.clip(time_s - contacts_s[impact], 0, _RINGING_LASTS_S)
        angular_hz, phase = 2 * np.pi * self.ringing_hz, 2 * np.pi * self.ringing_hz * since_s
        # The displacement is (1 - cos) times the decay, which starts at rest.
        rate = np.sin(phase) - (1 - np.cos(phase)) / (angular_hz * self.ringing_decay_s)
        size = random.lognormal(0.3, 0.3, len(contacts_s))
        return size[impact] * rate * np.exp(-since_s / self.ringing_decay_s)


def _smooth(time_s: np.ndarray, values: np.ndarray, cutoff_hz: float) -> CubicSpline:
    rate_hz = (len(time_s) - 1) / (time_s[-1] - time_s[0])
    low_pass = butter(2, min(cutoff_hz, 0.4 * rate_hz), fs=rate_hz, output="sos")
    return CubicSpline(time_s, sosfiltfilt(low_pass, values, axis=0))
