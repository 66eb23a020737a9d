"""The rows on which generated code is measured, and how far from the model it may be."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solekit_codegen.description import Model
from solekit_codegen.errors import CodegenError

DEFAULT_SHARE_OF_SD = 0.005
DEFAULT_PROBABILITY_ERROR = 0.005
MAX_MEASURED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Budget:
    rows: np.ndarray  # rounded to float32, as a board receives them
    expected: np.ndarray  # the model's own predictions for them
    allowed: np.ndarray  # the largest error in each output, in its own unit

    def errors(self, predicted: np.ndarray) -> np.ndarray:
        """The largest error in each output. A NaN counts as an infinite one."""
        errors = np.abs(predicted - self.expected)
        return np.where(np.isnan(errors), np.inf, errors).max(axis=0)

    def thinned(self, count: int) -> "Budget":
        kept = _spread(self.rows, count)
        return Budget(self.rows[kept], self.expected[kept], self.allowed)

    def enforce(self, errors: np.ndarray, backend: str, cure: str) -> None:
        worst = int(np.argmax(errors / self.allowed))
        if errors[worst] > self.allowed[worst]:
            where = f" in output {worst}" if errors.size > 1 else ""
            raise CodegenError(
                f"The {backend} back end is off by up to {errors[worst]:.3g}{where}, and the "
                f"budget is {self.allowed[worst]:.3g}. Allow a larger max_error, or {cure}."
            )


def make_budget(model: Model, inputs: ArrayLike, max_error: ArrayLike | None) -> Budget:
    rows = _checked_rows(inputs, model)
    rows = rows[_spread(rows, MAX_MEASURED_ROWS)]
    expected = model.predict(rows)
    largest = np.abs(expected).max(axis=0)
    if not (largest < np.finfo(np.float32).max).all():
        raise CodegenError("The model's outputs are too large for a float32. Scale its target.")
    if max_error is not None:
        return Budget(rows, expected, _checked_max_error(max_error, model.n_outputs))
    if model.classes:
        return Budget(rows, expected, np.full(model.n_outputs, DEFAULT_PROBABILITY_ERROR))
    # An output that hardly varies is held to what a float32 can show.
    resolution = 4 * np.spacing(largest.astype(np.float32)).astype(float)
    return Budget(
        rows, expected, np.maximum(DEFAULT_SHARE_OF_SD * expected.std(axis=0), resolution)
    )


def _checked_rows(inputs: ArrayLike, model: Model) -> np.ndarray:
    rows = np.asarray(inputs, np.float32).astype(float)
    if rows.ndim != 2 or rows.shape[1] != model.n_inputs or len(rows) < 2:
        raise CodegenError(
            f"The inputs have shape {rows.shape}. Give two or more rows of {model.n_inputs} values."
        )
    if (bad := np.argwhere(~np.isfinite(model.picked(rows)))).size:
        row, column = bad[0]
        column = model.selection.source[column] if model.selection else column
        problem = "is infinite or too large for a float32. Leave such rows out"
        if np.isfinite(rows[row, column]) or np.isnan(rows[row, column]):
            problem = (
                "is missing, which this model does not take. Leave such rows out, or start its "
                "pipeline with a SimpleImputer"
            )
        raise CodegenError(f"Row {row}, column {column} of the inputs {problem}.")
    return rows


def _checked_max_error(max_error: ArrayLike, n_outputs: int) -> np.ndarray:
    with suppress(TypeError, ValueError):
        allowed = np.broadcast_to(np.asarray(max_error, float), n_outputs)
        if (np.isfinite(allowed) & (allowed > 0)).all():
            return allowed
    raise CodegenError(
        f"max_error is {max_error!r}. Give a positive number, or one for each of the "
        f"{n_outputs} outputs."
    )


def _spread(rows: np.ndarray, count: int) -> np.ndarray:
    """The numbers of about `count` evenly spaced rows, and of each input's extremes."""
    even = np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)
    missing = np.isnan(rows)
    lowest = np.where(missing, np.inf, rows).argmin(axis=0)
    highest = np.where(missing, -np.inf, rows).argmax(axis=0)
    return np.unique(np.concatenate([even, lowest, highest]))
