import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPRegressor

from solekit.align.blocks import time_blocks
from solekit.align.insole import Insole
from solekit.align.methods import METHODS, make_aligner, method_names
from solekit.align.mfnn import INPUT_SETS, MfnnAligner
from solekit.align.network import fit_network, random_network
from solekit.errors import SolekitError
from solekit.formats import read_insole
from solekit.layouts import load_layout
from tests.host.align.labs import rms


@pytest.fixture(scope="module")
def frames(foot):
    """The first repetition of the two simple lifts."""
    trials = foot.trials[0], foot.trials[2]
    return np.vstack([t.forces_n for t in trials]), np.vstack([t.cop_mm for t in trials])


def own_cop_mm(insole, forces_n):
    return forces_n @ insole.positions_mm / forces_n.sum(axis=1, keepdims=True)


def inputs_of(number, insole, forces_n):
    input_set = INPUT_SETS[number](insole, forces_n)
    return input_set.to_units(input_set.table.reduce(forces_n))


def test_the_input_sets_are_the_papers(foot, frames):
    forces_n, insole = frames[0], foot.insole
    half_weights = forces_n / (9.81 * insole.body_mass_kg / 2)
    names = np.array(insole.layout.regions)
    regions = [names == name for name in dict.fromkeys(names)]
    active = [(forces_n[:, region] > 0).mean(axis=1) for region in regions]
    expected = {
        2: [half_weights.sum(axis=1), (forces_n > 0).mean(axis=1)],
        3: [half_weights.sum(axis=1), *active],
        4: [*(half_weights[:, region].sum(axis=1) for region in regions), *active],
    }
    for number, width in ((2, 4), (3, 11), (4, 18)):
        inputs = inputs_of(number, insole, forces_n)
        assert inputs.shape[1] == width
        assert np.abs(inputs[:, :2] - own_cop_mm(insole, forces_n)).max() < 0.05
        assert np.abs(inputs[:, 2:] - np.transpose(expected[number])).max() < 1e-3

    scores = inputs_of(1, insole, forces_n)[:, 2:]
    reference = PCA(0.9).fit_transform(half_weights)
    assert np.abs(np.abs(scores - scores.mean(axis=0)) - np.abs(reference)).max() < 1e-3


def test_levenberg_marquardt_fits_as_well_as_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 4))
    y = np.column_stack([np.sin(x[:, 0]) + x[:, 1], np.tanh(x[:, 2] - x[:, 3])])
    y += rng.normal(0, 0.1, y.shape)
    ours = fit_network(random_network(4, 8, 2, rng), x[:1000], y[:1000], decay=1e-3)
    peer = MLPRegressor(hidden_layer_sizes=8, activation="logistic", solver="lbfgs", tol=1e-3)
    peer.set_params(random_state=0).fit(x[:1000], y[:1000])
    ours_rms, peer_rms = (rms(f(x[1000:]) - y[1000:]).mean() for f in (ours, peer.predict))
    assert ours_rms < min(1.05 * peer_rms, 0.125)


def test_blocks_never_score_a_neighbour_of_a_fitted_frame():
    folds = list(time_blocks(1800))
    for fit, score in folds:
        assert np.abs(np.flatnonzero(fit)[:, None] - np.flatnonzero(score)).min() >= 10
    assert np.sum([~fit for fit, _ in folds], axis=0).tolist() == [1] * 1800


@pytest.mark.parametrize("method", ["rigid", "mfnn2", "affine", "residual"])
def test_aligners_work_in_scikit_learns_tools(method, foot, frames):
    aligner = make_aligner(method, foot.insole)
    assert cross_val_score(aligner, *frames, cv=KFold(2)).shape == (2,)
    first, second = (clone(aligner).fit(*frames) for _ in range(2))
    assert np.array_equal(first.predict(frames[0]), second.predict(frames[0]))
    assert first.score(*frames) > 0.5


