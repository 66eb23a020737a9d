"""Proving, on the board itself, that a slot's firmware and models work."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from solekit.board.connection import Board
from solekit.board.link.repl import BoardScriptError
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
    sample_us, free_heap_bytes = rehearse(board, slot, nominal_settings(manifest["wiring"]))
    prediction_us = {role: _test_model(board, role, model) for role, model in models.items()}

    strike = manifest["models"][STRIKE_ROLE]
    arguments = (strike["period_us"], strike["features"])
    if board.repl.evaluate(f"selftest.steps_checksum{arguments}") != selftest.steps_checksum(
        *arguments
    ):
        raise SelfTestError("The board failed its self-test: its steps differ from the host's.")

    return SelfTest(prediction_us, sample_us, free_heap_bytes)


def rehearse(board: Board, slot: str, settings: Settings) -> tuple[int | None, int]:
    """Set the firmware up as at power-on. Gives the microseconds a sample, and the free heap."""
    board.repl.enter()
    board.repl.run(
        f"gc.threshold(4096)\nsys.path.insert(0, {slot!r})\nfrom solekit_device import selftest"
    )
    try:
        call = f"selftest.rehearse({slot!r}, json.loads({settings.model_dump_json()!r}))"
        sample_us, free_heap_bytes = board.repl.evaluate(call)
    except BoardScriptError as error:
        if "MemoryError" not in str(error):
            raise
        sample_us, free_heap_bytes = None, 0
    if free_heap_bytes < _WORKING_HEAP_BYTES:
        cure = "Use the c or python back end, or train with a lower --max-bytes."
        if settings.session and settings.session.raw:
            cure = "Leave out --raw, or lower the profile's rate_hz."
        raise SelfTestError(f"The board has too little memory for this. {cure}")
    return sample_us, free_heap_bytes


def _test_model(board: Board, role: str, model: AnyModel) -> int:
    inputs = model.typical_inputs[:: max(1, len(model.typical_inputs) // _ROWS)].astype("<f4")
    arguments = (
        f"solekit_{role}",
        [row.tobytes().hex() for row in inputs],
        model.regressor.n_outputs,
    )
    answers, prediction_us = board.repl.evaluate(f"selftest.predictions{arguments}")
    found = np.array([np.frombuffer(bytes.fromhex(answer), "<f4") for answer in answers])
    error = np.abs(found - model.regressor.predict(inputs)).max()
    if not error <= tolerance(model):
        raise SelfTestError(f"The board failed its self-test: its {role} model is {error:.3g} off.")
    return prediction_us


def nominal_settings(wiring: Mapping[str, Any] | None) -> Settings:
    """Settings under which the firmware measures, whatever the board's own may be."""
    if not wiring:
        return Settings()
    cell = CellCalibration(
        rising=True, scale_n=600, exponent=1, preload_n=0, preloaded=False, bears_weight=True
    )
    calibration = Calibration(
        runner="self-test",
        date=datetime.date.today(),
        body_mass_kg=70,
        circuit=wiring["circuit"],
        cells=[cell] * len(wiring["cells"]),
    )
    return Settings(calibration=calibration, session=Session(runner="self-test"))
