from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from solekit.datasets import read_dataset
from solekit.errors import SolekitError
from solekit.formats import read_file, write_insole
from solekit.lab.collecting import add_recording
from solekit.lab.labelling import label_trial
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync
from solekit.layouts import built_in_layout
from tests.host.formats.command import run_json
from tests.host.lab.trials import RUNNERS, on_own_clock, rms_deg, trial, with_markers, with_stamps


@pytest.fixture
def run(shared_data):
    return trial(shared_data)


def label_command(shared_data, runner, folder, *more):
    raw = shared_data / "running" / "raw"
    files = ["--markers", raw / f"{runner}runT25markers.txt.gz"]
    files += ["--plates", raw / f"{runner}runT25forces.txt.gz"]
    files += ["--standing", raw / f"{runner}static.txt.gz"]
    return run_json("label", *files, "--runner", runner, "-o", folder, *more)


def test_the_public_data_set_is_rebuilt_from_its_raw_files(shared_data, tmp_path):
    for runner in RUNNERS:
        result = label_command(
            shared_data, runner, tmp_path, "--name", f"{runner}_25", "--body-mass", 70
        )
        assert (result["origin"], result["contact_from"], result["skipped"]) == (
            "virtual",
            "plate",
            {},
        )
        assert 0.1 < result["uncertainty_deg"] < 0.5
    dataset = read_dataset(tmp_path)
    assert dataset.origin == "virtual"
    assert dataset.runners.to_numpy().tolist() == [[runner, 70] for runner in RUNNERS]
    for runner in RUNNERS:
        truth, labels = trial(shared_data, runner), dataset.labels.query("runner == @runner")
        assert rms_deg(labels, truth.labels) < 0.05
        np.testing.assert_allclose(
            labels["contact_time_s"], truth.labels["contact_time_s"], atol=2e-4
        )
        for side, foot in dataset.recording(f"{runner}_25").feet.items():
            assert np.isnan(foot.total_n).sum() <= 1
            assert np.nanmax(np.abs(foot.force_n - truth.insole.feet[side].force_n)) < 6


@pytest.mark.parametrize("runner", RUNNERS)
def test_an_unknown_offset_and_drift_are_undone(shared_data, tmp_path, runner):
    truth, clock = trial(shared_data, runner), Sync(17.437, -900)
    write_insole(tmp_path / "run.csv", on_own_clock(truth.insole, clock.offset_s, clock.drift_ppm))
    label_command(shared_data, runner, tmp_path / "set", tmp_path / "run.csv")
    labels = read_dataset(tmp_path / "set").labels
    assert rms_deg(labels, truth.labels) < 0.05
    expected_s = clock.to_insole(truth.labels["contact_time_s"].to_numpy())
    np.testing.assert_allclose(labels["contact_time_s"], expected_s, atol=0.001)


@pytest.mark.parametrize("runner", RUNNERS)
def test_without_a_plate_the_stated_uncertainty_covers_the_error(shared_data, runner):
    truth = trial(shared_data, runner)
    labelled = label_trial(truth.markers, truth.standing, insole=truth.insole)
    assert labelled.contact_from == "insole"
    assert rms_deg(labelled.labels, truth.labels) < labelled.uncertainty_deg < 1.5


def test_stamps_alone_give_labels_within_their_uncertainty(run):
    markers, insole = with_stamps(run)
    insole = on_own_clock(insole, 5.5, 400)
    labelled = label_trial(markers, run.standing, insole=insole, sync=synchronise(insole, markers))
    # The stamps get no label, and the first step is lost where the stamp is spliced on.
    assert rms_deg(labelled.labels, run.labels[1:]) < labelled.uncertainty_deg < 2


@pytest.mark.parametrize(("tilt_deg", "heading_deg"), [(90, 0), (90, 137), (-90, 250), (0, 180)])
@pytest.mark.parametrize("feet_only", [False, True])
def test_any_vertical_and_any_direction_of_travel(run, tilt_deg, heading_deg, feet_only):
    turn = Rotation.from_euler("yx", [heading_deg, tilt_deg], degrees=True).as_matrix()

    def turned(markers):
        kept = {
            n: p @ turn.T
            for n, p in markers.positions_mm.items()
            if "Heel" in n or "MT" in n or not feet_only
        }
        return replace(markers, positions_mm=kept)

    (plate,) = run.plates.plates
    sign = np.round(turn[:, 1].sum())
    plate = replace(
        plate,
        force_n=sign * plate.force_n @ turn.T,
        moment_nmm=sign * plate.moment_nmm @ turn.T,
        up_axis=int(np.abs(turn[:, 1]).argmax()),
    )
    labelled = label_trial(
        turned(run.markers), turned(run.standing), plates=replace(run.plates, plates=(plate,))
    )
    assert rms_deg(labelled.labels, run.labels) < 0.05
    errors_n = labelled.recording.feet["left"].force_n - run.insole.feet["left"].force_n
    assert np.nanmax(np.abs(errors_n)) < 6


