"""How a person loads and moves each foot in the four tasks of the alignment paper.

A body and a box move, and Newton's second law gives the ground forces. Nothing here knows about
shoes or sensors.
"""

from dataclasses import dataclass

import numpy as np

from solekit_sim.sole import GRAVITY_M_S2, SIDES

# Lifts from the ground and from knuckle height, a lift to the side, and pushing and pulling.
TASKS = ("LL_GROUND", "LL_KNUCKLE", "LL_ASYM", "PushPull")

# How far the body's centre of mass sinks, and how far the box rises, in metres.
_SQUAT_M = {"LL_GROUND": 0.38, "LL_KNUCKLE": 0.06, "LL_ASYM": 0.08, "PushPull": 0.03}
_BOX_RISE_M = {"LL_GROUND": 0.9, "LL_KNUCKLE": 0.3, "LL_ASYM": 0.2, "PushPull": 0.0}
_BOX_FRICTION = 0.55


@dataclass(frozen=True)
class Lifter:
    """A body, a box, and a way of working."""

    body_mass_kg: float
    box_mass_kg: float
    cycle_s: float
    lean_deg: float  # standing; positive loads the toes
    reach_lean_deg: float  # added on reaching for the box
    squat_heel_lift_deg: float


@dataclass(frozen=True)
class FootMotion:
    """One foot over time. Forces are those of the ground on the foot."""

    vertical_n: np.ndarray
    shear_n: np.ndarray  # (frames, 2): forward and medial
    lean_deg: np.ndarray  # the foot's tilt on its cushioning; positive loads the toes
    eversion_deg: np.ndarray  # positive loads the medial edge
    heel_lift_deg: np.ndarray
    pivot_deg: np.ndarray  # about the ball of the foot; positive turns the toes inwards


def draw_lifter(rng: np.random.Generator) -> Lifter:
    """A young adult, with a box of 15% or 20% of their mass as in the paper."""
    body_mass_kg = round(float(np.clip(rng.normal(76, 13), 55, 105)), 1)
    return Lifter(
        body_mass_kg=body_mass_kg,
        box_mass_kg=body_mass_kg * rng.choice([0.15, 0.2]),
        cycle_s=rng.uniform(2.6, 3.6),
        lean_deg=rng.normal(-0.45, 0.15),
        reach_lean_deg=rng.uniform(0.7, 1.3),
        squat_heel_lift_deg=max(rng.normal(6, 7), 0.0),
    )


def perform(
    lifter: Lifter, task: str, time_s: np.ndarray, rng: np.random.Generator
) -> dict[str, FootMotion]:
    """One trial. Tempo and style differ from trial to trial, and drift within one."""

    def wander(size: float, *, fastest_hz: float = 0.8) -> np.ndarray:
        """Smooth noise with a standard deviation of `size`."""
        rates_hz, phases = rng.uniform(0.05, fastest_hz, 8), rng.uniform(0, 2 * np.pi, 8)
        return size / 2 * np.sin(2 * np.pi * rates_hz * time_s[:, None] + phases).sum(axis=1)

    def acceleration(position_m: np.ndarray) -> np.ndarray:
        return np.gradient(np.gradient(position_m, time_s), time_s)

    cycles = time_s / (lifter.cycle_s * rng.lognormal(0, 0.08)) + wander(0.04, fastest_hz=0.3)
    reach = np.sin(np.pi * cycles) ** 4  # 1 with the hands at the box's resting place
    # The box is picked up at one reach and put down at the next. A push follows a pull likewise.
    swing = np.tanh(4 * np.sin(np.pi * (cycles - 0.5)))
    holding = (1 + swing) / 2 * (task != "PushPull")
    turn = np.sin(np.pi * cycles) ** 3 * (task == "LL_ASYM")  # +1 to the left, -1 to the right
    push = np.sin(np.pi * cycles) ** 3 * (task == "PushPull")

    body_m_s2 = GRAVITY_M_S2 + acceleration(-_SQUAT_M[task] * reach + wander(3e-4, fastest_hz=2))
    box_m_s2 = GRAVITY_M_S2 + acceleration(-_BOX_RISE_M[task] * reach)
    vertical_n = lifter.body_mass_kg * body_m_s2 + lifter.box_mass_kg * holding * box_m_s2
    push_n = _BOX_FRICTION * lifter.box_mass_kg * GRAVITY_M_S2 * push
    forward_n = lifter.body_mass_kg * acceleration(0.04 * reach + wander(0.004)) + push_n
    leftward_n = lifter.body_mass_kg * acceleration(0.1 * turn + wander(0.003))
    left_share = 0.5 + 0.45 * np.tanh(rng.normal(0, 0.06) + wander(0.07) + 1.1 * turn)

    lean_deg = lifter.lean_deg + rng.normal(0, 0.08) + wander(0.25) + 0.3 * holding - 0.7 * push
    lean_deg += lifter.reach_lean_deg * rng.lognormal(0, 0.15) * reach * (task != "PushPull")
    squat = reach**2 * (task == "LL_GROUND")
    motions = {}
    for side, share, medial in zip(SIDES, (left_share, 1 - left_share), (-1, 1), strict=True):
        # Turning away from a foot lifts its heel, pivots it, and rolls it onto its inner edge.
        trailing = np.maximum(medial * turn, 0) ** 2
        splay_n = 0.06 * vertical_n * (1 + squat)  # legs that stand apart push outwards
        motions[side] = FootMotion(
            vertical_n=share * vertical_n,
            shear_n=share[:, None] * np.column_stack([forward_n, medial * leftward_n + splay_n]),
            lean_deg=lean_deg + wander(0.1),
            eversion_deg=wander(1.2) + rng.normal(0, 1.5) * squat + 5 * medial * turn,
            heel_lift_deg=lifter.squat_heel_lift_deg * rng.lognormal(0, 0.25) * squat
            + rng.uniform(15, 32) * trailing,
            pivot_deg=rng.uniform(10, 30) * trailing,
        )
    return motions
