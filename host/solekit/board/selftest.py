"""Proving, on the board itself, that a slot's firmware and models work."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from solekit.board.connection import Board
from solekit.board.roles import AnyModel, tolerance
from solekit.board.settings import Calibration, CellCalibration, Session, Settings
from solekit.errors import SolekitError
from solekit_device import selftest
from solekit_device.installation import STRIKE_ROLE

_ROWS = 8
_WORKING_HEAP_BYTES = 20_000  # for frames, the log's file and a step's garbage


class SelfTestError(SolekitError):
    """The board gave wrong answers, or lacks the memory."""


@dataclass(frozen=True)
class SelfTest:
    prediction_us: Mapping[str, int]  # by role
    sample_us: int | None  # None on a board without a profile
    free_heap_bytes: int


def run_self_test(
    board: Board, slot: str, manifest: Mapping[str, Any], models: Mapping[str, AnyModel]
) -> SelfTest:
    board.reset()
    board.run(f"sys.path.insert(0, {slot!r})\nfrom solekit_device import selftest")
    prediction_us = {role: _test_model(board, role, model) for role, model in models.items()}

    strike = manifest["models"][STRIKE_ROLE]
    arguments = (strike["period_us"], strike["features"])
    if board.evaluate(f"selftest.steps_checksum{arguments}") != selftest.steps_checksum(*arguments):
        raise SelfTestError("The board failed its self-test: its steps differ from the host's.")

    settings = _nominal_settings(manifest["wiring"]).model_dump(mode="json")
    sample_us, free_heap_bytes = board.evaluate(f"selftest.rehearse({slot!r}, {settings!r})")
    if free_heap_bytes < _WORKING_HEAP_BYTES:
        raise SelfTestError(
            f"The models leave only {free_heap_bytes} bytes of the board's memory free, and the "
            f"firmware needs {_WORKING_HEAP_BYTES}. Use a tuned back end, or a smaller model."
        )
    return SelfTest(prediction_us, sample_us, free_heap_bytes)


def _test_model(board: Board, role: str, model: AnyModel) -> int:
    inputs = model.typical_inputs[:: max(1, len(model.typical_inputs) // _ROWS)].astype("<f4")
    arguments = (
        f"solekit_{role}",
        [row.tobytes().hex() for row in inputs],
        model.regressor.n_outputs,
    )
    answers, prediction_us = board.evaluate(f"selftest.predictions{arguments}")
    found = np.array([np.frombuffer(bytes.fromhex(answer), "<f4") for answer in answers])
    error = np.abs(found - model.regressor.predict(inputs)).max()
    if not error <= tolerance(model):
        raise SelfTestError(f"The board failed its self-test: its {role} model is {error:.3g} off.")
    return prediction_us


def _nominal_settings(wiring: Mapping[str, Any] | None) -> Settings:
    """Settings under which the firmware does all that it can, so that its memory is tested."""
    if not wiring:
        return Settings()
    cell = CellCalibration(rising=True, scale_n=600, exponent=1, preload_n=0, bears_weight=True)
    calibration = Calibration(
        runner="self-test",
        date=datetime.date.today(),
        body_mass_kg=70,
        circuit=wiring["circuit"],
        cells=[cell] * len(wiring["cells"]),
    )
    return Settings(calibration=calibration, session=Session(runner="self-test", raw=True))
