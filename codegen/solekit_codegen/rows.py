"""The typical rows that a user gives: an array, a data frame or a sparse matrix."""

from typing import Any

import numpy as np

from solekit_codegen.description import Model
from solekit_codegen.errors import CodegenError

_MOST_SPARSE_CELLS = 20_000_000  # beyond this, an even sample of the rows is made dense
_NOT_NUMBERS = "The inputs must be a table of numbers, a row a case."


def read_on(estimator: Any, inputs: Any) -> tuple[Model, np.ndarray]:
    """The estimator as it treats rows like `inputs`, and those rows as a board receives them."""
    rows, text_columns = _numbers(inputs)
    if isinstance(estimator, Model):
        model = estimator
    else:
        from solekit_codegen.readers.composites import Reader

        _require_fitted_order(estimator, inputs)
        types = getattr(inputs, "dtypes", [getattr(inputs, "dtype", float)])
        reader = Reader(
            float32_inputs=all(each == np.float32 for each in types),
            missing_values=bool(np.isnan(rows).any()),
            sparse_inputs=_is_sparse(inputs),
            rows=rows,
        )
        model = reader.read(estimator)
    if rows.ndim == 2 and rows.shape[1] == model.n_inputs:
        read = model.selection.source if model.selection else range(model.n_inputs)
        if needed := [name for column, name in text_columns.items() if column in read]:
            raise CodegenError(f"{_NOT_NUMBERS} The column {needed[0]!r} is not.")
    return model, rows


def as_received(inputs: Any) -> tuple[np.ndarray, Any]:
    """The numbers that a board receives, and the same in the form of `inputs`, for an estimator."""
    if _is_sparse(inputs):
        rounded = inputs.tocsr().astype(np.float32).astype(np.result_type(inputs.dtype, np.float32))
        return rounded.toarray().astype(float), rounded
    rows, _ = _numbers(inputs)
    if hasattr(inputs, "iloc"):
        doubles = inputs.columns[inputs.dtypes == np.float64]
        single, double = (dict.fromkeys(doubles, kind) for kind in (np.float32, np.float64))
        return rows, inputs.astype(single).astype(double)
    return rows, rows.astype(np.float32) if getattr(inputs, "dtype", None) == np.float32 else rows


def _is_sparse(inputs: Any) -> bool:
    return hasattr(inputs, "tocsr")


def _numbers(inputs: Any) -> tuple[np.ndarray, dict[int, str]]:
    """A frame's columns of text become zeros, and are named: a pipeline may drop them."""
    text_columns = {}
    if _is_sparse(inputs):
        step = 1 + inputs.shape[0] * inputs.shape[-1] // _MOST_SPARSE_CELLS
        inputs = inputs.tocsr()[::step].toarray()
    elif hasattr(inputs, "iloc") and inputs.ndim == 2:
        columns = []
        for number, (name, column) in enumerate(inputs.items()):
            try:
                columns.append(column.astype(float).to_numpy())
            except (TypeError, ValueError):
                columns.append(np.zeros(len(inputs)))
                text_columns[number] = name
        inputs = np.transpose(columns)
    try:
        with np.errstate(over="ignore"):
            return np.asarray(inputs, np.float32).astype(float), text_columns
    except (TypeError, ValueError):
        raise CodegenError(_NOT_NUMBERS) from None


def _require_fitted_order(estimator: Any, inputs: Any) -> None:
    fitted_on = getattr(estimator, "feature_names_in_", None)
    if type(estimator).__name__ == "Booster":
        lightgbms = getattr(estimator, "feature_name", None)
        fitted_on = lightgbms() if lightgbms else getattr(estimator, "feature_names", None)
    if fitted_on is None or not hasattr(inputs, "columns") or fitted_on[0] == "Column_0":
        return
    # LightGBM numbers columns that have no names, as above, and writes a space as `_`.
    fitted, given = ([str(n).replace(" ", "_") for n in x] for x in (fitted_on, inputs.columns))
    if fitted != given:
        raise CodegenError(f"Give the inputs' columns as they were fitted: {', '.join(fitted_on)}.")
