"""Forms of the vendors' files for which there is no public sample, and damaged ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solekit.errors import SolekitError
from solekit.formats import read_file, read_insole, read_markers, read_plates
from solekit.inspection.findings import inspect

STUDIO = """C:\\Users\\lab\\trial 3.pdo
Comment first line
second line
\tAB12-R::front\tAB12-R::mid\tAB12-R::heel\tAB12-R\t\tAB11-L::heel\tAB11-L::mid\tAB11-L::front\tAB11-L\tNotes
Time[secs]\tForce[N]\tForce[N]\tForce[N]\tForce[N]\tTime[secs]\tForce[N]\tForce[N]\tForce[N]\tForce[N]\tTime[secs]
0.00\t1\t2\t3\t6\t0.00\t10\t20\t30\t60\t0.00\tstart
0.01\t-1.000\t-1.000\t-1.000\t0.000\t0.01\t11\t21\t31\t63\t
0.02\t4\t5\t6\t15\t\t\t\t\t\t
"""

VICON = """Devices
200
,,Left belt - Force,,,Left belt - CoP,,,Sync - Voltage
Frame,Sub Frame,Fx,Fy,Fz,Cx,Cy,Cz,Pulse
,,N,N,N,mm,mm,mm,V
11,0,10,20,-700,100,200,0,0
11,1,11,21,-710,101,201,0,5

Model Outputs
100
,,S:Knee,,
Frame,Sub Frame,X,Y,Z
,,deg,deg,deg
11,0,1,2,3
"""


def written(tmp_path, text):
    (tmp_path / "file.txt").write_text(text, encoding="utf-8")
    return tmp_path / "file.txt"


def pedar(pressures_kpa, *, size="w", number="{:7.3f}"):
    header = f"sensor type:  {size}-123\nscanning rate [Hz]:   50\npressure values in  kPa\n"
    labels = "time[secs]\t" + "".join(f"{cell % 99 + 1}\t" for cell in range(198))
    rows = [
        f"{(index + 1) / 50:12.5f}\t" + "".join(number.format(value) + "\t" for value in row)
        for index, row in enumerate(pressures_kpa)
    ]
    return "\n".join([header, labels, *rows, ""])


@pytest.mark.parametrize("mark", ".,")
def test_novel_studio_with_the_right_foot_first(tmp_path, mark):
    insole = read_insole(written(tmp_path, STUDIO.replace(".", mark)))
    assert insole.rate_hz == 100
    np.testing.assert_equal(insole.feet["right"].force_n, [[3, 2, 1], [np.nan] * 3, [6, 5, 4]])
    np.testing.assert_allclose(insole.feet["left"].zones_n, [[20, 40], [21.5, 41.5]])


def test_vicon_plates_give_the_force_on_the_foot(tmp_path):
    recording = read_plates(written(tmp_path, VICON))
    (plate,) = recording.plates
    assert recording.time_s == pytest.approx([0.1, 0.105])
    assert (plate.side, plate.force_n[0].tolist()) == ("left", [-10, -20, 700])
    np.testing.assert_allclose(plate.cop_mm, [[100, 200, 0], [101, 201, 0]])
    assert recording.channels["Sync Pulse"].values.tolist() == [0, 5]


def test_qualisys_without_titles_or_times_and_with_zeros_for_a_gap(tmp_path):
    header = "NO_OF_FRAMES\t2\nFREQUENCY\t100\nMARKER_NAMES\tl heel\ttoe\n"
    header += "TRAJECTORY_TYPES\tMeasured\tMixed\n"
    markers = read_markers(written(tmp_path, header + "1\t2\t3\t4\t5\t6\n0\t0\t0\t7\t8\t9\n"))
    assert markers.time_s.tolist() == [0, 0.01]
    np.testing.assert_equal(markers.positions_mm["l heel"], [[1, 2, 3], [np.nan] * 3])


def test_trc_in_metres_and_with_a_missing_row(tmp_path):
    header = "PathFileType\t4\nDataRate\tUnits\n100\tm\nFrame#\tTime\theel\n\t\tX1\tY1\tZ1\n"
    rows = "1\t0.00\t0.1\t0.2\t0.3\n2\t0.01\t0.1\t0.2\t0.3\n"
    assert read_markers(written(tmp_path, header + rows)).positions_mm["heel"][1] == pytest.approx(
        [100, 200, 300]
    )
    with pytest.raises(SolekitError, match=r"line 8: .* rows are missing"):
        read_markers(written(tmp_path, header + rows + "4\t0.03\t0.1\t0.2\t0.3\n"))


@given(seed=st.integers(0, 1000), most=st.sampled_from([10, 999, 1300]))
@settings(max_examples=10)
def test_pedars_fast_path_agrees_with_the_general_one(tmp_path_factory, seed, most):
    folder = tmp_path_factory.mktemp("pedar")
    pressures_kpa = np.random.default_rng(seed).uniform(0, most, (3, 198)).round(3)
    for number in ("{:7.3f}", "{}"):
        right = read_insole(written(folder, pedar(pressures_kpa, number=number))).feet["right"]
        assert right.time_s.tolist() == [0.02, 0.04, 0.06]
        np.testing.assert_allclose(
            right.force_n, pressures_kpa[:, 99:] * right.layout.area_mm2 / 1000
        )


def test_pedar_sizes(tmp_path):
    ones = np.ones((2, 198))
    assert read_insole(written(tmp_path, pedar(ones, size="vw"))).feet["left"].total_n[
        0
    ] == pytest.approx(15.893)
    with pytest.raises(SolekitError, match=r"size 'z'.*`layout="):
        read_insole(written(tmp_path, pedar(ones, size="z")))
    named = read_insole(tmp_path / "file.txt", layout="pedar99-u")
    assert named.feet["left"].total_n[0] == pytest.approx(12.589)


def test_the_wrong_kind_of_file_says_what_it_holds(tmp_path):
    with pytest.raises(SolekitError, match=r"no insole recording in it\. It holds plates"):
        read_insole(written(tmp_path, VICON))
    with pytest.raises(SolekitError, match="not those of the layout 'two-zone'"):
        read_insole(written(tmp_path, STUDIO), layout="two-zone")


@pytest.mark.parametrize(
    "name",
    [
        "loadsol/fixed_1zone_single_leg_landing.txt",
        "loadsol/tab_3zone_standing.txt",
        "pedar/walk_size_v_50hz.asc",
        "tekscan/fscan_walk_left.asf",
        "moticon/walk_fast.txt",
        "vicon_csv/devices_and_trajectories_tiny.csv",
        "qualisys_tsv/two_markers.tsv",
        "bioware/drop_jump_2plates.txt",
        "opensim/walk.trc",
        "opensim/run_grf.mot",
        "c3d/kistler_drop_jump_no_markers.c3d",
    ],
)
def test_a_cut_file_is_refused_or_read_as_far_as_it_goes(shared_data, tmp_path, name):
    whole = (shared_data / "formats" / name).read_bytes()
    frames = read_file(shared_data / "formats" / name).frames
    refusals = 0
    for size in np.geomspace(1, min(len(whole) - 1, 40_000), 25).astype(int):
        (tmp_path / "cut").write_bytes(whole[:size])
        try:
            assert inspect(read_file(tmp_path / "cut"))["frames"] <= max(frames, 6)
        except SolekitError:
            refusals += 1
    assert refusals >= 20
