import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from solekit.align.apply import track_cop
from solekit.align.export import cop
from solekit.align.saved import aligner_in, load_aligner
from solekit.align.study import compare
from solekit.errors import SolekitError
from solekit.formats import read_insole, read_markers, read_plates
from solekit.lab.shoe_tracking import follow
from solekit.layouts import load_layout
from solekit.recordings import SIDES
from tests.host.align.labs import edited

TRIAL = "LL_ASYM_1"


@pytest.fixture(scope="module")
def trial(ideal_lab, ideal_aligners):
    aligners = [load_aligner(ideal_aligners / f"P01_{side}_rigid.model") for side in SIDES]
    insole = read_insole(ideal_lab / "P01" / f"{TRIAL}.asc")
    return insole, aligners, read_markers(ideal_lab / "P01" / f"{TRIAL}.c3d")


def with_paths(markers, change):
    paths_mm = {name: change(path.copy()) for name, path in markers.positions_mm.items()}
    return replace(markers, positions_mm=paths_mm)


def test_the_cop_is_within_1_mm_in_the_lab_with_the_heel_lifted(
    solekit, ideal_lab, ideal_aligners, trial
):
    options = [f"--aligner={ideal_aligners}/P01_{side}_rigid.model" for side in SIDES]
    files = ideal_lab / "P01" / TRIAL
    done = solekit("cop", f"{files}.asc", *options, "--markers", f"{files}.c3d")
    rows = pd.read_csv(io.StringIO(done.stdout))
    truth = pd.read_csv(ideal_lab / "truth" / f"P01_{TRIAL}.csv")
    assert "simulated" in done.stderr
    for side, aligner in zip(SIDES, trial[1], strict=True):
        own = rows[rows["side"] == side]
        true_mm = truth[[f"{side}_cop_x_mm", f"{side}_cop_y_mm"]].to_numpy()
        assert np.abs(own[["cop_x_mm", "cop_y_mm"]].to_numpy() - true_mm).max() < 0.2
        assert (own["cop_z_mm"] == 0).all()
        assert follow(aligner.shoe, trial[2], trial[2].time_s, up_axis=2).tilt_deg.min() < -14


def test_without_markers_it_is_in_the_shoe_frame_and_needs_no_heavy_library(
    ideal_lab, ideal_aligners
):
    command = [sys.executable, "-X", "importtime", "-m", "solekit", "cop", "--json"]
    files = [
        ideal_lab / "P01" / f"{TRIAL}.asc",
        "--aligner",
        ideal_aligners / "P01_left_rigid.model",
    ]
    done = subprocess.run([*command, *files], capture_output=True, text=True, check=True)
    columns = json.loads(done.stdout)["columns"]
    assert list(columns) == ["time_s", "side", "force_n", "cop_ap_mm", "cop_ml_mm"]
    assert 30 < min(columns["cop_ap_mm"]) < max(columns["cop_ap_mm"]) < 280
    assert not any(f" {name}\n" in done.stderr for name in ("sklearn", "scipy", "matplotlib"))


def test_markers_with_y_up_give_the_same_points_in_their_axes(trial):
    insole, aligners, markers = trial
    y_up = with_paths(markers, lambda path: np.roll(path, -1, axis=1))
    rows, turned = (track_cop(insole, aligners, markers=each).rows for each in (markers, y_up))
    expected_mm = rows[["cop_y_mm", "cop_z_mm", "cop_x_mm"]].to_numpy()
    assert turned.iloc[:, -3:].to_numpy() == pytest.approx(expected_mm)


def test_another_floor_must_be_named(trial):
    insole, aligners, markers = trial
    raised = with_paths(markers, lambda path: path + np.array([0, 0, 180]))
    with pytest.raises(SolekitError, match=r"height of 180 mm.*`floor_mm`"):
        track_cop(insole, aligners, markers=raised)
    rows = track_cop(insole, aligners, markers=raised, floor_mm=180).rows
    expected = track_cop(insole, aligners, markers=markers).rows
    assert rows["cop_x_mm"].to_numpy() == pytest.approx(expected["cop_x_mm"])


