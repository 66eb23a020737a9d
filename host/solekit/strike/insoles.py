"""A family of insoles: what each would read under a given force and centre of pressure.

Insoles differ most in how sharply the load passes from the heel's zone to the forefoot's. A model
that has seen only one kind mistakes that for the angle.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.signal import lfilter
from scipy.special import ndtr

from solekit.recordings import Floats
from solekit.signals import sampled_at
from solekit_sim.running import rocker_height_mm
from solekit_sim.sole import Cells, catchment, draw_sole, press

HALF_INCH_MM2 = 127.0

_PITCHES_DEG = np.sinh(np.linspace(-3.9, 3.9, 41)) * 1.8  # close together where the sole is flat
_LOADS_BW = np.array([0.02, 0.1, 0.3, 0.8, 1.6, 3.2])
_COPS_FRAC = np.linspace(0, 1, 41)
_POSES_FRAC = np.array([0.15, 0.75])  # standing on the heels, and on the forefeet


@dataclass(frozen=True, eq=False)
class Loading:
    """What the ground does to a foot, sample by sample."""

    force_bw: Floats  # in body weights
    cop_frac: Floats  # along the foot, from the heel
    pitch_deg: Floats


class Insole(Protocol):
    def shares(self, loading: Loading, rng: np.random.Generator) -> Floats:
        """Samples x (heel, fore), as shares of the force. Small sensors' do not sum to 1."""
        ...


@dataclass(frozen=True)
class Lever:
    """Whole zones, between which the load passes evenly over `width_frac` of the foot."""

    middle_frac: float
    width_frac: float

    def fore_share(self, cop_frac: Floats) -> Floats:
        return np.clip(0.5 + (cop_frac - self.middle_frac) / self.width_frac, 0, 1)

    def shares(self, loading: Loading, rng: np.random.Generator) -> Floats:
        fore = self.fore_share(loading.cop_frac)
        return np.column_stack([1 - fore, fore])


@dataclass(frozen=True)
class Patch:
    """Whole zones that meet at `boundary_frac`, under a Gaussian patch of load."""

    boundary_frac: float
    sd_frac: float

    def shares(self, loading: Loading, rng: np.random.Generator) -> Floats:
        fore = ndtr((loading.cop_frac - self.boundary_frac) / self.sd_frac)
        return np.column_stack([1 - fore, fore])


