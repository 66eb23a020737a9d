"""Forests and boosted trees."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from solekit_codegen.description.checking import keep, require

LEAF = -1


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """`bias` plus, from each tree, the value of the leaf that `x` reaches.

    All trees share one numbering of nodes, in which a child comes after its parent.
    A row goes left where `float32(x[feature]) <= threshold`. At a leaf, `feature` is `LEAF`.
    """

    roots: np.ndarray  # (trees,)
    feature: np.ndarray  # (nodes,), as are the next three
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray  # (nodes, outputs); read only at leaves
    bias: np.ndarray
    n_inputs: int

    def __post_init__(self) -> None:
        keep(self, "roots", (None,), np.int32)
        nodes = keep(self, "feature", (None,), np.int32).size
        keep(self, "threshold", (nodes,), np.float32)
        keep(self, "left", (nodes,), np.int32)
        keep(self, "right", (nodes,), np.int32)
        keep(self, "value", (nodes, None))
        keep(self, "bias", (self.n_outputs,))
        require(type(self.n_inputs) is int and self.n_inputs > 0, self, "n_inputs is no count")
        in_range = self.feature.min() >= LEAF and self.feature.max() < self.n_inputs
        require(in_range, self, "a node tests an input that does not exist")
        splits = np.flatnonzero(self.feature != LEAF)
        left, right = self.left[splits], self.right[splits]
        require((np.minimum(left, right) > splits).all(), self, "a child precedes its parent")
        reached = np.sort(np.concatenate([self.roots, left, right]))
        require(np.array_equal(reached, np.arange(nodes)), self, "the nodes do not form trees")

    @property
    def n_outputs(self) -> int:
        return self.value.shape[1]

    @property
    def width(self) -> int:
        return self.roots.size

    def levels(self) -> Iterator[np.ndarray]:
        """The nodes at each depth, from the roots down."""
        level = self.roots
        while level.size:
            yield level
            splits = level[self.feature[level] != LEAF]
            level = np.concatenate([self.left[splits], self.right[splits]])

    def owners(self) -> np.ndarray:
        """The tree that each node belongs to."""
        owner = np.empty(self.feature.size, int)
        owner[self.roots] = np.arange(self.width)
        for level in self.levels():
            splits = level[self.feature[level] != LEAF]
            owner[self.left[splits]] = owner[self.right[splits]] = owner[splits]
        return owner

    def depth_first(self) -> np.ndarray:
        """All nodes, tree by tree: each split, then its left branch, then its right."""
        splits = [level[self.feature[level] != LEAF] for level in self.levels()]
        size, place = np.ones((2, self.feature.size), int)
        for level in reversed(splits):
            size[level] += size[self.left[level]] + size[self.right[level]]
        place[self.roots] = np.cumsum(size[self.roots]) - size[self.roots]
        for level in splits:
            place[self.left[level]] = place[level] + 1
            place[self.right[level]] = place[level] + 1 + size[self.left[level]]
        return np.argsort(place)

    def leaves(self, x: np.ndarray) -> np.ndarray:
        """The node that each row reaches in each tree: (rows, trees)."""
        with np.errstate(over="ignore"):
            flat = x.astype(np.float32).ravel()
        # Tree by tree, so that neighbouring steps read neighbouring nodes.
        reached = np.repeat(self.roots, len(x))
        walking, node = np.arange(reached.size), reached
        row_start = np.tile(np.arange(len(x)) * self.n_inputs, self.width)
        while walking.size:
            feature = self.feature.take(node)
            if (arrived := feature == LEAF).any():
                reached[walking[arrived]] = node[arrived]
                on = np.flatnonzero(~arrived)
                walking, node, feature, row_start = (
                    walking[on],
                    node[on],
                    feature[on],
                    row_start[on],
                )
            goes_left = flat.take(row_start + feature) <= self.threshold.take(node)
            node = np.where(goes_left, self.left.take(node), self.right.take(node))
        return reached.reshape(self.width, len(x)).T

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.value[self.leaves(x)].sum(axis=1) + self.bias
