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


def _floats(keys: np.ndarray) -> np.ndarray:
    keys = keys.astype(np.uint32)
    return np.where(keys & _SIGN, keys ^ _SIGN, ~keys).view(np.float32)


def with_raw_thresholds(
    trees: TreeEnsemble, scale: Callable[[np.ndarray], np.ndarray]
) -> TreeEnsemble:
    """Trees that branch on x as `trees` do on `scale(x)`.

    `scale` maps float32 rows, each column by a rising function of its own. Its rounding decides
    branches too, so each threshold is found by bisection, not by inverting it.
    """
    splits = np.flatnonzero(trees.feature != LEAF)
    splits = splits[np.argsort(trees.feature[splits], kind="stable")]
    column = trees.feature[splits]
    row = np.arange(splits.size) - np.searchsorted(column, column)
    trial = np.zeros((row.max(initial=0) + 1, trees.n_inputs), np.float32)
    low, high = (np.full(splits.size, ordered_keys(end), np.int64) for end in (-_LARGEST, _LARGEST))
    wanted = trees.threshold[splits]
    with np.errstate(over="ignore"):
        while (low < high).any():
            middle = (low + high + 1) >> 1
            trial[row, column] = _floats(middle)
            goes_left = scale(trial)[row, column].astype(np.float32) <= wanted
            low, high = np.where(goes_left, middle, low), np.where(goes_left, high, middle - 1)
    threshold = trees.threshold.copy()
    threshold[splits] = _floats(low)
    return replace(trees, threshold=threshold)


def without_input_map(trees: TreeEnsemble, input_map: Affine) -> TreeEnsemble | None:
    """The same trees on the model's own inputs, if the map only picks and scales them."""
    weights = input_map.matrix
    source, gain = weights.argmax(axis=0), weights.max(axis=0)
    tested = np.unique(trees.feature[trees.feature != LEAF])
    if not ((np.count_nonzero(weights, axis=0) == 1) & (gain > 0))[tested].all():
        return None
    if (gain != 1).any() or input_map.bias.any():
        trees = with_raw_thresholds(trees, Affine(gain, input_map.bias))
    feature = np.where(trees.feature == LEAF, LEAF, source[trees.feature])
    return replace(trees, feature=feature, n_inputs=input_map.n_inputs)
