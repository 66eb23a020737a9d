"""LightGBM's boosters, and its estimators for scikit-learn. LightGBM itself is never imported."""

from typing import Any

import numpy as np

from solekit_codegen.description import Classes
from solekit_codegen.readers.reading import (
    NUMBERED_CATEGORIES,
    Reading,
    classes_of,
    refusal,
    require_fitted,
)
from solekit_codegen.readers.trees import Tree, Trees

_REGRESSING = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
_CLASSIFYING = ("binary", "multiclass")
_OBJECTIVES = {
    "Booster": _REGRESSING + _CLASSIFYING,
    "LGBMRegressor": _REGRESSING,
    "LGBMClassifier": _CLASSIFYING,
}
_NEARLY_ZERO = float(np.float32(1e-35))  # LightGBM reads an input up to this size as zero


def is_lightgbm(estimator: Any) -> bool:
    kind = type(estimator)
    return kind.__module__.startswith("lightgbm.") and kind.__name__ in _OBJECTIVES


def read_lightgbm(estimator: Any) -> Reading:
    if wrapped := type(estimator).__name__ != "Booster":
        require_fitted(estimator)
    # Like `predict`, this stops where early stopping did.
    dump = (estimator.booster_ if wrapped else estimator).dump_model()
    objective, *words = dump.get("objective", "custom").split()
    members = [_nodes(tree["tree_structure"]) for tree in dump["tree_info"]]
    _refuse_unsupported(estimator, objective, words, members)

    n_groups = dump["num_tree_per_iteration"]
    gain = float(dict(word.split(":") for word in words).get("sigmoid", 1))
    if dump["average_output"]:  # a random forest
        gain /= len(members) // n_groups
    groups = [
        [_tree(nodes, output) for nodes in members[first::n_groups]]
        for first, output in enumerate(gain * np.eye(n_groups))
    ]
    missing_types = {node.get("missing_type") for nodes in members for node in nodes}
    trees = Trees(
        groups,
        np.zeros(n_groups),
        dump["max_feature_idx"] + 1,
        saw_missing="NaN" in missing_types,
        marker=0 if "Zero" in missing_types else np.nan,
        compares_doubles=True,
    )
    if objective in _REGRESSING:
        return Reading(trees)
    numbered = Classes(tuple(range(max(n_groups, 2))))
    return Reading(trees, classes_of(estimator) if wrapped else numbered)


def _refuse_unsupported(
    estimator: Any, objective: str, words: list[str], members: list[list[dict]]
) -> None:
    if objective not in (objectives := _OBJECTIVES[type(estimator).__name__]):
        raise refusal(estimator, f"objective={objective!r}", f"Use one of {', '.join(objectives)}")
    if "sqrt" in words:
        raise refusal(estimator, "reg_sqrt=True", "Fit it with reg_sqrt=False")
    if not members:
        raise refusal(estimator, "n_estimators=0", "Fit at least one tree")
    if any("leaf_coeff" in node for nodes in members for node in nodes):
        raise refusal(estimator, "linear_tree=True", "Fit it with linear_tree=False")
    if any(node.get("decision_type") == "==" for nodes in members for node in nodes):
        raise refusal(estimator, "categorical_feature=...", NUMBERED_CATEGORIES)


def _nodes(root: dict) -> list[dict]:
    """Level by level, so that the children of the k-th split are nodes 2k + 1 and 2k + 2."""
    nodes = [root]
    for node in nodes:  # grows as it is read
        if "left_child" in node:
            nodes += node["left_child"], node["right_child"]
    return nodes


def _tree(nodes: list[dict], output: np.ndarray) -> Tree:
    def field(name: str) -> np.ndarray:
        return np.array([node.get(name, 0) for node in nodes])

    is_split = np.array(["left_child" in node for node in nodes])
    left = np.where(is_split, 2 * np.cumsum(is_split) - 1, -1)
    threshold = field("threshold").astype(float)
    # A split that met no missing value takes one for zero.
    met_none = np.array([node.get("missing_type") == "None" for node in nodes])
    missing_left = np.where(met_none, threshold >= 0, field("default_left"))
    around_zero = np.where(threshold < 0, np.nextafter(-_NEARLY_ZERO, -1), _NEARLY_ZERO)
    threshold = np.where(np.abs(threshold) <= _NEARLY_ZERO, around_zero, threshold)
    value = field("leaf_value")[:, None] * output
    return Tree(field("split_feature"), threshold, left, left + 1, value, missing_left)
