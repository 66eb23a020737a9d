from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from solekit.errors import SolekitError
from solekit.lab.shoe_frame import measure_shoe
from solekit.rigid_motion import best_rotation

# A right shoe that points along X, with its heel marker above the origin.
RIGHT = {
    "heel": (0, 0, 45),
    "mt1": (200, 45, 38),
    "mt5": (180, -45, 25),
    "a": (50, -50, 40),
    "b": (130, -55, 35),
    "c": (90, -40, 90),
}
LANDMARKS = ("heel", "mt1", "mt5")
sides = st.sampled_from(["left", "right"])


def standing(side):
    mirror = (1, 1 if side == "right" else -1, 1)
    return {name: np.array([place], float) * mirror for name, place in RIGHT.items()}


def shoe(side, markers=None):
    markers = markers or standing(side)
    return measure_shoe(side, markers, landmarks=LANDMARKS, cluster="abc", floor_mm=0)


@given(sides, st.floats(-180, 180), st.floats(-30, 60), st.floats(-20, 20), st.booleans())
def test_a_point_of_the_sole_keeps_its_place_however_the_shoe_moves(side, yaw, pitch, roll, bare):
    turn = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True)
    shift_mm = np.array([1500, -700, 30])
    markers = {name: turn.apply(place) + shift_mm for name, place in standing(side).items()}
    if bare:
        del markers["mt1"], markers["mt5"]
    poses = shoe(side).poses(markers)
    under_mt1 = turn.apply(standing(side)["mt1"] * (1, 1, 0)) + shift_mm
    assert poses.to_sole(under_mt1)[0] == pytest.approx([200, 45], abs=1e-6)
    assert poses.tilt_deg[0, 0] == pytest.approx(-pitch, abs=1e-6)


@given(sides, st.floats(0, 60))
def test_toes_that_stay_on_the_floor_are_found_again_when_the_heel_lifts(side, lift_deg):
    bend, ball_mm = Rotation.from_euler("y", lift_deg, degrees=True), np.array([180, 0, 0])
    markers = {name: bend.apply(p - ball_mm) + ball_mm for name, p in standing(side).items()}
    poses, toes_mm = shoe(side).poses(markers), np.array([[240.0, 10, 0]])
    assert poses.to_floor(poses.to_sole(toes_mm), 0) == pytest.approx(toes_mm, abs=1e-6)


def test_swapped_metatarsal_heads_are_refused_in_standing_and_mended_in_a_trial():
    markers = standing("left")
    markers["mt1"], markers["mt5"] = markers["mt5"], markers["mt1"]
    with pytest.raises(SolekitError, match="swapped"):
        shoe("left", markers)
    assert shoe("left").poses(markers).axes[0] == pytest.approx(np.eye(3))


@pytest.mark.parametrize("hidden", list(combinations(RIGHT, 3))[4:])  # mt5, a and b are in line
def test_any_three_markers_place_the_shoe_and_two_do_not(hidden):
    markers = standing("right") | {name: np.full((1, 3), np.nan) for name in hidden}
    assert shoe("right").poses(markers).axes[0] == pytest.approx(np.eye(3))
    markers[next(name for name in RIGHT if name not in hidden)] *= np.nan
    assert np.isnan(shoe("right").poses(markers).to_floor(np.array([[100.0, 0]]), 0)).all()


def test_the_best_rotation_is_scipys_even_for_a_mirror_image():
    points = np.random.default_rng(0).normal(size=(20, 3))
    points -= points.mean(axis=0)
    expected = Rotation.align_vectors(points * (1, -1, 1), points)[0].as_matrix().T
    assert best_rotation(points, points * (1, -1, 1)) == pytest.approx(expected)
