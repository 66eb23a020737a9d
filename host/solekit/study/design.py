"""Which steps each fit trains on and is tested on. Every pair gets the same ones."""

from dataclasses import dataclass

import numpy as np

from solekit.errors import SolekitError
from solekit.study.protocol import Protocol

# An SVM's time grows with the square of its rows, which augmenting multiplies by up to six.
MOST_TRAINING_STEPS = 50_000

# Participants in Schranz et al.: all, those of their Table 2, and where their curves level off.
_ALL, _FEW, _MANY, _PLATEAU = 24, (6, 10), (20, 24), 15


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray  # indices of steps
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Experiment:
    """One search for settings, and the tests of the settings that it finds."""

    tuning: list[Split]
    tests: dict[tuple[int, int], list[Split]]  # the draws for each number of participants and fold

    @property
    def test_splits(self) -> list[Split]:
        return [split for draws in self.tests.values() for split in draws]


@dataclass(frozen=True, eq=False)
class Design:
    experiments: list[Experiment]
    counts: list[int]  # of participants; the last is all that every fold can offer
    few: list[int]  # the counts that Table 2 of Schranz et al. would cover
    many: list[int]  # and their Table 1
    by_runner: list[Split]
    by_step: list[Split]  # ungrouped: a runner's steps are on both sides

    @property
    def folds(self) -> int:
        return len(self.by_runner)

    def splits(self, trials: int) -> list[Split]:
        """One for each fit of one pair."""
        return [s for each in self.experiments for s in each.tuning * trials + each.test_splits]


def design_study(runner: np.ndarray, protocol: Protocol) -> Design:
    rng = np.random.default_rng(protocol.seed)
    names = np.unique(runner)
    sample = _sample_steps(runner, protocol.steps_per_runner, rng)
    held_out = _deal(names, protocol.folds, rng)
    most = len(names) - len(held_out[0])
    _require_size(len(names), most, len(sample))

    def steps_of(runners: np.ndarray) -> np.ndarray:
        return sample[np.isin(runner[sample], runners)]

    def scaled(count: float) -> int:
        return max(1, round(count * most / _ALL))

    four = {1, scaled(sum(_FEW) / 2), scaled(_PLATEAU), most}
    counts = list(range(1, most + 1)) if protocol.every_count else sorted(four)
    by_runner, experiments = [], []
    for fold, tested in enumerate(held_out):
        others = rng.permutation(np.setdiff1d(names, tested))
        test = np.flatnonzero(np.isin(runner, tested))
        by_runner.append(Split(steps_of(others), test))
        tuning = [
            Split(steps_of(np.setdiff1d(others, inner)), steps_of(inner))
            for inner in (_deal(others, protocol.inner_folds, rng) if protocol.inner_folds else [])
        ]
        # A draw's smaller groups lie within its larger ones, which makes for a smoother curve.
        orders = [others, *(child.permutation(others) for child in rng.spawn(protocol.draws - 1))]
        tests = {
            (count, fold): [
                Split(steps_of(order[:count]), test)
                for order in orders[: 1 if count == most else None]
            ]
            for count in counts
        }
        experiments.append(Experiment(tuning, tests))
    if not protocol.inner_folds:
        tests = {key: draws for each in experiments for key, draws in each.tests.items()}
        experiments = [Experiment(by_runner, tests)]

    shuffled = _deal(np.arange(len(runner)), len(held_out), rng)
    return Design(
        experiments=experiments,
        counts=counts,
        few=[count for count in counts if scaled(_FEW[0]) <= count <= scaled(_FEW[1])],
        many=[count for count in counts if count >= scaled(_MANY[0])],
        by_runner=by_runner,
        by_step=[Split(np.setdiff1d(sample, test), test) for test in shuffled],
    )


def _deal(items: np.ndarray, folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Random folds of equal size, the larger ones first, and none of them empty."""
    return np.array_split(rng.permutation(items), min(folds, len(items)))


def _sample_steps(runner: np.ndarray, each: int | None, rng: np.random.Generator) -> np.ndarray:
    chosen = [rng.permutation(np.flatnonzero(runner == name))[:each] for name in np.unique(runner)]
    return np.sort(np.concatenate(chosen))


def _require_size(runners: int, training_runners: int, steps: int) -> None:
    if training_runners < 2:
        raise SolekitError(
            f"With {runners} runner{'s' * (runners > 1)}, a fold has {training_runners} to train "
            "on, and tuning needs two. A study needs at least three runners and three folds."
        )
    if steps > MOST_TRAINING_STEPS:
        raise SolekitError(
            f"The study would train on {steps:,} steps, and its limit is {MOST_TRAINING_STEPS:,}.",
            "Take fewer with `steps_per_runner`.",
        )
