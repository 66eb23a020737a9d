"""Trees as a library has them, and the model that takes the same branches on raw inputs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from solekit_codegen.description import LEAF, Model, Selection, TreeEnsemble
from solekit_codegen.readers.front import FLAGS, MARKER, STAND_IN, Front, distinct, selection_of
from solekit_codegen.thresholds import float32_below, raw_thresholds

LARGEST = float(np.finfo(np.float32).max)
_IGNORED_INPUT = np.array([[0], [0], [np.nan], [1]])  # a flag that is 0 even if it is missing


class Tree(NamedTuple):
    """One tree's nodes. The root is node 0, and a leaf's `left` is negative."""

    feature: np.ndarray
    threshold: np.ndarray  # a row goes left if its value is at most this
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray  # (nodes, outputs)
    missing_left: np.ndarray


@dataclass(frozen=True, eq=False)
class Trees:
    """`bias` plus every tree. Each group becomes a term, so that it has only its own outputs."""

    groups: list[list[Tree]]
    bias: np.ndarray
    n_inputs: int
    takes_missing: bool = True
    saw_missing: bool = False  # as far as the trees show
    marker: float = np.nan  # a value that is missing too
    compares_doubles: bool = False  # and does not round its inputs to float32 first


class _Group(NamedTuple):
    """An ensemble, and what it has no place for about each of its splits."""

    ensemble: TreeEnsemble
    splits: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray

    @property
    def columns(self) -> np.ndarray:
        return self.ensemble.feature[self.splits]


def model_of_trees(trees: Trees, front: Front, *, missing_values: bool) -> Model:
    """`missing_values` asks for the trees' handling of them, even if they were fitted on none."""
    biases = [trees.bias] if len(trees.groups) == 1 else np.diag(trees.bias)
    groups = [_join(*each, trees.n_inputs) for each in zip(trees.groups, biases, strict=True)]
    tested = np.concatenate([group.columns for group in groups])
    front.require_marker_followed(trees.marker, "A model that takes {} for a missing value")
    if front.mixed[tested].any():
        return front.model(*(_on_mixes(group, trees.compares_doubles) for group in groups))
    follows = trees.takes_missing and (missing_values or trees.saw_missing)
    follows |= not np.isnan(trees.marker)
    in_float32 = front.missing_as.dtype == np.float32
    needs_last_bits = (in_float32 or trees.compares_doubles) and tested.size
    if follows or needs_last_bits or not np.isnan(front.missing_as).all():
        return _on_raw_inputs(groups, trees, front, follows)
    return front.model(*(group.ensemble for group in groups))


def _join(trees: list[Tree], bias: np.ndarray, n_inputs: int) -> _Group:
    """Number the nodes level by level, which also drops those that pruning has cut off."""
    sizes = [len(tree.left) for tree in trees]
    starts = np.cumsum([0, *sizes[:-1]])
    nodes = Tree(*map(np.concatenate, zip(*trees, strict=True)))
    is_split = nodes.left >= 0
    children = np.column_stack([nodes.left, nodes.right]) + np.repeat(starts, sizes)[:, None]
    levels = [starts]
    while levels[-1].size:
        levels.append(children[levels[-1][is_split[levels[-1]]]].ravel())
    order = np.concatenate(levels)
    is_split = is_split[order]
    first_child = len(trees) + 2 * (np.cumsum(is_split) - 1)
    # A split that only sets missing values apart has an infinite threshold.
    threshold = np.where(is_split, nodes.threshold[order], 0).astype(float).clip(-LARGEST, LARGEST)
    ensemble = TreeEnsemble(
        roots=np.arange(len(trees)),
        feature=np.where(is_split, nodes.feature[order], LEAF),
        threshold=_round_down_to_float32(threshold),
        left=np.where(is_split, first_child, LEAF),
        right=np.where(is_split, first_child + 1, LEAF),
        value=np.where(is_split[:, None], 0, nodes.value[order]),
        bias=bias,
        n_inputs=int(n_inputs),
    )
    splits = np.flatnonzero(is_split)
    return _Group(ensemble, splits, threshold[splits], nodes.missing_left[order[splits]] != 0)


def _round_down_to_float32(threshold: np.ndarray) -> np.ndarray:
    """This keeps the answer for every float32 that is compared with a float64 threshold."""
    nearest = threshold.astype(np.float32)
    return np.where(nearest > threshold, float32_below(nearest), nearest)


def _on_mixes(group: _Group, compares_doubles: bool) -> TreeEnsemble:
    """A mix is rounded to float32, and so must be a threshold that it may equal as a double."""
    if not compares_doubles:
        return group.ensemble
    threshold = group.ensemble.threshold.copy()
    threshold[group.splits] = group.threshold
    return replace(group.ensemble, threshold=threshold)


def _on_raw_inputs(groups: list[_Group], trees: Trees, front: Front, follows: bool) -> Model:
    """Fold the scalers into the thresholds, and give each split the pick that it needs."""
    seen_as = float if trees.compares_doubles else np.float32

    def scale(rows: np.ndarray) -> np.ndarray:
        return front.scale(rows.astype(front.missing_as.dtype)).astype(seen_as)

    parts = [(group.columns, group.threshold, group.missing_left) for group in groups]
    column, wanted, missing_left = map(np.concatenate, zip(*parts, strict=True))
    if not column.size:  # every tree is one leaf, and one input will do for them to ignore
        constants = (replace(group.ensemble, n_inputs=1) for group in groups)
        return Model.of(*constants, selection=Selection(front.n_inputs, *_IGNORED_INPUT))
    if front.scale is np.asarray:  # nothing is scaled
        threshold = _round_down_to_float32(wanted)
    else:
        threshold = raw_thresholds(column, wanted, scale, front.n_columns)

    picks, imputed = front.column_picks[column], front.missing_as.astype(seen_as)[column]
    is_imputed = ~np.isnan(imputed)
    missing_left = np.where(is_imputed, imputed <= wanted, missing_left)
    # An imputer's value was rounded to be a stand-in, which may have taken it over a threshold.
    strays = is_imputed & ((picks[:, STAND_IN] <= threshold) != missing_left)
    own_way = np.isin(column, column[strays]) | (follows & ~is_imputed)
    picks[own_way, STAND_IN] = np.where(missing_left[own_way], -LARGEST, LARGEST)
    picks[own_way & ~is_imputed, MARKER] = np.float32(trees.marker)
    sets_apart = own_way & ~missing_left & ((wanted == LARGEST) | (threshold == LARGEST))
    picks[sets_apart, STAND_IN], picks[sets_apart, FLAGS], threshold[sets_apart] = 1, 1, 0.5

    if np.isnan(picks[:, STAND_IN]).all():  # with the untested inputs, it may need no selection
        picks = np.vstack([picks, front.column_picks[~front.mixed]])
    all_picks, numbers = distinct(picks)
    ensembles, start = [], 0
    for group in groups:
        own = slice(start, start := start + group.splits.size)
        features, thresholds = group.ensemble.feature.copy(), group.ensemble.threshold.copy()
        features[group.splits], thresholds[group.splits] = numbers[own], threshold[own]
        ensembles.append(
            replace(group.ensemble, feature=features, threshold=thresholds, n_inputs=len(all_picks))
        )
    return Model.of(*ensembles, selection=selection_of(front.n_inputs, all_picks))
