"""Integers that stand for floats in a tree's comparisons, without changing any branch.

Each input becomes a key, and each split a test. A row goes right if its key is at least the test.
"""

from dataclasses import dataclass

import numpy as np

from solekit_codegen.description import LEAF, TreeEnsemble
from solekit_codegen.thresholds import ordered_keys

_LARGEST_MAGNITUDE = 0x7F7F_FFFF  # the bits of the largest finite float32
# A window saves a byte a split, and costs each input four bytes and some instructions.
_SPLITS_AN_INPUT = 16


@dataclass(frozen=True, eq=False)
class Window:
    """For each input, a run of float magnitudes that holds all of its thresholds.

    Counting only those takes fewer than 32 bits, and a test's last bits can name its input.
    With up to 16 inputs, the largest threshold of each may be 2 ** 16 times its smallest.
    """

    input_bits: int
    floors: np.ndarray  # the bits of each input's least magnitude, which is never zero
    zero_is_negative: bool  # scikit-learn splits at `x <= 0`, and XGBoost at `x < 0`

    @property
    def mask(self) -> int:
        return (1 << self.input_bits) - 1

    @property
    def level_bits(self) -> int:
        return 31 - self.input_bits

    def keys(self, values: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """Magnitudes outside the window count as its nearest end."""
        levels = (_magnitudes(values) - self.floors[inputs]).clip(0, 2**self.level_bits - 1)
        negative = values <= 0 if self.zero_is_negative else values < 0
        return (np.where(negative, ~levels, levels) << self.input_bits) + 2**31 + self.mask

    def with_input_raised(self, tests: np.ndarray) -> np.ndarray:
        """Tests whose input has changed places with the two bits above it, and so counts words.

        Keys that hold their own input in the same place compare with them as before.
        """
        above = tests >> self.input_bits
        return above >> 2 << self.input_bits + 2 | (tests & self.mask) << 2 | above & 3


@dataclass(frozen=True, eq=False)
class Tests:
    """The comparison at each node. That of a leaf is valid, and means nothing."""

    words: np.ndarray
    window: Window | None
    inputs: np.ndarray | None  # without a window: the offset in bytes of each node's key


def node_tests(trees: TreeEnsemble) -> Tests:
    """Tests that name their own input if a window keeps every branch, else whole floats."""
    is_split, inputs, last_left = trees.feature != LEAF, trees.feature.clip(0), trees.threshold
    with np.errstate(over="ignore", under="ignore"):
        first_right = np.nextafter(last_left, np.float32(np.inf))
    window = _centred_window(last_left[is_split], inputs[is_split], trees.n_inputs)
    keys = window.keys(first_right, inputs)
    pays = np.count_nonzero(is_split) >= _SPLITS_AN_INPUT * trees.n_inputs
    if pays and (keys > window.keys(last_left, inputs))[is_split].all():
        return Tests((keys - window.mask + inputs).astype(np.uint32), window, None)
    # Adding zero turns -0.0 into 0.0. An offset, not a number, saves a shift at every split.
    words = ordered_keys(last_left + np.float32(0)) + np.uint32(1)
    return Tests(words, None, (4 * inputs).astype(np.min_scalar_type(4 * (trees.n_inputs - 1))))


def _centred_window(thresholds: np.ndarray, inputs: np.ndarray, n_inputs: int) -> Window:
    input_bits = max(1, (n_inputs - 1).bit_length())
    magnitudes = _magnitudes(thresholds)
    counted = magnitudes > 1  # a split at zero, on either side of it, fits any window
    lowest, highest = np.full(n_inputs, _LARGEST_MAGNITUDE), np.zeros(n_inputs, np.int64)
    np.minimum.at(lowest, inputs[counted], magnitudes[counted])
    np.maximum.at(highest, inputs[counted], magnitudes[counted])
    width = 2 ** (31 - input_bits)
    floors = ((lowest + highest - width) // 2).clip(1, _LARGEST_MAGNITUDE - width)
    return Window(input_bits, floors, bool((thresholds == 0).any()))


def _magnitudes(values: np.ndarray) -> np.ndarray:
    return np.abs(values).view(np.uint32).astype(np.int64)
