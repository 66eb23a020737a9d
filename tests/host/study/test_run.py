import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap

from solekit.errors import SolekitError
from solekit.simulation.running import simulate_runners
from solekit.strike.bootstrap import Estimate
from solekit.strike.regressors import REGRESSORS
from solekit.study import run
from solekit.study.findings import CLAIMS, Finding
from solekit.study.fit import Fit
from solekit.study.page import study_page
from solekit.study.procedures import tune_and_test
from solekit.study.protocol import PAPER, Pair
from solekit.study.run import run_study
from solekit.study.spaces import settings_of
from tests.host.study.miniature import NOISE_DEG, SMALL, in_this_process, runners


@pytest.fixture(scope="module", autouse=True)
def _no_processes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "local_workers", in_this_process)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def study(folder):
    return run_study(runners(12), folder, SMALL)


def test_an_augmenter_that_lost_to_none_is_not_praised(study, monkeypatch):
    errors_deg = {"none": 2.0, "jit": 2.5}
    monkeypatch.setattr(
        type(study), "rmse", lambda _, __, name, model=None: Estimate(np.full(9, errors_deg[name]))
    )
    page = study_page(study)
    assert "no augmenter clearly lowered" in page
    assert "of the augmenters lowered that error" in page


def test_results_have_every_pair_count_and_fold_and_reach_the_noise(study, folder):
    results = pd.read_csv(folder / "results.csv")
    keys = ["augmentation", "model", "participants", "fold"]
    assert [*results.columns[:5]] == [*keys, "rmse_deg"]
    assert len(results) == len(results.drop_duplicates(keys)) == 2 * 4 * 3
    assert study.rmse([8], "none").value == pytest.approx(NOISE_DEG, rel=0.3)

    rows = results.query("augmentation == 'jit' and participants == 8")
    pooled = np.average(rows["rmse_deg"] ** 2, weights=rows["steps"]) ** 0.5
    assert study.rmse([8], "jit", "svm").value == pytest.approx(pooled, abs=1e-5)

    page = (folder / "report.html").read_text(encoding="utf-8")
    assert f"{pooled:.2f}<small>" in page
    assert "Simulated data" in page
    assert "tuning sees the test folds" not in page


def test_an_error_is_that_of_plain_fits_with_the_chosen_settings(study):
    outcome = next(o for o in study.outcomes if o.pair == ("none", "svm") and (3, 1) in o.errors)
    features, fsa_deg = study.examples.features, study.examples.fsa_deg
    model = REGRESSORS["svm"](0, **settings_of("svm", outcome.settings))
    first, second = (
        model.fit(features[draw.train], fsa_deg[draw.train]).predict(features[draw.test])
        - fsa_deg[draw.test]
        for draw in study.design.experiments[1].tests[3, 1]
    )
    assert not np.array_equal(first, second)
    row = study.results().query("augmentation == 'none' and participants == 3 and fold == 1")
    assert row["rmse_deg"].item() == pytest.approx(np.mean(np.square([first, second])) ** 0.5)


def test_intervals_are_scipys_bootstrap_over_runners(study):
    mean_squares = np.arange(1.0, 13) ** 2
    errors = {name: 30 * square for name, square in zip(study.steps, mean_squares, strict=True)}
    expected = bootstrap(
        [mean_squares], lambda x, axis: x.mean(axis) ** 0.5, method="percentile", random_state=0
    )
    estimate = study.pooled_rmse([errors])
    assert estimate.interval == pytest.approx(expected.confidence_interval, rel=0.03)
    assert (estimate - study.pooled_rmse([errors])).interval == (0, 0)


def test_the_search_keeps_its_best_trial_and_is_guided_by_the_earlier_ones(study):
    def best_c(wanted_c):
        protocol = replace(SMALL, trials=10)
        search = tune_and_test(Pair("none", "svm"), study.design.experiments[0], protocol, seed=0)
        fits, tried = next(search), []
        for _ in range(protocol.trials):
            tried.append(fits[0].settings["svm.C"])
            fits = search.send([{"r0": abs(np.log(tried[-1] / wanted_c))}] * len(fits))
        assert fits[0].settings["svm.C"] == min(tried, key=lambda c: abs(np.log(c / wanted_c)))
        return fits[0].settings["svm.C"], tried

    (low, tried_low), (high, tried_high) = best_c(0.1), best_c(30)
    assert low < high
    assert np.median(tried_low) < np.median(tried_high)