def test_the_users_marker_names(run):
    def renamed(markers, subject):
        return with_markers(
            markers, lambda name, xyz: (f"{subject}:{name.replace('Heel.Bottom', 'Ferse')}", xyz)
        )

    markers, standing = renamed(run.markers, "Ann"), renamed(run.standing, "Static")
    with pytest.raises(SolekitError, match=r"`left.*Ann:L\.Ferse"):
        label_trial(markers, standing, plates=run.plates)
    names = {"left": ["l.ferse", "LMT1", "LMT5"], "right": ["R.Ferse", "R.MT1", "R.MT5"]}
    labelled = label_trial(markers, standing, plates=run.plates, marker_names=names)
    assert rms_deg(labelled.labels, run.labels) < 0.05


@pytest.mark.parametrize("swapped", [False, True])
def test_a_lost_marker_is_rebuilt_from_the_others_on_the_shoe(run, swapped):
    positions_mm = dict(run.markers.positions_mm)
    positions_mm["R.MT5"] = positions_mm["R.MT1" if swapped else "R.MT5"]
    positions_mm["R.MT1"] = positions_mm["R.MT1"] * np.nan
    markers = replace(run.markers, positions_mm=positions_mm)
    labels = label_trial(markers, run.standing, plates=run.plates).labels
    assert labels["repaired"].tolist() == (labels["side"] == "right").tolist()
    assert rms_deg(labels, run.labels) < 0.3


def test_a_short_gap_is_bridged_and_a_long_one_costs_its_step(run):
    short, long = np.searchsorted(run.markers.time_s, run.labels["contact_time_s"].iloc[[10, 20]])
    hidden = np.isin(np.arange(4500), [short, *range(long - 4, long + 4)])[:, None]
    markers = with_markers(run.markers, lambda name, xyz: (name, np.where(hidden, np.nan, xyz)))
    labelled = label_trial(markers, run.standing, plates=run.plates, insole=run.insole)
    assert labelled.skipped == {"the markers are hidden at contact": 1}
    assert labelled.labels["repaired"].sum() == 1
    assert rms_deg(labelled.labels, run.labels.drop(run.labels.index[20])) < 0.1


@pytest.mark.parametrize("plates", [True, False])
def test_swapped_feet_and_a_wrong_offset_are_refused(run, plates):
    options = {"plates": run.plates if plates else None}
    swapped = replace(
        run.insole, feet=dict(zip(("right", "left"), run.insole.feet.values(), strict=True))
    )
    with pytest.raises(SolekitError, match="left and right are not swapped"):
        label_trial(run.markers, run.standing, insole=swapped, **options)
    with pytest.raises(SolekitError, match="Check the offset"):
        label_trial(run.markers, run.standing, insole=run.insole, sync=Sync(0.2), **options)


@pytest.mark.parametrize("name", ["one-zone", "three-zone", "moticon16", "pedar99-w"])
def test_a_virtual_insole_of_any_layout_has_the_same_two_zones(run, name):
    foot = label_trial(run.markers, run.standing, plates=run.plates, layout=name).recording.feet[
        "right"
    ]
    truth = run.insole.feet["right"]
    assert foot.layout == built_in_layout(name)
    assert np.nanmax(np.abs(foot.total_n - truth.total_n)) < 0.1
    assert name == "one-zone" or np.nanmax(np.abs(foot.zones_n - truth.zones_n)) < 6


def test_a_belt_that_is_never_unloaded_leaves_the_timing_to_the_insole(run):
    (plate,) = run.plates.plates
    loaded = replace(
        run.plates, plates=(replace(plate, force_n=plate.force_n + np.array([0, 400, 0])),)
    )
    labelled = label_trial(run.markers, run.standing, plates=loaded, insole=run.insole)
    assert (labelled.contact_from, len(labelled.labels)) == ("insole", 79)
    with pytest.raises(SolekitError, match="needs a real insole"):
        label_trial(run.markers, run.standing, plates=loaded)


def test_overground_walking_on_two_plates(shared_data):
    contents = read_file(shared_data / "formats/c3d/vicon_walk_2plates.c3d")
    markers, plates = contents.markers, contents.plates
    # It has no standing trial, so each foot's pose a third into its stance serves.
    flat = {"L": 604, "R": 716}
    standing = with_markers(markers, lambda name, xyz: (name, xyz[[flat.get(name[0], 0)]]))
    labelled = label_trial(markers, standing, plates=plates, up="z")
    assert labelled.labels["side"].tolist() == ["right"]
    assert 10 < labelled.labels["fsa_deg"][0] < 40  # walkers land on the heel
    # The left heel lands 160 mm short of its plate, which so feels the step late.
    assert labelled.skipped == {"the foot is not wholly on the plate": 1}


def test_adding_never_loses_an_earlier_trial(shared_data, tmp_path):
    first, second = (trial(shared_data, runner) for runner in RUNNERS[:2])
    labels = first.labels[["side", "contact_time_s", "fsa_deg"]]

    def add(name, insole=first.insole):
        add_recording(tmp_path, replace(insole, name=name), labels, runner=name)

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, "abca"))
    with pytest.raises(SolekitError, match="another recording of the same name"):
        add("a", second.insole)
    with pytest.raises(SolekitError, match="this one is recorded"):
        add("d", replace(second.insole, origin="recorded"))
    with pytest.raises(SolekitError, match="cannot be a file's name"):
        add("../d")
    assert read_dataset(tmp_path).labels["recording"].value_counts().to_dict() == dict.fromkeys(
        "abc", 79
    )
