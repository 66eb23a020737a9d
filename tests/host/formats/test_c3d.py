"""Every type of C3D plate, against a known load and against ezc3d's own sums."""

import ezc3d
import numpy as np
import pytest

from solekit.errors import SolekitError
from solekit.formats import read_plates

# The plate's axes are the lab's with x and y exchanged and z down. Its middle is at (300, 200).
CORNERS_MM = np.array([[600, 400, 0], [600, 0, 0], [0, 0, 0], [0, 400, 0]], float)
FORCE_N = np.array([30.0, -20.0, -800.0])
COP_MM = np.array([50.0, -70.0, 0.0])
A_MM, B_MM, DEPTH_MM = 120.0, 200.0, 40.0


def sensor_forces():
    """Four Kistler sensors' x, y and z that carry the load."""
    places = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]]) * [A_MM, B_MM, 0]
    effects = [[*axis, *np.cross(place, axis)] for place in places for axis in np.eye(3)]
    moment = np.cross(COP_MM - [0, 0, DEPTH_MM], FORCE_N)
    return np.linalg.lstsq(np.transpose(effects), [*FORCE_N, *moment])[0]


def signals_of(kind):
    if kind == 1:
        return np.array([*FORCE_N, *COP_MM])
    if kind in (2, 4, 5):
        return np.array([*FORCE_N, *np.cross(COP_MM - [0, 0, DEPTH_MM], FORCE_N)])
    x, y, z = sensor_forces().reshape(4, 3).T
    paired = [x[0] + x[1], x[2] + x[3], y[0] + y[3], y[1] + y[2], *z]
    return sensor_forces() if kind == 6 else np.array(paired)


def write_c3d(path, kind):
    signals = signals_of(min(kind, 7))
    count = 8 if kind == 5 else len(signals)
    matrix = np.eye(len(signals), count) + np.random.default_rng(0).normal(
        0, 0.1, (len(signals), count)
    )
    channels = np.linalg.lstsq(matrix, signals)[0] if kind >= 4 else signals
    file = ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [100]
    file["parameters"]["POINT"]["UNITS"]["value"] = ["mm"]
    file["parameters"]["POINT"]["LABELS"]["value"] = ["heel"]
    file["parameters"]["ANALOG"]["RATE"]["value"] = [100]
    file["parameters"]["ANALOG"]["LABELS"]["value"] = [f"c{i}" for i in range(count)]
    file["data"]["points"] = np.ones((4, 1, 3))
    file["data"]["analogs"] = np.tile(channels[None, ::-1, None], 3)
    origin_mm = [A_MM, B_MM, -DEPTH_MM] if kind in (3, 6, 7) else [0, 0, -DEPTH_MM]
    plate = file["parameters"]["FORCE_PLATFORM"]
    plate["USED"]["value"] = [1]
    plate["TYPE"]["value"] = [kind]
    plate["CHANNEL"]["value"] = np.arange(count, 0, -1)[:, None]
    plate["ORIGIN"]["value"] = np.array(origin_mm, float)[:, None]
    plate["CORNERS"]["value"] = CORNERS_MM.T[:, :, None]
    plate["CAL_MATRIX"]["value"] = matrix[:, :, None]
    file.write(str(path))
    return path


@pytest.mark.parametrize("kind", range(1, 8))
def test_each_type_gives_the_load_in_the_lab_frame(tmp_path, kind):
    (plate,) = read_plates(write_c3d(tmp_path / "plate.c3d", kind)).plates
    assert plate.force_n[0] == pytest.approx([-20, 30, 800], abs=0.01)
    assert plate.cop_mm[0] == pytest.approx([230, 250, 0], abs=0.01)


@pytest.mark.parametrize("kind", [2, 3, 4])
def test_ezc3d_reads_those_files_alike(tmp_path, kind):
    """So the files above follow the standard, and not just this reader."""
    path = write_c3d(tmp_path / "plate.c3d", kind)
    (theirs,) = ezc3d.c3d(str(path), extract_forceplat_data=True)["data"]["platform"]
    assert theirs["center_of_pressure"][:, 0] == pytest.approx([230, 250, 0], abs=0.01)


def test_a_makers_own_type_is_refused(tmp_path):
    with pytest.raises(SolekitError, match="type 21"):
        read_plates(write_c3d(tmp_path / "plate.c3d", 21))


@pytest.mark.parametrize("name", ["vicon_walk_2plates", "kistler_drop_jump_no_markers"])
def test_real_plates_agree_with_ezc3d(shared_data, name):
    path = shared_data / "formats" / "c3d" / f"{name}.c3d"
    theirs = ezc3d.c3d(str(path), extract_forceplat_data=True)["data"]["platform"]
    for plate, reference in zip(read_plates(path).plates, theirs, strict=True):
        loaded = plate.vertical_n > 50
        np.testing.assert_allclose(plate.force_n, reference["force"].T, atol=1e-3)
        np.testing.assert_allclose(
            plate.cop_mm[loaded], reference["center_of_pressure"].T[loaded], atol=1e-2
        )


def test_a_cut_file_is_not_taken_for_a_short_trial(shared_data, tmp_path):
    whole = (shared_data / "formats/c3d/vicon_walk_2plates.c3d").read_bytes()
    (tmp_path / "cut.c3d").write_bytes(whole[:-5000])
    with pytest.raises(SolekitError, match="cut short"):
        read_plates(tmp_path / "cut.c3d")
