"""Forests that between them need every layout of tables, with rows on their thresholds."""

from functools import cache
from typing import NamedTuple

import numpy as np

from solekit_codegen.description import LEAF, Classes, Model, TreeEnsemble
from tests.codegen.random_models import Example


class Growth(NamedTuple):
    n_inputs: int = 10
    n_trees: int = 4
    full_depth: int = 3  # every node above this splits
    max_depth: int = 6
    split_chance: float = 0.6
    decades: float = 1  # that the thresholds' magnitudes span
    n_outputs: int = 1
    max_error: float | None = None
    votes: bool = False  # the leaves are shares of one more class than there are outputs


FORESTS = {
    "leaves alone": Growth(full_depth=0, max_depth=0),
    "stumps": Growth(n_inputs=1, full_depth=1, max_depth=1),
    "full": Growth(n_inputs=16, full_depth=7, max_depth=7),
    "full, whole floats": Growth(full_depth=7, max_depth=7, decades=30),
    "ragged": Growth(n_trees=40),
    "ragged, whole floats": Growth(n_inputs=64, n_trees=40, decades=30),
    "ragged, many inputs": Growth(n_inputs=300, n_trees=40, decades=30),
    "ragged, wide leaves": Growth(n_trees=40, max_error=1e-5),
    "deep": Growth(full_depth=0, max_depth=20, n_trees=9),
    "deep, several outputs": Growth(full_depth=2, max_depth=14, decades=30, n_outputs=3),
    "large": Growth(n_trees=1, full_depth=11, max_depth=17, split_chance=0.3),
    "large, whole floats": Growth(
        n_trees=1, full_depth=11, max_depth=17, split_chance=0.3, decades=30
    ),
    "large, votes": Growth(1, 1, 11, 17, split_chance=0.3, n_outputs=2, votes=True),
    "far links": Growth(n_trees=2, full_depth=2, max_depth=55, split_chance=0.56),
}


@cache
def named_forest(name):
    return grown(FORESTS[name], seed=0)


def grown(growth, seed):
    """Half of the rows lie on thresholds, and the others one float above."""
    random = np.random.default_rng(seed)

    def draw(*shape):
        magnitudes = 10 ** (growth.decades * random.uniform(-0.5, 0.5, shape))
        return (random.choice([-1, 1], shape) * magnitudes).astype(np.float32)

    depths, feature, left = [0] * growth.n_trees, [], []
    for depth in depths:  # grows as it is read
        chance = 1 if depth < growth.full_depth else growth.split_chance
        splits = depth < growth.max_depth and random.random() < chance
        feature.append(random.integers(growth.n_inputs) if splits else LEAF)
        left.append(len(depths))
        depths += [depth + 1] * 2 if splits else []
    feature, left = np.array(feature), np.array(left)

    # Splitting at a row that reaches the node keeps deep nodes within reach.
    X = draw(150, growth.n_inputs)
    threshold, reaching = draw(len(feature)), dict.fromkeys(range(growth.n_trees), X)
    for node in np.flatnonzero(feature != LEAF):
        if len(rows := reaching.get(node, [])):
            column = rows[:, feature[node]]
            threshold[node] = random.choice(column)
            goes_left = column <= threshold[node]
            reaching[left[node]], reaching[left[node] + 1] = rows[goes_left], rows[~goes_left]
    value = random.normal(size=(len(feature), growth.n_outputs))
    if growth.votes:  # of a few kinds, and in whole votes, so that nothing is rounded
        value = random.integers(20, size=value.shape) * 5 / 255 / growth.n_trees
    classes = Classes(tuple(range(growth.n_outputs + 1)), "shares") if growth.votes else None
    roots, bias = np.arange(growth.n_trees), np.zeros(growth.n_outputs)
    trees = TreeEnsemble(roots, feature, threshold, left, left + 1, value, bias, growth.n_inputs)
    X = np.vstack([X, np.nextafter(X, np.float32(np.inf))]).astype(float)
    return Example(Model.of(trees, classes=classes), X, growth.max_error)
