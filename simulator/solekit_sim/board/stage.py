"""The host's side of the virtual board's pins: scenes go in, and changes of outputs come back."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from solekit_sim.board import VirtualBoardError

TimingFault = Literal[
    "garbage_collection", "long_pause", "flash_stall", "timer_exception", "stuck_bus"
]
"""A pause of the program for 286 or 900 ms; of the whole chip for 80 ms; a dead timer; or an
IMU that holds its bus until it is clocked on."""

ImuChip = Literal["MPU-6050", "LSM6DS3", "LSM6DSOX"]

_DIRECT = 16


@dataclass(frozen=True)
class ImuWires:
    chip: ImuChip
    sda: int
    scl: int
    address_pin_is_high: bool

    @property
    def address(self) -> int:
        return (0x68 if self.chip == "MPU-6050" else 0x6A) + self.address_pin_is_high


@dataclass(frozen=True)
class Circuit:
    lines: Sequence[tuple[int, int | None]]  # each cell's ADC pin, and its multiplexer channel
    select_pins: Sequence[int] = ()
    trigger_pin: int | None = None
    imus: Sequence[ImuWires] = ()


@dataclass(frozen=True)
class PinChange:
    time_s: float  # from the start of the scene
    pin: int
    value: int  # a level, or a buzzer's pitch in Hz


class Scene:
    def __init__(self, path: Path, period_us: int) -> None:
        self._path = path
        self._period_us = period_us

    def is_over(self) -> bool:
        return not self._path.exists()

    def wait(self, timeout_s: float = 120) -> list[PinChange]:
        """Wait until it has been played, and return what the outputs did meanwhile."""
        deadline = time.monotonic() + timeout_s
        while not self.is_over():
            if time.monotonic() > deadline:
                raise VirtualBoardError("the scene was not played. Is the firmware sampling?")
            time.sleep(0.002)
        pins = self._path.with_name("pins")
        rows = [line.split() for line in pins.read_text().splitlines()] if pins.exists() else []
        return [
            PinChange((int(row[1]) * self._period_us + int(row[2])) / 1e6, int(row[3]), int(row[4]))
            for row in rows
            if row[0] == self._path.name
        ]


class Stage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._scenes = 0
        for leftover in [*folder.glob("scene-*"), *folder.glob("pins")]:
            leftover.unlink()

    def play(
        self,
        levels: np.ndarray,
        circuit: Circuit,
        *,
        rate_hz: float,
        speed: int = 0,
        trigger: np.ndarray | None = None,
        upset: TimingFault | None = None,
    ) -> Scene:
        """Queue `levels`, frames x lines on a scale of 16 bits, for when a timer is running.

        Six columns follow for each IMU, with what it reads as the frame ends: see `virtual_i2c`.
        `speed` is a multiple of real time, or 0 for as fast as it goes. An upset strikes when the
        program first wakes in the scene. After the last scene, its last frame stays on the pins.
        """
        about = {
            "period_us": round(1e6 / rate_hz),
            "speed": speed,
            "lines": [
                [pin, _DIRECT if channel is None else channel] for pin, channel in circuit.lines
            ],
            "select_pins": list(circuit.select_pins),
            "trigger_pin": circuit.trigger_pin,
            "upset": upset,
            "imus": [
                {**vars(imu), "address": imu.address, "column": 1 + len(circuit.lines) + 6 * at}
                for at, imu in enumerate(circuit.imus)
            ],
        }
        rows = np.column_stack([np.zeros(len(levels)) if trigger is None else trigger, levels])
        self._scenes += 1
        staged = self._folder / "next"
        staged.write_bytes(json.dumps(about).encode() + b"\n" + rows.astype("<u2").tobytes())
        return Scene(staged.replace(self._folder / f"scene-{self._scenes:08d}"), about["period_us"])
