"""Step detection, on made-up runs whose contacts are known and on real ones."""

import numpy as np
import pandas as pd
import pytest

from solekit.datasets import read_dataset
from solekit.errors import SolekitError
from solekit.gait.detection import firmware_steps
from solekit.gait.feature_sets import feature_names
from solekit.layouts import built_in_layout
from solekit.recordings import Foot, InsoleRecording

TEN = feature_names("moore")
STRIDE_S, STANCE_S, FIRST_LANDING_S = 0.7, 0.26, 0.303


def run_forces(time_s):
    """Half-sine stances that roll from the heel to the forefoot."""
    phase = ((time_s - FIRST_LANDING_S) % STRIDE_S) / STANCE_S
    total_n = 1600 * np.sin(np.pi * phase) * (phase < 1) * (time_s >= FIRST_LANDING_S)
    heel_share = np.clip(1 - 1.6 * phase, 0, 1)
    return total_n[:, None] * np.column_stack([heel_share, 1 - heel_share])


def recording(time_s, force_n, rate_hz=100):
    foot = Foot(time_s, force_n, built_in_layout("two-zone"))
    return InsoleRecording("made up", rate_hz, {"left": foot})


def steps_of(force_n):
    return firmware_steps(recording(TIME_S, force_n))


def during(start_s, end_s):
    return (start_s <= TIME_S) & (end_s > TIME_S)


TIME_S = np.arange(2800) / 100
CLEAN = run_forces(TIME_S)
LANDINGS_S = FIRST_LANDING_S + STRIDE_S * np.arange(40)


def test_contact_is_where_the_force_crosses_50_n():
    crossing_s = STANCE_S * np.arcsin(50 / 1600) / np.pi
    steps = steps_of(CLEAN)
    assert steps["contact_time_s"].to_numpy() == pytest.approx(LANDINGS_S + crossing_s, abs=0.003)
    assert set(steps["quality"]) == {"ok"}


@pytest.mark.parametrize("rate_hz", [200, 300, 480, 1000])
def test_faster_input_gives_the_same_steps(rate_hz):
    time_s = np.arange(28 * rate_hz) / rate_hz
    fast = firmware_steps(recording(time_s, run_forces(time_s), rate_hz))
    assert fast[TEN].to_numpy() == pytest.approx(steps_of(CLEAN)[TEN].to_numpy(), abs=0.005)


def test_input_under_50_hz_is_refused_for_a_faster_model():
    with pytest.raises(SolekitError, match="25 Hz, too slowly for a model of 100 Hz"):
        firmware_steps(recording(TIME_S[::4], CLEAN[::4], 25), rate_hz=100)


@pytest.mark.parametrize(
    "offset_n",
    [
        pytest.param(np.array([40.0, 35.0]), id="preload"),
        pytest.param(np.array([150.0, 120.0]), id="heavy preload"),
        pytest.param(np.array([-60.0, -20.0]), id="negative zero"),
        pytest.param(TIME_S[:, None] * [5.0, 3.0], id="rising"),
        pytest.param(90 - TIME_S[:, None] * [6.0, 2.0], id="falling"),
    ],
)
def test_the_baseline_is_followed(offset_n):
    steps, clean = steps_of(CLEAN + offset_n).tail(38), steps_of(CLEAN).tail(38)
    assert steps["contact_time_s"].to_numpy() == pytest.approx(LANDINGS_S[-38:], abs=0.01)
    assert steps[TEN[:6]].to_numpy() == pytest.approx(clean[TEN[:6]].to_numpy(), abs=0.02)


def test_steps_resume_after_the_preload_jumps():
    steps = steps_of(CLEAN + 80 * (TIME_S > 10.5)[:, None])
    later = steps[steps["contact_time_s"] > 14]
    assert later["contact_time_s"].to_numpy() == pytest.approx(LANDINGS_S[20:], abs=0.01)


def test_noise_neither_makes_nor_splits_steps():
    noisy = CLEAN + 30 + np.random.default_rng(0).normal(0, 10, CLEAN.shape)
    assert steps_of(noisy)["contact_time_s"].to_numpy() == pytest.approx(LANDINGS_S, abs=0.015)


def test_a_knock_is_no_step_and_a_dip_splits_none():
    force_n = CLEAN.copy()
    force_n[during(0.7, 0.76)] = 300
    force_n[during(1.14, 1.16)] = 0
    assert steps_of(force_n)["stance_duration_s"].equals(steps_of(CLEAN)["stance_duration_s"])


def test_steps_cut_by_either_end_are_left_out():
    inside = during(0.4, 27.05)
    steps = firmware_steps(recording(TIME_S[inside], CLEAN[inside]))
    assert steps["contact_time_s"].to_numpy() == pytest.approx(LANDINGS_S[1:-2], abs=0.01)


@pytest.mark.parametrize(
    ("start_s", "end_s", "quality"),
    [
        (1.10, 1.105, "bridged"),
        (1.08, 1.2, "gap"),
        (0.9, 1.05, "gap"),
        (1.2, 1.4, "gap"),
        (0.65, 0.9, "ok"),
    ],
    ids=["one sample", "mid-stance", "over the landing", "over the lift-off", "in the air"],
)
def test_a_dropout_is_reported_and_makes_no_step(start_s, end_s, quality):
    steps = steps_of(np.where(during(start_s, end_s)[:, None], np.nan, CLEAN))
    assert steps["quality"].tolist() == ["ok", quality] + ["ok"] * 38
    assert steps.loc[1, TEN].isna().all() == (quality == "gap")
    assert steps.drop(index=1).equals(steps_of(CLEAN).drop(index=1))


def test_times_stay_true_across_a_pause_of_hours():
    time_s = TIME_S + 7200 * (TIME_S > 14.1)
    expected_s = LANDINGS_S + 7200 * (LANDINGS_S > 14.1)
    found_s = firmware_steps(recording(time_s, CLEAN))["contact_time_s"].to_numpy()
    assert found_s == pytest.approx(expected_s, abs=0.01)


def test_standing_is_one_long_contact():
    steps = steps_of(350.0 * np.repeat(during(1, 11)[:, None], 2, axis=1))
    assert steps[["quality", "stance_duration_s"]].to_numpy().tolist() == [["long", 10.0]]


def test_real_steps_and_their_features_match_the_published_table(shared_data):
    dataset = read_dataset(shared_data / "running")
    found = pd.concat(
        firmware_steps(dataset.recording(name)).assign(recording=name) for name in dataset.files
    )
    published = pd.read_csv(shared_data / "running" / "steps.csv")
    order = ["recording", "side", "contact_time_s"]
    found, published = found.sort_values(order), published.sort_values(order)
    assert len(found) == len(published)
    assert np.abs(found["contact_time_s"].to_numpy() - published["contact_time_s"]).max() < 0.02
    assert np.abs(found[TEN].to_numpy() - published[TEN].to_numpy()).max() < 0.001
