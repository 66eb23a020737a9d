"""`signal` augmentation: the forces of the same steps, as another insole could have read them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from solekit.gait.streams import SLOWEST_ANGLE_RATE_HZ
from solekit.layouts import load_layout
from solekit.recordings import Foot
from solekit.signals import sampled_at
from solekit.strike.insoles import Lever
from solekit_device.resampler import MAX_FORCE_CN

# Each copy of a foot's recording draws one sensor from these.
_BOUNDARY_SD = 0.04  # of the load, which a zone boundary that lies elsewhere gives to the other
_MOST_CROSSTALK = 0.06  # of each zone's load, which a stiff sole passes to the other
_MOST_BLUR_S = 0.016  # the SD of a Gaussian, which passes about 8 Hz
_MOST_LAG_S = 0.005  # the time constant of a soft sensor
_SPEED_SD = 0.12
_GAIN_SD = 0.12  # of both zones, as for a lighter or heavier runner
_ZONE_GAIN_SD = 0.1
_MOST_NOISE_N = 15.0

# A heel strike turns down at about 2 degrees in 5 ms (measured in the runs of Fukuchi et al.
# 2017). One that lands steeper has further to turn, so its forefoot takes the load later.
_ROLL_DEG_S = 400.0
_MOST_DELAY_S = 0.03
_STEEPENED_FROM_DEG = 12.0
_STEEPENED_SHARE = 0.25

_LONGEST_PAUSE_S = 1.0


@dataclass(frozen=True, eq=False)
class Strikes:
    """One foot's labelled steps, in time order."""

    contact_time_s: np.ndarray
    stance_duration_s: np.ndarray
    fsa_deg: np.ndarray


@dataclass(frozen=True, eq=False)
class Run:
    """One foot's heel and forefoot loads on an even clock, and the steps in them."""

    rate_hz: float
    zones_n: np.ndarray
    strikes: Strikes

    @staticmethod
    def of(foot: Foot, rate_hz: float, strikes: Strikes) -> "Run":
        """Gaps are bridged, pauses shortened, and the laces' preload taken off."""
        zones_n = foot.zones_n
        present = ~np.isnan(zones_n.sum(axis=1))
        time_s, zones_n = foot.time_s[present], zones_n[present]
        clock_s = np.diff(time_s, prepend=time_s[0]).clip(max=_LONGEST_PAUSE_S).cumsum()
        even_n = sampled_at(
            np.arange(0, clock_s[-1], 1 / rate_hz), clock_s, zones_n, hold_ends=True
        )
        contact_time_s = np.interp(strikes.contact_time_s, time_s, clock_s)
        return Run(
            rate_hz,
            even_n - np.quantile(even_n, 0.25, axis=0),  # a foot is in the air for longer
            Strikes(contact_time_s, strikes.stance_duration_s, strikes.fsa_deg),
        )

    @property
    def time_s(self) -> np.ndarray:
        return np.arange(len(self.zones_n)) / self.rate_hz

    @property
    def foot(self) -> Foot:
        return Foot(self.time_s, self.zones_n, load_layout("two-zone"))


def perturb(run: Run, rng: np.random.Generator) -> Run:
    """Change zone boundary, bandwidth, lag, speed, sampling phase, gain and noise. Angles stay."""
    share = _fore_share(run.zones_n)
    on_both_zones = np.minimum(1, 8 * np.minimum(share, 1 - share))
    share += rng.normal(0, _BOUNDARY_SD) * on_both_zones
    crosstalk = max(0, rng.uniform(-_MOST_CROSSTALK, _MOST_CROSSTALK))  # none, half of the time
    zones_n = _with_share(run.zones_n, share + crosstalk * (1 - 2 * share))

    blur_samples = max(0.1, rng.uniform(0, _MOST_BLUR_S) * run.rate_hz)
    zones_n = gaussian_filter1d(zones_n, blur_samples, axis=0)
    lag_samples = rng.uniform(0, _MOST_LAG_S) * run.rate_hz
    zones_n = np.asarray(lfilter([1], [1 + lag_samples, -lag_samples], zones_n, axis=0))

    speed, phase_s = _factor(rng, _SPEED_SD), rng.uniform(0, 1 / run.rate_hz)
    read_at_s = np.arange(phase_s, run.time_s[-1], speed / run.rate_hz)
    zones_n = sampled_at(read_at_s, run.time_s, zones_n, hold_ends=True)

    zones_n *= _factor(rng, _GAIN_SD) * np.array([_factor(rng, _ZONE_GAIN_SD) for _ in range(2)])
    zones_n += rng.normal(0, rng.uniform(0, _MOST_NOISE_N), zones_n.shape)

    before = run.strikes
    strikes = Strikes(
        (before.contact_time_s - phase_s) / speed, before.stance_duration_s / speed, before.fsa_deg
    )
    return Run(run.rate_hz, zones_n.clip(-MAX_FORCE_CN / 100, MAX_FORCE_CN / 100), strikes)


