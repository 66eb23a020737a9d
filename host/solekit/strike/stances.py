"""Stances that a lab measured, and the same stances in other bodies, at other paces and angles."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from solekit.gait.contacts import CONTACT_N
from solekit.layouts import load_layout
from solekit.recordings import Floats, Foot, InsoleRecording
from solekit.strike.insoles import Electronics, Insole, Loading
from solekit_sim.sole import GRAVITY_M_S2

RATE_HZ = 300.0
_BEFORE, _SAMPLES = 30, 160  # each stance has a row, with some flight before and after it
_TIME_S = np.arange(_SAMPLES) / RATE_HZ

# In the runs of Fukuchi et al. 2017, each degree more delays the forefoot's load by about 1.6 ms.
_ROLL_DEG_S = 600.0
_BALL_FRAC = 0.76


@dataclass(frozen=True, eq=False)
class Stances:
    """One foot's steps in one run. The curves are steps x samples."""

    runner: str
    body_mass_kg: float
    contact_s: Floats  # within its row
    fsa_deg: Floats
    force_bw: Floats
    cop_frac: Floats
    pitch_deg: Floats
    slowness: float = 1.0  # by which time is stretched

    def some(self, count: int, rng: np.random.Generator) -> "Stances":
        rows = rng.permutation(len(self.fsa_deg))[:count]
        arrays = ("contact_s", "fsa_deg", "force_bw", "cop_frac", "pitch_deg")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def steeper(self, by_deg: Floats) -> "Stances":
        """A heel that lands steeper has further to turn, so the load rolls forward later."""
        elapsed_s = (_TIME_S - self.contact_s[:, None]).clip(0)
        remaining = np.interp(elapsed_s, (0.05, 0.18), (1, 0))  # it has caught up by push-off
        earlier_s = _TIME_S - np.minimum(by_deg[:, None] / _ROLL_DEG_S * remaining, elapsed_s)
        return replace(
            self,
            fsa_deg=self.fsa_deg + by_deg,
            cop_frac=_each_at(earlier_s, self.cop_frac),
            pitch_deg=_each_at(earlier_s, self.pitch_deg),
        )

    def on_tiptoe(self, by_deg: Floats) -> "Stances":
        """A forefoot that lands steeper lets the heel down less, and from 10 degrees not at all."""
        lifted = (by_deg[:, None] / 10).clip(max=1)
        return replace(
            self,
            fsa_deg=self.fsa_deg - by_deg,
            cop_frac=self.cop_frac + lifted * (_BALL_FRAC - self.cop_frac).clip(0),
            pitch_deg=self.pitch_deg - by_deg[:, None],
        )

    def slower(self, slowness: float, sitting_back_frac: float) -> "Stances":
        """A jogger's stance is longer and lighter, and rests more on the heel."""
        elapsed_s = _TIME_S - self.contact_s[:, None]
        back_frac = sitting_back_frac * np.interp(
            elapsed_s, (0, 0.04, 0.09, 0.24), (0, 0.4, 1, 0.5)
        )
        return replace(
            self,
            slowness=slowness,
            force_bw=self.force_bw / slowness**0.7,
            cop_frac=self.cop_frac - back_frac * (self.cop_frac < _BALL_FRAC - 0.04),
        )

    def smoothed(self, sd_s: float) -> "Stances":
        """As a lab's filter leaves them. The contact comes early, and the angle is taken then."""
        force_bw, moment = (
            gaussian_filter1d(curve, sd_s * RATE_HZ)
            for curve in (self.force_bw, self.force_bw * self.cop_frac)
        )
        contact_bw = CONTACT_N / (self.body_mass_kg * GRAVITY_M_S2)
        early_s = _crossing_s(self.force_bw, contact_bw) - _crossing_s(force_bw, contact_bw)
        times_s = np.column_stack([self.contact_s, self.contact_s - early_s])
        return replace(
            self,
            contact_s=self.contact_s - early_s,
            fsa_deg=self.fsa_deg + np.diff(_each_at(times_s, self.pitch_deg))[:, 0],
            force_bw=force_bw,
            cop_frac=moment / force_bw.clip(1e-9),
        )

    def recorded(
        self, insole: Insole, electronics: Electronics, rng: np.random.Generator
    ) -> tuple[InsoleRecording, Floats]:
        """One stance after another on a left foot, and the time of each contact."""
        loading = Loading(self.force_bw.ravel(), self.cop_frac.ravel(), self.pitch_deg.ravel())
        force_n = loading.force_bw * self.body_mass_kg * GRAVITY_M_S2
        zones_n = force_n[:, None] * insole.shares(loading, rng)
        foot = Foot(
            *electronics.read(zones_n, RATE_HZ / self.slowness, rng), load_layout("two-zone")
        )
        contact_s = self.contact_s + np.arange(len(self.contact_s)) * _SAMPLES / RATE_HZ
        recording = InsoleRecording(self.runner, electronics.rate_hz, {"left": foot})
        return recording, contact_s * self.slowness


def read_stances(folder: Path) -> list[Stances]:
    """From `steps.csv`, `stance_300hz.csv.gz` and `motion/`, as docs/training.md describes them."""
    steps = pd.read_csv(folder / "steps.csv", index_col="step_id")
    samples = pd.read_csv(folder / "stance_300hz.csv.gz")
    first = (steps["contact_time_s"].to_numpy() * RATE_HZ).astype(int) - _BEFORE
    row = steps.index.get_indexer(pd.Index(samples["step_id"]))
    column = samples["sample"].to_numpy() - first[row]
    force_n, cop_frac = np.zeros((len(steps), _SAMPLES)), np.full((len(steps), _SAMPLES), np.nan)
    force_n[row, column], cop_frac[row, column] = samples["force_n"], samples["cop_along"]
    cop_frac = pd.DataFrame(cop_frac).ffill(axis=1).bfill(axis=1).to_numpy()

    found = []
    for name, run in steps.reset_index().groupby("recording"):
        motion = pd.read_csv(folder / "motion" / f"{name}.csv.gz")
        for side, foot in run.groupby("side"):
            rows, body_mass_kg = foot.index.to_numpy(), foot["body_mass_kg"].iloc[0]
            start_s = first[rows] / RATE_HZ
            toes_down_deg = motion[f"{side}_about_y_deg"]
            found.append(
                Stances(
                    runner=foot["runner"].iloc[0],
                    body_mass_kg=body_mass_kg,
                    contact_s=foot["contact_time_s"].to_numpy() - start_s,
                    fsa_deg=foot["fsa_deg"].to_numpy(),
                    force_bw=force_n[rows] / (body_mass_kg * GRAVITY_M_S2),
                    cop_frac=cop_frac[rows],
                    pitch_deg=-np.interp(
                        start_s[:, None] + _TIME_S, motion["time_s"], toes_down_deg
                    ),
                )
            )
    return found


def _each_at(times_s: Floats, curves: Floats) -> Floats:
    return np.array([np.interp(at, _TIME_S, of) for at, of in zip(times_s, curves, strict=True)])


def _crossing_s(curves: Floats, level: float) -> Floats:
    rows, after = np.arange(len(curves)), np.argmax(curves > level, axis=1)
    above, below = curves[rows, after], curves[rows, after - 1]
    return (after - (above - level) / (above - below)) / RATE_HZ
