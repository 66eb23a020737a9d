"""Rewrites of terms that leave what a model computes unchanged."""

from dataclasses import replace

import numpy as np

from solekit_codegen.description import (
    LEAF,
    Affine,
    Function,
    Gated,
    KernelExpansion,
    Layer,
    Network,
    Term,
    TreeEnsemble,
)


def with_outputs_mapped(terms: tuple[Term, ...], output_map: Affine) -> list[Term]:
    """Terms whose plain sum is `output_map` of the sum of `terms`."""
    matrix, bias = output_map.matrix, output_map.bias
    mapped: list[Term] = []
    for term in terms:
        if isinstance(term, Gated):
            mapped.append(Gated(_mapped(term.term, matrix, 0 * bias), term.gate))
        else:
            mapped.append(_mapped(term, matrix, bias))
            bias = 0 * bias
    if bias.any():
        mapped.append(Network((Layer(np.zeros((terms[0].n_inputs, bias.size)), bias),)))
    return mapped


def used_outputs(term: Function) -> tuple[Function, np.ndarray]:
    """`term` without the outputs in which it is always zero, and the numbers of those kept."""
    if isinstance(term, Network):
        last = term.layers[-1]
        used = last.weights.any(axis=0) | (last(np.zeros(len(last.weights))) != 0)
    else:
        weights = term.weights if isinstance(term, KernelExpansion) else term.value
        used = weights.any(axis=0) | (term.bias != 0)
    outputs = np.flatnonzero(used) if used.any() else np.array([0])
    return _mapped(term, np.eye(term.n_outputs)[:, outputs], np.zeros(outputs.size)), outputs


def _mapped(term: Function, matrix: np.ndarray, bias: np.ndarray) -> Function:
    if isinstance(term, KernelExpansion):
        return replace(term, weights=term.weights @ matrix, bias=term.bias @ matrix + bias)
    if isinstance(term, TreeEnsemble):
        return replace(term, value=term.value @ matrix, bias=term.bias @ matrix + bias)
    *hidden, last = term.layers
    if last.activation != "identity":
        return Network((*term.layers, Layer(matrix, bias)))
    return Network((*hidden, Layer(last.weights @ matrix, last.bias @ matrix + bias)))


def with_inputs_at(term: Term, start: int, n_inputs: int) -> Term:
    """The same term, reading its inputs from `start` onwards in a longer row."""
    margins = (start, n_inputs - start - term.n_inputs)
    match term:
        case Network(layers=(first, *rest)):
            return Network(
                (replace(first, weights=np.pad(first.weights, (margins, (0, 0)))), *rest)
            )
        case KernelExpansion():
            centres = np.pad(term.centres, ((0, 0), margins))
            return replace(term, centres=centres, gamma=np.pad(term.gamma, margins))
        case TreeEnsemble():
            feature = np.where(term.feature == LEAF, LEAF, term.feature + start)
            return replace(term, feature=feature, n_inputs=n_inputs)
    raise AssertionError("no estimator is read as a gated term")
