"""Home-made logs: their clocks, their units, and their mark of origin."""

import shutil

import numpy as np
import pandas as pd
import pytest

from solekit.datasets import read_dataset
from solekit.errors import SolekitError
from solekit.formats import read_file, read_insole
from solekit.inspection.findings import inspect
from solekit.inspection.steps import list_steps
from solekit.simulation.lab import simulate_lab


def logged(folder, stamps, header="time_s", **options):
    rows = "".join(f"{stamp},{index}\n" for index, stamp in enumerate(stamps))
    (folder / "log.csv").write_text(f"{header},left_n\n{rows}", encoding="utf-8")
    return read_insole(folder / "log.csv", **options)


@pytest.mark.parametrize(
    "name",
    [
        *("am_pm", "elapsed_time", "unit_lbf", "unit_adc", "force_in_name", "next_day"),
        *("next_morning", "excel_minutes_seconds", "stamped_in_bursts"),
    ],
)
def test_each_log_gives_the_same_steps(cases, name):
    found = list_steps(cases / f"logs/{name}.csv")
    median = found.summary()["median"]
    assert (len(found.table), median["stance_duration_s"]) == (26, 0.29)
    assert median["peak_force_n"] == (None if "adc" in name else pytest.approx(1589, abs=1))
    pause_s = {"next_day": 86_400, "next_morning": 72_000}.get(name, 0)
    assert found.table["contact_time_s"].iloc[-1] == pytest.approx(9.513 + pause_s, abs=0.001)


def test_swapped_rows_are_sorted_with_a_note(cases):
    found = list_steps(cases / "logs/two_rows_swapped.csv")
    assert found.table.equals(list_steps(cases / "steps/counts_rise_with_load.csv").table)
    assert "line 93" in found.notes[0]


@pytest.mark.parametrize(
    ("stamps", "header"),
    [
        (["11:59:59.5 PM", "12:00:00.0 AM", "12:00:00.5 AM"], "time"),
        (["11:59:59.5 am", "12:00:00.0 pm", "12:00:00.5 pm"], "time"),
        (["59:59.5", "00:00.0", "00:00.5"], "time"),
        (["10:00:00:000", "10:00:00:500", "10:00:01:000"], "Time (hh:mm:ss)"),
        (["1/2/2025 23:59:59.5", "2/2/2025 0:00:00", "2/2/2025 0:00:00.5"], "timestamp"),
        (["2/1/2025 23:59:59.5", "2/2/2025 0:00:00", "2/2/2025 0:00:00.5"], "timestamp"),
        (["31.12.24 23:59:59.5", "01.01.25 00:00:00", "01.01.25 00:00:00.5"], "Date Time"),
        (["31 Mar 2025 23:59:59.5", "1 Apr 2025 00:00:00", "1 Apr 2025 00:00:00.5"], "time"),
        (["2025-03-30T01:59:59.5+01:00", *(f"2025-03-30T03:00:00.{n}+02:00" for n in "05")], "t"),
        (["0", "500", "1000"], "Elapsed Time (ms)"),
        (["0", "0.5", "1"], "seconds_elapsed"),
        (["0", "500000000", "1000000000"], "timestamp_ns"),
    ],
)
def test_clocks_as_loggers_write_them(tmp_path, stamps, header):
    assert logged(tmp_path, stamps, header).feet["left"].time_s.tolist() == [0, 0.5, 1]


def test_a_date_in_a_column_of_its_own_counts(tmp_path):
    stamps = ["20.03.2025,10:00:00.0", "20.03.2025,10:00:00.5", "21.03.2025,10:00:01.0"]
    assert logged(tmp_path, stamps, "Date,Time").feet["left"].time_s.tolist() == [0, 0.5, 86_401]


def test_times_without_seconds_need_the_rate(tmp_path):
    stamps = ["3/20/2025 12:59"] * 3 + ["3/20/2025 13:00"] * 3
    with pytest.raises(SolekitError, match="lost their seconds"):
        logged(tmp_path, stamps, "timestamp")
    assert logged(tmp_path, stamps, "timestamp", rate_hz=100).feet["left"].time_s[-1] == 0.05


def test_a_log_with_its_newest_row_first_is_turned_round(tmp_path):
    assert logged(tmp_path, [0.02, 0.01, 0]).feet["left"].total_n.tolist() == [2, 1, 0]


def test_a_restarted_clock_is_not_sorted_away(tmp_path):
    for first_rows in (20, 300):
        with pytest.raises(SolekitError, match="runs backwards"):
            logged(tmp_path, np.append(np.arange(first_rows), np.arange(300)) / 100)


@pytest.mark.parametrize("rows", [2, 5, 20])
@pytest.mark.parametrize("apart_s", [0, 0.0002])
def test_late_and_lost_packets_keep_the_samples_own_times(tmp_path, rows, apart_s):
    sampled_s = np.delete(np.arange(3000).reshape(-1, rows), [40, 100, 101], axis=0) / 100
    delay_s = np.random.default_rng(0).uniform(0, 0.004 * rows, (len(sampled_s), 1))
    arrived_s = sampled_s[:, :1] + delay_s + apart_s * np.arange(rows)
    insole = logged(tmp_path, arrived_s.ravel().round(5))
    time_s = insole.feet["left"].time_s
    assert insole.rate_hz == pytest.approx(100, abs=0.3)
    assert np.sum(np.diff(time_s) > 0.015) == 2
    assert (
        np.quantile(np.abs(time_s - sampled_s.ravel() - delay_s.mean()), 0.98)
        < 0.004 + 0.001 * rows
    )


@pytest.mark.parametrize(
    ("name", "newtons"),
    [("Force Left (lbs)", 4.448222), ("left_foot_load_kgf", 9.80665), ("L total [kN]", 1000)],
)
def test_units_and_filler_words(tmp_path, name, newtons):
    (tmp_path / "log.csv").write_text(f"time_s,{name},left_battery_v\n0,1,4\n0.1,2,4\n")
    insole = read_insole(tmp_path / "log.csv")
    assert insole.feet["left"].total_n == pytest.approx([newtons, 2 * newtons])
    assert list(insole.channels) == ["left_battery_v"]


def test_simulated_recordings_and_labels_stay_marked_when_copied(simulated_runners, tmp_path):
    original = simulated_runners.files["sim01_natural"]
    pd.read_csv(original)[100:].to_csv(tmp_path / "mine.csv", index=False, sep=";")
    assert inspect(tmp_path / "mine.csv")["origin"] == "simulated"
    assert "simulated" in list_steps(tmp_path / "mine.csv").notes[0]
    copy = shutil.copytree(original.parent.parent, tmp_path / "set")
    (copy / "dataset.json").unlink()
    assert read_dataset(copy).origin == "simulated"


def test_a_simulated_labs_files_stay_marked_when_renamed(tmp_path):
    simulate_lab(tmp_path / "lab", participants=1, duration_s=4)
    files = [file for file in (tmp_path / "lab/P01").iterdir() if "_2" not in file.name]
    assert {".asc", ".c3d"} <= {file.suffix for file in files}
    for file in files:
        assert read_file(file.replace(tmp_path / "mine.dat")).origin == "simulated"
