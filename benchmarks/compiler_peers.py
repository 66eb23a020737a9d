"""The C that emlearn and m2cgen write for a model, each behind solekit's `model_predict`."""

from collections.abc import Callable

import emlearn
import emlearn.net
import m2cgen
import numpy as np
from compiler_cases import Case

SIGNATURE = "void model_predict(const float *x, float *y)"
_M2CGEN_NODES = 2000  # its forest is one function, and gcc takes many minutes over a larger one


def peer_sources(case: Case) -> dict[str, str]:
    """Each form that the peers have of the model."""
    if case.family == "mlp":
        return {"emlearn": _emlearn_network(case)}
    if case.family != "forest":
        return {"m2cgen": _m2cgen(case)}
    inline, loadable = emlearn.trees.generate_c_inlined, emlearn.trees.generate_c_loadable
    leaf_bits = 32
    if case.classifies:
        # Counting each tree's likeliest class is faster, and the same model if every leaf is pure.
        pure = all(
            np.isin(tree.tree_.value[tree.tree_.feature < 0], [0, 1]).all()
            for tree in case.estimator
        )
        leaf_bits = 0 if pure else 8
    forms = {
        "inline float": _emlearn_forest(case, inline, "float", leaf_bits),
        "inline int16": _emlearn_forest(case, inline, "int16_t", leaf_bits),
        "loadable": _emlearn_forest(case, loadable, "int16_t", leaf_bits),
    }
    nodes = sum(member.tree_.node_count for member in case.estimator)
    return forms | ({"m2cgen": _m2cgen(case)} if case.classifies and nodes < _M2CGEN_NODES else {})


def _emlearn_network(case: Case) -> str:
    mlp, n_inputs, n_outputs = case.estimator, case.X.shape[1], case.expected.shape[1]
    activations = [mlp.activation, mlp.out_activation_]
    network = emlearn.net.c_generate_net_loadable(activations, mlp.coefs_, mlp.intercepts_, "peer")
    call = "eml_net_predict_proba(&peer, " if case.classifies else "peer_regress("
    return f"{network}\n{SIGNATURE} {{ {call}x, {n_inputs}, y, {n_outputs}); }}"


def _m2cgen(case: Case) -> str:
    n_inputs, n_outputs = case.X.shape[1], case.expected.shape[1]
    widen = f"double d[{n_inputs}]; for (int i = 0; i < {n_inputs}; i++) d[i] = x[i];"
    call = "y[0] = score(d);"
    if case.classifies:
        narrow = f"for (int i = 0; i < {n_outputs}; i++) y[i] = p[i];"
        call = f"double p[{n_outputs}]; score(d, p); {narrow}"
    return f"{m2cgen.export_to_c(case.estimator)}\n{SIGNATURE} {{ {widen} {call} }}"


def _emlearn_forest(case: Case, generate: Callable[..., str], dtype: str, leaf_bits: int) -> str:
    """What `emlearn.convert` writes, without the minutes that it takes to find equal leaves.

    Inputs become int16 in the cheapest way: one multiplication, no offset, and no clamping.
    """
    n_inputs, trees = case.X.shape[1], [member.tree_ for member in case.estimator.estimators_]
    leaf = {0: "argmax", 8: "probabilities", 32: "value"}[leaf_bits]
    nodes, roots, leaves = emlearn.trees.flatten_forest(trees, leaf=leaf, leaf_bits=leaf_bits)
    distinct, number = np.unique(leaves, axis=0, return_inverse=True)
    scales = (
        np.ones(n_inputs) if dtype == "float" else 32767 / np.abs(case.X).max(axis=0).clip(1e-9)
    )
    nodes = [
        [feature, threshold * scales[feature], *(c if c >= 0 else ~number[~c] for c in children)]
        for feature, threshold, *children in nodes
    ]
    n_classes = case.expected.shape[1] * case.classifies
    options = {"classifier": case.classifies, "n_classes": n_classes, "leaf_bits": leaf_bits}
    code = generate((nodes, roots, list(distinct)), "peer", n_inputs, dtype=dtype, **options)
    row, converting = "x", ""
    if dtype != "float":
        inputs = ", ".join(f"(int16_t)(x[{i}] * {scale:.6f}f)" for i, scale in enumerate(scales))
        row, converting = "q", f"const int16_t q[] = {{{inputs}}};"
    call = f"y[0] = peer_predict({row}, {n_inputs});"
    if case.classifies:
        call = f"peer_predict_proba({row}, {n_inputs}, y, {n_classes});"
    return f"#include <stdint.h>\n{code}\n{SIGNATURE} {{ {converting} {call} }}"
