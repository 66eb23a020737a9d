"""Someone to wear a virtual board: their forces go through simulated sensors to its pins."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import make_interp_spline

from solekit.board.calibration import calibrate
from solekit.board.calibration_fit import Pose
from solekit.board.flashing import flash
from solekit.board.ports import connect
from solekit.board.profile import Profile
from solekit.board.roles import AnyModel
from solekit.errors import SolekitError
from solekit.layouts import fore_share
from solekit.recordings import Imu, InsoleRecording, Side
from solekit_sim.board.stage import Circuit, ImuChip, ImuWires, Scene, TimingFault
from solekit_sim.imu import FILTER_DELAYS_S, ShoeSensor
from solekit_sim.sensors import ADC_RANGES, Sensors
from solekit_sim.sole import GRAVITY_M_S2

if TYPE_CHECKING:
    from solekit_sim.board.virtual import VirtualBoard

Spread = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a foot's total force and where along the sole it acts, to frames x cells of force."""

NAME = "simulated"

_COP_X_FRAC = {"lifted": 0.5, "flat": 0.45, "heel": 0.15, "forefoot": 0.75}
_TIPPED_DEG = {"lifted": 25, "flat": 0, "heel": -10, "forefoot": 15}  # toes down
_POSE_SPEED = 10  # times real time: slow enough for the host to hear the pose out


