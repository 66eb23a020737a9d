"""The accuracy that the docs promise, on the public data."""

import numpy as np
import pandas as pd
import pytest

from solekit.datasets import read_dataset
from solekit.formats import read_insole
from solekit.strike import predict_steps, starter_model
from solekit.strike.examples import gather_examples
from solekit.strike.scores import rmse
from solekit.strike.shrinking import BOARD_ERROR_DEG
from solekit.strike.training import train
from solekit_codegen import export
from tests.host.strike.made_up import with_forces


def walking_steps(shared_data, model):
    """Every walk that has zones, newtons and 100 Hz."""
    files = [*shared_data.glob("formats/moticon/walk*"), *shared_data.glob("formats/pedar/*100hz*")]
    steps = pd.concat(predict_steps(read_insole(file), model, imu=False) for file in files)
    assert len(steps.dropna(subset="fsa_deg")) > 50
    return steps


def compiled(model, folder, backend="c"):
    return export(model.regressor, model.typical_inputs, folder, backend, max_error=BOARD_ERROR_DEG)


def noisy_rmse_deg(trained, running):
    rng = np.random.default_rng(0)
    noisy = with_forces(
        running, lambda _, n: n * rng.normal(1, 0.1, 2) + rng.normal(0, 10, n.shape)
    )
    examples = gather_examples(noisy, features=trained.model.about.features)
    assert examples.unmatched_labels < 0.01 * len(running.labels)
    predicted_deg = np.empty_like(examples.fsa_deg)
    for fold in trained.folds:
        rows = np.isin(examples.runner, list(fold.runners))
        predicted_deg[rows] = fold.model.regressor.predict(examples.features[rows])[:, 0]
    return rmse(predicted_deg, examples.fsa_deg)


def test_the_starter_flags_walking(shared_data):
    assert walking_steps(shared_data, starter_model())["unfamiliar"].mean() >= 0.95


@pytest.mark.full
def test_the_default_and_the_early_model(shared_data, tmp_path):
    running = read_dataset(shared_data / "running")
    default, early = train(running), train(running, early=True)
    assert default.model.about.validation.rmse_deg <= 2.6
    assert early.model.about.validation.rmse_deg <= default.model.about.validation.rmse_deg + 0.5
    for trained in (default, early):
        validation = trained.model.about.validation
        assert noisy_rmse_deg(trained, running) <= 3.0
        assert validation.mean_recall >= 0.7
        assert 0.87 <= validation.coverage <= 0.93
        assert validation.unfamiliar <= 0.03
        assert max(validation.unfamiliar_by_class.values()) <= 0.1
        assert walking_steps(shared_data, trained.model)["unfamiliar"].mean() >= 0.95
        assert compiled(trained.model, tmp_path, "c").bytes <= 8000
        assert compiled(trained.model, tmp_path, "python").bytes <= 8000

    features, starter = default.examples.features, starter_model()
    assert rmse(starter.regressor.predict(features)[:, 0], default.examples.fsa_deg) <= 3.2
    real_rows = {row.tobytes() for row in features.astype(np.float32)}
    assert real_rows.isdisjoint(row.tobytes() for row in starter.typical_inputs)


@pytest.mark.full
def test_a_shrunk_svm_on_the_ten(shared_data, tmp_path):
    model = train(shared_data / "running", model="svm", features="moore").model
    validation, report = model.about.validation, compiled(model, tmp_path)
    assert validation.rmse_deg <= min(3.6, validation.full_rmse_deg + 0.1)
    assert report.bytes <= 4000
    assert report.instructions <= 3000


@pytest.mark.full
def test_a_forest_on_the_ten(shared_data, tmp_path):
    model = train(shared_data / "running" / "steps.csv", model="rf").model
    assert model.about.validation.rmse_deg <= 3.6
    assert compiled(model, tmp_path).bytes <= 32_000