def test_a_given_offset_is_used_and_one_that_the_shoes_contradict_is_refused(trial):
    insole, aligners, markers = trial
    late = replace(with_paths(markers, lambda path: path[60:]), time_s=markers.time_s[:-60])
    with pytest.raises(SolekitError, match="do not belong together"):
        track_cop(insole, aligners, markers=late, together=True)
    assert (
        track_cop(insole, aligners, markers=late, together=True, checks=False).sync.offset_s < 0.1
    )
    rows = track_cop(insole, aligners, markers=late, offset_s=61 / 60).rows
    expected = track_cop(insole, aligners, markers=markers).rows
    assert rows["cop_x_mm"][:120].isna().all()
    assert rows["cop_x_mm"][120:].to_numpy() == pytest.approx(expected["cop_x_mm"][120:], abs=0.01)


def test_an_aligner_belongs_to_one_person_foot_and_layout(trial, ideal_aligners):
    insole, (left, right), _ = trial
    other_size = replace(insole.feet["left"], layout=load_layout("pedar99-uw"))
    stranger = load_aligner(ideal_aligners / "P02_right_rigid.model")
    for recording, aligners, message in [
        (insole, [left, stranger], "P01 and P02"),
        (insole, [left, left], "one for the right"),
        (replace(insole, feet={"left": insole.feet["left"]}), [right], "for a right foot"),
        (replace(insole, feet={"left": other_size}), [left], "has 'pedar99-uw'"),
        (replace(insole, calibrated=False), [left], "raw counts"),
    ]:
        with pytest.raises(SolekitError, match=message):
            track_cop(recording, aligners)


def test_a_file_whose_table_does_not_fit_is_damaged(trial):
    stored = trial[1][0].stored
    for arrays in ({}, {**stored.arrays, "weights": stored.arrays["weights"] * 9}):
        with pytest.raises(SolekitError, match="x is damaged"):
            aligner_in(replace(stored, arrays=arrays), name="x")


def test_the_force_is_scaled_to_the_plates_and_tilts_need_markers(lab, tmp_path):
    study = compare(edited(lab, tmp_path), methods="affine", kinematics=True)
    aligners = [aligner_in(stored, name=name) for name, stored in study.aligners.items()]
    insole, c3d = read_insole(lab / "P01" / "LL_KNUCKLE_1.asc"), lab / "P01" / "LL_KNUCKLE_1.c3d"
    with pytest.raises(SolekitError, match="Give `markers`"):
        track_cop(insole, aligners)
    scaled_n = 2 * track_cop(insole, aligners, markers=read_markers(c3d)).rows["force_n"].mean()
    plates_n = sum(plate.vertical_n.mean() for plate in read_plates(c3d).plates)
    raw_n = sum(foot.total_n.mean() for foot in insole.feet.values())
    assert abs(scaled_n - plates_n) < min(0.03 * plates_n, abs(raw_n - plates_n) / 2)


def test_a_mot_file_needs_shear_or_an_explicit_waiver(trial, tmp_path):
    def saved(**options):
        return cop(*trial[:2], mot, markers=trial[2], **options)

    mot = tmp_path / "grf.mot"
    with pytest.raises(SolekitError, match="measures no shear"):
        saved()
    assert not mot.exists()

    rows = saved(vertical_only=True).rows
    for plate in read_plates(mot).plates:
        own = rows[rows["side"] == plate.side]
        assert plate.force_n[:, 1] == pytest.approx(own["force_n"], abs=0.05)
        y_up_mm = own[["cop_x_mm", "cop_z_mm", "cop_y_mm"]].to_numpy() * (1, 1, -1)
        assert plate.cop_mm == pytest.approx(y_up_mm, abs=0.01)
        assert not plate.force_n[:, ::2].any()

    shear = tmp_path / "shear.csv"
    shear.write_text("time_s,left_fx_n,left_fy_n,right_fx_n,right_fy_n\n0,1,2,3,4\n6,1,2,3,4\n")
    saved(shear=shear)
    assert [p.force_n[9, ::2].tolist() for p in read_plates(mot).plates] == [[1, -2], [3, -4]]
    shear.write_text(shear.read_text().replace("\n6,", "\n3,"))
    with pytest.raises(SolekitError, match=r"no left shear at 3\.0"):
        saved(shear=shear)


