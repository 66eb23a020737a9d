from dataclasses import replace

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
