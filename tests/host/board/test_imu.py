"""A board with IMUs, from the registers of its chips to its cues and its log."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from solekit.board.calibration_fit import POSES
from solekit.board.doctor import doctor
from solekit.board.flashing import flash
from solekit.board.imu_checks import check_poses
from solekit.board.parity import check
from solekit.board.ports import new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.virtual_runner import VirtualRunner
from solekit.errors import SolekitError
from solekit.gait.detection import firmware_steps
from solekit.recordings import SIDES, Imu
from solekit.simulation.imu import read_shoe_motion
from solekit.strike.training import train
from tests.host.board.conftest import Wearer
from tests.host.board.running import EVERY_STEP_CUED, cues_heard, run, whole_steps

PROFILE = load_profile("pico-4-imu")


@pytest.fixture(scope="module")
def imu_flash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imu")
    with new_virtual_board(folder) as virtual:
        VirtualRunner(virtual, PROFILE).put_on()
    return folder


@pytest.fixture
def wearer(imu_flash, tmp_path, request):
    with new_virtual_board(shutil.copytree(imu_flash, tmp_path / "board")) as virtual:
        chip = getattr(request, "param", "LSM6DS3")
        wearer = Wearer(virtual, VirtualRunner(virtual, PROFILE, imu_chip=chip), tmp_path)
        wearer.rest(1)
        yield wearer


@pytest.fixture(scope="module")
def labels(shared_data, recording):
    table = pd.read_csv(shared_data / "running" / "labels.csv")
    return table[table["recording"] == recording.name].sort_values("contact_time_s")


@pytest.fixture(scope="module")
def felt(shared_data, recording, labels):
    """What the virtual runner's own sensors feel in the recording."""
    path, imu = shared_data / "running" / "motion" / f"{recording.name}.csv.gz", {}
    for side, sensor in VirtualRunner(None, PROFILE).shoe_sensors.items():
        motion = read_shoe_motion(path, side, labels.query("side == @side")["contact_time_s"])
        time_s = np.arange(0, motion.time_s[-1], 1 / 400)
        imu[side] = Imu(time_s, *sensor.read(motion, time_s, np.random.default_rng(0)))
    return imu


def with_labels(steps, labels):
    return pd.merge_asof(
        steps, labels, on="contact_time_s", by="side", direction="nearest", suffixes=("", "_true")
    )


def rmse(errors):
    return np.sqrt(np.nanmean(np.square(errors)))


@pytest.mark.parametrize(
    "wearer",
    ["MPU-6050", *(pytest.param(chip, marks=pytest.mark.full) for chip in ("LSM6DS3", "LSM6DSOX"))],
    indirect=True,
)
def test_each_chip_gives_the_true_angles_and_a_raw_log_of_them(wearer, recording, felt, labels):
    wearer.start(raw=wearer.runner.circuit.imus[0].chip == "LSM6DSOX", **EVERY_STEP_CUED)
    wearer.rest(3)
    _, log = run(wearer, whole_steps(wearer, recording), imu=felt)
    steps = with_labels(log.steps, labels)
    by_imu = steps[steps["fsa_source"] == "imu"]
    assert len(by_imu) > (0.5 if log.samples else 0.9) * len(labels)
    assert set(by_imu["cue"]) == {"too_low"}
    assert rmse(by_imu["fsa_deg"] - by_imu["fsa_deg_true"]) < 2.5
    if log.samples:
        again = firmware_steps(log.samples).tail(40)["fsa_imu_deg"].to_numpy()
        assert rmse(again - steps["fsa_imu_deg"].tail(40)) < 1


