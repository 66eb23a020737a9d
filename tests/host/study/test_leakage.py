"""Change a fold's test runners beyond recognition, and watch whether anything notices."""

from dataclasses import replace

import joblib
import numpy as np
import optuna
import pytest
from sklearn.preprocessing import StandardScaler

from solekit.augment import Augmenter
from solekit.gait.feature_sets import feature_bounds
from solekit.strike.copies import Copies
from solekit.strike.examples import gather_examples
from solekit.study.design import design_study
from solekit.study.journal import open_journal
from solekit.study.procedures import tune_and_test
from solekit.study.protocol import Pair
from solekit.study.schedule import run_procedures
from tests.host.study.miniature import SMALL, in_this_process, runners

WATCHED = {
    "augmenter": (Augmenter, "fit", lambda X, y, copies=None: (X, y, copies)),
    "scaler": (StandardScaler, "fit", lambda X, y=None: X),
    "tuner": (optuna.Study, "tell", lambda trial, value: value),
}


def observe(experiment, protocol, changed_rows, folder):
    """A digest of each input of each watched method, and the errors that came out."""
    examples = gather_examples(runners(), features="moore")
    features, fsa_deg = examples.features.copy(), examples.fsa_deg.copy()
    features[changed_rows] /= 2
    fsa_deg[changed_rows] += 30
    copies = Copies(features * 0.99, fsa_deg, np.arange(len(fsa_deg)))
    examples = replace(examples, features=features, fsa_deg=fsa_deg, copies=copies)
    bounds = feature_bounds("moore")
    seen = {name: [] for name in WATCHED}

    def spy(name):
        owner, method, inputs = WATCHED[name]
        original = getattr(owner, method)

        def watched(self, *arguments, **options):
            seen[name].append(joblib.hash(inputs(*arguments, **options)))
            return original(self, *arguments, **options)

        return owner, method, watched

    with (
        pytest.MonkeyPatch.context() as patch,
        in_this_process() as workers,
        open_journal(folder / "fits.sqlite", examples, bounds) as journal,
    ):
        for name in WATCHED:
            patch.setattr(*spy(name))
        procedure = tune_and_test(Pair("signal+jit+smote", "svm"), experiment, protocol, seed=0)
        (outcome,) = run_procedures(
            [procedure], examples, bounds, workers=workers, journal=journal, on_fit=lambda _: None
        )
    return seen | {"errors": outcome.errors}


def who_notices(protocol, fold, changed, folder):
    design = design_study(runners().rows["runner"].to_numpy(str), protocol)
    experiment = design.experiments[fold]
    rows = getattr(design.by_runner[fold], changed)
    before, after = (observe(experiment, protocol, chosen, folder) for chosen in ([], rows))
    assert all([*before.values(), *after.values()])
    return {name for name in before if before[name] != after[name]}


@pytest.mark.parametrize("fold", range(SMALL.folds))
def test_no_test_runner_reaches_an_augmenter_a_scaler_or_the_tuner(fold, tmp_path):
    assert who_notices(SMALL, fold, "test", tmp_path) == {"errors"}


def test_all_three_do_notice_a_training_runner(tmp_path):
    assert who_notices(SMALL, 0, "train", tmp_path) == {*WATCHED, "errors"}


def test_the_papers_tuner_does_see_the_test_runners(tmp_path):
    assert "tuner" in who_notices(replace(SMALL, inner_folds=None), 0, "test", tmp_path)