class VirtualRunner:
    """Their sensors have the usual faults, drawn from `seed`. Calibration is not told them."""

    def __init__(
        self,
        board: "VirtualBoard",
        profile: Profile,
        *,
        body_mass_kg: float = 70.0,
        seed: int = 0,
        spread: Spread | None = None,
        imu_chip: ImuChip = "LSM6DS3",
    ) -> None:
        self.body_mass_kg = body_mass_kg
        self._board, self._profile = board, profile
        self._spread = spread or self._spread_evenly
        self._random = np.random.default_rng(seed)
        wiring, adc_range = profile.wiring(), ADC_RANGES[profile.chip]
        self.circuit = Circuit(
            [(cell["pin"], cell["channel"]) for cell in wiring["cells"]],
            wiring["select_pins"],
            wiring["trigger_pin"],
            [
                ImuWires(imu_chip, imu["sda"], imu["scl"], imu["address_pin_is_high"])
                for imu in wiring["imus"]
            ],
        )
        # As a maker would, choose resistors that put the greatest load well inside the ADC's range.
        heaviest_n = max(self._spread(np.full(1, 600.0), np.full(1, x)).max() for x in (0.15, 0.75))
        narrow = adc_range[1] < 0.95  # then only a cell in the divider's upper leg will do
        drawn = Sensors.draw(len(profile.cells), self._random, heaviest_n * (2.5 if narrow else 1))
        self.sensors = replace(drawn, adc_range=adc_range, rising=drawn.rising | narrow)
        self.shoe_sensors: dict[Side, ShoeSensor] = {
            side: ShoeSensor.draw(self._random) for side in sorted(profile.imu)
        }

    def put_on(self, models: Sequence[AnyModel | str | Path] = ()) -> None:
        """Flash the board, and calibrate it for this runner."""
        with connect(self._board.port) as board:
            flash(models, board, profile=self._profile)
            calibrate(board, runner=NAME, body_mass_kg=self.body_mass_kg, take_pose=self.take_pose)

    def take_pose(self, pose: Pose) -> None:
        """Stand as `calibrate` asks, swaying a little."""
        rate_hz, random = self._profile.rate_hz, self._random
        time_s = np.arange(4 * rate_hz) / rate_hz
        sway = np.sin(2 * np.pi * (random.uniform(0.3, 0.8) * time_s + random.random()))
        weight_n = self.body_mass_kg * GRAVITY_M_S2 * (1 + 0.005 * np.sin(7 * time_s))
        left_share = random.normal(0.5, 0.04) + 0.02 * sway
        if "lifted" in (pose.left, pose.right):
            left_share = float(pose.right == "lifted")
        feet = [
            self._spread(
                weight_n * (left_share if side == "left" else 1 - left_share),
                _COP_X_FRAC[pose.of(side)] + random.normal(0, 0.02) + 0.01 * sway,
            )
            for side in self._profile.sides
        ]
        levels = self.sensors.levels(np.hstack(feet), rate_hz, random)
        tipped_deg: dict[Side, float] = {
            side: _TIPPED_DEG[pose.of(side)] for side in self.shoe_sensors
        }
        levels = np.hstack([levels, *self._imu_columns(len(levels), {}, tipped_deg)])
        settling = self._board.stage.play(levels[:rate_hz], self.circuit, rate_hz=rate_hz)
        self._board.stage.play(levels[rate_hz:], self.circuit, rate_hz=rate_hz, speed=_POSE_SPEED)
        settling.wait()

    def forces_n(self, recording: InsoleRecording) -> np.ndarray:
        """A recording as frames x cells, on the profile's cells and at its rate."""
        if absent := [side for side in self._profile.sides if side not in recording.feet]:
            raise SolekitError(f"{recording.name} has no {absent[0]} foot, which the board has.")
        start_s = min(foot.time_s[0] for foot in recording.feet.values())
        end_s = max(foot.time_s[-1] for foot in recording.feet.values())
        frames = round((end_s - start_s) * self._profile.rate_hz) + 1
        time_s, columns = start_s + np.arange(frames) / self._profile.rate_hz, []
        for side in self._profile.sides:
            foot = recording.feet[side]
            force_n = foot.force_n
            if foot.layout.cells != self._profile.insole.cells:
                force_n = self._spread(foot.total_n, np.nan_to_num(foot.cop_frac[:, 0]))
            present = ~np.isnan(force_n).any(axis=1)
            columns += [
                np.interp(time_s, foot.time_s[present], cell) for cell in force_n[present].T
            ]
        return np.column_stack(columns)

    def play(
        self,
        force_n: np.ndarray,
        *,
        speed: int = 0,
        trigger: np.ndarray | None = None,
        upset: TimingFault | None = None,
        imu: Mapping[Side, Imu] | None = None,
    ) -> Scene:
        """Queue frames x cells of force. See `Sensors.levels` and `Stage.play`.

        `imu` is what the shoes' sensors feel meanwhile, from time 0. Without it they stand still.
        """
        rate_hz = self._profile.rate_hz
        levels = self.sensors.levels(force_n, rate_hz, self._random)
        levels = np.hstack([levels, *self._imu_columns(len(levels), imu or {}, {})])
        return self._board.stage.play(
            levels, self.circuit, rate_hz=rate_hz, speed=speed, trigger=trigger, upset=upset
        )

    def _imu_columns(
        self, frames: int, moving: Mapping[Side, Imu], tipped_deg: Mapping[Side, float]
    ) -> Iterator[np.ndarray]:
        """What each chip reads as a frame ends. Its filter makes that a little old."""
        for (side, sensor), wires in zip(self.shoe_sensors.items(), self.circuit.imus, strict=True):
            acc_g, gyro_dps = sensor.read_still(frames, tipped_deg.get(side, 0), self._random)
            readings = np.hstack([gyro_dps, acc_g])
            if imu := moving.get(side):
                time_s = (
                    np.arange(1, frames + 1) / self._profile.rate_hz - FILTER_DELAYS_S[wires.chip]
                )
                within = (time_s >= imu.time_s[0]) & (time_s <= imu.time_s[-1])
                felt = make_interp_spline(imu.time_s, np.hstack([imu.gyro_dps, imu.acc_g]), k=1)
                readings[within] = felt(time_s[within])
            yield np.rint(readings * ([16] * 3 + [1000] * 3) + 0x8000).clip(0, 0xFFFF)

    def _spread_evenly(self, total_n: np.ndarray, cop_x_frac: np.ndarray) -> np.ndarray:
        weights, fore = self._profile.insole.zone_weights, fore_share(cop_x_frac)
        zones_n = total_n[:, None] * np.column_stack([1 - fore, fore])
        # Midfoot cells count towards both zones, so they get only some of what both carry.
        whole = np.where(weights == 1, 1.0, 0.0)
        midfoot = 1 - whole.sum(axis=1)
        midfoot_n = 0.5 * zones_n.min(axis=1, keepdims=True) * midfoot / max(midfoot.sum(), 1)
        return midfoot_n + (zones_n - midfoot_n @ weights) @ (whole / whole.sum(axis=0)).T
