"""Joining trees into an ensemble, and reading XGBoost's."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from solekit_codegen.description import LEAF, TreeEnsemble
from solekit_codegen.errors import CodegenError

# The objectives whose prediction is the plain sum of the leaves.
_IDENTITY_LINK = (
    "reg:squarederror",
    "reg:squaredlogerror",
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
)


class Tree(NamedTuple):
    """One tree's nodes. The root is node 0, and a leaf's `left` is negative."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


def join_trees(trees: list[Tree], bias: np.ndarray, n_inputs: int) -> TreeEnsemble:
    """Number the nodes level by level, which also drops those that pruning has cut off."""
    sizes = [len(tree.left) for tree in trees]
    starts = np.cumsum([0, *sizes[:-1]])
    feature, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
    is_split = left >= 0
    children = np.column_stack([left, right]) + np.repeat(starts, sizes)[:, None]
    levels = [starts]
    while levels[-1].size:
        levels.append(children[levels[-1][is_split[levels[-1]]]].ravel())
    order = np.concatenate(levels)
    is_split = is_split[order]
    first_child = len(trees) + 2 * (np.cumsum(is_split) - 1)
    return TreeEnsemble(
        roots=np.arange(len(trees)),
        feature=np.where(is_split, feature[order], LEAF),
        threshold=np.where(is_split, threshold[order], 0),
        left=np.where(is_split, first_child, LEAF),
        right=np.where(is_split, first_child + 1, LEAF),
        value=np.where(is_split[:, None], 0, value[order]),
        bias=bias,
        n_inputs=int(n_inputs),
    )


def read_xgboost(regressor: Any) -> list[TreeEnsemble]:
    """An ensemble for each output, unless the leaves hold all outputs at once."""
    booster = regressor.get_booster()
    if "best_iteration" in booster.attributes():  # `predict` stops where early stopping did
        booster = booster[: booster.best_iteration + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    _refuse_unsupported(regressor, learner)
    settings, model = learner["learner_model_param"], learner["gradient_booster"]["model"]
    outputs = np.eye(int(settings["num_target"]))
    groups = defaultdict(list)
    for tree, output in zip(model["trees"], model["tree_info"], strict=True):
        groups[output].append(_xgboost_tree(tree, outputs[output]))
    base_score = np.zeros(len(outputs)) + np.array(json.loads(settings["base_score"]), np.float32)
    biases = outputs * base_score if len(groups) > 1 else [base_score]
    n_inputs = int(settings["num_feature"])
    return [join_trees(trees, biases[output], n_inputs) for output, trees in groups.items()]


def _refuse_unsupported(regressor: Any, learner: dict) -> None:
    booster, objective = learner["gradient_booster"], learner["objective"]["name"]
    if booster["name"] != "gbtree" or "weight_drop" in booster["model"]:
        setting, cure = f"booster={regressor.booster!r}", "Use 'gbtree'"
    elif objective not in _IDENTITY_LINK:
        setting, cure = f"objective={objective!r}", f"Use one of {', '.join(_IDENTITY_LINK)}"
    elif regressor.missing is not None and not np.isnan(regressor.missing):
        setting, cure = f"missing={regressor.missing!r}", "Leave it at NaN"
    elif any(any(tree["split_type"]) for tree in booster["model"]["trees"]):
        setting, cure = "enable_categorical=True", "Encode the categories as numbers"
    elif not booster["model"]["trees"]:
        setting, cure = "n_estimators=0", "Fit at least one tree"
    else:
        return
    raise CodegenError(f"{type(regressor).__name__}({setting}) cannot be compiled. {cure}.")


def _xgboost_tree(tree: dict, output: np.ndarray) -> Tree:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
    if int(tree["tree_param"]["size_leaf_vector"]) <= 1:
        value = conditions[:, None] * output
    elif "leaf_weights" in tree:  # since XGBoost 3.2; a leaf's `right` is its row
        value = np.reshape(tree["leaf_weights"], (-1, output.size))[np.where(left < 0, right, 0)]
    else:
        value = np.reshape(tree["base_weights"], (-1, output.size))
    # XGBoost goes left on `<`, which for a float32 is `<=` its lower neighbour.
    threshold = np.nextafter(conditions, np.float32(-np.inf))
    return Tree(np.array(tree["split_indices"]), threshold, left, right, value)
