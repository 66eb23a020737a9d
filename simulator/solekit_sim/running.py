"""Runners whose feet land at known angles, and roll over the cells of an insole.

The force of a step is the sum of two bells: the lower leg stopping, and the rest of the body
bouncing (the two-mass model of Clark, Ryan and Weyand 2017). Where that force acts follows from
the foot's pitch alone: a curved sole is pressed into a bed of springs. The constants are set
against the treadmill runs of Fukuchi, Fukuchi and Duarte 2017.
"""

from dataclasses import dataclass
from math import gamma

import numpy as np

from solekit_sim.sole import GRAVITY_M_S2, SIDES, Cells, Sole, catchment, draw_sole, press

# The conditions of Schranz et al. 2024, and the angle that a runner typically reaches in each.
STRIKE_CONDITIONS_DEG = {
    "extreme_forefoot": -11.0,
    "forefoot": -5.0,
    "midfoot": 3.0,
    "rearfoot": 16.0,
    "extreme_rearfoot": 26.0,
    "natural": None,  # the runner's habit
}

# The curve of a running shoe: the pitch at which each x_frac is the lowest point of the sole.
_ROCKER_X_FRAC = (0.00, 0.08, 0.22, 0.38, 0.58, 0.72, 0.85, 1.00)
_ROCKER_PITCH_DEG = (36.0, 22.0, 10.0, 3.0, -1.0, -6.5, -17.0, -40.0)
_LOWER_LEG_MASS_FRAC = 0.08
_EDGE_S = 0.3  # of flight at either end of a run, so that no step is cut


@dataclass(frozen=True)
class Runner:
    """A body, a pair of shoes, and a style."""

    body_mass_kg: float
    soles: dict[str, Sole]
    comfortable_speed_m_s: float
    habitual_fsa_deg: float
    step_time_scale: float
    stance_time_scale: float
    landing_speed_scale: float
    roll_time_scale: float
    midstance_pitch_deg: float
    shoe_wedge_deg: dict[str, float]  # tilts the sole against the markers, which no insole can see


@dataclass(frozen=True)
class Bout:
    """A stretch of running. Each array has one value a step."""

    runner: Runner
    speed_m_s: float
    sides: np.ndarray
    landing_s: np.ndarray
    period_s: np.ndarray
    stance_s: np.ndarray
    fsa_deg: np.ndarray
    landing_speed_m_s: np.ndarray
    roll_time_s: np.ndarray

    @property
    def contact_time_s(self) -> np.ndarray:
        """When each step's force passes 50 N, which is how a lab defines contact."""
        elapsed_s = np.linspace(0, 0.03, 151)
        force_n = _force_n(self, np.arange(self.sides.size)[:, None], elapsed_s)
        return self.landing_s + elapsed_s[np.argmax(force_n > 50, axis=1)]


def draw_runner(rng: np.random.Generator) -> Runner:
    """A recreational runner. About seven in ten land on the heel by habit."""
    body_mass_kg = float(np.clip(rng.normal(72, 9), 48, 105))
    length_mm = rng.normal(275, 12)
    stiffness_n_mm = 4.0 * body_mass_kg * rng.lognormal(0, 0.15)
    wedge_deg = rng.normal(0, 1.2)
    return Runner(
        body_mass_kg=body_mass_kg,
        soles={
            side: draw_sole(
                rng,
                length_mm=length_mm,
                width_mm=0.33 * length_mm,
                stiffness_n_mm=stiffness_n_mm,
                rows=24,
            )
            for side in SIDES
        },
        comfortable_speed_m_s=rng.uniform(2.5, 4.2),
        habitual_fsa_deg=rng.normal(18, 5) if rng.random() < 0.7 else rng.normal(1.5, 4),
        step_time_scale=rng.lognormal(0, 0.05),
        stance_time_scale=rng.lognormal(0, 0.06),
        landing_speed_scale=rng.lognormal(0, 0.15),
        roll_time_scale=rng.lognormal(0, 0.1),
        midstance_pitch_deg=rng.normal(-0.45, 0.6),
        shoe_wedge_deg={side: wedge_deg + rng.normal(0, 1.0) for side in SIDES},
    )


def plan_bout(runner: Runner, condition: str, duration_s: float, rng: np.random.Generator) -> Bout:
    """The steps of a run in one strike condition, near the runner's comfortable speed."""
    speed_m_s = runner.comfortable_speed_m_s * rng.lognormal(0, 0.06)
    period_s = (0.427 - 0.022 * speed_m_s) * runner.step_time_scale
    periods_s = rng.normal(period_s, 0.004, int(duration_s / period_s) + 1)
    landing_s = _EDGE_S + np.cumsum(periods_s) - periods_s
    count = np.count_nonzero(landing_s + periods_s < duration_s - _EDGE_S / 3)
    stance_frac = min(1.11 * speed_m_s**-0.38 * runner.stance_time_scale, 0.9)
    asymmetry_deg = np.resize(rng.normal(0, 1.2, 2), count)
    landing_speed_m_s = (0.55 + 0.2 * speed_m_s) * runner.landing_speed_scale
    return Bout(
        runner=runner,
        speed_m_s=speed_m_s,
        sides=np.resize(SIDES, count),
        landing_s=landing_s[:count],
        period_s=periods_s[:count],
        stance_s=stance_frac * periods_s[:count] * rng.lognormal(0, 0.02, count),
        fsa_deg=_aim_deg(runner, condition, rng) + asymmetry_deg + rng.normal(0, 1.4, count),
        landing_speed_m_s=landing_speed_m_s * rng.lognormal(0, 0.08, count),
        roll_time_s=0.028 * runner.roll_time_scale * rng.lognormal(0, 0.1, count),
    )


