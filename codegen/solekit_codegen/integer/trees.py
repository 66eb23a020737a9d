"""Tree ensembles, in integers. Floats are compared by their bits, so every branch is exact.

The top levels of a tree are nearly always full, and are stored as a heap: no links, and no test
for a leaf. Below them each split holds two links: a split's number or, if negative, a leaf.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solekit_codegen.description import LEAF, Affine, TreeEnsemble
from solekit_codegen.integer.projection import exact_projection
from solekit_codegen.integer.stage import Chain, Words, exponent_to_fit, records, rounded
from solekit_codegen.thresholds import ordered_keys, without_input_map

_MAX_HEAP_DEPTH = 12
_SIZE_FOR_SPEED = 1.03  # a deeper heap is faster, and may cost this much more than the smallest


@dataclass(frozen=True, eq=False)
class Forest:
    """The sum of the leaves reached. With one output, a leaf's link is its value."""

    template: ClassVar[str] = "forest"
    trees: TreeEnsemble
    leaf_values: np.ndarray  # (nodes, outputs), all negative
    heap_depth: int
    tables: dict[str, np.ndarray]

    @property
    def n_outputs(self) -> int:
        return self.trees.n_outputs

    @property
    def scratch_values(self) -> int:
        return self.trees.n_inputs

    def run(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.leaf_values[self.trees.leaves(rows)].sum(axis=1), np.all(
            np.isfinite(rows), axis=1
        )


def quantise_trees(trees: TreeEnsemble, input_map: Affine, rows: np.ndarray, words: Words) -> Chain:
    on_raw_inputs = without_input_map(trees, input_map)
    front = () if on_raw_inputs else (exact_projection(input_map, rows),)
    trees = on_raw_inputs or trees

    # Each tree's leaves are counted down from its highest, and that goes into the bias.
    is_leaf, owner = trees.feature == LEAF, trees.owners()
    highest = np.full((trees.width, trees.n_outputs), -np.inf)
    np.maximum.at(highest, owner[is_leaf], trees.value[is_leaf])
    below = np.where(is_leaf[:, None], highest[owner] - trees.value, 0)
    limit = min(2**words.bits, 2**30 // trees.width)
    exponent = exponent_to_fit(below.max(axis=0), limit - 1)
    leaf_values = -1 - rounded(below * 2.0**exponent)
    bias = trees.bias + highest.sum(axis=0) + trees.width * 2.0**-exponent

    depth = _heap_depth(trees)
    forest = Forest(trees, leaf_values, depth, _tables(trees, leaf_values, depth, words))
    return Chain((*front, forest), exponent, bias, -trees.width * leaf_values.min(axis=0))


def _heap_depth(trees: TreeEnsemble) -> int:
    splits = np.array([np.count_nonzero(trees.feature[level] != LEAF) for level in trees.levels()])
    depths = np.arange(min(splits.size, _MAX_HEAP_DEPTH + 1))
    splits_below = splits[::-1].cumsum()[::-1][depths]
    size_bytes = 7 * trees.width * 2**depths + 9 * splits_below
    return int(depths[size_bytes <= _SIZE_FOR_SPEED * size_bytes.min()].max())


def _tables(
    trees: TreeEnsemble, leaf_values: np.ndarray, depth: int, words: Words
) -> dict[str, np.ndarray]:
    is_leaf = trees.feature == LEAF
    # A leaf above the heap's last level fills its whole subtree.
    own = np.arange(is_leaf.size)[:, None]
    children = np.where(is_leaf[:, None], own, np.column_stack([trees.left, trees.right]))
    level = trees.roots[:, None]
    heap = level  # place 0 is unused, so that the children of place i are 2i and 2i + 1
    for _ in range(depth):
        heap = np.hstack([heap, level])
        level = children[level].reshape(trees.width, -1)
    linked = ~is_leaf
    linked[heap[:, 1:]] = False

    leaf_link = leaf_values[:, 0] if trees.n_outputs == 1 else -np.cumsum(is_leaf)
    link = np.where(is_leaf, leaf_link, np.cumsum(linked) - 1)
    link = link.astype(np.int16 if link.min() >= -(2**15) and link.max() < 2**15 else np.int32)
    # The lowest key that goes right. Adding zero turns -0.0 into 0.0.
    key = ordered_keys(trees.threshold + np.float32(0)) + np.uint32(1)
    # An input is named by its key's offset in bytes, which saves a shift at every split.
    offset = (4 * trees.feature.clip(0)).astype(np.min_scalar_type(4 * (trees.n_inputs - 1)))

    tables = {"heaps": records(threshold=key[heap], link=link[level], input=offset[heap])}
    if linked.any():
        tables["thresholds"] = key[linked]
        tables["links"] = link[children[linked]].ravel()
        tables["inputs"] = offset[linked]
    if trees.n_outputs > 1:
        tables["leaves"] = records(values=leaf_values[is_leaf].astype(words.dtype))
    return tables
