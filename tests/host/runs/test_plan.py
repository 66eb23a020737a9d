"""A study, from its plan to its tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import solekit
from solekit.errors import SolekitError
from tests.host.formats.command import run
from tests.host.runs.made_logs import steps_at, write_log
from tests.host.runs.made_plans import CHANGES_DEG, write_plan, write_steps, write_study


def test_a_plan_gives_the_planted_effect_its_tables_and_its_figures(tmp_path):
    text = run("report", write_study(tmp_path), "-o", tmp_path / "s.html").stdout
    assert "changed by -8.3° in the group cued against Control" in text
    phases = pd.read_csv(tmp_path / "s_phases.csv", dtype={"runner": str})
    assert phases[["runner", "phase", "group"]].iloc[-1].tolist() == ["05", "before bed", "cued"]
    for side in ("left", "right"):
        assert phases[f"{side}_fsa_change_deg"].tolist()[1::2] == [0.5, -1, 1, -9, -7, -8.5]

    files = tmp_path / "s_files"
    found = pd.read_csv(files / "contrasts.csv").iloc[0]
    expected = stats.ttest_ind(*CHANGES_DEG.values(), equal_var=False).confidence_interval()
    assert (found["low_deg"], found["high_deg"]) == pytest.approx(expected, abs=1e-3)
    changes = pd.read_csv(files / "changes.csv").query("foot == 'both'").set_index("group")
    assert changes.loc["Control", "low_deg"] < 0 < changes.loc["Control", "high_deg"]
    reliability = pd.read_csv(files / "reliability.csv").iloc[0]
    assert reliability[["runners", "sessions"]].tolist() == [6, 2]
    assert reliability["sdc_deg"] == pytest.approx(1.96, abs=1e-3)  # sessions 1 degree apart
    assert len(pd.read_csv(files / "steps.csv")) == 18 * 20
    assert "Simulated" not in (files / "mean_change.svg").read_text("utf-8")
    assert len(list(files.glob("*.svg"))) == (tmp_path / "s.html").read_text("utf-8").count("<img")


@pytest.mark.usefixtures("no_drawing")
class TestWithoutDrawing:
    def test_the_table_of_steps_gives_the_same_report(self, tmp_path):
        rows = [
            (write_steps(tmp_path / f"{phase}.csv", angle_deg, 3), "A", phase, "g")
            for phase, angle_deg in [("z", 9), ("a", 5)]
        ]
        first = solekit.report(
            write_plan(tmp_path, rows, "file,runner,phase,group"), tmp_path / "r"
        )
        again = solekit.report(tmp_path / "r" / "report_files" / "steps.csv")
        pd.testing.assert_frame_equal(again.summary, first.summary)

    def test_files_keep_the_order_in_which_they_were_listed(self, tmp_path):
        names = ["post lunch", "before bed"]
        files = [tmp_path / write_steps(tmp_path / f"{name}.csv", 5, 5) for name in names]
        assert solekit.report(files, runner="A").summary["phase"].tolist() == names

    def test_a_foot_that_drops_out_is_no_change(self, tmp_path):
        both = write_steps(tmp_path / "a.csv", 2, 12)
        one = write_steps(tmp_path / "b.csv", np.nan, 12)
        report = solekit.report(write_plan(tmp_path, [(both, "A", "one"), (one, "A", "two")]))
        last = report.summary.iloc[-1]
        assert (last["fsa_change_deg"], last["right_fsa_change_deg"]) == (0, 0)
        assert np.isnan(last["left_fsa_change_deg"])
        assert "left foot has no angle in A (two)" in " ".join(report.caveats)

    def test_a_change_of_source_is_no_change(self, tmp_path):
        half = ["imu"] * 10 + ["pressure"] * 10
        rows = [
            (write_steps(tmp_path / "a.csv", 9, 9, fsa_source="pressure"), "A", "one"),
            (
                write_steps(
                    tmp_path / "b.csv", 9, 9, fsa_source=half, fsa_deg=[15] * 10 + [8] * 10
                ),
                "A",
                "two",
            ),
            (write_steps(tmp_path / "c.csv", 15, 15, fsa_source="imu"), "A", "three"),
        ]
        report = solekit.report(write_plan(tmp_path, rows))
        np.testing.assert_array_equal(report.summary["fsa_change_deg"], [0, -1, np.nan])
        assert "is not known" in report.conclusion

    def test_a_runner_without_the_first_phase_is_not_paired(self, tmp_path):
        phases = {"A": "wyz", "B": "xyz", "C": "xz"}
        rows = [
            (
                write_steps(tmp_path / f"{runner}{phase}.csv", *[20 - 5 * "wxyz".index(phase)] * 2),
                runner,
                phase,
            )
            for runner, own in phases.items()
            for phase in own
        ]
        report = solekit.report(write_plan(tmp_path, rows))
        changes = report.tables["changes"]
        assert report.caveats[-1].endswith("in the first: A (z).")
        columns = ["change_from", "phase", "runners", "change_deg"]
        assert changes[columns].drop_duplicates().to_numpy().tolist() == [["x", "z", 2, -10]]

    def test_a_folder_of_logs_gives_each_row_its_own_phase(self, tmp_path):
        write_log(tmp_path / "logs", steps_at([12] * 10), phase="one", number=2)
        write_log(tmp_path / "logs", steps_at([5] * 10), phase="two", number=1)
        (write_log(tmp_path / "logs", [], number=3) / "board.log").write_bytes(b"")
        plan = write_plan(tmp_path, [("logs", "A", "one"), ("logs", "A", "Two")])
        report = solekit.report(plan, runner="B", model="starter")
        assert report.summary["fsa_change_deg"].tolist() == [0, -7]
        for words in ("for having no steps", "`runner` is not used", "own angles: `model`"):
            assert words in " ".join(report.caveats)
        with pytest.raises(SolekitError, match=r"line 2: .* several phases .* none is three"):
            solekit.report(write_plan(tmp_path, [("logs", "A", "three")]))

    @pytest.mark.parametrize(
        ("header", "rows", "cause"),
        [
            ("file,runner", ["a.csv,A"], "column phase is missing"),
            (
                "file,runner,phase,session",
                ["a.csv,A,x,1", "b.csv,A,x,"],
                "line 3: session is empty",
            ),
            ("file,runner,phase", ["c.csv,A,x"], "line 2: there is no file"),
            ("file,runner,phase", ["a.csv,A,x", "a.csv,A,y"], "line 3: .* the same run as"),
            (
                "file,runner,phase,group",
                ["a.csv,A,x,g", "b.csv,a,y,h"],
                "line 3: a is in the group",
            ),
            ("file,runner,phase,group", ["a.csv,A,x,g", "b.csv,B,x,"], "line 3: B has no group"),
        ],
    )
    def test_a_wrong_plan_is_refused_by_its_line(self, header, rows, cause, tmp_path):
        for name in ("a.csv", "b.csv"):
            write_steps(tmp_path / name, 5, 5)
        with pytest.raises(SolekitError, match=cause):
            solekit.report(write_plan(tmp_path, [[row] for row in rows], header))
