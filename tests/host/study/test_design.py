from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solekit.errors import SolekitError
from solekit.study.design import design_study
from solekit.study.protocol import DEFAULT, PAPER


def steps_of(runners, each=50):
    return np.repeat([f"r{n}" for n in range(runners)], each)


@given(st.lists(st.integers(1, 60), min_size=3, max_size=40), st.integers(0, 2**32 - 1))
def test_every_step_is_tested_once_by_fits_that_never_met_its_runner(steps, seed):
    runner = steps_of(len(steps), steps)
    design = design_study(runner, replace(DEFAULT, seed=seed))
    assert design.few
    assert design.many
    for experiment in design.experiments:
        for count, split in [(key[0], s) for key, draws in experiment.tests.items() for s in draws]:
            tested = set(runner[split.test])
            names, taken = np.unique(runner[split.train], return_counts=True)
            assert len(names) == count
            assert taken.max() <= DEFAULT.steps_per_runner
            assert tested.isdisjoint(names)
        for inner in experiment.tuning:
            assert set(runner[inner.train]).isdisjoint(runner[inner.test])
            assert tested.isdisjoint([*runner[inner.train], *runner[inner.test]])
    for splits in (design.by_runner, design.by_step):
        assert sorted(np.concatenate([split.test for split in splits])) == [*range(len(runner))]
        assert all(set(split.train).isdisjoint(split.test) for split in splits)


def test_with_24_runners_to_train_on_the_ranges_are_the_papers():
    design = design_study(steps_of(27), PAPER)
    assert design.counts == [*range(1, 25)]
    assert (design.few, design.many) == ([6, 7, 8, 9, 10], [20, 21, 22, 23, 24])
    assert len(design.experiments) == 1
    assert len(design.by_runner[0].train) == 24 * 50


def test_the_ranges_follow_the_number_of_runners():
    design = design_study(steps_of(14), PAPER)
    assert (design.few, design.many) == ([3, 4, 5], [10, 11, 12])
    assert design_study(steps_of(30), DEFAULT).counts == [1, 8, 15, 24]


@pytest.mark.parametrize(
    ("runner", "message"),
    [(steps_of(2), "at least three runners"), (steps_of(30, 2000), "steps_per_runner")],
)
def test_too_little_and_too_much_are_refused(runner, message):
    with pytest.raises(SolekitError, match=message):
        design_study(runner, PAPER)
