"""Training: every family, shrinking, and that validation keeps its runners apart."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import recall_score, root_mean_squared_error

from solekit.errors import SolekitError
from solekit.gait.strike_classes import strike_class
from solekit.strike import load_model
from solekit.strike.evaluation import evaluate
from solekit.strike.training import train
from solekit.strike.trend import fit_trend
from tests.host.strike.made_up import NOISE_DEG, feature_table, only, with_forces


def test_the_default_learns_the_simulated_angles(trained):
    about = trained.model.about
    assert (about.family, about.features, about.origin) == ("auto", "onset", "simulated")
    assert about.validation.rmse_deg < 0.3 * trained.examples.fsa_deg.std()


def test_the_reported_figures_are_those_of_the_folds_models(trained):
    examples, validation = trained.examples, trained.model.about.validation
    for fold in trained.folds:
        rows = np.isin(examples.runner, list(fold.runners))
        outputs = fold.model.regressor.predict(examples.features[rows])
        assert np.array_equal(outputs, trained.held_out[rows])
    measured, predicted = examples.fsa_deg, trained.held_out[:, 0]
    assert validation.rmse_deg == pytest.approx(root_mean_squared_error(measured, predicted))
    recall = recall_score(strike_class(measured), strike_class(predicted), average="macro")
    assert validation.mean_recall == pytest.approx(recall)


@pytest.mark.parametrize(
    "options",
    [{}, {"model": "linear", "augment": "signal+jit+pm"}, {"model": "svm", "augment": "smote"}],
    ids=str,
)
def test_no_validation_runner_reaches_an_augmenter_a_scaler_or_the_tuner(runners, options):
    """Whatever a runner's forces and labels are, the model that is tested on them is the same."""
    three = only(runners, "runner < 'sim04' and condition in ['forefoot', 'rearfoot']")
    labels = three.labels.copy()
    labels.loc[labels["runner"] == "sim02", "fsa_deg"] *= -2
    spoilt = with_forces(
        replace(three, labels=labels),
        lambda name, force_n: force_n[:, ::-1] if name.startswith("sim02") else force_n,
    )
    before, after = (
        {fold.runners: fold.model.hash for fold in train(dataset, **options).folds}
        for dataset in (three, spoilt)
    )
    assert [held_out for held_out in before if before[held_out] == after[held_out]] == [{"sim02"}]


@pytest.mark.parametrize("family", ["auto", "linear", "mlp", "svm", "xgb", "rf"])
def test_each_family_learns_and_survives_its_file(family, tmp_path):
    found = train(feature_table(), model=family)
    assert found.model.about.features == "moore"
    assert NOISE_DEG * 0.9 < found.model.about.validation.rmse_deg < 2.2
    assert found.bytes <= 32_000
    found.model.save(tmp_path / "strike.model")
    score = evaluate(load_model(tmp_path / "strike.model"), feature_table(seed=1)).score
    assert score.rmse_deg < 2.2
    assert 0.83 < score.coverage < 0.99
    assert score.unfamiliar < 0.03


@pytest.mark.parametrize("family", ["svm", "rf", "xgb"])
def test_a_model_is_shrunk_to_its_limit(family):
    table = feature_table(runners=2, steps=400)
    max_bytes = train(table, model="linear").bytes + 3000
    found = train(table, model=family, max_bytes=max_bytes)
    validation = found.model.about.validation
    assert found.bytes <= max_bytes < found.full_bytes
    assert validation.full_rmse_deg != validation.rmse_deg < validation.full_rmse_deg + 0.6


def test_a_forest_is_distilled_into_a_network():
    found = train(feature_table(runners=2, steps=150), model="rf", distil=True)
    validation = found.model.about.validation
    assert {type(term).__name__ for term in found.model.regressor.terms} == {"Network"}
    assert validation.rmse_deg < validation.full_rmse_deg + 0.3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_trend_goes_on_beyond_the_training_range():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (500, 2))
    model = fit_trend(x, 10 * x[:, 0] + np.cos(3 * x[:, 1]), penalty=0.01, seed=0)
    assert model.predict([[3, 0]])[0, 0] == pytest.approx(31, abs=2)


def test_the_seed_fixes_the_file():
    files = [train(feature_table(runners=2), seed=seed).model.to_bytes() for seed in (1, 1, 2)]
    assert files[0] == files[1] != files[2]


def table_with(**columns):
    table = feature_table()
    return replace(table, rows=table.rows.assign(**columns))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (feature_table(runners=1), {}, "only one runner, runner 0"),
        (feature_table(steps=3), {}, "only 12 labelled steps"),
        (table_with(fsa_deg=5.0), {}, "nothing to learn"),
        (table_with(impulse_ratio_aft=23.0), {}, "impulse_ratio_aft has the value 23"),
        (table_with(impulse_ratio_aft=np.nan), {}, "only 0 of 240 rows have every feature"),
        (feature_table(), {"model": "tree"}, "No model is called 'tree'"),
        (feature_table(), {"features": "all"}, "No feature set is called 'all'"),
        (feature_table(), {"augment": "jitter"}, "No augmenter is called 'jitter'"),
        (feature_table(), {"features": "onset"}, "lacks the feature time_to_fore_5"),
        (feature_table(), {"features": "moore", "early": True}, "need the whole stance"),
        (feature_table(), {"model": "linear", "max_bytes": 100}, "Allow at least"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_trained_is_refused(table, options, message):
    with pytest.raises(SolekitError, match=message):
        train(table, **options)
