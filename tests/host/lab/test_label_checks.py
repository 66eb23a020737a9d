"""Each way to get a label wrong gives the right one, a wider uncertainty, or a refusal by cause."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from solekit.errors import SolekitError
from solekit.lab.label import label
from solekit.lab.labelling import label_trial
from solekit.lab.sync.clocks import Sync
from tests.host.lab.trials import RUNNERS, rms_deg, trial, with_markers


@pytest.fixture(params=RUNNERS)
def run(shared_data, request):
    return trial(shared_data, request.param)


def turned(markers, axis, degrees):
    turn = Rotation.from_euler(axis, degrees, degrees=True)
    return with_markers(markers, lambda name, xyz: (name, turn.apply(xyz)))


def late(plates, delay_s):
    return replace(plates, time_s=plates.time_s + delay_s)


SWAPPED = {"left": "L.MT1,L.Heel.Bottom", "right": "R.MT1,R.Heel.Bottom"}
MISTAKES = {
    "no standing trial": lambda run: {"standing": run.markers},
    "heel and toes are swapped": lambda run: {"marker_names": SWAPPED},
    "z is up in the standing trial": lambda run: {"standing": turned(run.standing, "x", 90)},
    "y is up, not -y": lambda run: {"up": "-y"},
    "y is up, not z": lambda run: {"up": "z"},
    "higher than in the standing trial": lambda run: {"standing": turned(run.standing, "z", -9)},
    r"3\d ms after the markers.*add 0\.03": lambda run: {"plates": late(run.plates, 0.03)},
    r"insole times .* 5\d ms after": lambda run: {
        "plates": None,
        "insole": run.insole,
        "sync": Sync(-0.052),
    },
    r"insole times .* ms before": lambda run: {
        "plates": None,
        "insole": run.insole,
        "sync": Sync(0.03),
    },
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_refused_by_its_cause(run, message):
    options = {"standing": run.standing, "plates": run.plates} | MISTAKES[message](run)
    with pytest.raises(SolekitError, match=message):
        label_trial(run.markers, **options)


def test_another_runners_plates_are_refused(shared_data, run):
    for other in (trial(shared_data, runner) for runner in RUNNERS):
        if other is not run:
            with pytest.raises(SolekitError, match="not under a foot"):
                label_trial(run.markers, run.standing, plates=other.plates)


def test_a_smaller_mistake_is_within_the_stated_uncertainty(run):
    for standing, plates in [
        (run.standing, late(run.plates, 0.01)),
        (turned(run.standing, "z", 4), run.plates),
    ]:
        labelled = label_trial(run.markers, standing, plates=plates)
        error_deg = abs(labelled.labels["fsa_deg"].mean() - run.labels["fsa_deg"].mean())
        assert 1.5 < error_deg < 2.5 * labelled.uncertainty_deg
        assert labelled.notes


def test_a_plates_delay_can_be_given(run, tmp_path):
    files = {"markers": run.markers, "standing": run.standing, "plates": late(run.plates, 0.03)}
    result = label(run.insole, tmp_path, **files, runner="a", plate_delay_s=0.03)
    assert rms_deg(result.labels, run.labels) < 0.05
    assert result.trials[0].uncertainty_deg < 0.5


@pytest.mark.parametrize("by_plate", [True, False])
def test_steps_with_a_faulty_cell_get_no_label(shared_data, by_plate):
    run = trial(shared_data)
    left = run.insole.feet["left"]
    clipped = replace(left, force_n=left.force_n.clip(max=np.nanquantile(left.force_n, 0.9)))
    insole = replace(run.insole, feet={**run.insole.feet, "left": clipped})
    plates = run.plates if by_plate else None
    labelled = label_trial(run.markers, run.standing, insole=insole, plates=plates)
    assert set(labelled.labels["side"]) == {"right"}
    assert labelled.skipped == {"the insole has a saturated cell fore": 39}
