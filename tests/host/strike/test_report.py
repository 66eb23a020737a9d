from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from solekit.strike.agreement import limits_of_agreement
from solekit.strike.evaluation import evaluate
from solekit.strike.report import rmse_interval_deg, training_report
from solekit.strike.tracking import tracking
from solekit.strike.training import train
from tests.host.strike.made_up import feature_table


def test_tracking_ignores_each_foots_bias():
    fsa_deg, foot = np.array([1.0, 2, 3, 11, 13, 15]), np.repeat(["a", "b"], 3)
    predicted_deg = 0.7 * fsa_deg + np.repeat([5, -9], 3)
    assert tracking(predicted_deg, fsa_deg, foot).slope == pytest.approx(0.7)
    assert tracking(predicted_deg, np.repeat([1.0, 2], 3), foot).slope is None


def test_more_steps_of_the_same_runners_do_not_narrow_the_rmses_interval():
    errors_deg, runner = np.arange(10.0), np.arange(10)
    low, high = rmse_interval_deg(errors_deg, runner)
    assert low < np.sqrt(np.mean(errors_deg**2)) < high
    assert rmse_interval_deg(errors_deg.repeat(50), runner.repeat(50)) == pytest.approx((low, high))


def test_limits_of_agreement_add_the_variance_between_runners_to_that_within():
    rng = np.random.default_rng(0)
    steps = np.array([3, 40, 7, 12, 25])
    runner = np.arange(5).repeat(steps)
    errors_deg = rng.normal(1, 3, 5)[runner] + rng.normal(0, 1, len(runner))
    rows = pd.DataFrame({"error": errors_deg, "runner": runner})
    between, within = anova_lm(ols("error ~ C(runner)", rows).fit())["mean_sq"]
    divisor = (steps.sum() ** 2 - (steps**2).sum()) / (4 * steps.sum())
    expected_deg = errors_deg.mean() + 1.96 * np.sqrt(within + (between - within) / divisor)
    found = limits_of_agreement(errors_deg, runner)
    assert found.high_deg == pytest.approx(expected_deg)
    assert np.ptp(found.bias_interval_deg) > 2 * 3.92 * errors_deg.std() / np.sqrt(len(runner))
    alone = limits_of_agreement(np.array([1.0, 3.0]), np.zeros(2))
    assert (alone.low_deg, alone.low_interval_deg) == (pytest.approx(2 - 1.96 * 2**0.5), None)


def test_the_predictions_give_the_score_and_lead_back_to_their_labels(simulated_runners, tmp_path):
    found = evaluate("starter", simulated_runners, tmp_path / "p.csv")
    rows = pd.read_csv(tmp_path / "p.csv")
    errors_deg = rows.loc[~rows["unfamiliar"], "error_deg"]
    assert np.sqrt((errors_deg**2).mean()) == pytest.approx(found.score.rmse_deg, abs=1e-3)
    by_time = (table.sort_values("contact_time_s") for table in (rows, simulated_runners.labels))
    both = pd.merge_asof(
        *by_time, on="contact_time_s", by=["recording", "side"], direction="nearest"
    )
    assert np.allclose(both["measured_deg"], both["fsa_deg"], atol=1e-3)


def test_the_report_has_its_charts_its_recalls_and_its_caveat(trained):
    page, validation = training_report(trained), trained.model.about.validation
    assert page.count("<img") == 4
    assert f"{validation.rmse_deg:.2f}°" in page
    assert all(f">{recall:.0%}" in page for recall in validation.recall.values())
    assert "Simulated data" in page


def test_one_class_and_odd_names_make_a_report_too():
    table = feature_table(runners=2)
    rows = table.rows.assign(fsa_deg=table.rows["fsa_deg"] / 10 + 20)
    rows = rows.replace({"runner": {"runner 0": r"<script>$\x$"}})
    page = training_report(train(replace(table, rows=rows), model="linear"))
    assert "<script>" not in page
    assert ">Rearfoot" in page
    assert ">Forefoot" not in page.split("<tbody>")[1].split("</tbody>")[0]
