"""Checking any compiled estimator on a board, against the estimator itself."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from solekit.board.compiling import best_backend
from solekit.board.identity import identify
from solekit.board.link.repl import Repl, sha256
from solekit.board.ports import Port, connect
from solekit.errors import SolekitError
from solekit_codegen import CodegenError, Model, build_module
from solekit_codegen.rows import as_received

_MODULE = "solekit_checked"
_BATCH_VALUES = 600  # sent in one command, which the board must hold in RAM and compile
_LOAD = f"""
from array import array
sys.path.insert(0, "/")
import {_MODULE} as model

def answer(text, n_inputs, n_outputs):
    rows, y = array("f", binascii.a2b_base64(text)), array("f", [0] * n_outputs)
    for at in range(0, len(rows), n_inputs):
        x = rows[at : at + n_inputs]
        model.predict(x, y)
        place = model.classify(x) if hasattr(model, "classify") else 0
        print(binascii.hexlify(y).decode(), place)
"""


@dataclass(frozen=True, eq=False)
class EstimatorParity:
    """What a board gave for each row, beside what the estimator does."""

    outputs: np.ndarray  # (rows, outputs); of a classifier, probabilities
    expected: np.ndarray
    budget: np.ndarray  # for each output
    places: np.ndarray  # what `classify` gave, if there are `labels`
    labels: tuple[Any, ...]
    provenance: dict[str, Any]

    @property
    def classes(self) -> list[Any]:
        """The board's label for each row, or None where it gave none."""
        return [self.labels[at] if at >= 0 else None for at in self.places if self.labels]

    @property
    def max_error(self) -> float:
        return float(np.abs(self.outputs - self.expected).max())

    @property
    def wrong_rows(self) -> np.ndarray:
        """Those over the budget or NaN, or of another class where there is no near tie."""
        right = (np.abs(self.outputs - self.expected) <= self.budget).all(axis=1)
        if self.labels:
            chosen = self.expected[np.arange(len(self.places)), self.places]
            right &= chosen >= self.expected.max(axis=1) - 2 * self.budget.max()
        return np.flatnonzero(~right)

    @property
    def passed(self) -> bool:
        return not self.wrong_rows.size

    def diagnosis(self) -> str:
        if self.passed:
            return f"All {len(self.outputs):,} rows agree, to within {self.max_error:.2g}."
        first = self.wrong_rows[0]
        return (
            f"{self.wrong_rows.size:,} of {len(self.outputs):,} rows differ. For row {first} the "
            f"board gives {self.outputs[first]}, and the estimator {self.expected[first]}; the "
            f"budget is {self.budget}."
        )


def check_estimator(
    estimator: Any,
    inputs: ArrayLike,
    port: Port = None,
    *,
    rows: ArrayLike | None = None,
    backend: str | None = None,
    max_error: ArrayLike | None = None,
) -> EstimatorParity:
    """Compile an estimator for a board, run it there, and compare with its own predictions.

    The board needs only MicroPython, and keeps its files.

    Args:
        estimator: Anything that `solekit_codegen.export` takes.
        inputs: The typical rows that it is compiled with.
        port: A port's name, an open board, "sim", or None for the board that is attached.
        rows: The rows to try. By default, `inputs`.
        backend: By default, the fastest that works on the board.
        max_error: The budget, as for `export`.
    """
    with connect(port) as board:
        identity = identify(board)
        backend = backend or best_backend(identity.architecture)
        try:
            module, report = build_module(
                estimator, inputs, backend, identity.architecture, max_error=max_error
            )
            numbers, rounded = as_received(inputs if rows is None else rows)
        except CodegenError as error:
            raise SolekitError(str(error)) from None
        if not len(numbers) or numbers.shape[1:] != np.shape(inputs)[1:]:
            raise SolekitError(f"The rows have shape {numbers.shape}.", "Give rows like `inputs`.")
        expected = _predictions(estimator, rounded, numbers, classifies=bool(report.classes))
        outputs, places = _run(board.repl, module, numbers, len(report.errors))
    provenance = {
        "board": identity.name,
        "virtual": identity.virtual,
        "micropython": identity.micropython,
        "backend": backend,
        "module_hash": sha256(module)[:12],
    }
    budget = np.array(report.budget)
    return EstimatorParity(outputs, expected, budget, places, report.classes, provenance)


def _predictions(estimator: Any, rows: Any, numbers: np.ndarray, *, classifies: bool) -> np.ndarray:
    if isinstance(estimator, Model):
        return estimator.predict(numbers)
    if hasattr(estimator, "inplace_predict"):  # XGBoost's own booster
        predicted = estimator.inplace_predict(rows)
        if (
            classifies
            and (logits := estimator.inplace_predict(rows, predict_type="margin")).ndim > 1
        ):
            predicted = softmax(logits, axis=1)  # as multi:softmax would give only the class
    elif classifies and hasattr(estimator, "predict_proba"):
        predicted = estimator.predict_proba(rows)
    else:
        predicted = estimator.predict(rows)
    predicted = np.asarray(predicted, float).reshape(len(numbers), -1)
    # Of two classes, a bare booster gives only the second's probability.
    return (
        np.hstack([1 - predicted, predicted])
        if classifies and predicted.shape[1] == 1
        else predicted
    )


def _run(
    repl: Repl, module: bytes, rows: np.ndarray, n_outputs: int
) -> tuple[np.ndarray, np.ndarray]:
    """The outputs and the class of each row."""
    path, words = f"/{_MODULE}.mpy", []
    repl.enter()  # an empty interpreter, with no earlier model in it
    try:
        repl.write_file(path, module)
        repl.run(_LOAD)
    finally:
        with suppress(SolekitError):  # it is in RAM by now, or was never written
            repl.run(f"os.remove({path!r})")
    batch = max(1, _BATCH_VALUES // rows.shape[1])
    for start in range(0, len(rows), batch):
        text = base64.b64encode(rows[start : start + batch].astype("<f4").tobytes())
        words += repl.run(f"answer({text!r}, {rows.shape[1]}, {n_outputs})").decode().split()
    outputs = np.frombuffer(bytes.fromhex("".join(words[::2])), "<f4")
    return outputs.reshape(len(rows), n_outputs).astype(float), np.array(words[1::2], int)
