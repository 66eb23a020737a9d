"""The starter on insoles that are slow, uncalibrated, or of another kind."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import solekit
from solekit.errors import SolekitError
from solekit.gait.feature_sets import feature_names
from solekit.signals import sampled_at
from solekit.strike.family import FEATURES, family_steps, steps_in
from solekit.strike.insoles import NAMED_INSOLES, Electronics
from solekit.strike.scores import rmse
from solekit.strike.stances import read_stances


def sampled(recording, rate_hz):
    time_s = np.arange(0, recording.feet["left"].time_s[-1], 1 / rate_hz)
    feet = {
        side: replace(foot, time_s=time_s, force_n=sampled_at(time_s, foot.time_s, foot.force_n))
        for side, foot in recording.feet.items()
    }
    return replace(recording, rate_hz=rate_hz, feet=feet)


@pytest.fixture
def run(runners):
    return runners.recording("sim01_rearfoot")


@pytest.mark.parametrize("rate_hz", [50, 62.5, 80])
def test_a_slow_insole_gets_its_angles(runners, rate_hz):
    runs = [runners.recording(name) for name in runners.labels["recording"].unique()[:12]]
    fast = pd.concat(solekit.predict_steps(run, "starter") for run in runs)
    slow = pd.concat(solekit.predict_steps(sampled(run, rate_hz), "starter") for run in runs)
    assert (slow["quality"] == "ok").all()
    assert not slow["unfamiliar"].any()
    assert rmse(slow["fsa_deg"].to_numpy(), fast["fsa_deg"].to_numpy()) < 2.5


def test_a_slow_insoles_dropout_is_still_one(run):
    slow = sampled(run, 50)
    landed = np.argmax(slow.feet["left"].total_n > 50)
    slow.feet["left"].force_n[landed : landed + 3] = np.nan
    assert solekit.predict_steps(slow, "starter")["quality"].tolist().count("gap") == 1
    with pytest.raises(SolekitError, match="50 Hz or more"):
        solekit.predict_steps(sampled(run, 40), "starter")


@pytest.mark.parametrize(
    "counts",
    [lambda n: 90 + 1.5 * n, lambda n: 4095 * n / (n + 1000), lambda n: 1023 * 1000 / (n + 1000)],
    ids=["linear", "rising divider", "falling divider"],
)
def test_raw_counts_get_forces_and_angles_from_the_body_mass(runners, run, counts):
    feet = {side: replace(foot, force_n=counts(foot.force_n)) for side, foot in run.feet.items()}
    log = replace(run, feet=feet, calibrated=False)
    with pytest.raises(SolekitError, match="--body-mass"):
        solekit.steps(log, "starter")
    body_mass_kg = float(runners.runners["body_mass_kg"].iloc[0])
    found, true = (solekit.steps(each, "starter", body_mass_kg=body_mass_kg) for each in (log, run))
    assert found.table["peak_force_n"].mean() == pytest.approx(
        true.table["peak_force_n"].mean(), rel=0.15
    )
    assert found.table["fsa_deg"].mean() == pytest.approx(true.table["fsa_deg"].mean(), abs=3)
    assert found.table["caveat"].str.contains("Unvalidated: the forces are estimated").all()


@pytest.mark.full
def test_the_starter_suits_its_family_and_each_named_insole(shared_data):
    """It has seen these runners. benchmarks/strike_starter.py scores it on unseen ones."""
    rng, starter = np.random.default_rng(0), solekit.load_model("starter").regressor
    measured = [stances.some(4, rng) for stances in read_stances(shared_data / "running")[::3]]
    tables = {
        name: steps_in(each, measured, Electronics(), 0) for name, each in NAMED_INSOLES.items()
    }
    tables["family"] = family_steps(measured, insoles_a_foot=2, seed=1).query("fsa_deg > -8")
    for name, steps in tables.items():
        fsa_deg, _, novelty = starter.predict(steps[feature_names(FEATURES)]).T
        limit_deg = 4.5 if name == "family" or name.endswith("sensors") else 3.2
        assert rmse(fsa_deg, steps["fsa_deg"]) < limit_deg, name
        assert np.mean(novelty > 1) < 0.05, name
