"""How long a study will take: estimated from a few timed fits, and then from those it has done."""

import time
import timeit
from dataclasses import dataclass, field

import numpy as np

from solekit.augment.names import NETWORKS
from solekit.progress import Progress
from solekit.strike.examples import Examples
from solekit.study.design import Design, Split
from solekit.study.fit import Fit
from solekit.study.protocol import NONE, Pair, Protocol
from solekit.study.spaces import first_settings

_PROBE_ROWS = 2000
_GROWTH = {"mlp": 1.0, "rf": 1.15, "svm": 2.0, "xgb": 1.0}  # time goes as rows to this power
_TYPICAL_RATIO = 1.6  # the mean of the range that is searched
_TYPICAL_SETTINGS = 1.5  # what a searched model costs, as a multiple of the first trial's
_NETWORK_COST = 1.5  # of training a VAE or a GAN on any number of rows, in probe MLPs


def forecast_s(
    examples: Examples, bounds: np.ndarray, design: Design, protocol: Protocol, *, cores: int
) -> float:
    """The whole study's time on `cores` like this machine's, from a second of timing."""
    rows = np.resize(np.random.default_rng(0).permutation(len(examples.fsa_deg)), _PROBE_ROWS)
    least_s = {model: _time_fit(model, rows[:2], examples, bounds) for model in _GROWTH}
    probe_s = {model: _time_fit(model, rows, examples, bounds) for model in _GROWTH}
    size = np.array([len(split.train) for split in design.splits(protocol.trials)]) / _PROBE_ROWS
    total_s = 0.0
    for pair in protocol.pairs:
        model = pair.model
        work = (size * (1 + _TYPICAL_RATIO * bool(pair.stages))) ** _GROWTH[model]
        model_s = least_s[model] + work * max(0, probe_s[model] - least_s[model])
        networks_s = len(NETWORKS.intersection(pair.stages)) * _NETWORK_COST * probe_s["mlp"]
        total_s += (_TYPICAL_SETTINGS * model_s + networks_s).sum()
    return total_s / cores


def _time_fit(model: str, rows: np.ndarray, examples: Examples, bounds: np.ndarray) -> float:
    pair = Pair(NONE, model)
    task = Fit(pair, first_settings(pair), Split(rows, rows[::10]), seed=0).task(examples, bounds)
    return min(timeit.repeat(task, number=1, repeat=2))  # the first may load a library


@dataclass
class Countdown:
    """Reports each fit with the time left. Fits from the journal take no time, so do not count."""

    total: int
    progress: Progress
    recalled: int = 0
    fitted: int = 0
    first_fit_s: float = field(default=0, init=False)  # by then the workers have started

    def count(self, from_journal: bool) -> None:
        self.recalled += from_journal
        self.fitted += not from_journal
        done, activity = self.recalled + self.fitted, "Fitting"
        if self.fitted <= 1:
            self.first_fit_s = time.monotonic()
        else:
            each_s = (time.monotonic() - self.first_fit_s) / (self.fitted - 1)
            activity = f"Fitting, about {in_words(each_s * (self.total - done))} left"
        self.progress(activity, done, self.total)


def in_words(duration_s: float) -> str:
    for unit, unit_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if duration_s >= 2 * unit_s:
            return f"{duration_s / unit_s:.0f} {unit}"
    return f"{duration_s:.0f} s"
