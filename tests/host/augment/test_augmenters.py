import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV

from solekit.augment import Augmented, make_augmenter
from solekit.augment.fisher import FisherSpace
from solekit.augment.jitter import Jitter
from solekit.augment.pattern_mixing import PatternMixing
from solekit.augment.smote import Smote
from solekit.errors import SolekitError

NAMES = ["jit", "pm", "smote", "vae", "gan", "jit+pm+gan"]
BOUNDS = np.array([(0, 1)] * 6 + [(0, np.inf)] * 2 + [(-np.inf, np.log(100))] * 2)


@pytest.fixture(scope="module")
def real(shared_data):
    steps = pd.read_csv(shared_data / "running" / "steps.csv").sample(1200, random_state=0)
    return steps.iloc[:, -10:].to_numpy(), steps["fsa_deg"].to_numpy()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", NAMES)
def test_new_rows_stay_in_range_and_keep_the_real_correlations(name, real):
    features, fsa_deg = make_augmenter(name, bounds=BOUNDS, random_state=0).fit(*real).sample(6000)
    assert ((BOUNDS[:, 0] <= features) & (features <= BOUNDS[:, 1])).all()

    old, new = np.column_stack(real), np.column_stack([features, fsa_deg])
    change = np.abs(np.corrcoef(new.T) - np.corrcoef(old.T))
    assert change.max() < 0.15
    assert change.mean() < 0.05
    assert new.std(axis=0) == pytest.approx(old.std(axis=0), rel=0.15)
    assert np.isin(fsa_deg.round(6), real[1]).mean() < 0.05  # new steps, not repeats


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_fixes_the_rows_and_the_real_ones_come_first(name, real):
    X, y = real[0].copy(), real[1].copy()
    first, again, other = (
        make_augmenter(name, bounds=BOUNDS, ratio=5, random_state=seed).fit_resample(X, y)[0]
        for seed in (1, 1, 2)
    )
    assert first.shape == (6 * len(X), 10)
    assert np.array_equal(first[: len(X)], real[0])
    assert np.array_equal(X, real[0])
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("name", ["smote", "vae", "gan"])
def test_a_curve_is_learnt_that_no_gaussian_could_give(name, rng):
    X = rng.uniform(-1, 1, (1000, 2))
    y = 20 * X[:, 0] ** 2 + rng.normal(0, 0.5, 1000)
    features, fsa_deg = make_augmenter(name, random_state=0).fit(X, y).sample(2000)
    assert np.corrcoef(features[:, 0] ** 2, fsa_deg)[0, 1] > 0.8


@pytest.mark.parametrize("name", NAMES)
def test_identical_steps_give_the_same_step_again(name):
    X, y = np.array([[0.0, 1.0]]), np.array([7.0])
    augmenter = make_augmenter(name, bounds=[(0, 1)] * 2, ratio=3, random_state=0)
    assert np.column_stack(augmenter.fit_resample(X, y)) == pytest.approx(
        np.tile([0, 1, 7], (4, 1))
    )


@given(
    arrays(float, (8, 3), elements=st.sampled_from([0, 1]) | st.floats(0, 1)), st.floats(-50, 50)
)
def test_fishers_z_is_finite_and_reversible_on_the_bounds_too(rows, far):
    space = FisherSpace.of(rows, np.array([(0, 1), (0, np.inf), (-np.inf, np.inf)]))
    assert space.decode(space.encode(rows)) == pytest.approx(rows, abs=1e-9)
    bounded, one_sided, _ = space.decode(np.full((1, 3), far))[0]
    assert 0 <= bounded <= 1
    assert one_sided >= 0


def test_a_feature_with_one_bound_keeps_its_open_end(rng):
    X = rng.uniform(0, 1.2, (500, 1))
    features, _ = Jitter(bounds=[(0, np.inf)], random_state=0).fit(X, X[:, 0]).sample(2000)
    assert features.min() == 0
    assert features.max() > 1.2


def test_bounded_noise_narrows_towards_a_bound_where_clipping_would_pile_up():
    X = np.tile([[0.5], [0.95]], (2000, 1))
    y = np.tile([-20.0, 20.0], 2000)
    features, fsa_deg = Jitter(bounds=[(0, 1)], noise=0.1, random_state=0).fit(X, y).sample(4000)
    slope_of_tanh = 1 - (0.9 * 0.98) ** 2
    narrowing = features[fsa_deg > 0].std() / features[fsa_deg < 0].std()
    assert narrowing == pytest.approx(slope_of_tanh, rel=0.1)


def test_jitter_and_mixing_scale_the_variance_as_their_formulas_say(rng):
    X, y = rng.normal(0, [1, 100], (20_000, 2)), rng.normal(size=20_000)
    jittered, _ = Jitter(noise=0.5, random_state=0).fit(X, y).sample(20_000)
    assert jittered.var(axis=0) / X.var(axis=0) == pytest.approx(1 + 0.5**2, rel=0.03)
    mixed, _ = PatternMixing(alpha_mean=0.7, alpha_sd=0.3, random_state=0).fit(X, y).sample(20_000)
    expected = 0.7**2 + 0.3**2 + 2 * 0.3**2
    assert mixed.var(axis=0) / X.var(axis=0) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(("balance", "rare_share"), [(0, 0.15), (1, 0.5)])
def test_smote_favours_rare_angles_and_never_bridges_clusters(balance, rare_share, rng):
    y = np.repeat([-5.0, 20.0], [150, 850]) + rng.normal(0, 0.1, 1000)
    _, fsa_deg = Smote(balance=balance, random_state=0).fit(y[:, None], y).sample(5000)
    assert np.mean(fsa_deg < 0) == pytest.approx(rare_share, abs=0.03)
    assert not ((fsa_deg > -4) & (fsa_deg < 19)).any()


def test_each_stage_of_a_chain_learns_from_all_that_came_before(rng):
    X, y = rng.normal(size=(50, 2)), rng.normal(size=50)
    chain = make_augmenter(" Signal + jit+PM", ratio=2, random_state=0)
    features, _ = chain.fit_resample(X, y, copies=(X + 100, y))
    assert len(features) == 150
    assert len(chain.rows_) == 250
    assert np.array_equal(chain.rows_[:50, :2], X)
    assert np.unique(chain.rows_[50:150, 0].round(6)) == pytest.approx(np.sort(X[:, 0] + 100))


def test_scikit_learn_can_tune_a_chain(rng):
    X = rng.normal(size=(200, 2))
    model = Augmented(make_augmenter("jit+pm", random_state=0), LinearRegression())
    search = GridSearchCV(model, {"augmenter__after__noise": [3.0, 0.01]}).fit(X, X @ [2, 1])
    assert search.best_params_ == {"augmenter__after__noise": 0.01}
    assert search.best_score_ > 0.999


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("jitter", {}, "No augmenter is called 'jitter'"),
        ("jit+", {}, "No augmenter is called ''"),
        ("jit+jit", {}, "twice"),
        ("jit+signal", {}, "signal first"),
        ("signal", {}, "recordings"),
        ("jit", {"ratio": 5.1}, "between 0 and 5"),
        ("jit", {"bounds": [(0, 1)]}, "each of the 2 features"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(SolekitError, match=message):
        make_augmenter(name, **options).fit(np.eye(2), [1, 2])


def test_only_the_networks_need_jax(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    make_augmenter("jit+pm+smote")
    with pytest.raises(SolekitError, match=r'pip install "\.\[generative\]"'):
        make_augmenter("jit+gan")
