import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from solekit.align import protocol
from solekit.align.saved import load_aligner
from solekit.align.study import align_lab, compare
from solekit.errors import SolekitError
from solekit.simulation.lab import simulate_lab
from tests.host.align.labs import edited

SIMPLE = ("LL_GROUND", "LL_KNUCKLE")


def keys(trials):
    return [(trial.task, trial.repetition) for trial in trials]


def test_the_folds_are_the_papers(foot):
    folds = list(protocol.folds(foot.trials, SIMPLE))
    for (train, test), (tested, trained) in zip(folds, [(1, 2), (2, 1)], strict=True):
        assert keys(train) == [(task, trained) for task in SIMPLE]
        assert keys(test) == [(task, tested) for task in (*SIMPLE, "LL_ASYM", "PushPull")]


def test_a_lone_trial_is_tested_on_the_half_that_was_not_trained_on(foot):
    (later,), (earlier,) = next(protocol.folds(foot.trials[:1], SIMPLE))
    assert later.time_s[0] - earlier.time_s[-1] > 0.1
    assert min(len(later.time_s), len(earlier.time_s)) > 0.45 * len(foot.trials[0].time_s)


@pytest.mark.parametrize("method", ["mfnn1", "auto"])
def test_nothing_is_learnt_from_a_test_trial(foot, method):
    foot = replace(foot, trials=foot.trials[:2])
    spoilt = replace(foot.trials[0], cop_mm=foot.trials[0].cop_mm[::-1] + 50)
    first_folds = [
        protocol.cross_validate(method, each, SIMPLE, kinematics=False, seed=0)[0]
        for each in (foot, replace(foot, trials=(spoilt, foot.trials[1])))
    ]
    assert np.array_equal(*(fold.predicted_mm for fold in first_folds))


def test_the_measures_of_a_known_error(foot):
    trial = foot.trials[0]
    measures = protocol.Tested("rigid", 1, "", trial, trial.cop_mm + np.array([3, -4])).measures()
    assert list(measures.values()) == pytest.approx([3, 4, 3, 4, 1, 1])


def test_align_writes_tables_a_report_and_aligners(solekit, lab, tmp_path):
    done = solekit("align", lab, "-o", tmp_path, "--method", "rigid,residual", "--json")
    summary = json.loads(done.stdout)
    results = pd.read_csv(tmp_path / "results.csv")
    columns = ["participant", "side", "task", "method", "rmse_ap_mm", "rmse_ml_mm"]
    assert list(results.columns[:6]) == columns
    assert len(results) == 2 * 2 * 8 * 2
    assert summary["origin"] == "simulated" == results["origin"][0]
    errors_mm = results.groupby("method")["rmse_ap_mm"].mean()
    assert errors_mm["residual"] < errors_mm["rigid"]
    assert summary["methods"]["rigid"]["rmse_ap_mm"] == pytest.approx(errors_mm["rigid"], abs=1e-3)

    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Simulated data" in page
    assert "F(3, 6)" in page
    assert page.count("data:image/svg") == 6 + 4
    about = load_aligner(tmp_path / "aligners" / "P02_right_rigid.model").about
    own = results.query("participant == 'P02' and side == 'right' and method == 'rigid'")
    assert about.rmse_ap_mm == pytest.approx(own["rmse_ap_mm"].mean(), abs=1e-3)


def test_one_trial_of_any_task_by_anyone_works_and_names_stay_text(lab, tmp_path):
    changes = ('"LL_GROUND"', '"=<b>$walk"'), ('name = "P01"', 'name = "../Zoë"')
    align_lab(edited(lab, tmp_path / "lab", *changes, trials=1), tmp_path / "out")
    assert (tmp_path / "out" / "aligners" / "___Zoë_left_auto.model").is_file()
    assert set(pd.read_csv(tmp_path / "out" / "results.csv")["task"]) == {"'=<b>$walk"}
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<b>$" not in page
    assert "each half" in page


def test_every_task_is_trained_on_unless_the_user_or_the_paper_says_otherwise(lab, tmp_path):
    def asymmetric_error_mm(name, *changes, **options):
        folder = edited(lab, tmp_path / name, *changes, trials=6)
        results = compare(folder, methods="residual", **options).results
        return results.query("task == 'LL_ASYM'")["rmse_ap_mm"].mean()

    papers_mm = asymmetric_error_mm("a", paper_split=True)
    assert asymmetric_error_mm("b") < 0.75 * papers_mm
    simple = ("version = 1", 'train_tasks = ["ll_ground", "LL_KNUCKLE"]')
    assert asymmetric_error_mm("c", simple) == papers_mm


def test_aligning_again_leaves_no_old_aligner_and_spares_the_users_files(lab, tmp_path):
    folder = edited(lab, tmp_path, trials=1)
    (folder / "results.csv").write_text("mine")
    with pytest.raises(SolekitError, match=r"results\.csv exists"):
        align_lab(folder, folder, methods="rigid")
    align_lab(folder, folder, methods="rigid", force=True)
    align_lab(folder, folder, methods="affine")
    assert sorted(path.name for path in (folder / "aligners").iterdir()) == [
        f"P01_{side}_affine.model" for side in ("left", "right")
    ]


def test_a_cut_file_gives_one_message_and_no_output(solekit, lab, tmp_path):
    cut = edited(lab, tmp_path / "lab") / "P01" / "LL_GROUND_2.c3d"
    cut.write_bytes(cut.read_bytes()[:50_000])
    done = solekit("align", tmp_path / "lab", "-o", tmp_path / "out")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "P01, LL_GROUND 2" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["lab"]


@pytest.mark.full
def test_auto_beats_rigid_and_mfnn3_on_a_whole_simulated_lab(tmp_path):
    simulate_lab(tmp_path, seed=7)
    results = compare(tmp_path, methods="rigid,mfnn3,auto", paper_split=True).results
    errors_mm = results.groupby(["method", "task"])["rmse_ap_mm"].mean().unstack()
    assert errors_mm.loc["rigid"].drop("LL_ASYM").between(6.5, 16.6).all()  # the paper's range
    assert errors_mm.loc["auto"].mean() <= 0.7 * errors_mm.loc["rigid"].mean()
    assert errors_mm.loc["auto"].mean() <= errors_mm.loc["mfnn3"].mean()
    assert errors_mm.loc["auto", "LL_ASYM"] <= errors_mm.loc["rigid", "LL_ASYM"]