def record_bout(
    bout: Bout, cells: Cells, time_s: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """What each insole reads at `time_s`, as (samples, cells) in newtons, with 1% of noise."""
    step = np.maximum(np.searchsorted(bout.landing_s, time_s, side="right") - 1, 0)
    elapsed_s = time_s - bout.landing_s[step]
    in_stance = (elapsed_s > 0) & (elapsed_s < bout.stance_s[step])
    forces_n = {}
    for side, sole in bout.runner.soles.items():
        on = in_stance & (bout.sides[step] == side)
        felt_n = _roll_over(bout, side, step[on], elapsed_s[on]) @ catchment(sole, cells)
        forces_n[side] = np.zeros((time_s.size, cells.x_frac.size))
        forces_n[side][on] = felt_n * rng.normal(1, 0.01, felt_n.shape)
    return forces_n


def _aim_deg(runner: Runner, condition: str, rng: np.random.Generator) -> float:
    """Asked for a strike, a runner gets near it, and leans towards habit."""
    asked_deg = STRIKE_CONDITIONS_DEG[condition]
    if asked_deg is None:
        return runner.habitual_fsa_deg
    return asked_deg + 0.1 * (runner.habitual_fsa_deg - 13) + rng.normal(0, 2)


def _force_n(bout: Bout, step: np.ndarray, elapsed_s: np.ndarray) -> np.ndarray:
    """Two bells, whose impulse carries the body's weight for one step."""
    # A heel stops the leg at once. A forefoot lets it down on the calf, which takes longer.
    impact_s = np.interp(bout.fsa_deg[step], (-8, 5, 25), (0.095, 0.064, 0.062))
    leg_kg = _LOWER_LEG_MASS_FRAC * bout.runner.body_mass_kg
    impact_n_s = leg_kg * (bout.landing_speed_m_s[step] + GRAVITY_M_S2 * impact_s)
    bounce_n_s = bout.runner.body_mass_kg * GRAVITY_M_S2 * bout.period_s[step] - impact_n_s
    stance_s = bout.stance_s[step]
    impact_n = impact_n_s / impact_s * _bell(elapsed_s / impact_s, rise=3.5, fall=4.0)
    return impact_n + bounce_n_s / stance_s * _bell(elapsed_s / stance_s, rise=1.5, fall=2.1)


def _bell(phase: np.ndarray, *, rise: float, fall: float) -> np.ndarray:
    """A bell over phases 0 to 1, of area 1: the beta density."""
    phase = np.clip(phase, 0, 1)
    area = gamma(rise + 1) * gamma(fall + 1) / gamma(rise + fall + 2)
    return phase**rise * (1 - phase) ** fall / area


def _roll_over(bout: Bout, side: str, step: np.ndarray, elapsed_s: np.ndarray) -> np.ndarray:
    """The force on each spring of the sole as the foot lands, flattens, and lifts its heel."""
    sole = bout.runner.soles[side]
    phase = elapsed_s / bout.stance_s[step]
    landing = 1 / (1 + (elapsed_s / bout.roll_time_s[step]) ** 2.5)
    heel_drop_deg = 1.5 * np.exp(-(((elapsed_s - 0.05) / 0.03) ** 2))
    pitch_deg = (
        (bout.fsa_deg[step] + bout.runner.shoe_wedge_deg[side]) * landing
        + (bout.runner.midstance_pitch_deg + heel_drop_deg) * (1 - landing)
        - 22 * phase**4
    )
    inversion_deg = 8 * landing - 2 * phase  # the outer edge lands first, the big toe leaves last

    forward_mm, medial_mm = sole.points_mm.T
    gap_mm = (
        rocker_height_mm(forward_mm, sole.length_mm)
        + np.outer(np.tan(np.radians(pitch_deg)), forward_mm)
        + np.outer(np.tan(np.radians(inversion_deg)), medial_mm)
    )
    return press(sole, gap_mm, _force_n(bout, step, elapsed_s))


def rocker_height_mm(forward_mm: np.ndarray, length_mm: float) -> np.ndarray:
    x_frac = np.linspace(0, 1, 101)
    slope = -np.tan(np.radians(np.interp(x_frac, _ROCKER_X_FRAC, _ROCKER_PITCH_DEG)))
    return np.interp(forward_mm / length_mm, x_frac, np.cumsum(slope) * length_mm / 100)
