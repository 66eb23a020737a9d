"""The onset and early features, against closed forms, and on MicroPython itself."""

import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import solekit_device
from solekit.gait.feature_sets import feature_bounds, feature_names
from solekit_device import messages
from solekit_device.fixed import ONE
from solekit_device.resampler import MAX_FORCE_CN
from solekit_device.step import LEFT, RIGHT
from solekit_device.strike import StrikeMeter

SETS = ["onset", "early"]
STRIDE_S, LANDING_S = 0.8, 0.2


def triangles(*, peak_n=1600, stance_s=0.3, fore_from_s=0.02, strides=3, rate_hz=100):
    """The total climbs for 0.1 s and falls again. The forefoot gets all that it gains late."""
    time_s = np.arange(round(strides * STRIDE_S * rate_hz)) / rate_hz
    elapsed_s = (time_s - LANDING_S) % STRIDE_S
    total_n = np.interp(elapsed_s, [0, 0.1, stance_s], [0, peak_n, 0]) * (time_s > LANDING_S)
    heel_n = np.minimum(total_n, peak_n * fore_from_s / 0.1)
    return np.rint(100 * np.column_stack([heel_n, total_n - heel_n])).astype(int)


def features_of(name, zones_cn):
    meter, found = StrikeMeter(10_000, name), []
    layout = messages.step_format(len(feature_names(name)), 0)

    def keep(step):
        if step.has_forces():
            values = struct.unpack(layout, meter.message(step))[len(messages.STEP_FIELDS) :]
            found.append(dict(zip(feature_names(name), np.divide(values, ONE), strict=True)))

    foot = meter.follow(LEFT, keep)
    for index, (heel_cn, fore_cn) in enumerate(zones_cn.tolist()):
        foot.feed([10_000 * bool(index), heel_cn, fore_cn], 1)
    foot.finish()
    return found


def test_crossing_times_are_those_of_the_straight_lines():
    step = features_of("onset", triangles())[0]
    contact_s, stance_s = 0.1 * 50 / 1600, 0.29
    assert step["stance_s"] == pytest.approx(stance_s, abs=1e-4)
    for zone, starts_s, levels in (("fore", 0.02, (5, 15, 30)), ("total", 0, (15, 30, 50))):
        for pct in levels:
            expected = (starts_s + 0.1 * pct / 100 - contact_s) / stance_s
            assert step[f"time_to_{zone}_{pct}"] == pytest.approx(expected, abs=3e-4)


def test_shares_are_the_forefoots_part_of_the_impulse_so_far():
    zones_cn = triangles()
    step, first_stride = features_of("onset", zones_cn)[0], zones_cn[:80]
    fore, total = first_stride[:, 1].cumsum(), first_stride.sum(axis=1).cumsum()
    for ms in (5, 20, 40, 60):
        at = 100 * (LANDING_S + 0.1 * 50 / 1600 + ms / 1000)
        expected = np.interp(at, range(80), fore) / np.interp(at, range(80), total)
        assert step[f"fore_share_{ms}ms"] == pytest.approx(expected, abs=1e-3)
    assert step["fore_share_stance"] == pytest.approx(fore[-1] / total[-1], abs=1e-3)


@pytest.mark.parametrize("name", SETS)
def test_body_mass_hardly_matters(name):
    light, heavy = (features_of(name, triangles(peak_n=peak_n))[-1] for peak_n in (1200, 2400))
    assert light == pytest.approx(heavy, abs=0.05)  # contact stays at 50 N, so it comes later


def test_after_a_like_step_the_early_features_are_the_onset_ones():
    early, onset = (features_of(name, triangles())[-1] for name in SETS[::-1])
    assert list(early.values()) == list(onset.values())


def test_the_early_scale_is_the_last_steps():
    zones_cn = np.vstack([triangles(stance_s=0.55, strides=1), triangles(strides=2)])
    found = [step["last_stance_s"] for step in features_of("early", zones_cn)]
    assert found == pytest.approx([0.24, 0.53, 0.29], abs=1e-3)


def test_a_first_step_that_loads_slowly_is_taken_for_walking():
    assert features_of("early", triangles(peak_n=800))[0]["last_stance_s"] > 0.6


def test_the_step_after_standing_is_not_taken_for_running():
    standing = np.vstack([np.zeros((20, 2), int), np.full((300, 2), 35_000)])
    steps = features_of("early", np.vstack([triangles(), standing, triangles()]))
    assert [step["last_stance_s"] > 0.9 for step in steps] == [False] * 3 + [True, False, False]


