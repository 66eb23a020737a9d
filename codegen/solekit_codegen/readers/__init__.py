"""Fitted estimators in, the plain description out."""

from typing import Any

from solekit_codegen.description import Model


def describe(
    estimator: Any,
    *,
    float32_inputs: bool = False,
    missing_values: bool = False,
    sparse_inputs: bool = False,
) -> Model:
    """Read a fitted regressor, classifier or pipeline. A `Model` is returned as it is.

    An estimator's answers depend on the kind of rows that it is given. `export` sees their kind
    from its `inputs`; here the options say it.

    Args:
        estimator: Of scikit-learn, XGBoost or LightGBM.
        float32_inputs: scikit-learn's scalers round float32 rows differently, and a tree behind
            them may take another branch. This asks for those branches.
        missing_values: Send a NaN where the trees do, even if they show no sign of having been
            fitted on any. Otherwise such trees give NaN for it.
        sparse_inputs: XGBoost takes the zeros of sparse rows for missing values.
    """
    if isinstance(estimator, Model):
        return estimator
    from solekit_codegen.readers.composites import Reader

    return Reader(float32_inputs, missing_values, sparse_inputs).read(estimator)
