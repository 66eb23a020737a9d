"""Fitted estimators in, the plain description out."""

from typing import Any

from solekit_codegen.description import Model


def describe(estimator: Any) -> Model:
    """Read a fitted regressor or pipeline. A `Model` is returned as it is."""
    if isinstance(estimator, Model):
        return estimator
    from solekit_codegen.readers.composites import read

    return read(estimator)
