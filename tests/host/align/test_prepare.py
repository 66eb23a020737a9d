import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from solekit.align.prepare import prepare
from solekit.align.protocol import train
from solekit.align.study import compare
from solekit.errors import SolekitError
from solekit.formats import read_file, read_markers, read_plates
from solekit.formats.write_c3d import write_c3d
from solekit.lab.feet_on_plates import FeetOnPlates
from solekit.lab.manifest import ShoeMarkers, read_lab
from solekit.lab.plates import low_passed, with_z_up
from solekit.lab.shoe_tracking import measure_shoes
from solekit.recordings import SIDES, Plate, PlateRecording
from solekit.simulation.lab import simulate_lab
from tests.host.align.labs import edited, prepared, rewrite_c3d

FIRST = "P01/LL_GROUND_1.c3d"


@pytest.fixture(scope="module")
def clean(ideal_lab):
    return prepared(ideal_lab)


def assert_same_cop(feet, clean, *, within_mm=0.05):
    assert len(feet) == 2
    for foot, reference in zip(feet, clean, strict=True):
        assert foot.trials[0].cop_mm.shape == reference.trials[0].cop_mm.shape
        assert np.abs(foot.trials[0].cop_mm - reference.trials[0].cop_mm).max() < within_mm


def assert_true_transforms(folder, participant, *, within_mm):
    truth = pd.read_csv(folder / "truth" / "transforms.csv").set_index(["participant", "side"])
    truth = truth.drop(columns="simulated")
    feet = prepared(folder, participant)
    assert [foot.shoe.side for foot in feet] == ["left", "right"]
    for foot in feet:
        rigid = train("rigid", foot, foot.trials[:4], kinematics=False, seed=0)
        turn_deg, *shift_mm = truth.loc[foot.participant, foot.shoe.side]
        cells = foot.insole.positions_mm @ (1, 1j) * np.exp(1j * np.radians(turn_deg))
        found = (foot.insole.positions_mm @ rigid.rotation_ + rigid.translation_mm_) @ (1, 1j)
        assert np.abs(found - cells - complex(*shift_mm)).max() < within_mm


@pytest.mark.parametrize("participant", [0, 1])
def test_rigid_recovers_the_true_transform_of_both_feet(ideal_lab, participant):
    assert_true_transforms(ideal_lab, participant, within_mm=0.1)


def test_it_does_so_for_16_cells_started_by_hand(tmp_path):
    ideal = {"deformation": False, "noise": False}
    simulate_lab(tmp_path, participants=1, duration_s=6, layout="moticon16", trigger=False, **ideal)
    assert_true_transforms(tmp_path, 0, within_mm=0.1)


def test_noisy_trials_are_synchronised_within_two_frames(tmp_path):
    simulate_lab(tmp_path, seed=1, participants=1, duration_s=8, trigger=False)
    for trial in prepared(tmp_path)[0].trials:
        truth = pd.read_csv(tmp_path / "truth" / f"P01_{trial.task}_{trial.repetition}.csv")
        recording = read_file(tmp_path / "P01" / f"{trial.task}_{trial.repetition}.asc")
        frames_n = recording.insole.feet["left"].force_n
        frame = np.flatnonzero((frames_n == trial.forces_n[100]).all(axis=1))[0]
        true_s = (frame - truth["insole_frame"][0]) / 60
        assert trial.time_s[100] == pytest.approx(true_s, abs=2 / 60)


def test_the_filter_has_no_lag_and_a_butterworths_gain():
    time_s = np.arange(1920) / 960
    waves_n = np.sin(2 * np.pi * time_s[:, None] * (2, 15, 60))
    plates = PlateRecording("", 960, time_s, (Plate("", waves_n, waves_n),))
    filtered_n = low_passed(plates, cutoff_hz=15).plates[0].force_n
    gains = 1 / (1 + (np.array([2, 15, 60]) / 15) ** 4)
    assert np.abs(filtered_n - gains * waves_n)[400:-400].max() < 1e-3


def test_an_offset_is_taken_from_the_empty_plates(ideal_lab, clean, tmp_path):
    edited(ideal_lab, tmp_path)
    for path in (tmp_path / "P01").glob("*.c3d"):
        rewrite_c3d(
            path, plate=lambda p: replace(p, force_n=p.force_n + 230, moment_nmm=p.moment_nmm - 9e3)
        )
    assert_same_cop(prepared(tmp_path), clean)


def test_a_lab_with_y_up_and_a_raised_floor_gives_the_same(ideal_lab, clean, tmp_path):
    edited(ideal_lab, tmp_path)
    up_mm = np.array([0, 0, 150.0])

    def turned(vectors):
        return np.roll(vectors, -1, axis=-1)

    def moved(plate):
        moment_nmm = turned(plate.moment_nmm + np.cross(up_mm, plate.force_n))
        corners_mm = turned(plate.corners_mm + up_mm)
        return Plate("", turned(plate.force_n), moment_nmm, corners_mm=corners_mm)

    for path in (tmp_path / "P01").glob("*.c3d"):
        rewrite_c3d(path, marker=lambda _, path_mm: turned(path_mm + up_mm), plate=moved)
    assert_same_cop(prepared(tmp_path), clean)