@pytest.mark.parametrize("cycled", [0, 1, 2])
def test_opensim_gets_the_same_feet_upright_whichever_axis_is_up(trial, tmp_path, cycled):
    insole, aligners, markers = trial
    markers = with_paths(markers, lambda path: np.roll(path, cycled, axis=1))
    track = cop(insole, aligners, tmp_path / "a.mot", markers=markers, vertical_only=True)
    mot, trc, xml = track.files
    written, plates = read_markers(trc).positions_mm, read_plates(mot).plates
    for plate, aligner in zip(plates, aligners, strict=True):
        # A mirrored shoe would be refused here, and a misplaced one would have another CoP.
        poses = follow(aligner.shoe, read_markers(trc), read_plates(mot).time_s, up_axis=1)
        on_sole_mm = poses.to_sole(np.roll(plate.cop_mm, 1, axis=1))
        own = track.rows[track.rows["side"] == plate.side]
        assert np.abs(on_sole_mm - own[["cop_ap_mm", "cop_ml_mm"]].to_numpy()).max() < 0.1
    assert 20 < np.median(written["L.MT1"][:, 1]) < 60  # it was taken off, and is rebuilt
    loads = ElementTree.parse(xml)
    assert loads.findtext(".//datafile") == "a.mot"
    assert [each.text for each in loads.iter("applied_to_body")] == ["calcn_l", "calcn_r"]
    assert all(f"{each.text}y" in mot.read_text() for each in loads.iter("point_identifier"))


def test_a_mot_file_has_no_force_in_swing_and_hides_no_long_gap(trial, tmp_path):
    insole, aligners, markers = trial

    def saved(change_mm, **options):
        def change(path):
            path[100:130, 2] += change_mm
            return path

        moved, mot = with_paths(markers, change), tmp_path / "grf.mot"
        cop(insole, aligners, mot, markers=moved, vertical_only=True, **options)
        return read_plates(mot)

    lifted = saved(200, checks=False).plates[0]
    assert np.flatnonzero(lifted.vertical_n < 1).tolist() == list(range(100, 130))
    with pytest.raises(SolekitError, match=r"too few markers from 1\.6.*`from_s=2\.18`"):
        saved(np.nan)
    assert saved(np.nan, from_s=2.18, to_s=5).time_s[[0, -1]] == pytest.approx([2.18, 5], abs=0.02)


def test_no_input_and_no_strangers_file_is_replaced(ideal_lab, trial, tmp_path):
    (tmp_path / "a_loads.xml").write_text("mine")
    with pytest.raises(SolekitError, match=r"a_loads\.xml exists"):
        cop(*trial[:2], tmp_path / "a.mot", markers=trial[2], vertical_only=True)
    recording = shutil.copy(ideal_lab / "P01" / f"{TRIAL}.asc", tmp_path / "a.csv")
    with pytest.raises(SolekitError, match="among the inputs"):
        cop(recording, trial[1], recording, force=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a_loads.xml"]


def test_an_aligner_saved_by_the_first_release_still_gives_what_it_gave():
    aligner = load_aligner(Path(__file__).parents[2] / "stored" / "aligner-v1.model")
    assert (aligner.about.side, aligner.about.insole.layout.name) == ("left", "moticon16")
    assert list(aligner.shoe.landmarks_mm) == ["L.HEEL", "L.MT1", "L.MT5"]
    assert aligner.predict(np.full((1, 16), 25.0))[0] == pytest.approx([170.954, -13.353], abs=1e-3)