@dataclass(frozen=True)
class UnderSole:
    """Cells under the simulator's sole, which is tilted until it has the measured centre of
    pressure. If `rolled`, it has the shoe's measured pitch instead.

    `heel` and `fore` are each cell's (x_frac, y_frac). Without an area, cells are whole zones.
    Small ones are scaled as `calibrate` would, to carry the weight in two poses.
    """

    heel: tuple[tuple[float, float], ...]
    fore: tuple[tuple[float, float], ...]
    area_mm2: float | None = None
    misplaced_frac: float = 0.015  # the SD of where a cell ends up along the foot
    rolled: bool = False

    def shares(self, loading: Loading, rng: np.random.Generator) -> Floats:
        cops_frac, by_pitch = self._pressed(rng)
        by_cop = np.stack(
            [
                sampled_at(_COPS_FRAC, cop_frac, shares, hold_ends=True)
                for cop_frac, shares in zip(cops_frac, by_pitch, strict=True)
            ]
        )
        if self.area_mm2:
            posed = sampled_at(_POSES_FRAC, _COPS_FRAC, by_cop[2:4].mean(axis=0))
            gains = 1 / posed.sum(axis=1)
            by_cop, by_pitch = by_cop * gains, by_pitch * gains
        if self.rolled:  # a shoe's wedge tilts the sole against the markers
            table, axis, at = by_pitch, _PITCHES_DEG, rng.normal(0, 1.5) - loading.pitch_deg
        else:
            table, axis, at = by_cop, _COPS_FRAC, loading.cop_frac
        load_bw = loading.force_bw.clip(_LOADS_BW[0], _LOADS_BW[-1])
        lookup = RegularGridInterpolator((_LOADS_BW, axis), table)
        return lookup(np.column_stack([load_bw, at.clip(axis[0], axis[-1])]))

    def _pressed(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """One person's centre of pressure and zones, by load and by pitch with the toes down."""
        stiffness_bw_mm = 0.4 * rng.lognormal(0, 0.35)
        sole = draw_sole(rng, length_mm=275, width_mm=91, stiffness_n_mm=stiffness_bw_mm, rows=24)
        forward_mm, medial_mm = sole.points_mm.T
        inversion_deg = rng.uniform(0, 6) * np.interp(_PITCHES_DEG, (2, 12), (1, -0.3))
        gap_mm = (
            rocker_height_mm(forward_mm, sole.length_mm)
            - np.outer(np.tan(np.radians(_PITCHES_DEG)), forward_mm)
            + np.outer(np.tan(np.radians(inversion_deg)), medial_mm)
        )
        loads_bw = np.repeat(_LOADS_BW, len(_PITCHES_DEG))
        springs = press(sole, np.tile(gap_mm, (len(_LOADS_BW), 1)), loads_bw) / loads_bw[:, None]
        springs = springs.reshape(len(_LOADS_BW), len(_PITCHES_DEG), -1)

        places = np.array([*self.heel, *self.fore])
        places += rng.normal(0, self.misplaced_frac, places.shape) * (1, 3)
        areas_mm2 = np.full(len(places), self.area_mm2) if self.area_mm2 else None
        zones = np.repeat(np.eye(2), [len(self.heel), len(self.fore)], axis=0)
        felt = catchment(sole, Cells(places[:, 0], places[:, 1], areas_mm2)) @ zones
        return np.maximum.accumulate(springs @ forward_mm / sole.length_mm, axis=1), springs @ felt


@dataclass(frozen=True)
class Electronics:
    """What happens to the zones' forces on their way to a file."""

    rate_hz: float = 100.0
    gains: tuple[float, float] = (1.0, 1.0)
    exponent: float = 1.0  # below 1, a sensor levels off
    lag_s: float = 0.0
    unfelt_n: float = 0.0  # of each zone
    noise_n: float = 0.0

    @staticmethod
    def draw(rng: np.random.Generator) -> "Electronics":
        def sometimes(most: float) -> float:
            return max(0.0, rng.uniform(-most, most))

        return Electronics(
            rate_hz=rng.choice([50, 62.5, 100], p=[0.12, 0.08, 0.8]),
            gains=(rng.lognormal(0, 0.1), rng.lognormal(0, 0.1)),
            exponent=1 - sometimes(0.2),
            lag_s=sometimes(0.005),
            unfelt_n=sometimes(30),
            noise_n=sometimes(10),
        )

    def read(
        self, zones_n: Floats, rate_hz: float, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The times and forces that are recorded, of zones that are known at `rate_hz`."""
        lag_samples = self.lag_s * rate_hz
        zones_n = np.asarray(lfilter([1], [1 + lag_samples, -lag_samples], zones_n, axis=0))
        zones_n = (zones_n - self.unfelt_n).clip(0)
        usual_n = max(zones_n.max() / 3, 1.0)
        zones_n = usual_n * (zones_n / usual_n) ** self.exponent * self.gains
        known_s = np.arange(len(zones_n)) / rate_hz
        time_s = np.arange(rng.uniform(0, 1 / self.rate_hz), known_s[-1], 1 / self.rate_hz)
        read_n = sampled_at(time_s, known_s, zones_n, hold_ends=True)
        return time_s, read_n + rng.normal(0, self.noise_n, read_n.shape)


_HEEL, _BALL = (0.13, -0.12), (0.72, 0.05)

# The starter model is scored on these. It is trained on `draw_insole`'s.
NAMED_INSOLES: dict[str, Insole] = {
    "gentle": Lever(0.46, 0.52),
    "sharp": Lever(0.46, 0.30),
    "patch": Patch(0.45, 0.13),
    "halves": UnderSole(((0.2, 0),), ((0.72, 0),)),
    "rolled": UnderSole(((0.2, 0),), ((0.72, 0),), rolled=True),
    "two sensors": UnderSole((_HEEL,), (_BALL,), HALF_INCH_MM2),
    "four sensors": UnderSole((_HEEL,), ((0.67, -0.3), (0.73, 0.29), (0.9, 0.25)), HALF_INCH_MM2),
}


def draw_insole(kind: str, rng: np.random.Generator) -> Insole:
    """An insole like the named one, with its boundary or its sensors somewhere else."""
    if kind == "gentle":
        return Lever(rng.uniform(0.43, 0.50), rng.uniform(0.40, 0.58))
    if kind == "sharp":
        return Lever(rng.uniform(0.41, 0.52), rng.uniform(0.20, 0.40))
    if kind == "patch":
        return Patch(rng.uniform(0.41, 0.52), rng.uniform(0.08, 0.17))
    named = NAMED_INSOLES[kind]
    assert isinstance(named, UnderSole)
    area_mm2 = named.area_mm2 and named.area_mm2 * rng.uniform(0.5, 3)
    return UnderSole(
        named.heel, named.fore, area_mm2, 0.025 if area_mm2 else 0.05, rolled=named.rolled
    )
