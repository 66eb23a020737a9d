"""Tree ensembles, in integers. Leaves are rounded, and every branch is exact."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solekit_codegen.description import LEAF, Affine, TreeEnsemble
from solekit_codegen.integer.projection import exact_projection
from solekit_codegen.integer.stage import Chain, Words, exponent_to_fit, records, rounded
from solekit_codegen.integer.tree_keys import Tests, node_tests
from solekit_codegen.integer.tree_tables import Layout, lay_out
from solekit_codegen.thresholds import without_input_map


@dataclass(frozen=True, eq=False)
class Forest:
    """The sum of the leaves reached. With one output, a leaf's link is its value."""

    template: ClassVar[str] = "forest"
    trees: TreeEnsemble
    leaf_values: np.ndarray  # (nodes, outputs), all negative
    tests: Tests
    layout: Layout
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

    tests = node_tests(trees)
    leaf_links = leaf_values[:, 0] if trees.n_outputs == 1 else -np.cumsum(is_leaf)
    layout, tables = lay_out(trees, tests, leaf_links)
    if trees.n_outputs > 1:
        tables["leaves"] = records(values=leaf_values[is_leaf].astype(words.dtype))
    if tests.window:
        tables["floors"] = tests.window.floors.astype(np.uint32)
    forest = Forest(trees, leaf_values, tests, layout, tables)
    return Chain((*front, forest), exponent, bias, -trees.width * leaf_values.min(axis=0))