def test_an_interrupted_study_resumes_to_the_same_files(study, folder, tmp_path, monkeypatch):
    def interrupt(activity, done, total):
        if done == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(runners(12), tmp_path, SMALL, progress=interrupt)
    assert [file.name for file in tmp_path.iterdir()] == ["fits.sqlite"]

    fitted, reports, task = [], [], Fit.task
    monkeypatch.setattr(Fit, "task", lambda *a: fitted.append(1) or task(*a))
    run_study(runners(12), tmp_path, SMALL, progress=lambda *report: reports.append(report))
    activity, done, total = reports[-1]
    assert (activity, done) == ("Fitting, about 0 s left", total)
    assert len(fitted) == total - 25
    for name in ("results.csv", "settings.csv", "report.html"):
        assert (tmp_path / name).read_bytes() == (folder / name).read_bytes()


def test_other_data_or_another_seed_never_take_an_earlier_runs_fits(tmp_path):
    protocol = replace(SMALL, trials=1, augmentations=[])
    errors = [
        run_study(data, tmp_path, replace(protocol, seed=seed)).results()["rmse_deg"]
        for data, seed in [(runners(), 0), (runners(), 1), (runners(bias_deg=5), 0)]
    ]
    assert not errors[0].equals(errors[1])
    assert (errors[0] != errors[2]).all()


def test_the_papers_protocol_in_miniature(tmp_path):
    events = []
    protocol = replace(PAPER, trials=2, augmentations=["pm"], models=["xgb"])
    done = run_study(
        runners(5, bias_deg=4),
        tmp_path,
        protocol,
        announce=lambda *forecast: events.append(forecast),
        progress=lambda *report: events.append(report),
    )
    fits, _, duration_s = events[0]
    assert fits == len(events[1:]) == 2 * (2 * 5 + 4 * 5) + 2 * 5
    assert duration_s > 0
    assert sorted(set(done.results()["participants"])) == [1, 2, 3, 4]
    assert "tuning sees the test folds" in (tmp_path / "report.html").read_text(encoding="utf-8")
    # Only a forest that has met a runner can know that runner's bias.
    grouped, ungrouped = map(done.pooled_rmse, (done.forest_by_runner, done.forest_by_step))
    assert ungrouped.value < 0.8 * grouped.value


def test_signal_and_a_chain_run_on_recordings(tmp_path):
    simulate_runners(tmp_path / "runs", runners=3, duration_s=2)
    protocol = replace(SMALL, trials=1, augmentations=["signal", "Signal + PM"])
    results = run_study(tmp_path / "runs", tmp_path / "study", protocol).results()
    by_name = results.groupby("augmentation")["rmse_deg"].mean()
    assert [*by_name.index] == ["none", "signal", "signal+pm"]
    assert by_name.nunique() == 3


@pytest.mark.parametrize(
    ("draws", "verdict"),
    [
        ((-2, -3, -1), "held"),
        ((2, 1, 3), "reversed"),
        ((-1, -3, 1), "unclear"),
        ((0, -0.05, 0.05), "not found"),
    ],
)
def test_a_finding_holds_only_if_its_whole_interval_agrees(draws, verdict):
    helps = next(claim for claim in CLAIMS if claim.published_deg < 0)
    assert Finding(helps, Estimate(np.array(draws))).verdict == verdict


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": ["linear"]}, "no model 'linear'"),
        ({"augmentations": ["jit+gann"]}, "No augmenter is called 'gann'"),
        ({"augmentations": ["signal"]}, "recordings"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(changes, message, tmp_path):
    with pytest.raises(SolekitError, match=message):
        run_study(runners(), tmp_path / "study", replace(SMALL, **changes))
    assert not any(tmp_path.iterdir())


def test_a_damaged_journal_is_named(tmp_path):
    (tmp_path / "fits.sqlite").write_text("This is no database, though it is long enough for one.")
    with pytest.raises(SolekitError, match="remove it"):
        run_study(runners(), tmp_path, SMALL)


def test_a_cluster_without_dask_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SolekitError, match=r'pip install "\.\[cluster\]"'):
        run_study(runners(), tmp_path, SMALL, scheduler="never-reached")
