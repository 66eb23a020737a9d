"""Noticing an XGBoost model that was fitted on sparse rows, and is now given dense ones.

To XGBoost the zeros of sparse rows are missing values, and those of dense rows are not. The model
does not say which it was fitted on.
"""

from dataclasses import replace

import numpy as np

from solekit_codegen.description import Model
from solekit_codegen.errors import CodegenError
from solekit_codegen.readers.front import Front, selection_of
from solekit_codegen.readers.trees import Trees, model_of_trees

_MARGINS = (1e-5, 1e-6)  # of the hist and the exact method, beyond a column's last value


def refuse_ambiguous_zeros(trees: Trees, front: Front, as_dense: Model, rows: np.ndarray) -> None:
    """Refuse if the trees met missing values, `rows` have none, and their zeros could be those."""
    could_be_sparse = np.isnan(front.missing_as).all() and not front.affine.bias.any()
    if not (could_be_sparse and np.isnan(trees.marker) and np.isfinite(rows).all()):
        return
    selection = selection_of(front.n_inputs, front.picks)
    columns = front.affine(selection(rows) if selection else rows)
    if not (with_zeros := (columns == 0).any(axis=1)).any():
        return
    nodes = [(t.feature[t.left >= 0], t.threshold[t.left >= 0]) for g in trees.groups for t in g]
    feature, threshold = map(np.concatenate, zip(*nodes, strict=True))
    if (threshold == -np.finfo(np.float32).smallest_subnormal).any():  # it was fitted on a zero
        return
    if not (trees.saw_missing or _sets_missing_apart(columns, feature, threshold)):
        return
    as_sparse = model_of_trees(replace(trees, marker=0), front, missing_values=True)
    tried = rows[with_zeros][:1000]
    if not np.array_equal(as_sparse.predict(tried), as_dense.predict(tried)):
        raise CodegenError(
            "This XGBoost model was fitted on missing values, and the inputs have zeros but no "
            "NaN. If it was fitted on sparse rows, whose zeros are missing, give the inputs as a "
            "sparse matrix too. If not, add a row that has a NaN."
        )


def _sets_missing_apart(columns: np.ndarray, feature: np.ndarray, threshold: np.ndarray) -> bool:
    """Whether a split lies where XGBoost puts one that has every value on the same side."""
    high = np.where(columns != 0, columns, -np.inf).max(axis=0)[feature]
    low = np.where(columns != 0, columns, np.inf).min(axis=0)[feature]
    with np.errstate(invalid="ignore"):
        ends = [(high + np.abs(high) + margin, low - np.abs(low) - margin) for margin in _MARGINS]
    return bool(np.isclose(threshold, ends, rtol=3e-7, atol=5e-7).any())
