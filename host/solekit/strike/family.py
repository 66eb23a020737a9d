"""Labelled steps of many runners in many insoles, made from stances that a lab measured."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from solekit.gait.detection import firmware_steps
from solekit.gait.feature_sets import feature_names
from solekit.gait.streams import STANDARD_RATE_HZ
from solekit.strike.insoles import Electronics, Insole, draw_insole
from solekit.strike.matching import match_times
from solekit.strike.stances import Stances

FEATURES = "onset"


class _Mix(NamedTuple):
    """A kind's share of the family, and the shares of its runs that are changed in each way."""

    share: float
    jogging: float
    smoothed: float
    worn: bool = False  # whether it stands for commercial insoles


# Worn insoles change over sharply. Gentle ones come from force plates, which labs often filter.
# One step seldom shows which kind it came from, so each kind pulls the fit its own way. `sharp`
# lies at the end of the range, and needs the largest share to hold its own.
_MIXES = {
    "gentle": _Mix(0.21, jogging=0.2, smoothed=0.8),
    "sharp": _Mix(0.46, jogging=0.25, smoothed=0.0, worn=True),
    "patch": _Mix(0.10, jogging=0.8, smoothed=0.0, worn=True),
    "halves": _Mix(0.02, jogging=0.2, smoothed=0.3),
    "rolled": _Mix(0.05, jogging=0.2, smoothed=0.0),
    "two sensors": _Mix(0.08, jogging=0.3, smoothed=0.0),
    "four sensors": _Mix(0.08, jogging=0.3, smoothed=0.0),
}
_STEPS_AN_INSOLE = 8
# Stretching time alone overstates a jogger's angle by this much, going by the median features and
# angles of real joggers in Moticon insoles. docs/results.md has that table.
_JOGGERS_FLATTER_DEG = 3.0


def family_steps(measured: Sequence[Stances], *, insoles_a_foot: int, seed: int) -> pd.DataFrame:
    """A few steps in each of many insoles: their `runner`, `kind`, `fsa_deg` and features."""
    rng, tables = np.random.default_rng(seed), []
    for stances in measured:
        for kind in rng.choice(list(_MIXES), insoles_a_foot, p=[m.share for m in _MIXES.values()]):
            varied = _varied(stances.some(_STEPS_AN_INSOLE, rng), _MIXES[kind], rng)
            steps = _steps(varied, draw_insole(kind, rng), Electronics.draw(rng), rng)
            tables.append(steps.assign(kind=kind))
    return pd.concat(tables, ignore_index=True)


def steps_in(
    insole: Insole, measured: Iterable[Stances], electronics: Electronics, seed: int
) -> pd.DataFrame:
    """Every stance as it is, in one insole."""
    rng = np.random.default_rng(seed)
    tables = [_steps(stances, insole, electronics, rng) for stances in measured]
    return pd.concat(tables, ignore_index=True)


def _varied(stances: Stances, mix: _Mix, rng: np.random.Generator) -> Stances:
    """The same foot on another body, at another pace, and at times landing more steeply."""
    fsa_deg = stances.fsa_deg
    jogging, smoothed = rng.random() < mix.jogging, rng.random() < mix.smoothed
    if rng.random() < (0.6 if smoothed else 0.0 if jogging else 0.2):
        stances = stances.steeper((fsa_deg > 14) * rng.uniform(0, 16, len(fsa_deg)))
    if rng.random() < (0.6 if smoothed else 0.3):
        stances = stances.on_tiptoe((fsa_deg < 2) * rng.uniform(0, 14, len(fsa_deg)))
    if jogging:
        slowness = rng.uniform(1.1, 1.7)
        stances = stances.slower(slowness, 0 if smoothed else rng.uniform(0, 0.2))
        flatter_deg = mix.worn * np.interp(slowness, (1, 1.3), (0, _JOGGERS_FLATTER_DEG))
        stances = replace(stances, fsa_deg=stances.fsa_deg - flatter_deg)
    else:
        stances = stances.slower(rng.uniform(0.85, 1.1), rng.normal(0, 0.02))
    if rng.random() < 0.3:
        stances = replace(stances, body_mass_kg=np.exp(rng.uniform(np.log(25), np.log(110))))
    return stances.smoothed(rng.uniform(0.004, 0.016)) if smoothed else stances


def _steps(
    stances: Stances, insole: Insole, electronics: Electronics, rng: np.random.Generator
) -> pd.DataFrame:
    recording, contact_s = stances.recorded(insole, electronics, rng)
    found = firmware_steps(recording, rate_hz=STANDARD_RATE_HZ, features=FEATURES)
    labels, steps = match_times(contact_s, found["contact_time_s"].to_numpy())
    columns = {name: found[name].to_numpy()[steps] for name in feature_names(FEATURES)}
    return pd.DataFrame(columns | {"runner": stances.runner, "fsa_deg": stances.fsa_deg[labels]})
