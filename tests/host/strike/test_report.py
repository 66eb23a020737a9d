from dataclasses import replace

import numpy as np
import pytest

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
