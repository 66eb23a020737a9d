from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from solekit.align.statistics import MEASURES, anova, means, tukey


@pytest.fixture(scope="module")
def results():
    """The paper's design, with effects of task and method."""
    rng = np.random.default_rng(0)
    cells = product("0123456789", ["left", "right"], "abcd", "vwxyz")
    table = pd.DataFrame(cells, columns=["participant", "side", "task", "method"])
    effects = 0.5 * (table["task"] == "c") + 0.15 * (table["method"] == "v")
    return table.assign(**{m: np.exp(effects + rng.normal(2, 0.2, 400)) for m in MEASURES})


def test_the_anova_has_the_papers_degrees_of_freedom_and_a_linear_models_f(results):
    data = results.assign(y=np.log(results["rmse_ap_mm"]))
    formula = "y ~ side * participant * (task + method) + side * task * method"
    squares = anova_lm(ols(formula, data).fit())["sum_sq"]
    squares.index = [frozenset(name.split(":")) for name in squares.index]

    def error(*within):
        terms = ({"participant", *within}, {"participant", "side", *within})
        return sum(squares[frozenset(term)] for term in terms)

    residual = squares[frozenset(["Residual"])]
    expected = {
        "task": (3, 54, error("task")),
        "side": (1, 18, error()),
        "method": (4, 72, error("method")),
        "task x side": (3, 54, error("task")),
        "task x method": (12, 216, residual),
        "side x method": (4, 72, error("method")),
        "task x side x method": (12, 216, residual),
    }
    table = anova(results).query("measure == 'rmse_ap_mm'")
    assert list(table["effect"]) == list(expected)
    for row in table.itertuples():
        df, error_df, error_squares = expected[row.effect]
        f = squares[frozenset(row.effect.split(" x "))] / df / (error_squares / error_df)
        assert (row.df, row.error_df) == (df, error_df)
        assert (row.f, row.p) == pytest.approx((f, stats.f.sf(f, df, error_df)))


def test_tukey_for_two_methods_is_the_paired_t_interval(results):
    few = results.query("side == 'left' and task == 'a' and method in ['v', 'w']")
    logs = np.log(few.pivot(index="participant", columns="method", values="rmse_ap_mm"))
    interval = np.exp(stats.ttest_rel(logs["v"], logs["w"]).confidence_interval())
    pair = tukey(few).query("measure == 'rmse_ap_mm'").iloc[0]
    assert (pair["low"], pair["high"]) == pytest.approx(interval, rel=1e-4)


def test_tukey_finds_the_effects_that_were_put_in(results):
    pairs = tukey(results).query("measure == 'rmse_ap_mm' and within_task == '' and significant")
    assert set(pairs["first"] + pairs["second"]) == {"ac", "bc", "cd", "vw", "vx", "vy", "vz"}


def test_intervals_are_over_participants(results):
    each = (
        results.query("task == 'a' and method == 'v'").groupby("participant")["rmse_ap_mm"].mean()
    )
    row = means(results).query("measure == 'rmse_ap_mm' and task == 'a' and method == 'v'").iloc[0]
    assert (row["low"], row["high"]) == pytest.approx(
        stats.ttest_1samp(each, 0).confidence_interval()
    )


def test_two_participants_give_possible_intervals(results):
    two = results.query("participant in ['0', '1']").copy()
    two["rmse_ap_mm"] = two["participant"].map({"0": 3.0, "1": 17.0})
    two["r2_ap"] = two["participant"].map({"0": 0.99, "1": 0.8})
    table = means(two).set_index("measure")
    assert set(table.loc["rmse_ap_mm", "low"]) == {0}
    assert set(table.loc["r2_ap", "high"]) == {1}


def test_incomplete_participants_are_left_out_and_one_is_too_few(results):
    assert anova(results.iloc[1:]).query("effect == 'side'")["error_df"].tolist() == [16] * 6
    alone = results.query("participant == '0'")
    assert anova(alone).empty
    assert tukey(alone).empty
    assert means(alone)["low"].isna().all()
