"""Bringing up a prototype: are its cells wired, is it sampling in time, and has it room?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from solekit.board.identity import Identity, identify, installation_of
from solekit.board.imu_checks import imu_problems
from solekit.board.ports import Port, connect
from solekit.board.selftest import SelfTest, run_self_test
from solekit.board.settings import CellCalibration, read_settings
from solekit.board.watching import fresh_readings
from solekit_device.wearable.cells import RAIL_MARGIN

_READINGS_PER_COUNT = 16  # of a 12-bit ADC
_NOISY_COUNTS = 15
_RATE_TOLERANCE = 0.02
_LATCHED_TRIGGER = (
    "The trigger reads high. If nothing drives it, this chip's own pull-down has latched (erratum "
    "RP2350-E9): fit 8.2 kOhm or less from the pin to ground."
)


@dataclass(frozen=True)
class CellHealth:
    name: str
    lowest: float  # as shares of the supply
    highest: float
    noise_counts: float
    fault: str | None
    doubt: str | None  # what cannot be told without pressing on the cell


@dataclass(frozen=True)
class Diagnosis:
    board: Identity
    cells: Sequence[CellHealth]
    rate_hz: float
    self_test: SelfTest
    status: Mapping[str, Any]
    problems: Sequence[str]
    notes: Sequence[str]  # what may or may not be a fault


def doctor(
    port: Port = None,
    *,
    duration_s: float = 5.0,
    show: Callable[[Mapping[str, float]], object] = lambda shares: None,
) -> Diagnosis:
    """Test a board's installation, then watch its cells.

    Args:
        port: A port's name, an open board, "sim", or None for the board that is attached.
        duration_s: How long to watch.
        show: Gets each cell's reading as a share of the supply, about 50 times a second.

    Returns:
        Each cell's health, the sample rate, the self-test's figures, and the problems in words.
    """
    with connect(port) as board:
        identity, installation = identify(board), installation_of(board)
        profile, manifest = installation.required_profile(), installation.manifest
        calibration, wiring = read_settings(board).calibration, manifest["wiring"]
        models = {role: installation.model(role) for role in manifest["models"]}
        self_test = run_self_test(board, installation.slot, manifest, models)

        first, rows = board.start(), []
        for row in fresh_readings(board, duration_s):
            rows.append(row)
            show(dict(zip(profile.cell_names, row / wiring["supply_reading"], strict=True)))
        last = board.status()

    calibrated = calibration.cells if calibration and last["state"] == "ready" else None
    cells = [
        _cell_health(name, readings, wiring, calibrated[at] if calibrated else None)
        for at, (name, readings) in enumerate(
            zip(profile.cell_names, np.array(rows).T, strict=True)
        )
    ]
    intervals = last["samples"] - max(first["samples"], 1)
    rate_hz = 1000 * intervals / (last["time_ms"] - first["time_ms"])
    problems = [f"{cell.name} {cell.fault}." for cell in cells if cell.fault]
    if abs(rate_hz / profile.rate_hz - 1) > _RATE_TOLERANCE or last["overruns"]:
        problems.append(
            f"It samples at {rate_hz:.0f} Hz, not {profile.rate_hz}, with {last['overruns']} "
            "overruns. Lower the profile's rate_hz or oversampling."
        )
    problems += imu_problems(last.get("imus", []))
    if last.get("log_full"):
        problems.append("The log is full. Run `solekit download --erase`.")
    notes = [_LATCHED_TRIGGER] if profile.chip == "rp2350" and last.get("trigger") else []
    return Diagnosis(identity, cells, rate_hz, self_test, last, problems, notes)


def _cell_health(
    name: str, readings: np.ndarray, wiring: Mapping[str, Any], calibration: CellCalibration | None
) -> CellHealth:
    # From the smaller differences between neighbours, which pressing on the cell does not swell.
    # For normal noise, a quarter of them lie within 0.45 of its standard deviation.
    changes = np.abs(np.diff(readings, prepend=readings[0]))
    noise_counts = float(np.quantile(changes, 0.25) / 0.45 / _READINGS_PER_COUNT)
    at_ground = readings.max() <= wiring["lowest_reading"] + RAIL_MARGIN
    at_supply = readings.min() >= wiring["highest_reading"] - RAIL_MARGIN

    fault = doubt = None
    if noise_counts > _NOISY_COUNTS:
        fault = "is noisy: its pin may be floating, so check the divider's fixed resistor"
    elif (at_ground or at_supply) and calibration and at_supply == calibration.rising:
        fault = "is shorted or saturated"
    elif (at_ground or at_supply) and calibration and calibration.preloaded:
        fault = "reads no preload: the shoe is off, or a wire is cut"
    elif at_ground or at_supply:
        rail = "ground" if at_ground else "the supply"
        doubt = f"stayed at {rail}: if it was pressed, a wire is cut or shorted"
    lowest, highest = (float(end(readings) / wiring["supply_reading"]) for end in (np.min, np.max))
    return CellHealth(name, lowest, highest, noise_counts, fault, doubt)
