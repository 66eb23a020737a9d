"""Dense networks and linear models, in integers."""

from dataclasses import replace

import numpy as np

from solekit_codegen.description import ACTIVATIONS, Affine, Network
from solekit_codegen.integer.curves import SEGMENT_BITS, fit_curve
from solekit_codegen.integer.inputs import fix_inputs_for
from solekit_codegen.integer.layers import (
    Units,
    curve_position_bits,
    largest_scales,
    on_curve,
    scaled_units,
    with_readout,
)
from solekit_codegen.integer.stage import Chain, Words

_RANGE_ROWS = 1000


def quantise_network(network: Network, input_map: Affine, rows: np.ndarray, words: Words) -> Chain:
    hidden, output = _merged(network, input_map)
    inputs = fix_inputs_for(hidden[0][0].weights, rows, words)
    extremes, meaning, layers = _extreme_rows(rows, words), inputs.meaning, []
    for layer, activation in hidden:
        sums, sample = layer(extremes), _sample(extremes, meaning, words)
        if activation == "tanh":
            units, step = _tanh_units(meaning.then(layer), sample, words)
        else:
            reach = np.abs(sums).max(axis=0)
            units, step = _linear_units(meaning.then(layer), sample, reach, words)
        layers.append(replace(units, rectifies=activation == "relu"))
        extremes, meaning = ACTIVATIONS[activation](sums), Affine(step, 0 * step)
    sample = _sample(extremes, meaning, words)
    last, exponent, bias, largest = with_readout(layers.pop(), meaning.then(output), sample)
    return Chain((inputs, *layers, last), exponent, bias, largest)


def _sample(extremes: np.ndarray, meaning: Affine, words: Words) -> np.ndarray | None:
    """The integers that stand for a sample of the rows, with which `extremes` start."""
    if not words.careful:
        return None
    steps = (extremes[:_RANGE_ROWS] - meaning.bias) / meaning.weights
    return steps.clip(-(2**words.bits), 2**words.bits)


def _merged(network: Network, input_map: Affine) -> tuple[list[tuple[Affine, str]], Affine]:
    """One or more hidden layers, and a linear output. Neighbouring linear maps become one."""
    hidden, pending = [], input_map
    for layer in network.layers:
        pending = pending.then(Affine(layer.weights, layer.bias))
        ones = np.ones(layer.bias.size)
        if layer.activation == "sigmoid":  # (1 + tanh(x / 2)) / 2
            hidden.append((pending.then(Affine(ones / 2, 0 * ones)), "tanh"))
            pending = Affine(ones / 2, ones / 2)
        elif layer.activation != "identity":
            hidden.append((pending, layer.activation))
            pending = Affine.identity(ones.size)
    if not hidden:
        return [(pending, "identity")], Affine(np.eye(pending.n_outputs), 0 * pending.bias)
    return hidden, Affine(pending.matrix, pending.bias)


def _extreme_rows(rows: np.ndarray, words: Words) -> np.ndarray:
    """Rows as far out as the headroom promises, from which the units' ranges are taken."""
    random = np.random.default_rng(0)
    low, high = rows.min(axis=0), rows.max(axis=0)
    sample = rows[random.integers(len(rows), size=_RANGE_ROWS)]
    outermost = rows[np.concatenate([rows.argmin(axis=0), rows.argmax(axis=0)])]
    near = np.vstack([sample, random.permuted(sample, axis=0), outermost])
    middle = (low + high) / 2
    return np.vstack([near, middle + words.headroom * (near - middle)])


def _linear_units(
    layer: Affine, sample: np.ndarray | None, reach: np.ndarray, words: Words
) -> tuple[Units, np.ndarray]:
    """Units that each cover `reach`, and what one step of each stands for."""
    limits = largest_scales(layer, words)
    filling = (2**words.bits - 1) / np.maximum(reach, 1e-100)
    # One shift serves the layer: the one that suits its typical unit.
    shift = int(np.median(np.log2(limits / filling)).clip(0, 30 - words.bits))
    scale = np.minimum(limits, filling * 2**shift)
    return scaled_units(layer, scale, shift, words, sample), 2**shift / scale


def _tanh_units(layer: Affine, sample: np.ndarray | None, words: Words) -> tuple[Units, np.ndarray]:
    curve = fit_curve("tanh", words)
    from_start = Affine(layer.weights, layer.bias - curve.start)
    position_bits = curve_position_bits(curve, largest_scales(from_start, words).min())
    scale = 2 ** (SEGMENT_BITS + position_bits) / curve.span
    units = on_curve(scaled_units(from_start, scale, 0, words, sample), curve, position_bits)
    return units, np.full(layer.n_outputs, 1 / curve.amplitude)
