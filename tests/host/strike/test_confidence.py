"""The interval and the flag, as formulas and as part of a model."""

import numpy as np
import pandas as pd
import pytest

from solekit.strike import OUTPUTS, predict_steps, starter_model, with_angles
from solekit.strike.assembly import corrected_angle, with_confidence
from solekit.strike.confidence import WIDENING, Confidence, Ranges, beyond_angles
from solekit.strike.tuning import CANDIDATES, Recipe
from solekit_codegen.description import Affine
from tests.host.strike.made_up import TEN, feature_table, with_forces

ROWS = feature_table().rows
FEATURES, FSA_DEG = ROWS[TEN].to_numpy(), ROWS["fsa_deg"].to_numpy()
CONFIDENCE = Confidence(ranges=Ranges.of(FEATURES), tolerated_excess=1.5, half_width_deg=4)
PROBES = FEATURES + np.random.default_rng(0).normal(0, 0.25, FEATURES.shape)

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def fitted(family):
    return Recipe(family, CANDIDATES[family][0]).fit(FEATURES, FSA_DEG, 0)


@pytest.mark.parametrize("family", ["auto", "linear", "mlp", "rf"])
def test_the_model_computes_the_formulas(family):
    angle, novelty = fitted(family), CONFIDENCE.ranges.excess(PROBES) / 1.5
    expected = np.c_[angle.predict(PROBES), 4 * (1 + WIDENING * novelty), novelty]
    assert with_confidence(angle, CONFIDENCE).predict(PROBES) == pytest.approx(expected)


def test_the_interval_widens_beyond_the_labelled_angles():
    angle = fitted("linear")
    ramps = beyond_angles(FEATURES, angle.predict(FEATURES)[:, 0], np.array([5.0, 10.0]))
    model = with_confidence(angle, CONFIDENCE.model_copy(update={"ramps": ramps}))
    fsa_deg, half_width_deg, novelty = model.predict(FEATURES).T
    beyond_deg = np.abs(fsa_deg - fsa_deg.clip(5, 10)).clip(max=10)
    assert beyond_deg.max() > 3
    assert half_width_deg == pytest.approx(4 + novelty + beyond_deg / 2, abs=0.3)


def test_the_interval_is_one_sided_where_the_heel_never_loads(runners):
    on_toes = with_forces(runners, lambda name, force_n: force_n @ [[0.01, 0.99], [0, 1]])
    usual, steps = (
        predict_steps(d.recording("sim01_midfoot"), "starter") for d in (runners, on_toes)
    )
    assert (usual["fsa_low_deg"] > -10).all()
    assert (steps["fsa_low_deg"] == -25).all()
    assert (steps["fsa_high_deg"] < 5).all()
    assert not steps["unfamiliar"].any()


def test_an_svm_flags_each_feature_that_is_too_far_out():
    ranges = CONFIDENCE.ranges
    too_far = (np.abs(PROBES - PROBES.clip(ranges.low, ranges.high)) / ranges.sd > 1.5).any(axis=1)
    assert 0 < too_far.mean() < 1
    novelty = with_confidence(fitted("svm"), CONFIDENCE).predict(PROBES)[:, 2]
    assert np.array_equal(novelty > 1, too_far)


@pytest.mark.parametrize("family", ["auto", "linear", "svm", "rf"])
def test_a_correction_is_added_to_the_angle(family):
    angle, correction = fitted(family), Affine(np.arange(10.0)[:, None], np.array([2.0]))
    corrected = corrected_angle(with_confidence(angle, CONFIDENCE), correction)
    assert corrected.predict(PROBES) == pytest.approx(angle.predict(PROBES) + correction(PROBES))


def test_the_interval_of_normal_errors_is_the_textbook_one():
    errors_deg = np.random.default_rng(0).normal(0, 2, 50_000)
    confidence = Confidence.calibrated(CONFIDENCE.ranges, errors_deg, 0 * errors_deg)
    assert confidence.half_width_deg == pytest.approx(1.645 * 2, rel=0.01)


def test_users_columns_follow_from_the_outputs():
    raw = [(-1.7, 4, 0), (-1.6, 4, 1), (8, 4, 1.1), (8.1, 5, 0), (np.nan,) * 3]
    steps = with_angles(pd.DataFrame(raw, columns=list(OUTPUTS)))
    assert steps["strike"].tolist() == ["forefoot", "midfoot", "midfoot", "rearfoot", ""]
    assert steps["unfamiliar"].tolist() == [False, False, True, False, True]
    assert steps.loc[3, ["fsa_low_deg", "fsa_high_deg"]].tolist() == pytest.approx([3.1, 13.1])


def test_swapped_wires_are_flagged(runners):
    swapped = with_forces(runners, lambda name, force_n: force_n[:, ::-1])
    flags = [
        predict_steps(dataset.recording("sim01_rearfoot"), starter_model())["unfamiliar"].mean()
        for dataset in (runners, swapped)
    ]
    assert flags == [0, 1]
