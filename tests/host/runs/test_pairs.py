"""The logs of two boards, one on each shoe, as one run."""

import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solekit.formats import read_insole
from solekit.gait.detection import detect_steps
from solekit.runs.pair_clock import match_landings
from solekit.runs.report import report_runs
from solekit_device import records
from tests.host.runs.made_logs import write_log


def landings_s(steps, seed, step_s=0.35):
    """The left foot's and the right's."""
    time_s = 5 + np.cumsum(np.random.default_rng(seed).normal(step_s, 0.005, steps))
    return time_s[::2], time_s[1::2]


def log_of(folder, side, time_s, **labels):
    rows = [
        struct.pack(
            records.STEP_FORMAT,
            *(first := int(np.ceil(at)), 22, round(256 * (first - at)), side),
            *(0, records.IN_BAND, 0, 0, 0, 10 + side, 3, 3, 0.5, np.nan, np.nan, 0, 20),
        )
        for at in 100 * time_s
    ]
    return write_log(folder, rows, **labels)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000),
    offset_s=st.floats(-600, 600),
    drift=st.floats(-200e-6, 200e-6),
    late=st.integers(0, 300),
)
def test_the_clock_is_found_through_drift_a_late_start_a_pause_and_missed_steps(
    seed, offset_s, drift, late
):
    left_s, right_s = (time_s + 40 * (time_s > 400) for time_s in landings_s(3000, seed))
    seen_s = np.delete(right_s, np.s_[::37])[late:]
    match = match_landings(np.delete(left_s, np.s_[::53]), offset_s + (1 + drift) * seen_s)
    assert match.clock(offset_s + (1 + drift) * right_s) == pytest.approx(right_s, abs=0.003)


@pytest.mark.parametrize("seed", range(5))
def test_another_run_at_the_same_cadence_does_not_fit(seed):
    assert match_landings(landings_s(1000, seed)[0], landings_s(1000, seed + 10)[1]) is None


def test_a_real_runners_feet_fit_each_other_and_no_others(shared_data):
    def feet(name):
        steps = detect_steps(read_insole(shared_data / "running" / "recordings" / name))
        return [foot.to_numpy() for _, foot in steps.groupby("side")["contact_time_s"]]

    left_s, right_s = feet("RBDS008_25.csv.gz")
    assert match_landings(left_s, right_s + 17).clock.offset_s == pytest.approx(-17, abs=0.02)
    assert match_landings(left_s, feet("RBDS008_35.csv.gz")[1]) is None


def test_two_logs_are_one_run_even_if_a_board_restarted(no_drawing, tmp_path):
    left_s, right_s = landings_s(400, 0)
    log_of(tmp_path, 0, left_s + 31)
    log_of(tmp_path, 1, 1.0001 * right_s[:100])
    log_of(tmp_path, 1, 1.0001 * right_s[101:] - 70, number=2)
    row = report_runs(tmp_path).summary.iloc[0]
    assert (row["steps"], row["left_fsa_deg"], row["right_fsa_deg"]) == (399, 10, 11)
    assert row["duration_s"] == pytest.approx(right_s[-1] - left_s[0] + 0.22, abs=0.02)


@pytest.mark.parametrize(("step_s", "runner"), [(0.36, "R01"), (0.35, "R02")])
def test_what_is_not_one_run_stays_apart(no_drawing, tmp_path, step_s, runner):
    log_of(tmp_path, 0, landings_s(400, 0)[0])
    log_of(tmp_path, 1, landings_s(400, 0, step_s)[1], runner=runner)
    made = report_runs(tmp_path)
    assert made.summary["duration_s"].sum() == pytest.approx(400 * (0.35 + step_s), rel=0.01)
    assert any("do not fit" in caveat for caveat in made.caveats) == (runner == "R01")
