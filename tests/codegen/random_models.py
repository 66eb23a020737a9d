"""Random models of every shape that the description allows, with rows to compile them on."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from solekit_codegen.description import (
    LEAF,
    Affine,
    Classes,
    Gated,
    KernelExpansion,
    Layer,
    Model,
    Network,
    Selection,
    TreeEnsemble,
)
from solekit_codegen.rewriting import with_inputs_at

KINDS = ("linear", "network", "kernels", "trees")


class Example(NamedTuple):
    model: Model
    X: np.ndarray
    max_error: np.ndarray | None


examples = st.integers(0, 2**32).map(lambda seed: random_example(seed))
classifiers = st.integers(0, 2**32).map(lambda seed: random_classifier(seed))


def random_example(seed):
    random = np.random.default_rng(seed)
    n_inputs, n_outputs = random.choice([1, 2, 5, 8, 17, 37, 70]), random.choice([1, 1, 2, 3])
    spread = 10 ** random.uniform(-6, 6, n_inputs)
    mean = spread * random.normal(size=n_inputs) * random.choice([0, 3, 3000])
    X = (mean + spread * random.standard_t(6, (200, n_inputs))).astype(np.float32).astype(float)
    input_map = Affine.standardising(mean, spread)
    if random.random() < 0.3:
        mixing = random.normal(size=(n_inputs, random.integers(1, 5))) / np.sqrt(n_inputs)
        input_map = input_map.then(Affine(mixing, np.zeros(mixing.shape[1])))
    z = input_map(X)

    terms = []
    for kind in random.choice(KINDS, random.choice([1, 1, 2, 3])):
        term = random_function(random, kind, z, n_outputs)
        gated = random.random() < 0.3
        terms.append(Gated(term, _gate(random, z)) if gated else term)
    scale = 10 ** random.uniform(-6, 6, n_outputs)
    output_map = Affine(scale, scale * random.normal(size=n_outputs) * 10)
    model = Model.of(*terms, input_map=input_map, output_map=output_map)
    tight = 2e-4 * np.maximum(model.predict(X).std(axis=0), scale)
    return Example(model, X, tight if random.random() < 0.4 else None)


def random_classifier(seed):
    """A random model's outputs as logits, behind a selection that stands in for a few inputs."""
    model, X, _ = random_example(seed)
    random, scores, size = np.random.default_rng([seed, 1]), model.predict(X), model.n_inputs
    spread = (scores.std(axis=0) + 1e-3 * np.abs(scores).max(axis=0)) / random.choice([1, 4])
    output_map = model.output_map.then(Affine.standardising(scores.mean(axis=0), spread))
    labels = tuple(range(max(2, model.n_outputs + random.integers(2))))
    order, stand_in = random.permutation(size + 1), X[0].astype(np.float32)
    marker = np.where(random.random(size) < 0.5, X[1], np.nan).astype(np.float32)
    selection = Selection(size + 1, order[:size], stand_in, marker, np.zeros(size))
    model = Model(model.input_map, model.terms, output_map, selection, Classes(labels))
    return Example(model, np.column_stack([X, X[:, 0]])[:, np.argsort(order)], None)


def every_stage():
    """A model that needs every template, and its rows. Its map both picks inputs and mixes them."""
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 5)).astype(np.float32).astype(float)
    input_map = Affine(np.hstack([np.eye(5), random.normal(size=(5, 2))]), np.zeros(7))
    z = input_map(X)
    layers = [
        Layer(random.normal(size=(a, b)) / a, random.normal(size=b), activation)
        for a, b, activation in [(7, 35, "relu"), (35, 3, "tanh"), (3, 2, "identity")]
    ]
    unmixed = [_trees(random, z[:, :5], 2), KernelExpansion(X[:9], X[:9, :2], np.zeros(2), 0.2)]
    terms = [random_function(random, kind, z, 2) for kind in ("linear", "kernels", "trees")]
    terms += [with_inputs_at(term, 0, 7) for term in unmixed]
    terms += [Gated(Network(tuple(layers)), _gate(random, z))]
    return Model.of(*terms, input_map=input_map), X


def random_function(random, kind, z, n_outputs):
    n_inputs = z.shape[1]
    if kind == "kernels":
        centres = z[: random.choice([1, 7, 60])]
        gamma = random.uniform(0.1, 2, n_inputs) / n_inputs
        gamma[1:] *= random.random(n_inputs - 1) > 0.2
        weights = random.normal(size=(len(centres), n_outputs))
        return KernelExpansion(centres, weights, random.normal(size=n_outputs), gamma)
    if kind == "trees":
        return _trees(random, z, n_outputs)
    sizes = [] if kind == "linear" else random.choice([1, 4, 9, 50], random.integers(1, 3))
    layers = []
    for size in [*sizes, n_outputs]:
        activation = random.choice(["relu", "tanh", "sigmoid"]) if kind == "network" else "identity"
        if len(layers) == len(sizes) and random.random() < 0.8:
            activation = "identity"
        weights = random.normal(size=(n_inputs, size)) / np.sqrt(n_inputs)
        layers.append(Layer(weights, random.uniform(0, 1, size), str(activation)))
        n_inputs = size
    return Network(tuple(layers))


def _gate(random, z):
    """Shut on some rows, and wide open on others."""
    if random.random() < 0.5:
        return KernelExpansion(z[:3], np.full((3, 1), 1.5), np.array([-0.3]), 1 / z.shape[1])
    return Network((Layer(random.normal(size=(z.shape[1], 1)) / z.shape[1], np.array([0.5])),))


def _trees(random, z, n_outputs):
    """Ragged trees. Their thresholds are values from the rows, as XGBoost's are."""
    n_trees, max_depth = random.integers(1, 6), random.integers(1, 9)
    depths, feature, left = [0] * n_trees, [], []
    for depth in depths:  # grows as it is read
        splits = depth < max_depth and random.random() < 0.8
        feature.append(random.integers(z.shape[1]) if splits else LEAF)
        left.append(len(depths))
        depths += [depth + 1] * 2 if splits else []
    threshold = z[random.integers(len(z), size=len(feature)), feature].astype(np.float32)
    value, bias = random.normal(size=(len(feature), n_outputs)), np.zeros(n_outputs)
    left = np.array(left)
    return TreeEnsemble(
        np.arange(n_trees), np.array(feature), threshold, left, left + 1, value, bias, z.shape[1]
    )
