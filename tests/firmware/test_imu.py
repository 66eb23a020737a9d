"""The IMU's angle, against rotations that scipy works out and feet whose pitch is known."""

from array import array
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation as Turn

from benchmarks.imu_accuracy import matched, on_the_walk, scores, simulated
from solekit.gait.detection import firmware_steps
from solekit.layouts import built_in_layout
from solekit.recordings import Foot, Imu, InsoleRecording
from solekit_device.imu import history, vectors
from solekit_device.imu.clock import SampleClock
from solekit_device.imu.rotation import Rotation
from solekit_sim.imu import ShoeMotion, ShoeSensor

STANDING_S, STRIDE_S, STANCE_S, STRIDES = 2.0, 0.7, 0.25, 14
CONTACTS_S = STANDING_S + STRIDE_S * np.arange(1, STRIDES + 1)


@given(st.integers(0, 2**30 - 1))
def test_square_roots(number):
    root = vectors.square_root(number)
    assert root**2 <= number < (root + 1) ** 2


@given(st.floats(-45, 45))
def test_arcsines(angle_deg):
    sine = round(vectors.UNIT * np.sin(np.radians(angle_deg)))
    assert vectors.arcsine_cdeg(sine) == pytest.approx(100 * angle_deg, abs=10)


@given(
    st.lists(st.integers(-(2**29), 2**29), min_size=3, max_size=3).filter(lambda v: max(v) > 2000)
)
def test_normalising_keeps_the_direction(parts):
    length = vectors.normalise(vector := array("i", parts))
    assert length == pytest.approx(np.linalg.norm(parts), rel=1e-3)
    assert np.divide(vector, vectors.UNIT) == pytest.approx(np.divide(parts, length), abs=2e-3)


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([2_400, 4_808, 10_000]))
def test_a_second_of_fast_turning_is_followed_to_within_half_a_degree(seed, period_us):
    random = np.random.default_rng(seed)
    size_dps, hz, phase = random.uniform(0, [[700], [2], [6]], (3, 3))

    def gyro_dps(time_s):
        return size_dps * np.sin(2 * np.pi * hz * time_s[:, None] + phase)

    counts = np.rint(16 * gyro_dps(np.arange(0, 1.1, period_us / 1e6)))
    rows = np.column_stack(
        [np.full(len(counts), period_us), np.hstack([counts, 0 * counts]) + 32_768]
    )
    rows[0, 0] = 0
    (ticks := history.History()).feed(rows.astype("<i4").ravel().data, len(rows))
    (rotation := Rotation(ticks)).advance(100)

    steps = Turn.from_rotvec(gyro_dps(np.arange(0.0025, 1, 0.005)) * 0.005, degrees=True)
    while len(steps) > 1:
        odd = len(steps) % 2
        paired = steps[: len(steps) - odd : 2] * steps[1::2]
        steps = Turn.concatenate([paired, steps[-1:]]) if odd else paired
    found = Turn.from_quat([*rotation.vector, rotation.scalar])
    assert np.degrees((found.inv() * steps[0]).magnitude()) < 0.5


def fed(period_us, gyro_counts, acc_counts):
    """A history of readings about one axis, the first of which is at time 0."""
    rows = np.full((len(gyro_counts), 7), history.ZERO)
    rows[:, 0] = period_us * (np.arange(len(rows)) > 0)
    rows[:, 1] += gyro_counts
    rows[:, 4] += acc_counts
    (ticks := history.History()).feed(rows.astype("<i4").ravel().data, len(rows))
    return ticks


@given(st.integers(1_000, 12_000), st.integers(50_000, 60_000))
def test_a_shock_is_dated_to_within_half_a_sample(period_us, shock_us):
    time_us = np.arange(0, 100_000, period_us)
    ticks = fed(period_us, 0 * time_us, 12_000 * (time_us >= shock_us))
    found_us = 50_000 + ticks.first_shock_q8(5, -512, 512) * 10_000 / 256
    assert found_us == pytest.approx(shock_us, abs=period_us / 2 + 700)
    assert not ticks.flaws(2, 8)
    assert ticks.first_shock_q8(2, -256, 256) == history.NO_SHOCK


