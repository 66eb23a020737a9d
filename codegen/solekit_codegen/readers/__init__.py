"""Fitted estimators in, the plain description out."""

from typing import Any

from solekit_codegen.description import Model


def describe(estimator: Any, *, float32_inputs: bool = False) -> Model:
    """Read a fitted regressor or pipeline. A `Model` is returned as it is.

    Given float32 rows, scikit-learn's scalers round differently, and a tree behind them may take
    another branch. `float32_inputs` asks for those branches.
    """
    if isinstance(estimator, Model):
        return estimator
    from solekit_codegen.readers.composites import read

    return read(estimator, float32_inputs)