def feet_on_plates(ideal_lab, clean):
    contents = read_file(ideal_lab / FIRST)
    shoes = {foot.shoe.side: foot.shoe for foot in clean}
    return FeetOnPlates(
        contents.markers, 2, low_passed(contents.plates, cutoff_hz=15), shoes, (260, 86)
    )


def with_markers_moved(on_plates, prefix, frames, shift_mm):
    paths_mm = {name: path.copy() for name, path in on_plates.markers.positions_mm.items()}
    for name in paths_mm:
        paths_mm[name][frames] += shift_mm * name.startswith(prefix)
    return replace(on_plates, markers=replace(on_plates.markers, positions_mm=paths_mm))


@pytest.mark.parametrize("corners", [True, False])
def test_frames_are_dropped_while_the_feet_share_a_plate(ideal_lab, clean, corners):
    on_plates = feet_on_plates(ideal_lab, clean)
    heels_mm = [on_plates.markers.positions_mm[f"{side}.HEEL"][0] for side in "LR"]
    on_plates = with_markers_moved(
        on_plates, "R", slice(100, 160), 0.8 * (heels_mm[0] - heels_mm[1])
    )
    plates = []
    for plate in on_plates.plates.plates:
        left_behind = np.linalg.norm(plate.cop_mm[0] - heels_mm[1]) < 230
        loaded = np.ones((len(plate.force_n), 1))
        loaded[99 * 16 + 8 : 159 * 16 + 8] = not left_behind
        plate = replace(plate, force_n=plate.force_n * loaded, moment_nmm=plate.moment_nmm * loaded)
        plates.append(plate if corners else replace(plate, corners_mm=None))
    on_plates = replace(on_plates, plates=replace(on_plates.plates, plates=tuple(plates)))
    for side in SIDES:
        dropped = np.isnan(on_plates.load(side, on_plates.markers.time_s).vertical_n)
        assert dropped[100:158].all()  # the jump back looks like a stride
        assert not dropped[:98].any()
        assert not dropped[160:].any()


def test_frames_are_dropped_while_a_foot_overhangs_its_plate(ideal_lab, clean):
    on_plates = feet_on_plates(ideal_lab, clean)
    forward = clean[0].shoe.poses(on_plates.markers.positions_mm).axes[0, :, 0]
    on_plates = with_markers_moved(on_plates, "L", slice(50, 70), 250 * forward)
    dropped = [
        np.isnan(on_plates.load(side, on_plates.markers.time_s).vertical_n) for side in SIDES
    ]
    assert [np.flatnonzero(each).tolist() for each in dropped] == [list(range(50, 70)), []]


def test_frames_under_20_n_are_dropped(ideal_lab, clean):
    on_plates = feet_on_plates(ideal_lab, clean)
    force_n = on_plates.load("left", on_plates.markers.time_s).vertical_n
    scale = 20 / np.median(force_n)
    plates = [replace(p, force_n=p.force_n * scale) for p in on_plates.plates.plates]
    on_plates = replace(on_plates, plates=replace(on_plates.plates, plates=tuple(plates)))
    dropped = np.isnan(on_plates.load("left", on_plates.markers.time_s).vertical_n)
    assert np.array_equal(dropped, force_n * scale < 20)


def test_an_offset_is_taken_from_moments_in_the_air(ideal_lab, clean):
    on_plates = with_markers_moved(
        feet_on_plates(ideal_lab, clean), "", slice(40), np.array([0, 0, 200])
    )
    standing = (on_plates.plates.time_s > 39.5 / 60)[:, None]
    plates = [
        replace(p, force_n=p.force_n * standing - 12, moment_nmm=p.moment_nmm * standing + 5e3)
        for p in on_plates.plates.plates
    ]
    on_plates = replace(on_plates, plates=replace(on_plates.plates, plates=tuple(plates))).zeroed()
    cop_mm = on_plates.load("left", on_plates.markers.time_s).cop_mm
    assert np.abs(cop_mm - clean[0].trials[0].cop_mm)[40:].max() < 0.05