@given(st.integers(1_000, 25_000))
def test_ticks_follow_a_steady_change_at_any_rate(period_us):
    time_us = np.arange(0, 130_000, period_us)
    ticks, turn = fed(period_us, time_us // 10, 0 * time_us), array("i", [0, 0, 0])
    for tick in range(10):
        ticks.sum(turn, history.TURN, tick, tick + 1)
        expected_rad = np.radians((tick + 0.5) * 1_000 / history.COUNTS_PER_DPS) * 0.01
        assert turn[0] == pytest.approx(expected_rad * history.TURN_PER_RADIAN, abs=15)
    assert ticks.is_coarse(5) == (period_us > 12_500)


@pytest.mark.parametrize("fast_by", [-0.04, 0, 0.05])
def test_a_chips_clock_is_followed_across_the_wrap(fast_by):
    random, clock, rows = np.random.default_rng(0), SampleClock(), array("i", bytes(4 * 7 * 40))
    clock.expect(9_615)
    period_us, now_us, taken, dated_us, errors_us = 9_615 / (1 + fast_by), 0, 0, 0, []
    while now_us < 1.2e9:
        now_us += int(random.integers(10_000, 320_000))
        count = int(now_us // period_us) - taken
        if not count:
            continue
        taken += count
        clock.spread(rows, count, 0, now_us % 2**30)
        dated_us += sum(rows[: 7 * count : 7])
        errors_us.append(dated_us - taken * period_us)
    assert np.abs(errors_us[100:]).max() < 2_500


def made_up_run(fsa_deg, *, flat_deg=0.0, slope_deg=0.0, heel_share=0.4, rate_hz=200, seed=0):
    """A foot that stands, and then lands at a known angle to the ground."""
    time_s = np.arange(0, CONTACTS_S[-1] + 0.5, 1 / 400)
    phase_s = (time_s - STANDING_S) % STRIDE_S
    corners_s = [0, 0.02, 0.05, 0.14, 0.25, 0.35, 0.66, 0.7]
    corners_deg = [fsa_deg, fsa_deg, flat_deg, flat_deg, -45, -75, fsa_deg, fsa_deg]
    pitch_deg = np.where(
        time_s < STANDING_S + 0.14, 0, np.interp(phase_s, corners_s, corners_deg) + slope_deg
    )
    turn_deg = np.column_stack([-pitch_deg, 0 * time_s, 0 * time_s])
    motion = ShoeMotion(time_s, 0 * turn_deg, turn_deg, CONTACTS_S)
    random = np.random.default_rng(seed)
    sensor = replace(ShoeSensor.draw(random), position_mm=np.zeros(3), acc_ringing_g=np.zeros(3))
    imu_s = np.arange(0, time_s[-1], 1 / rate_hz)

    loaded = (time_s < STANDING_S + STANCE_S) | (phase_s < STANCE_S)
    total_n = np.where(loaded, np.minimum(50 + 5_000 * phase_s, 700), 0)
    total_n[time_s < STANDING_S + STANCE_S] = 400
    foot = Foot(
        time_s, np.outer(total_n, [heel_share, 1 - heel_share]), built_in_layout("two-zone")
    )
    imu = Imu(imu_s, *sensor.read(motion, imu_s, random))
    return InsoleRecording("made up", 400, {"left": foot}, imu={"left": imu})


def last_angles(recording):
    return firmware_steps(recording).tail(6)


@pytest.mark.parametrize(
    ("fsa_deg", "how"),
    [
        (22, {"seed": 1}),
        (-8, {"seed": 2, "rate_hz": 100}),
        (15, {"seed": 3, "slope_deg": 8}),
        (15, {"seed": 4, "slope_deg": -8}),
        (-20, {"seed": 5, "flat_deg": -12, "heel_share": 0}),
    ],
    ids=["heel", "forefoot", "uphill", "downhill", "a heel that never comes down"],
)
def test_the_angle_is_against_the_ground_whatever_the_mounting(fsa_deg, how):
    """The estimator allows 0.9 degrees for a real foot's fall as it lands, which this one lacks."""
    steps = last_angles(made_up_run(fsa_deg, **how))
    assert steps["fsa_imu_deg"].mean() == pytest.approx(fsa_deg - 0.9, abs=1.3)
    assert (np.abs(steps["fsa_imu_deg"] - fsa_deg) < steps["fsa_imu_half_width_deg"]).all()


def spoilt(change):
    recording = made_up_run(20)
    imu = recording.imu["left"]
    return replace(recording, imu={"left": change(imu, imu.time_s > CONTACTS_S[5])})


@pytest.mark.parametrize(
    "change",
    [
        lambda imu, late: Imu(imu.time_s[~late], imu.acc_g[~late], imu.gyro_dps[~late]),
        lambda imu, late: replace(imu, gyro_dps=np.where(late[:, None], 3.0, imu.gyro_dps)),
        lambda imu, late: replace(imu, gyro_dps=imu.gyro_dps.clip(-250, 250)),
        lambda imu, late: Imu(imu.time_s[::10], imu.acc_g[::10], imu.gyro_dps[::10]),
    ],
    ids=["it dies", "it freezes", "its range is narrow", "it is too slow"],
)
def test_a_sensor_that_cannot_be_trusted_gives_no_angle(change):
    assert last_angles(spoilt(change))["fsa_imu_deg"].isna().all()


def test_a_sensor_that_is_moved_is_learnt_anew():
    def turned(imu, late):
        turn = Turn.from_rotvec([100, 60, -40], degrees=True)
        moved = (
            np.where(late[:, None], turn.apply(each), each) for each in (imu.acc_g, imu.gyro_dps)
        )
        return Imu(imu.time_s, *moved)

    steps = firmware_steps(spoilt(turned))
    assert steps["fsa_imu_deg"].tail(3).notna().all()
    assert not (np.abs(steps["fsa_imu_deg"] - 19.5) > steps["fsa_imu_half_width_deg"]).any()


def test_real_runners_through_a_faulty_sensor(shared_data):
    folder = shared_data / "running"
    recordings = list(pd.read_csv(folder / "labels.csv").groupby("recording"))[::11]
    steps = pd.concat(
        matched(labels, simulated(folder, name, labels, 0)) for name, labels in recordings
    )
    found = scores(steps.reset_index())
    assert found["answered"] > 0.95
    assert found["rmse"] < 1.7


def test_an_insole_that_reads_late_gives_the_same_angles(shared_data):
    """This runner's feet turn so fast that 10 ms are worth 5 degrees and more."""
    folder, name = shared_data / "running", "RBDS027_45"
    labels = pd.read_csv(folder / "labels.csv").query("recording == @name")
    on_time, late = (
        matched(labels, simulated(folder, name, labels, 0, insole_late_s=late_s))["fsa_imu_deg"]
        for late_s in (0, 0.01)
    )
    assert late.mean() == pytest.approx(on_time.mean(), abs=1.5)


def test_a_real_sensor_in_walking(shared_data):
    found = scores(on_the_walk(shared_data / "imu" / "walk"))
    assert found["answered"] > 0.9
    assert found["rmse"] < 1.5