@pytest.mark.parametrize("layout", ["two-zone", "moticon16"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_recovers_a_shift_on_other_layouts(method, layout):
    insole = Insole(load_layout(layout), 260, 90, 70)
    forces_n = np.random.default_rng(0).uniform(15, 90, (200, len(insole.layout.cells)))
    cop_mm = own_cop_mm(insole, forces_n) + np.array([12, -3])
    aligner = make_aligner(method, insole)
    if isinstance(aligner, MfnnAligner):
        aligner.set_params(hidden_sizes=(3, 6))
    errors_mm = aligner.fit(forces_n[:150], cop_mm[:150]).predict(forces_n[150:]) - cop_mm[150:]
    assert rms(errors_mm).max() < 1


def test_affine_recovers_its_map_in_spite_of_wild_frames(foot, frames):
    true_mm = own_cop_mm(foot.insole, frames[0]) @ [[1.15, 0.04], [-0.2, 1.3]] + (5, 2)
    measured_mm = true_mm.copy()
    measured_mm[::12] += (150, -60)
    aligner = make_aligner("affine", foot.insole).fit(frames[0], measured_mm)
    assert np.abs(aligner.predict(frames[0]) - true_mm).max() < 0.1


def test_residual_corrects_near_its_training_data_and_is_affine_far_from_it(foot, frames):
    residual, affine = (make_aligner(m, foot.insole).fit(*frames) for m in ("residual", "affine"))
    errors_mm = [rms(each.predict(frames[0]) - frames[1])[0] for each in (residual, affine)]
    assert errors_mm[0] < 0.85 * errors_mm[1]
    jumping_n = 8 * frames[0][::20]
    assert np.abs(residual.predict(jumping_n) - affine.predict(jumping_n)).max() < 0.01


def test_auto_keeps_to_rigid_unless_more_is_needed(foot, frames):
    own_mm = own_cop_mm(foot.insole, frames[0])
    noise_mm = np.random.default_rng(0).normal(0, 1, own_mm.shape)
    chosen = [
        type(make_aligner("auto", foot.insole).fit(frames[0], cop_mm + noise_mm).best_)
        for cop_mm in (own_mm + 10, 1.2 * own_mm, own_mm + 8 * np.sin(own_mm / 25))
    ]
    assert chosen == [METHODS[name] for name in ("rigid", "affine", "residual")]


def test_kinematics_explain_what_the_insole_cannot_see(foot, frames):
    tilt_deg = np.random.default_rng(0).uniform(-20, 5, (len(frames[0]), 2))
    cop_mm = own_cop_mm(foot.insole, frames[0]) - 0.5 * tilt_deg
    with_tilts = np.hstack([frames[0], tilt_deg])
    aligner = make_aligner("auto", foot.insole, kinematics=True).fit(with_tilts, cop_mm)
    assert rms(aligner.predict(with_tilts) - cop_mm).max() < 0.05


def test_missing_and_unloaded_frames_are_skipped_and_predicted_as_missing(foot, frames):
    forces_n, cop_mm = (array.copy() for array in frames)
    forces_n[0, 5], forces_n[1], cop_mm[2] = np.nan, 0.1, np.nan
    predicted_mm = make_aligner("rigid", foot.insole).fit(forces_n, cop_mm).predict(forces_n)
    assert np.flatnonzero(np.isnan(predicted_mm[:, 0])).tolist() == [0, 1]
    with pytest.raises(SolekitError, match="at least 30 frames"):
        make_aligner("rigid", foot.insole).fit(forces_n[:20], cop_mm[:20])


def test_methods_are_named_singly_or_in_groups():
    assert method_names("Auto, paper") == ["rigid", "mfnn1", "mfnn2", "mfnn3", "mfnn4", "auto"]
    with pytest.raises(SolekitError, match="no method 'mfnn5'"):
        method_names("rigid,mfnn5")


@pytest.mark.parametrize("file", ["walk_size_v_50hz.asc", "walk_size_y_100hz.asc"])
def test_networks_recover_a_known_warp_of_real_walking_better_than_rigid(shared_data, file):
    walk = read_insole(shared_data / "formats" / "pedar" / file).feet["left"]
    insole, forces_n = Insole(walk.layout, 260, 86, 70), walk.force_n[walk.total_n > 50]
    ap_mm, ml_mm = own_cop_mm(insole, forces_n).T
    # The toes bend up, the heel rounds off, and load widens the sole.
    warped_mm = np.column_stack(
        [
            15 + ap_mm + 0.004 * np.maximum(ap_mm - 160, 0) ** 2 - 12 * np.exp(-ap_mm / 40),
            ml_mm * (1 + forces_n.sum(axis=1) / 2000) + 4 * np.sin(ap_mm / 45),
        ]
    )
    fit = walk.time_s[walk.total_n > 50] % 4 < 2  # each walk begins or ends with standing

    def error_mm(method):
        aligner = make_aligner(method, insole).fit(forces_n[fit], warped_mm[fit])
        return rms(aligner.predict(forces_n[~fit]) - warped_mm[~fit])

    rigid_mm = error_mm("rigid")
    for method in ("mfnn1", "mfnn2", "mfnn3", "mfnn4", "auto"):
        assert (error_mm(method) < 0.75 * rigid_mm).all(), method
