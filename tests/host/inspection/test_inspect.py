from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from solekit.errors import SolekitError
from solekit.formats import read_insole, write_insole
from solekit.gait.faults import dead_cells, saturated_cells
from tests.host.formats.command import run, run_json
from tests.host.gait.strides import lose, strides


def test_each_fault_is_found_where_it_was_put(tmp_path):
    recording = lose(strides(rate_hz=100), "left", 2.005, 2.055)
    recording.feet["left"].force_n[:, 1] = recording.feet["left"].force_n[:, 1].clip(max=700)
    recording.feet["right"].force_n[:, 0] = 0
    write_insole(tmp_path / "run.csv", recording)
    found = run_json("inspect", tmp_path / "run.csv")
    left, right = found["feet"]["left"], found["feet"]["right"]
    assert (found["format"], found["rate_hz"], found["frames"]) == ("csv", 100, 850)
    assert found["channels"] == ["left_heel_n", "left_fore_n", "right_heel_n", "right_fore_n"]
    assert (left["dropouts"], left["missing_samples"], right["dropouts"]) == (1, 5, 0)
    assert (left["saturated_cells"], left["dead_cells"]) == (["fore"], [])
    assert (right["saturated_cells"], right["dead_cells"]) == ([], ["heel"])
    assert len(found["problems"]) == 3


def test_a_sound_recording_has_no_problems(shared_data):
    assert (
        "No problems" in run("inspect", shared_data / "running/recordings/RBDS008_25.csv.gz").stdout
    )


@pytest.mark.parametrize(
    "name", ["pedar/walk_size_v_50hz.asc", "pedar/walk_size_y_100hz.asc", "moticon/walk_normal.txt"]
)
def test_among_many_real_cells_only_the_broken_are_blamed(shared_data, name):
    foot = read_insole(shared_data / "formats" / name).feet["right"]
    assert dead_cells(foot) == saturated_cells(foot) == []
    busiest, second = np.argsort(-np.nansum(foot.force_n, axis=0))[:2]
    force_n = foot.force_n.copy()
    force_n[:, busiest] = force_n[:, busiest].clip(max=0.6 * np.nanmax(force_n[:, busiest]))
    force_n[:, second] = 0
    assert saturated_cells(replace(foot, force_n=force_n)) == [foot.layout.cells[busiest]]
    assert dead_cells(replace(foot, force_n=force_n)) == [foot.layout.cells[second]]


def test_an_unnamed_log_is_described_with_advice(shared_data):
    found = run_json("inspect", shared_data / "formats/diy_fsr/timestamped_2sensor_walk.csv")
    assert found["channels"] == ["Sensor1", "Sensor2", "label"]
    assert found["rate_hz"] == pytest.approx(6, abs=0.2)
    assert "--columns" in found["problems"][0]


@pytest.mark.parametrize(
    "name",
    [
        "loadsol/tab_3zone_standing.txt",
        "c3d/vicon_walk_2plates.c3d",
        "diy_fsr/cr_no_header_tiptoe.csv",
    ],
)
def test_a_plot_is_drawn(shared_data, tmp_path, name):
    run("inspect", shared_data / "formats" / name, "--plot", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(SolekitError, match="must end in"):
        run("inspect", shared_data / "formats" / name, "--plot", tmp_path / "plot.csv")


@pytest.mark.parametrize("name", ["moticon_saved_as_csv.csv", "moticon_with_event_labels.txt"])
def test_moticon_is_read_without_its_header_and_with_labels(cases, name):
    found = run_json("inspect", cases / "vendors" / name)
    assert (found["frames"], found["rate_hz"], found["problems"]) == (400, 100, [])
    for foot in found["feet"].values():
        assert (foot["contacts"], foot["peak_force_n"]) == (3, pytest.approx(800, abs=1))


def test_motive_is_refused_by_name(cases):
    with pytest.raises(SolekitError, match=r"Motive.*C3D or TRC"):
        run("inspect", cases / "vendors/motive.csv")


def test_a_file_cut_between_two_rows_is_said_to_be_cut(cases, shared_data, tmp_path):
    assert "40 rows of the 5,000" in run("inspect", cases / "vendors/bioware_cut.txt").stdout
    for name in ("pedar/walk_size_v_50hz.asc", "opensim/walk_grf.mot"):
        lines = (shared_data / "formats" / name).read_bytes().splitlines(keepends=True)
        (tmp_path / "cut").write_bytes(b"".join(lines[:200]))
        assert "cut short" in run("steps", tmp_path / "cut").stderr


@pytest.mark.parametrize(("kind", "fact"), [("strike", "RMSE 4.40 deg"), ("aligner", "8.7 mm")])
def test_a_model_file_is_described(kind, fact):
    path = Path(__file__).parents[2] / "stored" / f"{kind}-v1.model"
    found = run_json("inspect", path)
    assert (found["format"], found["kind"], found["origin"]) == ("model", kind, "simulated")
    assert "simulated" in found["problems"][0]
    assert fact in run("inspect", path).stdout
