"""Insoles and markers without a plate: finding their offset, and refusing another trial's."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from solekit.align.apply import track_cop
from solekit.align.export import cop
from solekit.align.saved import aligner_in
from solekit.align.study import compare
from solekit.errors import SolekitError
from solekit.formats import read_insole, read_markers, read_plates
from solekit.lab.manifest import ShoeMarkers, read_lab
from solekit.lab.shoe_tracking import follow, measure_shoes
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync
from solekit.lab.sync.offsets import grid
from solekit.lab.sync.shoe_motion import ShodFoot, mismatch
from solekit.recordings import SIDES, Channel
from tests.host.align.labs import edited, rms
from tests.host.lab.trials import RUNNERS, on_own_clock, trial, with_stamps


@pytest.fixture(scope="module")
def aligners(lab, tmp_path_factory):
    folder = edited(lab, tmp_path_factory.mktemp("pairing"), trials=6)
    stored = compare(folder, methods="rigid").aligners
    return [aligner_in(model, name=name) for name, model in stored.items()]


@pytest.fixture(scope="module")
def trials(lab):
    entries = read_lab(lab).participants[0].trials
    return [(read_insole(entry.insole[0]), read_markers(entry.markers)) for entry in entries]


def test_every_trial_of_a_simulated_lab_exports_for_opensim(lab, aligners, trials, tmp_path):
    for insole, markers in trials:
        track = cop(insole, aligners, tmp_path / "a.mot", markers=markers, vertical_only=True)
        forces, plates = read_plates(track.files[0]), read_plates(lab / f"P01/{insole.name}.c3d")
        assert len(forces.time_s) > 0.95 * len(markers.time_s)
        assert not track.notes
        true_n = sum(np.interp(forces.time_s, plates.time_s, p.vertical_n) for p in plates.plates)
        assert rms(sum(plate.vertical_n for plate in forces.plates) - true_n) < 0.1 * true_n.mean()


def test_another_trials_markers_are_refused(aligners, trials):
    repetitions = [pair for i in range(0, 8, 2) for pair in permutations(trials[i : i + 2])]
    for (insole, _), (_, markers) in [*repetitions, *permutations(trials[::2], 2)]:
        with pytest.raises(SolekitError, match="do not belong together"):
            track_cop(insole, aligners, markers=markers)


def test_the_offset_is_found_from_the_shoes_motion_or_a_trigger(aligners, trials):
    def pulses(time_s, late_s):
        high = np.any([np.abs(time_s - late_s - at_s) < 0.1 for at_s in (2, 3, 5.5)], axis=0)
        return {"sync": Channel(time_s, 1.0 * high)}

    for insole, markers in trials[::2]:
        insole = on_own_clock(insole, 100 - 1 / 60, 0)
        paths_mm = {name: path[45:] for name, path in markers.positions_mm.items()}
        markers = replace(markers, time_s=markers.time_s[45:], positions_mm=paths_mm)
        found = track_cop(insole, aligners, markers=markers).sync
        assert (found.method, found.offset_s) == ("shoe motion", pytest.approx(100, abs=0.05))
    with pytest.raises(SolekitError, match=r"motion shows an offset of 100\.0"):
        track_cop(insole, aligners, markers=markers, offset_s=100.3)
    insole = replace(insole, channels=pulses(insole.feet["left"].time_s, 100))
    markers = replace(markers, channels=pulses(markers.time_s, 0))
    found = track_cop(insole, aligners, markers=markers, trigger="sync").sync
    assert found.to_insole(3.0) == pytest.approx(103, abs=0.015)


@pytest.mark.parametrize("kept", [("Bottom", "Top", "Lateral"), ("Top", "Lateral", "MT5")])
def test_stamps_need_only_a_cluster(shared_data, kept):
    markers, insole = with_stamps(trial(shared_data))
    paths_mm = {
        f"{side}.Shoe{number}": path_mm
        for side in "LR"
        for number, end in enumerate(kept)
        for name, path_mm in markers.positions_mm.items()
        if name in (f"{side}.Heel.{end}", f"{side}.{end}")
    }
    found = synchronise(on_own_clock(insole, 5.5, 0), replace(markers, positions_mm=paths_mm))
    assert found.offset_s == pytest.approx(5.5, abs=0.01)


def test_real_running_matches_its_own_markers_only(shared_data):
    for runner in RUNNERS:
        run, lab_s = trial(shared_data, runner), grid(np.array([0, 29.0]))
        named = dict.fromkeys(SIDES, ShoeMarkers())
        shoes = measure_shoes(run.standing, named, up_axis=1, floor_mm=0)
        poses = {side: follow(shoes[side], run.markers, lab_s, up_axis=1) for side in SIDES}
        for other in RUNNERS:
            worn = trial(shared_data, other).insole.feet
            feet = [ShodFoot(worn[side], poses[side], lab_s, (280, 95), {}) for side in SIDES]
            assert (mismatch(feet, Sync(0)) is None) == (other == runner)
