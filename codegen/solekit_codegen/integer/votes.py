"""A forest of classifiers, whose leaves are whole numbers of votes.

Several classes' votes share a word, each in a lane that has room for all of the trees, so that one
addition counts them all. A word that is small enough needs no table: it is the leaf's link.
"""

from dataclasses import dataclass

import numpy as np

from solekit_codegen.description import LEAF, TreeEnsemble
from solekit_codegen.integer.probabilities import Shares
from solekit_codegen.integer.stage import records, rounded

EXPONENT = Shares.largest_score_exponent
_WORD_BITS = 30
_MOST_VOTES = 255  # of a tree. No probability is then off by more than 1 / 255
_MOST_TREES = 4000  # with more, a vote is too small for a whole number of steps


@dataclass(frozen=True, eq=False)
class Ballot:
    """How a sum of leaves is read: lane by lane, each vote worth `step / 2 ** EXPONENT`."""

    step: int
    lanes: int  # in each of a leaf's words
    lane_bits: int
    link_offset: int  # if links are the words themselves, what makes them negative; else 0


def count_votes(trees: TreeEnsemble) -> tuple[np.ndarray, int] | None:
    """Each node's votes for each class, and a tree's in all. None if the leaves are no shares."""
    shares = np.where((trees.feature == LEAF)[:, None], trees.value * trees.width, 0)
    running = shares.cumsum(axis=1)
    if shares.min() < 0 or running.max() > 1 + 1e-9 or trees.width > _MOST_TREES:
        return None
    per_tree = 1 if np.allclose(shares, shares.round(), rtol=0, atol=1e-9) else _MOST_VOTES
    # Rounding the running sum keeps the first class, which has the rest, as close as the others.
    return np.diff(rounded(running * per_tree), prepend=0), per_tree


def pack_votes(
    votes: np.ndarray, per_tree: int, n_trees: int
) -> tuple[Ballot, np.ndarray, dict[str, np.ndarray]]:
    """The ballot, each node's link, and the table of different leaves if one is needed."""
    n_classes, lane_bits = votes.shape[1], (per_tree * n_trees).bit_length()
    lanes = min(_WORD_BITS // lane_bits, n_classes)
    step, n_words = 2**EXPONENT // (per_tree * n_trees), -(-n_classes // lanes)
    if per_tree > 1 and n_words > 1:  # bytes are smaller, and such leaves are many
        lanes, n_words = 1, n_classes
    padded = np.pad(votes, ((0, 0), (0, n_words * lanes - n_classes)))
    words = padded.reshape(len(votes), n_words, lanes) @ (1 << lane_bits * np.arange(lanes))
    if n_words == 1 and (offset := int(words.max()) + 1) <= 2**15:
        return Ballot(step, lanes, lane_bits, offset), words[:, 0] - offset, {}
    leaves, numbers = np.unique(words, axis=0, return_inverse=True)
    ballot = Ballot(step, lanes, lane_bits, 0)
    if n_words == 1:  # a link counts bytes back from the table's end
        return (
            ballot,
            4 * (numbers.ravel() - len(leaves)),
            {"votes": leaves[:, 0].astype(np.uint32)},
        )
    table = records(values=leaves.astype(np.uint8 if lanes == 1 else np.uint32))
    return ballot, -1 - numbers.ravel(), {"leaves": table}