@pytest.mark.parametrize("rate_hz", [100, 128, 200, 500])
def test_the_early_angle_comes_within_80_ms_of_contact(rate_hz):
    delays_s, time_s = [], 0.0
    contact_s = LANDING_S + 0.1 * 50 / 1600
    foot = StrikeMeter(10_000, "early").follow(
        LEFT, lambda step: None, lambda step: delays_s.append((time_s - contact_s) % STRIDE_S)
    )
    for index, zones_cn in enumerate(triangles(rate_hz=rate_hz).tolist()):
        time_s = index / rate_hz
        foot.feed([round(1e6 / rate_hz) * bool(index), *zones_cn], 1)
    assert len(delays_s) == 3
    assert max(delays_s) < 0.08


def test_each_foot_keeps_its_own_early_angle_while_both_are_down():
    def predict(x, y):
        y[0] = x[0]

    meter, heard = StrikeMeter(10_000, "early", predict, 1), {}

    def listen(event):
        return lambda step: heard.setdefault((event, step.side), []).append(meter.outputs[0])

    feet = [meter.follow(side, listen("step"), listen("angle")) for side in (LEFT, RIGHT)]
    left = triangles(stance_s=0.5, fore_from_s=0.01)
    right = np.roll(triangles(stance_s=0.35, fore_from_s=0.04), 15, axis=0)
    for index, samples in enumerate(zip(left.tolist(), right.tolist(), strict=True)):
        for foot, zones_cn in zip(feet, samples, strict=True):
            foot.feed([10_000 * bool(index), *zones_cn], 1)
    assert heard["step", LEFT] == heard["angle", LEFT] != heard["angle", RIGHT]
    assert heard["step", RIGHT] == heard["angle", RIGHT]


force = st.integers(-MAX_FORCE_CN, MAX_FORCE_CN) | st.integers(0, 100_000)


@pytest.mark.parametrize("name", SETS)
@given(st.lists(st.tuples(force, force), min_size=1, max_size=8), st.integers(1, 30))
def test_any_forces_give_features_within_their_bounds(name, corners, samples_each):
    contact = np.repeat(corners, samples_each, axis=0)
    air = np.zeros((20, 2), int)
    low, high = feature_bounds(name).T
    for step in features_of(name, np.vstack([air, contact, air, contact[::-1], air])):
        values = np.array(list(step.values()))
        assert (values >= low).all()
        assert (values <= high).all()


ON_MICROPYTHON = """
import json, micropython, sys
from array import array
from solekit_device.strike import StrikeMeter

name, rows = json.load(open(sys.argv[1]))
meter, found, count = StrikeMeter(10_000, name), array("i", bytes(4 * 2000)), 0

def keep(step):
    global count
    for index in range(len(meter.values) if step.has_forces() else 0):
        found[count] = meter.values[index]
        count += 1

def run(foot):
    row = array("i", (0, 0, 0))
    micropython.heap_lock()
    for index in range(len(rows)):
        row[0], row[1], row[2] = 10_000 if index else 0, rows[index][0], rows[index][1]
        foot.feed(row, 1)
    foot.finish()
    micropython.heap_unlock()

run(meter.follow(0, keep))
print(list(found[:count]))
"""


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize(
    "interpreter",
    [
        "micropython",
        pytest.param("micropython_x86", marks=pytest.mark.full),
        pytest.param("micropython_arm", marks=pytest.mark.full),
    ],
)
def test_micropython_gives_the_same_bits_and_allocates_nothing(
    name, interpreter, request, tmp_path
):
    noise_cn = np.random.default_rng(0).integers(-1500, 1500, (1600, 2))
    heaviest = np.repeat([[-MAX_FORCE_CN] * 2, [MAX_FORCE_CN] * 2] * 3, 200, axis=0)
    zones_cn = np.vstack([triangles(strides=20) + noise_cn, heaviest])
    (tmp_path / "rows.json").write_text(json.dumps([name, zones_cn.tolist()]))
    (tmp_path / "run.py").write_text(ON_MICROPYTHON)
    printed = subprocess.check_output(
        [*request.getfixturevalue(interpreter), tmp_path / "run.py", tmp_path / "rows.json"],
        env=os.environ | {"MICROPYPATH": str(Path(solekit_device.__file__).parents[1])},
    )
    expected = [value * ONE for step in features_of(name, zones_cn) for value in step.values()]
    assert len(expected) >= 22 * len(feature_names(name))
    assert json.loads(printed) == expected
