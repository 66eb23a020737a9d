"""Calibration, against simulated sensors whose faults it is not told."""

import numpy as np
import pytest

from solekit.board.calibration_fit import fit_cells, poses_for
from solekit.board.profile import load_profile
from solekit.errors import SolekitError
from solekit_device.wearable.cells import Cells
from solekit_sim.sensors import Sensors

WEIGHT_N = 700
HEEL_SHARE = {"lifted": 0, "flat": 0.5, "heel": 1, "forefoot": 0}


def pose_readings(profile, sensors, random, rewire=lambda force_n: force_n):
    readings = {}
    for pose in poses_for(profile):
        left = random.normal(0.5, 0.03) if "lifted" not in (pose.left, pose.right) else None
        shares = {"left": left or pose.left != "lifted"}
        shares["right"] = 1 - shares["left"]
        force_n = [
            WEIGHT_N * shares[side] * abs(HEEL_SHARE[pose.of(side)] - (cell == "fore"))
            for side, cell, _ in profile.cells
        ]
        held = rewire(np.tile(force_n, (250, 1)))
        readings[pose] = sensors.levels(held, 100, random)[100:]
    return readings


def firmware_forces_n(profile, calibration, readings):
    cells = Cells(profile.wiring(), [cell.model_dump() for cell in calibration])
    zones_cn = [[0, 0, 0], [0, 0, 0]]
    cells.convert([0, 0, 0, *readings.tolist()], 0, 1, *zones_cn)
    return np.array(zones_cn)[: len(profile.sides), 1:].ravel() / 100


@pytest.mark.parametrize("name", ["pico", "pico-4"])
def test_the_firmware_then_reads_the_true_forces(name):
    profile, errors = load_profile(name), []
    for seed in range(20):
        random = np.random.default_rng(seed)
        sensors = Sensors.draw(len(profile.cells), random)
        calibration = fit_cells(profile, pose_readings(profile, sensors, random), WEIGHT_N)
        assert [cell.rising for cell in calibration] == sensors.rising.tolist()
        for force_n in (300, 700, 1400):
            held = sensors.levels(np.full((175, len(calibration)), force_n), 100, random)[-1]
            errors += list(firmware_forces_n(profile, calibration, held) / force_n - 1)
    assert np.sqrt(np.mean(np.square(errors))) < 0.04


def with_first_cell(value):
    return lambda force_n: np.column_stack([np.full(len(force_n), value), force_n[:, 1:]])


@pytest.mark.parametrize(
    ("rewire", "cause"),
    [
        (lambda force_n: force_n[:, [1, 0, 2, 3]], "swapped at left_heel, left_fore"),
        (lambda force_n: force_n[:, [2, 3, 0, 1]], "Left and right are swapped"),
        (lambda force_n: force_n[:, [0, 3, 2, 1]], "Left and right are swapped"),
        (with_first_cell(-np.inf), "No response from left_heel"),
        (with_first_cell(np.inf), "No response from left_heel"),
        (lambda force_n: force_n * [1, 1, 1, 1e5], "right_fore saturates"),
    ],
)
def test_a_wiring_fault_is_named(rewire, cause):
    profile, random = load_profile("pico-4"), np.random.default_rng(1)
    readings = pose_readings(profile, Sensors.draw(4, random), random, rewire)
    with pytest.raises(SolekitError, match=cause):
        fit_cells(profile, readings, WEIGHT_N)
