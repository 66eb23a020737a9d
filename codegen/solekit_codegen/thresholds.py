"""Moving trees' thresholds from scaled inputs to raw ones, without changing any branch."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from solekit_codegen.description import LEAF, Affine, TreeEnsemble

_SIGN = np.uint32(0x8000_0000)
_LARGEST = np.finfo(np.float32).max


def ordered_keys(values: ArrayLike) -> np.ndarray:
    """Unsigned integers that sort as the float32 `values` do."""
    bits = np.asarray(values, np.float32).view(np.uint32)
    return np.where(bits & _SIGN, ~bits, bits | _SIGN)


def float32_below(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", under="ignore"):
        return np.nextafter(values, np.float32(-np.inf))


def _floats(keys: np.ndarray) -> np.ndarray:
    keys = keys.astype(np.uint32)
    return np.where(keys & _SIGN, keys ^ _SIGN, ~keys).view(np.float32)


def raw_thresholds(
    column: np.ndarray,
    wanted: np.ndarray,
    scale: Callable[[np.ndarray], np.ndarray],
    n_columns: int,
) -> np.ndarray:
    """For each split, the largest float32 in its `column` that `scale` keeps at most `wanted`.

    `scale` maps float32 rows, each column by a rising function of its own. Its rounding decides
    branches too, so each threshold is found by bisection, not by inverting it.
    """
    order = np.argsort(column, kind="stable")
    column, wanted = column[order], wanted[order]
    row = np.arange(column.size) - np.searchsorted(column, column)
    trial = np.zeros((row.max(initial=0) + 1, n_columns), np.float32)
    low, high = (np.full(column.size, ordered_keys(end), np.int64) for end in (-_LARGEST, _LARGEST))
    with np.errstate(over="ignore", under="ignore"):
        while (low < high).any():
            middle = (low + high + 1) >> 1
            trial[row, column] = _floats(middle)
            goes_left = scale(trial)[row, column] <= wanted
            low, high = np.where(goes_left, middle, low), np.where(goes_left, high, middle - 1)
    return _floats(low)[np.argsort(order)]


def without_input_map(trees: TreeEnsemble, input_map: Affine) -> TreeEnsemble | None:
    """The same trees on the model's own inputs, if the map only picks and scales them."""
    weights = input_map.matrix
    source, gain = weights.argmax(axis=0), weights.max(axis=0)
    tested = np.unique(trees.feature[trees.feature != LEAF])
    if not ((np.count_nonzero(weights, axis=0) == 1) & (gain > 0))[tested].all():
        return None
    if (gain != 1).any() or input_map.bias.any():
        splits, threshold = trees.feature != LEAF, trees.threshold.copy()
        threshold[splits] = raw_thresholds(
            trees.feature[splits],
            threshold[splits],
            lambda rows: (rows * gain + input_map.bias).astype(np.float32),
            trees.n_inputs,
        )
        trees = replace(trees, threshold=threshold)
    feature = np.where(trees.feature == LEAF, LEAF, source[trees.feature])
    return replace(trees, feature=feature, n_inputs=input_map.n_inputs)
