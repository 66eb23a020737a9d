"""Real exports against the facts that were measured from them independently."""

import csv
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import uniform_filter1d

from solekit.formats import read_file, read_insole, read_markers, read_plates
from solekit.inspection.findings import inspect
from tests.host.formats.command import run_json

FOLDERS = {
    "loadsol": "loadsol",
    "pedar": "pedar",
    "tekscan": "tekscan",
    "moticon": "moticon",
    "vicon_csv": "vicon",
    "qualisys_tsv": "qualisys",
    "c3d": "c3d",
    "bioware": "bioware",
    "opensim": "trc|mot",
    "paired_loadsol_plates": "loadsol|c3d",
    "diy_fsr": "table",
}


@pytest.fixture(scope="module")
def formats(shared_data):
    return shared_data / "formats"


def manifest(formats, folder):
    with (formats / "MANIFEST.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["file"].startswith(f"{folder}/")]


def numbers(cell):
    """The values of `L=26; R=27`, or of a bare number."""
    return [float(part.rpartition("=")[2]) for part in cell.split(";") if part]


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_file_gives_its_rate_frames_peak_and_contacts(formats, folder):
    rows = manifest(formats, folder)
    assert rows
    for row in rows:
        found = inspect(read_file(formats / row["file"]))
        assert re.fullmatch(FOLDERS[folder], found["format"])
        if folder == "diy_fsr":
            assert found["frames"] == int(row["frames"])
            continue

        plates = found.get("plates", [])
        rates = {found["rate_hz"], *(plate["rate_hz"] for plate in plates)}
        frames = {found["frames"], *(plate["frames"] for plate in plates)}
        # The Kistler file lists frames at a rate of 0 for points, of which it has none.
        pointless = row["rate_hz"].startswith("points=0;")
        assert rates == set(numbers(row["rate_hz"])[pointless:]), row["file"]
        assert frames == set(numbers(row["frames"])[pointless:]), row["file"]

        contacts, peaks_n = numbers(row["contacts_complete"]), numbers(row["peak_force_N"])
        loaded = [*found.get("feet", {}).values(), *plates][: len(contacts)]
        assert [part["contacts"] for part in loaded] == contacts, row["file"]
        if not row["file"].endswith("/plates.c3d"):  # its peaks are of smoothed forces
            raw_n = [part["peak_force_n"] + part.get("offset_n", 0) for part in loaded]
            assert raw_n == pytest.approx(peaks_n, abs=0.6)
        if missing := re.search(r"(\d+) missing (marker|point) samples", row["other"]):
            assert found.get("markers", {}).get("missing_samples", 0) == int(missing[1])


def test_plates_that_were_not_zeroed_give_the_smoothed_peaks(formats):
    contents = read_file(formats / "paired_loadsol_plates/plates.c3d")
    offsets_n = [plate["offset_n"] for plate in inspect(contents)["plates"]]
    peaks_n = [uniform_filter1d(plate.vertical_n, 11).max() for plate in contents.plates.plates]
    assert offsets_n[:2] == pytest.approx([-230.3, -230.2], abs=1)
    assert np.subtract(peaks_n, offsets_n)[:2] == pytest.approx([586.1, 713.1], abs=1)


@pytest.mark.parametrize("speed", ["slow", "normal", "fast"])
def test_moticon_cells_give_the_vendors_force_and_centre_of_pressure(formats, speed):
    insole = read_insole(formats / f"moticon/walk_{speed}.txt")
    for side, foot in insole.feet.items():
        total_n, x, y = (
            insole.channels[f"{side}_{name}"].values
            for name in ("total_force", "center_of_pressure_x", "center_of_pressure_y")
        )
        loaded = total_n > 60
        assert loaded.sum() > 400
        assert np.abs(foot.total_n - total_n)[loaded].max() < 1
        assert np.abs(foot.cop_frac - np.column_stack([x + 0.5, y]))[loaded].max() < 0.001


def test_a_moticon_of_another_size_gets_its_areas_from_the_vendors_force(formats, tmp_path):
    lines = (formats / "moticon/walk_fast.txt").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    for row in rows[9:]:
        row[48] = row[48] and f"{0.8 * float(row[48]):.2f}"
    (tmp_path / "small.txt").write_text("\n".join(map("\t".join, rows)), "utf-8")
    assert np.nanmax(read_insole(tmp_path / "small.txt").feet["right"].total_n) == pytest.approx(
        0.8 * 1391, abs=1
    )


def test_kistlers_c3d_matches_its_text_export(formats):
    binary = read_plates(formats / "c3d/kistler_drop_jump_no_markers.c3d")
    text = read_plates(formats / "bioware/drop_jump_2plates.txt")
    assert binary.time_s == pytest.approx(text.time_s)
    for in_lab, in_own_axes in zip(binary.plates, text.plates, strict=True):
        # The corners turn these plates by half a turn about the vertical.
        assert np.abs(in_lab.force_n * [-1, -1, 1] - in_own_axes.force_n).max() < 0.7


def test_markers_and_centres_of_pressure_are_in_millimetres(formats):
    assert read_markers(formats / "opensim/walk.trc").positions_mm["R.ASIS"][0] == pytest.approx(
        [617.24762, 1055.27502, 170.78198]
    )
    knee_mm = read_markers(formats / "qualisys_tsv/two_markers.tsv").positions_mm["RIGHT_KNEE"]
    assert knee_mm[0] == pytest.approx([1440.857, 2052.804, 474.694])
    plate = read_plates(formats / "opensim/walk_grf.mot").plates[0]
    assert plate.cop_mm[0] == pytest.approx([378.98285, -7.5, 127.74652])
    assert [plate.side for plate in read_plates(formats / "opensim/run_grf.mot").plates] == [
        "right",
        "left",
    ]


def test_a_loadsol_dropout_is_missing_and_zones_go_by_name(formats):
    right = read_insole(formats / "loadsol/tab_3zone_standing.txt").feet["right"]
    assert right.force_n[0] == pytest.approx([145.0, 64.96, 59.74])  # heel, medial, lateral
    assert np.isnan(right.total_n[np.isclose(right.time_s, 0.225)]).all()
    assert np.nanmin(right.total_n) > 200
    assert right.repeated_times == 27


@pytest.mark.parametrize(
    "name", ["pedar/walk_size_v_50hz.asc", "tekscan/fscan_walk_left.asf", "moticon/walk_fast.txt"]
)
def test_a_walk_rolls_from_heel_to_toes_in_every_layout(formats, name):
    step = pd.DataFrame(run_json("steps", formats / name)["rows"]).median(numeric_only=True)
    assert step["cop_landing_x_frac"] < 0.25 < 0.6 < step["cop_leaving_x_frac"]
    assert step["impulse_ratio_33_aft"] > 0.7


@pytest.mark.parametrize(
    "name", ["c3d/vicon_walk_2plates.c3d", "pedar/walk_size_v_50hz.asc", "opensim/run.trc"]
)
def test_a_gzipped_file_under_any_name_reads_the_same(formats, tmp_path, name):
    (tmp_path / "ünnamed").write_bytes(gzip.compress((formats / name).read_bytes(), 1))
    assert run_json("inspect", tmp_path / "ünnamed") == run_json("inspect", formats / name)