def test_markers_under_other_names_need_no_static_trial(ideal_lab, clean, tmp_path):
    tables = "".join(
        f'[markers.{side}]\nheel = "{side} back"\nmt1 = "{side} in"\nmt5 = "{side} out"\n'
        for side in SIDES
    )
    changes = ('static = "P01/static.c3d"\n', ""), ("[[participants]]", f"{tables}[[participants]]")
    edited(ideal_lab, tmp_path, *changes, trials=1)
    contents = read_file(tmp_path / FIRST)
    paths_mm = {}
    for foot in clean:
        poses = foot.shoe.poses(contents.markers.positions_mm)
        for name, place in zip(("back", "in", "out"), foot.shoe.landmarks_mm.values(), strict=True):
            paths_mm[f"Ann:{foot.shoe.side}_{name}"] = poses.origin_mm + poses.axes @ place
    write_c3d(tmp_path / FIRST, replace(contents.markers, positions_mm=paths_mm), contents.plates)
    assert_same_cop(prepared(tmp_path), clean, within_mm=0.5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("body_mass_kg", "mass", "participants[1].mass is not a known key"),
        ("insole_width_mm = ", "insole_width_mm = 0.0", "insole_width_mm = 0.0"),
        ("insole_length_mm", "# insole_length_mm", "P01 has no insole_length_mm"),
        ("LL_GROUND_2.asc", "LL_GROUND_3.asc", "LL_GROUND_3.asc does not exist"),
        ("LL_GROUND_2.", "LL_GROUND_1.", "twice"),
        ("LL_GROUND_2.asc", "LL_ASYM_2.asc", "LL_GROUND 2: the left insole does not follow"),
        ("LL_GROUND_2.c3d", "static.c3d", "holds no force plates"),
        ("LL_GROUND_2.asc", "static.c3d", "found no insole recording"),
        ('static = "P01/static.c3d"', "", "Give a static trial"),
        ("version = 1", 'train_tasks = ["squat"]', "'squat', which no trial has"),
        ("[[part", '[markers.left]\nheel = "x"\n[[part', "all of heel, mt1 and mt5"),
    ],
)
def test_a_wrong_lab_file_gets_a_message_that_names_the_cause(
    ideal_lab, tmp_path, old, new, message
):
    with pytest.raises(SolekitError, match=re.escape(message)):
        compare(edited(ideal_lab, tmp_path, (old, new)), methods="rigid")


def test_faulty_frames_are_not_trained_on(tmp_path):
    simulate_lab(tmp_path / "lab", participants=1, duration_s=8, layout="moticon16")
    folder = edited(tmp_path / "lab", tmp_path, ('"layout.toml"', '"lab/layout.toml"'))
    first, second = (folder / f"P01/LL_GROUND_{n}.csv" for n in (1, 2))
    table = pd.read_csv(first)
    heel = table.filter(like="left_").mean().idxmax()
    table.assign(**{heel: 0.0}).to_csv(first, index=False)
    table = pd.read_csv(second)
    limit_n = np.quantile(table[heel], 0.5, method="lower")
    table.assign(**{heel: table[heel].clip(upper=limit_n)}).to_csv(second, index=False)

    lab = read_lab(folder)
    (left, right), notes = prepare(lab, lab.participants[0])
    assert (len(left.trials), len(right.trials)) == (1, 2)
    assert left.trials[0].forces_n[:, table.columns.get_loc(heel) - 1].max() < limit_n
    assert re.search(r"1: All left frames have a dead cell.*2: .* saturated cell", " ".join(notes))


def test_any_three_markers_of_a_shoe_serve_and_two_are_refused(ideal_lab, clean, tmp_path):
    edited(ideal_lab, tmp_path)
    rewrite_c3d(tmp_path / FIRST, marker=lambda name, mm: None if name == "R.SHOE2" else mm)
    assert_same_cop(prepared(tmp_path), clean)
    rewrite_c3d(tmp_path / FIRST, marker=lambda name, mm: None if name == "R.HEEL" else mm)
    with pytest.raises(SolekitError, match=r"no marker R\.HEEL, R\.MT1, R\.MT5, R\.SHOE2"):
        prepared(tmp_path)


@pytest.mark.parametrize("runner", ["008", "021", "028"])
def test_a_real_runners_cop_is_under_the_foot_and_moves_to_the_toes(shared_data, runner):
    raw = shared_data / "running" / "raw"
    markers = read_markers(raw / f"RBDS{runner}runT25markers.txt.gz")
    plates = with_z_up(
        low_passed(read_plates(raw / f"RBDS{runner}runT25forces.txt.gz"), cutoff_hz=15)
    )
    static = read_markers(raw / f"RBDS{runner}static.txt.gz")
    shoes = measure_shoes(static, dict.fromkeys(SIDES, ShoeMarkers()), up_axis=1, floor_mm=0)
    on_plates = FeetOnPlates(markers, 1, plates, shoes, (280, 95)).zeroed()
    labels = pd.read_csv(shared_data / "running" / "steps.csv")
    for side in SIDES:
        steps = labels[(labels["recording"] == f"RBDS{runner}_25") & (labels["side"] == side)]
        middle, late = (
            on_plates.load(side, np.array(steps.eval(f"contact_time_s + {at} * stance_duration_s")))
            for at in (0.4, 0.75)
        )
        ball_mm = np.mean([*shoes[side].landmarks_mm.values()][1:], axis=0)[0]
        assert len(steps) > 30
        assert (middle.cop_mm[:, 0] > 0.4 * ball_mm).all()
        assert (middle.cop_mm[:, 0] < 1.15 * ball_mm).all()
        assert (np.abs(middle.cop_mm[:, 1]) < 35).all()
        assert (late.cop_mm[:, 0] > middle.cop_mm[:, 0]).all()
