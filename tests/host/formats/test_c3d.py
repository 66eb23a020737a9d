"""Every type of C3D plate, against a known load and against ezc3d's own sums."""

import re
import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import ezc3d
import numpy as np
import pytest

from solekit.errors import SolekitError
from solekit.formats import read_file, read_plates
from solekit.formats.write_c3d import write_c3d as write_markers
from solekit.inspection.findings import inspect
from solekit.recordings import MarkerRecording
from solekit.simulation.lab import simulate_lab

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


def write_c3d(path, kind, polynomials=None):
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
    if polynomials is not None:
        file.add_parameter("FORCE_PLATFORM", "FPCOPPOLY", np.transpose(polynomials)[:, :, None])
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


def test_kistlers_correction_moves_the_cop_as_in_ezc3d(tmp_path):
    type_9281e = [  # Kistler's coefficients, as quoted at github.com/pyomeca/ezc3d/issues/253
        [1.1604e-14, -8.39091e-10, -1.44293e-6, -2.85927e-10, 2.05575e-5, -0.113525],
        [1.27251e-14, -3.13238e-10, -3.33888e-6, -6.49641e-10, 1.53937e-5, 1.12624e-1],
    ]
    path = write_c3d(tmp_path / "plate.c3d", 3, type_9281e)
    (theirs,) = ezc3d.c3d(str(path), extract_forceplat_data=True)["data"]["platform"]
    (plate,) = read_plates(path).plates
    assert plate.cop_mm[0] == pytest.approx(theirs["center_of_pressure"][:, 0], abs=0.01)
    assert np.linalg.norm(plate.cop_mm[0] - [230, 250, 0]) > 5
    assert plate.force_n[0] == pytest.approx([-20, 30, 800], abs=0.01)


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


@pytest.mark.parametrize(
    ("name", "what"), [("no_analog_rate", "analog samples"), ("point_counts_disagree", "points")]
)
def test_a_header_that_disagrees_with_the_parameters_is_refused(cases, name, what):
    with pytest.raises(SolekitError, match=f"disagree on the .*{what}"):
        read_file(cases / f"vendors/{name}.c3d")


@pytest.mark.parametrize(
    ("name", "layout", "value"),
    [
        *((b"FRAMES", "<H", frames) for frames in (0, 150, 250)),
        *((b"USED", "<H", count) for count in (0, 1, 3, 7)),
        *((b"RATE", "<f", rate_hz) for rate_hz in (0, 50, 200)),
        (b"SCALE", "<f", 0.1),
        (b"DATA_START", "<H", 15),
    ],
)
def test_no_wrong_parameter_scrambles_a_trial(cases, tmp_path, name, layout, value):
    whole = (cases / "vendors/with_analog_rate.c3d").read_bytes()
    true = read_file(cases / "vendors/with_analog_rate.c3d")
    for found in list(re.finditer(b"(?<!_)" + name + b"..[\\x02\\x04]\\x00", whole, re.DOTALL))[:2]:
        changed = bytearray(whole)
        struct.pack_into(layout, changed, found.end(), value)
        (tmp_path / "trial.c3d").write_bytes(changed)
        with suppress(SolekitError):
            read = read_file(tmp_path / "trial.c3d")
            np.testing.assert_equal(read.markers.positions_mm, true.markers.positions_mm)
            np.testing.assert_equal(read.plates.time_s, true.plates.time_s)
            np.testing.assert_equal(read.plates.plates[0].force_n, true.plates.plates[0].force_n)


def test_a_long_trials_padding_is_no_frames(cases):
    assert read_file(cases / "vendors/long_and_padded.c3d.gz").frames == 66_003


def test_a_plates_peak_is_without_its_offset(cases):
    (plate,) = inspect(cases / "vendors/plate_offset.c3d")["plates"]
    assert (plate["peak_force_n"], plate["offset_n"]) == (700, -200)


def test_ezc3d_is_given_only_ascii_names(tmp_path, monkeypatch):
    (tmp_path / "Jürgen").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "Jürgen"))
    names = []
    for method in ("__init__", "write"):
        monkeypatch.setattr(ezc3d.c3d, method, _noting(getattr(ezc3d.c3d, method), names))
    markers = MarkerRecording("trial", 100, np.arange(2) / 100, {"heel": np.ones((2, 3))})
    folder = Path.cwd()
    write_markers(tmp_path / "Größe.c3d", markers)
    assert read_file(tmp_path / "Größe.c3d").frames == 2
    assert (names, Path.cwd()) == (["trial.c3d"] * 2, folder)


def _noting(method, names):
    def noted(self, *arguments):
        names.extend(arguments[:1])
        return method(self, *arguments)

    return noted


def test_without_ezc3d_only_c3d_is_refused(tmp_path, monkeypatch):
    path = write_c3d(tmp_path / "plate.c3d", 2)
    monkeypatch.setitem(sys.modules, "ezc3d", None)
    markers = MarkerRecording("trial", 100, np.arange(2) / 100, {"heel": np.ones((2, 3))})
    for use in (read_file, lambda path: write_markers(path, markers)):
        with pytest.raises(SolekitError, match="need the package ezc3d"):
            use(path)


def test_without_ezc3d_a_simulated_lab_holds_the_same_trial(tmp_path, monkeypatch):
    options = {"participants": 1, "duration_s": 4, "noise": False, "layout": "moticon16"}
    simulate_lab(tmp_path / "with", **options)
    c3d = read_file(tmp_path / "with/P01/LL_ASYM_1.c3d")
    monkeypatch.setitem(sys.modules, "ezc3d", None)
    simulate_lab(tmp_path / "without", **options)
    text = read_file(tmp_path / "without/P01/LL_ASYM_1_lab.csv")
    assert (text.format, text.origin) == ("vicon", "simulated")
    assert "c3d" not in (tmp_path / "without/lab.toml").read_text()
    for name, xyz_mm in c3d.markers.positions_mm.items():
        np.testing.assert_allclose(text.markers.positions_mm[name], xyz_mm, atol=0.001)
    for ours, theirs in zip(text.plates.plates, c3d.plates.plates, strict=True):
        loaded = theirs.vertical_n > 50
        np.testing.assert_allclose(ours.force_n, theirs.force_n, atol=0.01)
        np.testing.assert_allclose(ours.cop_mm[loaded], theirs.cop_mm[loaded], atol=0.1)
