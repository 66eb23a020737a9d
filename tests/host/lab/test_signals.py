from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from solekit.lab.labelling import label_trial
from solekit.signals import correlation, low_pass, shifted_correlations
from tests.host.lab.trials import trial


def test_a_steady_force_stays_steady_beside_a_gap():
    force_n = np.full((1000, 1), 800.0)
    force_n[500:510] = np.nan
    np.testing.assert_allclose(low_pass(force_n, cutoff_hz=50, rate_hz=1000), force_n)


def test_a_gap_in_the_plate_leaves_the_virtual_insole_beside_it_alone(shared_data):
    run = trial(shared_data)
    (plate,) = run.plates.plates
    force_n, peak = plate.force_n.copy(), 3 * int(plate.vertical_n[::3].argmax())
    force_n[peak + 1 : peak + 3] = np.nan
    plates = replace(run.plates, plates=(replace(plate, force_n=force_n),))
    feet = label_trial(run.markers, run.standing, plates=plates).recording.feet.values()
    expected_n = sum(foot.total_n[peak // 3] for foot in run.insole.feet.values())
    assert sum(foot.total_n[peak // 3] for foot in feet) == pytest.approx(expected_n, abs=20)


def test_correlations_skip_missing_samples_as_pandas_does():
    random = np.random.default_rng(0)
    moved, fixed = random.normal(0, 50, 40), random.normal(300, 50, 90)
    moved[random.random(40) < 0.2] = fixed[10:14] = np.nan
    (found,) = shifted_correlations(moved, [fixed], least_overlap=0.5, least_samples=5)
    for shift in (-10, 0, 7, 60):
        expected = pd.Series(moved, index=shift + np.arange(40)).corr(pd.Series(fixed))
        assert found[39 + shift] == pytest.approx(expected)
    assert correlation(moved, fixed[:40]) == pytest.approx(found[39])
    assert not found[:5].any()
