"""What every reader yields: insoles, markers and force plates, in seconds, newtons and mm."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from solekit.layouts import Layout

Floats = NDArray[np.float64]

GRAVITY_M_S2 = 9.81  # for a person's weight

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")
SIDE_WORDS: dict[str, Side] = {"left": "left", "l": "left", "right": "right", "r": "right"}

Origin = Literal["recorded", "virtual", "simulated"]
"""A virtual insole is computed from a force plate; a simulated one, from a model of a runner."""


@dataclass(frozen=True, eq=False)
class Channel:
    """A further signal in a file, such as a trigger or an accelerometer, in the file's unit."""

    time_s: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Foot:
    """One insole's samples. Each foot has its own times, as each loses its own samples."""

    time_s: Floats
    """Strictly increasing. A lost sample is either absent or a row of NaN."""
    force_n: Floats
    """Frames x cells, in the order of `layout.cells`."""
    layout: Layout
    repeated_times: int = 0
    """Rows of the file that were left out because they repeated the time before."""

    @property
    def total_n(self) -> Floats:
        return self.force_n @ np.ones(self.force_n.shape[1])

    @property
    def zones_n(self) -> Floats:
        """Frames x (heel, fore). Raises `SolekitError` if the layout cannot tell them apart."""
        return self.force_n @ self.layout.zone_weights

    @property
    def cop_frac(self) -> Floats:
        """Frames x (x, y): the centre of pressure in the layout's frame, NaN without load."""
        moments = self.force_n @ np.column_stack([self.layout.x_frac, self.layout.y_frac])
        total_n = self.total_n
        return moments / np.where(total_n > 0, total_n, np.nan)[:, None]


@dataclass(frozen=True, eq=False)
class Imu:
    """A sensor on one shoe, at its own rate, in its own axes, on the insole's clock."""

    time_s: Floats
    """Strictly increasing. A lost sample is absent."""
    acc_g: Floats
    """Frames x 3. At rest it points up."""
    gyro_dps: Floats
    """Frames x 3, anticlockwise about the same axes, which are right-handed."""

    @property
    def rate_hz(self) -> float:
        """Unmoved by dropouts, and by times that are rounded to the millisecond."""
        intervals_s = np.diff(self.time_s)
        return float(1 / intervals_s[intervals_s < 1.75 * np.median(intervals_s)].mean())

    def part(self, kept: slice | NDArray[np.bool_]) -> "Imu":
        return Imu(self.time_s[kept], self.acc_g[kept], self.gyro_dps[kept])


@dataclass(frozen=True, eq=False)
class InsoleRecording:
    """One or two insoles on one clock."""

    name: str
    rate_hz: float
    feet: Mapping[Side, Foot]
    origin: Origin = "recorded"
    calibrated: bool = True
    """False for a log of raw counts, whose `force_n` then holds those counts."""
    channels: Mapping[str, Channel] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """A sentence for each thing that the reader found wrong with the file, or put right."""
    imu: Mapping[Side, Imu] = field(default_factory=dict)

    def without_imu(self) -> Self:
        """For work on pressure alone, which is several times as fast."""
        return replace(self, imu={})


@dataclass(frozen=True, eq=False)
class MarkerRecording:
    """Motion capture in the lab's own frame, evenly sampled."""

    name: str
    rate_hz: float
    time_s: Floats
    positions_mm: Mapping[str, Floats]
    """Frames x 3 for each marker, NaN in a gap."""
    channels: Mapping[str, Channel] = field(default_factory=dict)
    origin: Origin = "recorded"
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Plate:
    """One force plate or treadmill belt, in the lab frame. No offset has been removed.

    The centre of pressure follows from the force and the moment. Those two are linear in the
    load, so filter or zero them, and `dataclasses.replace` gives the centre of pressure to match.
    """

    name: str
    force_n: Floats
    """Frames x 3: the force of the ground on the foot, so upwards under load."""
    moment_nmm: Floats | None = None
    """Frames x 3, about the lab's origin. None where the file holds forces only."""
    up_axis: int = 2
    """0, 1 or 2 for X, Y or Z."""
    surface_mm: float = 0.0
    """The height of the plate's top."""
    corners_mm: Floats | None = None
    """4 x 3, in order around the plate."""
    side: Side | None = None
    """The foot, where the file names one."""

    @property
    def vertical_n(self) -> Floats:
        return self.force_n[:, self.up_axis]

    @property
    def cop_mm(self) -> Floats:
        """Frames x 3: the centre of pressure, NaN without load or without moments."""
        if self.moment_nmm is None:
            return np.full_like(self.force_n, np.nan)
        up = np.eye(3)[self.up_axis]
        load_n = np.where(self.vertical_n > 0, self.vertical_n, np.nan)
        moment_at_surface = self.moment_nmm - np.cross(self.surface_mm * up, self.force_n)
        return np.cross(up, moment_at_surface) / load_n[:, None] + self.surface_mm * up


@dataclass(frozen=True, eq=False)
class PlateRecording:
    """Force plates on one clock, evenly sampled."""

    name: str
    rate_hz: float
    time_s: Floats
    plates: tuple[Plate, ...]
    channels: Mapping[str, Channel] = field(default_factory=dict)
    origin: Origin = "recorded"
    notes: tuple[str, ...] = ()
