"""Tree ensembles, in integers. Leaves are rounded, and every branch is exact."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solekit_codegen.description import LEAF, Affine, TreeEnsemble
from solekit_codegen.integer import votes
from solekit_codegen.integer.projection import exact_projection
from solekit_codegen.integer.stage import Chain, Stage, Words, exponent_to_fit, records, rounded
from solekit_codegen.integer.tree_keys import Tests, node_tests
from solekit_codegen.integer.tree_tables import Layout, lay_out
from solekit_codegen.thresholds import without_input_map


@dataclass(frozen=True, eq=False)
class Forest:
    """The sum of the leaves reached. With no table of leaves, a leaf's link is its value."""

    template: ClassVar[str] = "forest"
    trees: TreeEnsemble
    leaf_values: np.ndarray  # (nodes, outputs)
    tests: Tests
    layout: Layout
    tables: dict[str, np.ndarray]
    ballot: votes.Ballot | None

    @property
    def n_outputs(self) -> int:
        return self.trees.n_outputs

    @property
    def n_sums(self) -> int:
        """How many words each leaf adds to."""
        return self.tables["leaves"]["values"].shape[1] if "leaves" in self.tables else 1

    @property
    def scratch_values(self) -> int:
        return self.trees.n_inputs

    def run(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = self.leaf_values[self.trees.leaves(rows)].sum(axis=1)
        return sums, np.all(np.isfinite(rows), axis=1)


def quantise_trees(trees: TreeEnsemble, input_map: Affine, rows: np.ndarray, words: Words) -> Chain:
    # Each tree's leaves are counted down from its highest, and that goes into the bias.
    is_leaf, owner = trees.feature == LEAF, trees.owners()
    highest = np.full((trees.width, trees.n_outputs), -np.inf)
    np.maximum.at(highest, owner[is_leaf], trees.value[is_leaf])
    below = np.where(is_leaf[:, None], highest[owner] - trees.value, 0)
    limit = min(2**words.bits, 2**30 // trees.width)
    exponent = exponent_to_fit(below.max(axis=0), limit - 1)
    leaf_values = -1 - rounded(below * 2.0**exponent)
    bias = trees.bias + highest.sum(axis=0) + trees.width * 2.0**-exponent

    links, tables = leaf_values[:, 0], {}
    if trees.n_outputs > 1:
        links = -np.cumsum(is_leaf)
        tables["leaves"] = records(values=leaf_values[is_leaf].astype(words.dtype))
    stages = _stages(trees, input_map, rows, leaf_values, links, tables)
    return Chain(stages, exponent, bias, -trees.width * leaf_values.min(axis=0))


def quantise_votes(trees: TreeEnsemble, input_map: Affine, rows: np.ndarray) -> Chain | None:
    """The cheapest form of trees whose leaves are classes' shares. None if they are not."""
    if not (counted := votes.count_votes(trees)):
        return None
    ballot, links, tables = votes.pack_votes(*counted, trees.width)
    stages = _stages(trees, input_map, rows, counted[0] * ballot.step, links, tables, ballot)
    exponent = np.full(trees.n_outputs, votes.EXPONENT)
    return Chain(stages, exponent, trees.bias, 2**exponent)


def _stages(
    trees: TreeEnsemble,
    input_map: Affine,
    rows: np.ndarray,
    leaf_values: np.ndarray,
    links: np.ndarray,
    leaf_tables: dict[str, np.ndarray],
    ballot: votes.Ballot | None = None,
) -> tuple[Stage, ...]:
    on_raw_inputs = without_input_map(trees, input_map)
    front = () if on_raw_inputs else (exact_projection(input_map, rows),)
    trees = on_raw_inputs or trees
    tests = node_tests(trees)
    layout, tables = lay_out(trees, tests, links, looks_up="votes" in leaf_tables)
    tables |= leaf_tables
    if tests.window:
        tables["floors"] = tests.window.floors.astype(np.uint32)
    return *front, Forest(trees, leaf_values, tests, layout, tables, ballot)
