"""Trees as tables, with as few links as their shapes allow.

A tree's top levels are nearly always full, and are stored as a heap: place i leads to 2i or
2i + 1, with no links and no test for a leaf. The ragged rest is cut into blocks. A block is a heap
of three levels with its holes squeezed out. Its shape, one of 25 that all trees share, says where
each place went:

    inputs, last first | tests | links
                       ^ a link points here

A negative link is a leaf. Any other holds a shape and, above that, the distance in words from the
last block. A heap's unused place 0 says how many bytes into the table its own blocks start.

RISC-V's tables differ in two ways, each of which saves it instructions: tests name their input two
bits higher, and the shapes are listed place by place, with a way out at each hole.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from solekit_codegen.description import LEAF, TreeEnsemble
from solekit_codegen.integer.stage import records
from solekit_codegen.integer.tree_keys import Tests

_BLOCK_DEPTH = 3
_N_SHAPES, _SHAPE_BYTES = 25, 16
_SHAPE_BITS = 6
_MAX_HEAP_DEPTH = 11  # the loop over the trees must stay within a short branch on Thumb
_SIZE_FOR_SPEED = 1.1  # heaps are faster: one block less on the longest path is worth this size
_SHARE_FOR_CODE, _CODED_PLACE_BYTES = 0.07, 26  # what RISC-V's tree of code may add to the tables


@dataclass(frozen=True, eq=False)
class Layout:
    block_depth: ClassVar[int] = _BLOCK_DEPTH
    shape_bits: ClassVar[int] = _SHAPE_BITS
    heap_depth: int
    block_link: np.dtype
    chained: bool  # whether a block can lead to another
    coded_depth: int  # how many of a heap's levels RISC-V walks by a tree of code
    riscv_tables: Callable[[], dict[str, np.ndarray]]  # of the same types and sizes as the others


@dataclass(frozen=True, eq=False)
class _Cut:
    """Where the blocks lie below heaps of one depth. Positions are in words."""

    heap_depth: int
    heap_link: np.dtype
    block_link: np.dtype
    roots: np.ndarray  # each block's first node
    positions: np.ndarray
    distances: np.ndarray  # what the link to each block holds
    tree_positions: np.ndarray
    n_words: int
    size_bytes: int


def lay_out(
    trees: TreeEnsemble, tests: Tests, leaf_links: np.ndarray, *, looks_up: bool
) -> tuple[Layout, dict[str, np.ndarray]]:
    """The tables, with heaps of the best depth. `leaf_links` is negative at each leaf.

    A loop that `looks_up` each leaf is longer by about a level.
    """
    cutter = _Cutter(trees, tests, leaf_links)
    deepest = cutter.depth.max()
    depths = range(min(deepest, _MAX_HEAP_DEPTH - looks_up) + 1)
    cuts = [cutter.cut(depth, cutter.leaf_link) for depth in depths]

    def blocks_crossed(cut: _Cut) -> int:
        return math.ceil((deepest - cut.heap_depth) / _BLOCK_DEPTH)

    cut = min(cuts, key=lambda cut: math.log(cut.size_bytes, _SIZE_FOR_SPEED) + blocks_crossed(cut))
    affordable = int(math.log2(cut.size_bytes * _SHARE_FOR_CODE / _CODED_PLACE_BYTES + 1))
    coded_depth = min(cut.heap_depth, max(affordable, 3), 6)
    chained = blocks_crossed(cut) > 1
    for_riscv = partial(cutter.tables, cut, for_riscv=True)
    layout = Layout(cut.heap_depth, cut.block_link, chained, coded_depth, for_riscv)
    return layout, cutter.tables(cut)


def _with_holes_as_exits(offsets: np.ndarray, is_split: np.ndarray) -> np.ndarray:
    """At a hole, minus the offset of the link that all below it lead to."""
    n_places = is_split.shape[1]
    first_exits = [p << _BLOCK_DEPTH + 1 - p.bit_length() for p in range(n_places)]
    inner = np.where(is_split, offsets[:, :n_places], -offsets[:, first_exits])
    return np.hstack([inner, offsets[:, n_places:]])


class _Cutter:
    """What every cut needs to know about the nodes, worked out once."""

    def __init__(self, trees: TreeEnsemble, tests: Tests, leaf_links: np.ndarray) -> None:
        self.trees, self.tests, self.leaf_links = trees, tests, leaf_links
        self.is_split, self.owner = trees.feature != LEAF, trees.owners()
        self.input_bytes = 0 if tests.inputs is None else tests.inputs.itemsize
        self.leaf_link = np.promote_types(np.min_scalar_type(leaf_links.min()), np.int16)
        # A leaf is its own child, and so fills a heap down to its last level.
        own = np.arange(self.is_split.size)
        self.children = np.where(self.is_split, [trees.left, trees.right], own).T
        self.depth, self.parent = np.zeros_like(own), own.copy()
        for depth, level in enumerate(trees.levels()):
            self.depth[level] = depth
            splits = level[self.is_split[level]]
            self.parent[self.children[splits]] = splits[:, None]
        # Depth first, so that a block lies near the one that leads to it.
        in_order = trees.depth_first()
        self.splits = in_order[self.is_split[in_order]]
        self.n_tests = np.zeros_like(own)  # of a block that starts at each node
        for _ in range(_BLOCK_DEPTH):
            self.n_tests = self.is_split * (1 + self.n_tests[self.children].sum(axis=1))

    def cut(self, heap_depth: int, block_link: np.dtype) -> _Cut:
        """The blocks get wider links than `block_link` if those do not reach."""
        below = self.depth[self.splits] - heap_depth
        roots = self.splits[(below >= 0) & (below % _BLOCK_DEPTH == 0)]
        positions, n_words = self._positions(self.n_tests[roots], block_link)
        first_of_tree = np.searchsorted(self.owner[roots], np.arange(self.trees.width))
        tree_positions = np.append(positions, 0)[first_of_tree]

        position_of, above = np.zeros(self.is_split.size, int), roots
        position_of[roots] = positions
        for _ in range(_BLOCK_DEPTH):
            above = self.parent[above]
        from_heap = self.depth[roots] == heap_depth
        origins = np.where(from_heap, tree_positions[self.owner[roots]], position_of[above])
        distances = positions - origins
        if (needed := self._link_type(distances[~from_heap])).itemsize > block_link.itemsize:
            return self.cut(heap_depth, needed)

        heap_link = self._link_type(distances[from_heap])
        heap_bytes = self.trees.width * 2**heap_depth * (4 + self.input_bytes + heap_link.itemsize)
        size_bytes = heap_bytes + 4 * n_words + _SHAPE_BYTES * min(_N_SHAPES, roots.size)
        return _Cut(
            heap_depth,
            heap_link,
            block_link,
            roots,
            positions,
            distances,
            tree_positions,
            n_words,
            size_bytes,
        )

    def tables(self, cut: _Cut, *, for_riscv: bool = False) -> dict[str, np.ndarray]:
        words = self.tests.words
        if for_riscv and self.tests.window:
            words = self.tests.window.with_input_raised(words)
        links, tables, first_blocks = self.leaf_links.copy(), {}, 0
        if cut.roots.size:
            nodes, exits = self._heaps(cut.roots, _BLOCK_DEPTH)
            offsets = self._offsets(nodes, exits, cut.block_link)
            splitting = self.is_split[nodes] @ 2 ** np.arange(nodes.shape[1])
            _, examples, shapes = np.unique(splitting, return_index=True, return_inverse=True)
            # The shapes form one heap, whose first level is numbered from their count.
            links[cut.roots] = cut.distances << _SHAPE_BITS | examples.size + shapes
            levels = np.split(offsets[examples], 2 ** np.arange(_BLOCK_DEPTH + 1), axis=1)
            if for_riscv:
                levels = [_with_holes_as_exits(offsets[examples], self.is_split[nodes[examples]]).T]
            # One record, so that one of a Cortex-M0+'s few registers reaches both.
            tables["blocks"] = records(
                shapes=np.concatenate(levels, axis=None).astype(np.uint8)[None],
                words=self._blocks(cut, nodes, words[nodes], links[exits], offsets)[None],
            )
            first_blocks = tables["blocks"]["shapes"].nbytes + 4 * cut.tree_positions

        nodes, exits = self._heaps(self.trees.roots, cut.heap_depth)
        fields = {"test": words[nodes], "link": links[exits].astype(cut.heap_link)}
        fields["test"][:, 0] = first_blocks
        if self.tests.inputs is not None:
            fields["input"] = self.tests.inputs[nodes]
        return {"heaps": records(**fields), **tables}

    def _positions(self, n_tests: np.ndarray, link: np.dtype) -> tuple[np.ndarray, int]:
        """Of each block's first test, and of the end. Its inputs follow the last block's links."""
        between_bytes = np.append(0, link.itemsize * (n_tests + 1))
        between_bytes[:-1] += self.input_bytes * n_tests
        positions = np.cumsum(np.append(0, n_tests) + (between_bytes + 3) // 4)
        return positions[:-1], int(positions[-1])

    def _heaps(self, roots: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """The node at each place of the heaps under `roots`, and the nodes that they lead to."""
        nodes = level = roots[:, None]  # place 0 is unused
        for _ in range(depth):
            nodes = np.hstack([nodes, level])
            level = self.children[level].reshape(roots.size, -1)
        return nodes, level

    def _offsets(self, nodes: np.ndarray, exits: np.ndarray, link: np.dtype) -> np.ndarray:
        """In bytes, for each place and then each exit. A hole repeats an earlier test."""
        test_numbers = np.cumsum(self.is_split[nodes], axis=1) - 2  # place 0 repeats place 1
        link_numbers = np.cumsum(np.diff(exits, prepend=exits[:, :1]) != 0, axis=1)
        first_link = 4 * (test_numbers[:, -1:] + 1)
        return np.hstack([4 * test_numbers.clip(0), first_link + link.itemsize * link_numbers])

    def _blocks(
        self,
        cut: _Cut,
        nodes: np.ndarray,
        tests: np.ndarray,
        links: np.ndarray,
        offsets: np.ndarray,
    ) -> np.ndarray:
        words = np.zeros(cut.n_words, np.uint32)

        def store(values: np.ndarray, addresses: np.ndarray) -> None:
            words.view(values.dtype)[addresses // values.itemsize] = values

        starts, real = 4 * cut.positions[:, None], self.is_split[nodes]
        test_offsets, link_offsets = np.hsplit(offsets, 2)
        store(tests[real], (starts + test_offsets)[real])
        store(links.astype(cut.block_link), starts + link_offsets)
        if self.tests.inputs is not None:
            before = self.input_bytes * (test_offsets // 4 + 1)
            store(self.tests.inputs[nodes][real], (starts - before)[real])
        return words

    def _link_type(self, distances: np.ndarray) -> np.dtype:
        fits = distances.max(initial=0) < 2 ** (15 - _SHAPE_BITS)
        return self.leaf_link if fits else np.dtype(np.int32)
