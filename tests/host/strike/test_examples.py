"""Matching labels to steps, and the perturbed copies of those steps."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solekit.errors import SolekitError
from solekit.gait.feature_sets import feature_bounds, feature_names
from solekit.strike.examples import gather_examples
from solekit.strike.matching import MATCH_WITHIN_S, match_times
from tests.host.strike.made_up import feature_table, only, with_forces

times = st.lists(st.integers(0, 400).map(lambda n: n * 0.003), unique=True, max_size=15)


@given(times, times.map(sorted))
def test_each_step_goes_to_the_nearest_label_that_wants_it(label_s, step_s):
    label_s, step_s = np.array(label_s), np.array(step_s)
    labels, steps = match_times(label_s, step_s)
    assert len(set(labels)) == len(set(steps)) == len(steps)
    apart_s = np.abs(np.subtract.outer(label_s, step_s))
    for label, step in zip(labels, steps, strict=True):
        assert apart_s[label, step] <= min(MATCH_WITHIN_S, apart_s[label].min() + 1e-9)
    if apart_s.size and apart_s.min() < MATCH_WITHIN_S:
        assert apart_s[labels, steps].min() == pytest.approx(apart_s.min())


def test_what_goes_unmatched_is_counted(runners):
    labels = runners.labels.copy()
    labels.loc[:2, "contact_time_s"] += 0.15
    examples = gather_examples(
        replace(runners, labels=labels.drop(index=[9, 10])), features="moore"
    )
    assert (examples.unmatched_labels, examples.unlabelled_steps) == (3, 5)
    assert len(examples.fsa_deg) == len(labels) - 5


def test_the_order_of_the_labels_does_not_matter(runners):
    shuffled = replace(runners, labels=runners.labels.sample(frac=1, random_state=0))
    assert len({gather_examples(each, features="onset").hash for each in (runners, shuffled)}) == 1


def test_swapped_sides_are_refused(runners):
    labels = runners.labels.replace({"side": {"left": "right", "right": "left"}})
    with pytest.raises(SolekitError, match="sides are not swapped"):
        gather_examples(replace(runners, labels=labels), features="onset")


@pytest.mark.parametrize("features", ["moore", "onset", "early"])
def test_signal_copies_are_like_their_steps_and_in_range(runners, features):
    examples = gather_examples(
        only(runners, "runner < 'sim03'"), features=features, signal_copies=2
    )
    copies, real = examples.copies, examples.features
    assert 1.9 * len(real) < len(copies.source) <= 2 * len(real)
    assert np.array_equal(copies.fsa_deg, examples.fsa_deg[copies.source])
    assert np.array_equal(copies.features, copies.features.clip(*feature_bounds(features).T))
    assert (copies.features != real[copies.source]).any(axis=1).all()
    assert np.corrcoef(copies.features[:, 2], real[copies.source, 2])[0, 1] > 0.8
    among_real = np.corrcoef(real.T, examples.fsa_deg)
    among_copies = np.corrcoef(copies.features.T, copies.fsa_deg)
    strong = np.abs(among_real) > 0.9
    assert strong[-1].sum() > 2
    assert among_copies[strong] == pytest.approx(among_real[strong], abs=0.2)


def test_only_heel_strikes_are_steepened_and_their_forefoot_loads_later(runners):
    examples = gather_examples(runners, features="onset", signal_copies=2, steeper=True)
    copies, column = examples.copies, feature_names("onset").index("time_to_fore_15")
    added_deg = copies.fsa_deg - examples.fsa_deg[copies.source]
    later = copies.features[:, column] - examples.features[copies.source, column]
    assert added_deg.min() == 0
    assert 10 < added_deg.max() <= 12
    assert examples.fsa_deg[copies.source][added_deg > 0].min() > 12
    # 8 degrees are 20 ms, of a stance of about a quarter of a second.
    assert later[added_deg > 8].mean() - later[added_deg == 0].mean() > 0.06


def test_copies_survive_preload_and_dropouts(runners):
    def spoil(name, force_n):
        spoilt = force_n + 20
        spoilt[200:210] = np.nan
        return spoilt

    examples = gather_examples(with_forces(runners, spoil), features="onset", signal_copies=1)
    assert examples.unmatched_labels > 0
    assert len(examples.copies.source) > 0.95 * len(examples.fsa_deg)


def test_ready_features_have_no_curves_to_perturb():
    with pytest.raises(SolekitError, match="holds ready features"):
        gather_examples(feature_table(), features="moore", signal_copies=1)
