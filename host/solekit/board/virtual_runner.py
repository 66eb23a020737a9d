"""Someone to wear a virtual board: their forces go through simulated sensors to its pins."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from solekit.board.calibration import calibrate
from solekit.board.calibration_fit import Pose
from solekit.board.flashing import flash
from solekit.board.ports import connect
from solekit.board.profile import Profile
from solekit.board.roles import AnyModel
from solekit.errors import SolekitError
from solekit.layouts import fore_share
from solekit.recordings import InsoleRecording
from solekit_sim.board.stage import Circuit, Scene, TimingFault
from solekit_sim.sensors import ADC_RANGES, Sensors
from solekit_sim.sole import GRAVITY_M_S2

if TYPE_CHECKING:
    from solekit_sim.board.virtual import VirtualBoard

Spread = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a foot's total force and where along the sole it acts, to frames x cells of force."""

NAME = "simulated"

_COP_X_FRAC = {"lifted": 0.5, "flat": 0.45, "heel": 0.15, "forefoot": 0.75}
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
        )
        # As a maker would, choose resistors that put the greatest load well inside the ADC's range.
        heaviest_n = max(self._spread(np.full(1, 600.0), np.full(1, x)).max() for x in (0.15, 0.75))
        narrow = adc_range[1] < 0.95  # then only a cell in the divider's upper leg will do
        drawn = Sensors.draw(len(profile.cells), self._random, heaviest_n * (3 if narrow else 1))
        self.sensors = replace(drawn, adc_range=adc_range, rising=drawn.rising | narrow)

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
    ) -> Scene:
        """Queue frames x cells of force. See `Sensors.levels` and `Stage.play`."""
        rate_hz = self._profile.rate_hz
        levels = self.sensors.levels(force_n, rate_hz, self._random)
        return self._board.stage.play(
            levels, self.circuit, rate_hz=rate_hz, speed=speed, trigger=trigger, upset=upset
        )

    def _spread_evenly(self, total_n: np.ndarray, cop_x_frac: np.ndarray) -> np.ndarray:
        weights, fore = self._profile.insole.zone_weights, fore_share(cop_x_frac)
        zones_n = total_n[:, None] * np.column_stack([1 - fore, fore])
        # Midfoot cells count towards both zones, so they get only some of what both carry.
        whole = np.where(weights == 1, 1.0, 0.0)
        midfoot = 1 - whole.sum(axis=1)
        midfoot_n = 0.5 * zones_n.min(axis=1, keepdims=True) * midfoot / max(midfoot.sum(), 1)
        return midfoot_n + (zones_n - midfoot_n @ weights) @ (whole / whole.sum(axis=0)).T