def test_pressure_takes_over_with_the_same_target_and_the_log_says_so(wearer, recording, felt):
    wearer.start(band_deg=(-4, 4), baseline_steps=8)
    wearer.rest(3)
    force_n, runner = whole_steps(wearer, recording), wearer.runner
    runner.play(force_n, imu=felt, upset="stuck_bus")
    runner.circuit, runner.shoe_sensors = replace(runner.circuit, imus=()), {}
    wearer.play(force_n)
    assert [imu["failures"] for imu in wearer.status()["imus"]] == [2, 2]
    assert "left IMU does not answer" in doctor(wearer.port, duration_s=0.3).problems[0]

    log = max(wearer.logs(), key=lambda log: len(log.steps))
    assert log.events.query("event == 'left_imu'")["value"].tolist() == [1, 0, 1, 0]
    first, second = log.steps.head(79).tail(50), log.steps.tail(50)
    assert (first["fsa_source"] == "imu").mean() > 0.9
    assert set(second["fsa_source"]) <= {"pressure", ""}
    centres = [(steps["fsa_deg"] - steps["band_low_deg"]).median() for steps in (first, second)]
    assert centres == pytest.approx([4, 4], abs=1.5)
    assert {foot.measured_by for foot in log.baselines[-1]} == {"imu"}


@pytest.mark.full
def test_reading_the_imus_delays_no_early_cue(wearer, recording, felt, simulated_runners):
    """On a virtual board only the bus takes time, 3 ms or more for a read."""
    flash([train(simulated_runners, model="linear", early=True).model], wearer.port)
    wearer.start(**EVERY_STEP_CUED)
    wearer.rest(3)
    changes, log = run(wearer, whole_steps(wearer, recording), imu=felt)
    cued = log.steps[log.steps["cue"] == "too_low"]
    assert (cued["fsa_source"] == "imu").sum() > 0.9 * len(log.steps)
    delay_s = cues_heard(changes)["time_s"] - cued["contact_time_s"].to_numpy()
    assert delay_s.max() < 0.072


@pytest.mark.parametrize("wearer", ["MPU-6050", "LSM6DS3"], indirect=True)
def test_a_pause_of_the_program_is_not_blamed_on_the_imus(wearer):
    wearer.play(np.zeros((300, 4)), upset="long_pause")
    imus = wearer.status()["imus"]
    assert [(imu["failures"], bool(imu["acc_g"])) for imu in imus] == [(0, True)] * 2


def test_a_chip_that_has_lost_its_settings_is_set_up_again(wearer):
    """Unplugged between two reads, it comes back asleep and answers with an empty FIFO."""
    runner, levels = wearer.runner, np.full((1, 4), 0x8000)
    unplugged = replace(runner.circuit, imus=())
    runner.play(np.zeros((100, 4)))
    wearer.virtual.stage.play(levels, unplugged, rate_hz=100)
    wearer.rest(3)
    imus = wearer.status()["imus"]
    assert [(imu["failures"], bool(imu["acc_g"])) for imu in imus] == [(1, True)] * 2


def test_the_board_gives_the_hosts_bits(wearer, recording, felt):
    parity = check(replace(recording, imu=felt), wearer.port)
    assert (parity.passed, parity.imu_steps) == (True, 79 - 4)


def test_calibration_knows_imus_on_the_wrong_feet():
    def status(pose, sides):
        tipped = [{"lifted": 25, "flat": 0, "heel": -10, "forefoot": 15}[pose.of(s)] for s in sides]
        acc_g = [[np.sin(angle), 0, np.cos(angle)] for angle in np.radians(tipped)]
        return [{"side": side, "acc_g": acc_g[side]} for side in (0, 1)]

    check_poses({pose: status(pose, SIDES) for pose in POSES})
    with pytest.raises(SolekitError, match="swapped"):
        check_poses({pose: status(pose, SIDES[::-1]) for pose in POSES})
    with pytest.raises(SolekitError, match="does not answer"):
        check_poses({pose: [{"side": 0, "acc_g": None}] for pose in POSES})


@pytest.mark.parametrize(
    ("imu", "cause"),
    [
        ("left = { sda = 5, scl = 4 }", "one bus has SDA on pin 0, 4"),
        ("right = { sda = 4, scl = 5 }", "foot without cells"),
        ("left = { sda = 26, scl = 27 }", "is also left"),
    ],
)
def test_imu_wiring_that_cannot_work_is_refused(imu, cause, tmp_path):
    cells = "heel = { pin = 26 }\nfore = { pin = 27 }"
    (tmp_path / "mine.toml").write_text(f'chip = "rp2040"\n[left]\n{cells}\n[imu]\n{imu}')
    with pytest.raises(SolekitError, match=cause):
        load_profile(tmp_path / "mine.toml")
