import numpy as np
import pandas as pd
import pytest

from solekit.cropping import cropped
from solekit.formats import read_file, read_insole, write_insole
from tests.host.formats.command import run_json
from tests.host.gait.pitching import pitching

G = 9.80665


def assert_same_imu(found, wanted, atol=1e-6):
    assert found.keys() == wanted.keys()
    for side, imu in wanted.items():
        for name in ("time_s", "acc_g", "gyro_dps"):
            np.testing.assert_allclose(getattr(found[side], name), getattr(imu, name), atol=atol)


def left_table(acc_name, acc_factor, gyro_name, gyro_factor):
    recording = pitching(imu_rate_hz=100)
    imu, foot = recording.imu["left"], recording.feet["left"]
    table = {"time_s": imu.time_s}
    table |= dict(zip(["left_heel_n", "left_fore_n"], foot.force_n[:-1].T, strict=True))
    for index, axis in enumerate("xyz"):
        table[acc_name.replace("*", axis)] = imu.acc_g[:, index] * acc_factor
        table[gyro_name.replace("*", axis)] = imu.gyro_dps[:, index] * gyro_factor
    return pd.DataFrame(table), {"left": imu}


@pytest.mark.parametrize(("imu_rate_hz", "late_s"), [(100, 0), (100, 0.001), (416, 0), (52, 0.002)])
def test_writing_again_loses_nothing_at_any_two_rates(tmp_path, imu_rate_hz, late_s):
    recording = pitching(imu_rate_hz=imu_rate_hz, late_s=late_s)
    write_insole(tmp_path / "once.csv", recording)
    again = read_insole(tmp_path / "once.csv")
    assert (again.rate_hz, again.notes) == (100, ())
    assert_same_imu(again.imu, recording.imu)
    for side, foot in recording.feet.items():
        np.testing.assert_allclose(again.feet[side].time_s, foot.time_s)
        np.testing.assert_allclose(again.feet[side].force_n, foot.force_n, atol=0.006)
    write_insole(tmp_path / "twice.csv", again)
    assert (tmp_path / "twice.csv").read_bytes() == (tmp_path / "once.csv").read_bytes()


def test_each_sensor_may_have_its_own_row_for_the_same_time(tmp_path):
    table, imu = left_table("left_acc_*_g", 1, "left_gyro_*_dps", 1)
    rows = pd.concat([table.drop(columns=["left_heel_n", "left_fore_n"]), table.iloc[:, :3]])
    rows.sort_index(kind="stable").to_csv(tmp_path / "run.csv", index=False)
    found = read_insole(tmp_path / "run.csv")
    assert_same_imu(found.imu, imu)
    np.testing.assert_allclose(found.feet["left"].force_n[:, 0], table["left_heel_n"], atol=1e-9)
    assert (found.rate_hz, found.feet["left"].repeated_times) == (100, 0)


@pytest.mark.parametrize(
    "spelling",
    [
        ("Left Accel * (m/s²)", G, "Left Gyro * (°/s)", 1),
        ("L_acc*_mg", 1000, "L_gyr_*_rad_s", np.pi / 180),
        ("acc_* [m/s^2]", G, "gyro_* [rad/s]", np.pi / 180),
        ("a*_g_left", 1, "g*_mdps_left", 1000),
    ],
)
def test_usual_units_and_spellings(tmp_path, spelling):
    table, imu = left_table(*spelling)
    table.to_csv(tmp_path / "run.csv", index=False)
    found = read_insole(tmp_path / "run.csv")
    assert_same_imu(found.imu, imu)
    assert not found.notes


@pytest.mark.parametrize(
    ("acc_factor", "gyro_factor", "said"),
    [
        (1, 1, "in g and degrees a second"),
        (G, np.pi / 180, "in m/s2 and rad/s"),
        (2048, 16.4, "is unclear"),
        (1, 16.4, "is unclear"),
    ],
)
def test_a_missing_unit_is_inferred_aloud_or_not_at_all(tmp_path, acc_factor, gyro_factor, said):
    table, imu = left_table("accel_*", acc_factor, "gyr_*", gyro_factor)
    table.to_csv(tmp_path / "run.csv", index=False)
    found = read_insole(tmp_path / "run.csv")
    assert said in found.notes[0]
    assert_same_imu(found.imu, {} if said == "is unclear" else imu)
    np.testing.assert_allclose(found.channels["gyr_x"].values, table["gyr_x"])


def test_cropping_cuts_the_imu_too():
    assert cropped(pitching(), 1, 2).imu["left"].time_s[[0, -1]].tolist() == [1, 2]


def test_an_imu_alone_is_no_marker_table(shared_data, tmp_path):
    file = shared_data / "imu/shoe_run/imu.csv.gz"
    found = run_json("inspect", file, "--plot", tmp_path / "imu.png")
    assert "markers" not in found
    assert found["imu"]["right"]["rate_hz"] == 100
    assert found["imu"]["right"]["clipped_acc_samples"] > 50
    assert "no pressure" in found["problems"][0]


@pytest.mark.parametrize("name", ["moticon/walk_fast.txt", "paired_loadsol_plates/insoles.txt"])
def test_vendors_imus_outlast_writing(shared_data, tmp_path, name):
    recording = read_insole(shared_data / "formats" / name)
    assert recording.imu.keys() == {"left", "right"}
    assert all(350 < np.abs(imu.gyro_dps).max() < 750 for imu in recording.imu.values())
    assert {"left_acceleration_x", "left_xacc"} & recording.channels.keys()
    write_insole(tmp_path / "walk.csv", recording)
    assert_same_imu(read_insole(tmp_path / "walk.csv").imu, recording.imu)


def test_a_loadsols_dropout_is_put_where_its_readings_jump(shared_data):
    imu = read_insole(shared_data / "formats/paired_loadsol_plates/insoles.txt").imu["right"]
    after = np.searchsorted(imu.time_s, 2.333)  # the file has it from 2.395 to 2.445 s
    assert imu.time_s[after - 1 : after + 1].tolist() == [2.33, 2.39]
    assert imu.acc_g[after - 1 : after + 1, 1].tolist() == [0.732, 2.418]


def test_a_marker_tables_axes_may_come_in_any_order(tmp_path):
    (tmp_path / "m.csv").write_text(
        "Time,ToeZ,ToeY,ToeX,HeelZ,HeelY,HeelX\n0,300,200,100,60,50,40\n0.01,301,201,101,61,51,41\n"
    )
    positions_mm = read_file(tmp_path / "m.csv").markers.positions_mm
    assert {name: xyz[0].tolist() for name, xyz in positions_mm.items()} == {
        "Toe": [100, 200, 300],
        "Heel": [40, 50, 60],
    }
