"""XGBoost's boosters, and its estimators for scikit-learn."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
from scipy.special import logit

from solekit_codegen.description import Classes
from solekit_codegen.readers.reading import (
    NUMBERED_CATEGORIES,
    Reading,
    classes_of,
    refusal,
    require_fitted,
    several_labels,
)
from solekit_codegen.readers.trees import Tree, Trees
from solekit_codegen.thresholds import float32_below

# The objectives whose prediction is the plain sum of the leaves.
_REGRESSING = (
    "reg:squarederror",
    "reg:squaredlogerror",
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
)
_CLASSIFYING = ("binary:logistic", "multi:softprob", "multi:softmax")


def is_xgboost(estimator: Any) -> bool:
    kind = type(estimator)
    from_xgboost = kind.__module__ in ("xgboost.core", "xgboost.sklearn")
    return from_xgboost and kind.__name__.endswith(("Booster", "Regressor", "Classifier"))


def read_xgboost(estimator: Any) -> Reading:
    """A group of trees for each output, unless the leaves hold all outputs at once."""
    booster = estimator
    if wrapped := hasattr(estimator, "get_booster"):
        require_fitted(estimator)
        booster = estimator.get_booster()
        if "best_iteration" in booster.attributes():  # a bare booster's `predict` does not stop
            booster = booster[: booster.best_iteration + 1]
    learner = json.loads(booster.save_raw("json"))["learner"]
    _refuse_unsupported(estimator, learner)
    settings, model = learner["learner_model_param"], learner["gradient_booster"]["model"]
    objective, n_classes = learner["objective"]["name"], int(settings["num_class"])
    outputs = np.eye(max(int(settings["num_target"]), n_classes))
    groups = defaultdict(list)
    for tree, output in zip(model["trees"], model["tree_info"], strict=True):
        groups[output].append(_tree(tree, outputs[output]))
    bias = np.zeros(len(outputs)) + np.array(json.loads(settings["base_score"]), np.float32)
    if objective == "binary:logistic":
        if bias.size > 1:
            raise several_labels(estimator)
        bias = logit(bias)
    classes = None
    if objective in _CLASSIFYING:
        classes = classes_of(estimator) if wrapped else Classes(tuple(range(max(n_classes, 2))))
    ordered = [groups[output] for output in sorted(groups)]
    # Where no value was missing, every split has the same default.
    defaults = np.concatenate([t.missing_left[t.left >= 0] for group in ordered for t in group])
    marker = getattr(estimator, "missing", None)
    trees = Trees(
        ordered,
        bias,
        int(settings["num_feature"]),
        saw_missing=np.unique(defaults).size > 1,
        marker=np.nan if marker is None else float(marker),
    )
    return Reading(trees, classes)


def _refuse_unsupported(estimator: Any, learner: dict) -> None:
    booster, objective = learner["gradient_booster"], learner["objective"]["name"]
    objectives = _CLASSIFYING if type(estimator).__name__.endswith("Classifier") else _REGRESSING
    if type(estimator).__name__ == "Booster":
        objectives += _CLASSIFYING
    if booster["name"] != "gbtree" or "weight_drop" in booster["model"]:
        name = "dart" if booster["name"] == "gbtree" else booster["name"]
        raise refusal(estimator, f"booster={name!r}", "Use 'gbtree'")
    if objective not in objectives:
        raise refusal(estimator, f"objective={objective!r}", f"Use one of {', '.join(objectives)}")
    if any(any(tree["split_type"]) for tree in booster["model"]["trees"]):
        raise refusal(estimator, "enable_categorical=True", NUMBERED_CATEGORIES)
    if not booster["model"]["trees"]:
        raise refusal(estimator, "n_estimators=0", "Fit at least one tree")


def _tree(tree: dict, output: np.ndarray) -> Tree:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
    if int(tree["tree_param"]["size_leaf_vector"]) <= 1:
        value = conditions[:, None] * output
    elif "leaf_weights" in tree:  # since XGBoost 3.2; a leaf's `right` is its row
        value = np.reshape(tree["leaf_weights"], (-1, output.size))[np.where(left < 0, right, 0)]
    else:
        value = np.reshape(tree["base_weights"], (-1, output.size))
    # XGBoost goes left on `<`, which for a float32 is `<=` its lower neighbour.
    threshold = float32_below(conditions)
    feature, missing_left = np.array(tree["split_indices"]), np.array(tree["default_left"])
    return Tree(feature, threshold, left, right, value, missing_left)
