"""The study's steps, each a generator that yields fits and is sent their errors.

A procedure does not know where its fits run, or whether an earlier run has already done them.
So the result depends on neither, and resuming is just starting again.
"""

from collections.abc import Generator
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import optuna

from solekit.study.design import Experiment, Split
from solekit.study.fit import Fit
from solekit.study.protocol import NONE, Pair, Protocol
from solekit.study.spaces import Settings, first_settings, search_space

Errors = dict[str, float]  # the sum of squared errors of each test runner
T = TypeVar("T")
Procedure = Generator[list[Fit], list[Errors], T]

PLAIN_FOREST = Pair(NONE, "rf")
_MOST_RANDOM_TRIALS = 10  # Optuna's default, which would leave a short search no TPE at all


@dataclass(frozen=True)
class Outcome:
    pair: Pair
    settings: Settings
    errors: dict[tuple[int, int], Errors]  # by number of participants, and fold; the draws' mean


def tune_and_test(
    pair: Pair, experiment: Experiment, protocol: Protocol, seed: int
) -> Procedure[Outcome]:
    """Search the augmenter's and the model's settings together, then test the best."""
    random_trials = min(_MOST_RANDOM_TRIALS, max(2, protocol.trials // 3))
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    search = optuna.create_study(
        sampler=optuna.samplers.TPESampler(n_startup_trials=random_trials, seed=seed)
    )
    search.enqueue_trial(dict(first_settings(pair)))
    for _ in range(protocol.trials):
        trial = search.ask(search_space(pair))
        errors = yield [Fit(pair, trial.params, split, seed) for split in experiment.tuning]
        search.tell(trial, sum(sum(by_runner.values()) for by_runner in errors))

    best = search.best_params
    splits = experiment.test_splits
    errors = yield [Fit(pair, best, split, seed) for split in splits]
    by_split = dict(zip(splits, errors, strict=True))
    means = {key: _mean([by_split[s] for s in draws]) for key, draws in experiment.tests.items()}
    return Outcome(pair, best, means)


def _mean(draws: list[Errors]) -> Errors:
    return {name: fmean(errors[name] for errors in draws) for name in draws[0]}


def validate_forest(splits: list[Split], seed: int) -> Procedure[list[Errors]]:
    """One untuned forest, so that two ways to split the steps differ in nothing else."""
    return (yield [Fit(PLAIN_FOREST, first_settings(PLAIN_FOREST), s, seed) for s in splits])