def steepen(run: Run, rng: np.random.Generator) -> Run:
    """Let some heel strikes land up to 12 degrees steeper, to teach angles beyond the data's."""
    strikes, time_s = run.strikes, run.time_s
    count = len(strikes.fsa_deg)
    chosen = (strikes.fsa_deg > _STEEPENED_FROM_DEG) & (rng.random(count) < _STEEPENED_SHARE)
    delay_s = chosen * rng.uniform(0, _MOST_DELAY_S, count)

    step = np.maximum(np.searchsorted(strikes.contact_time_s, time_s) - 1, 0)
    elapsed_s = (time_s - strikes.contact_time_s[step]).clip(0)
    # The foot has caught up by the time it pushes off.
    remaining = np.interp(elapsed_s / strikes.stance_duration_s[step], (0.2, 0.8), (1, 0))
    earlier_s = time_s - np.minimum(delay_s[step] * remaining, elapsed_s)
    share = _fore_share(sampled_at(earlier_s, time_s, run.zones_n, hold_ends=True))

    fsa_deg = strikes.fsa_deg + _ROLL_DEG_S * delay_s
    steeper = Strikes(strikes.contact_time_s, strikes.stance_duration_s, fsa_deg)
    return Run(run.rate_hz, _with_share(run.zones_n, share), steeper)


def vary(run: Run, rng: np.random.Generator) -> Run:
    """Now and then a jog, a light runner, sharper zones or a slower insole, as in the family.

    A user's model is for their own insole, so the zones change less than across the family.
    """
    zones_n, rate_hz, slowness = run.zones_n, run.rate_hz, 1.0
    if rng.random() < 0.3:
        slowness = rng.uniform(1.1, 1.6)
    if rng.random() < 0.2:
        zones_n = zones_n * rng.uniform(0.4, 0.8)
    if rng.random() < 0.3:
        sharper = Lever(middle_frac=0.5, width_frac=rng.uniform(0.7, 1))  # of the present change
        zones_n = _with_share(zones_n, sharper.fore_share(_fore_share(zones_n)))
    if rng.random() < 0.15:
        rate_hz = min(rate_hz, SLOWEST_ANGLE_RATE_HZ)
    read_at_s = np.arange(0, run.time_s[-1], 1 / (rate_hz * slowness))
    zones_n = sampled_at(read_at_s, run.time_s, zones_n, hold_ends=True) / slowness**0.7
    before = run.strikes
    strikes = Strikes(
        before.contact_time_s * slowness, before.stance_duration_s * slowness, before.fsa_deg
    )
    return Run(rate_hz, zones_n, strikes)


def _factor(rng: np.random.Generator, sd: float) -> float:
    return float(np.exp(sd * np.clip(rng.normal(), -2, 2)))


def _fore_share(zones_n: np.ndarray) -> np.ndarray:
    loads_n = zones_n.clip(0)
    return loads_n[:, 1] / np.maximum(loads_n.sum(axis=1), 1e-9)


def _with_share(zones_n: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The same total force, with this share of the load on the forefoot."""
    moved_n = (share.clip(0, 1) - _fore_share(zones_n)) * zones_n.clip(0).sum(axis=1)
    return zones_n + np.outer(moved_n, (-1, 1))
