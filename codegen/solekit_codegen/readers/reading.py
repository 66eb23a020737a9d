"""What a library's reader gives, and what all of them need."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from solekit_codegen.description import Classes, Function, Link
from solekit_codegen.errors import CodegenError
from solekit_codegen.readers.trees import Trees


class Reading(NamedTuple):
    """An estimator with nothing around it."""

    scores: Function | Trees
    classes: Classes | None = None


def require_fitted(estimator: Any) -> None:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        raise CodegenError(f"{type(estimator).__name__} is not fitted. Call fit first.") from None


def refusal(estimator: Any, setting: str, cure: str) -> CodegenError:
    return CodegenError(f"{type(estimator).__name__}({setting}) cannot be compiled. {cure}.")


def classes_of(estimator: Any, link: Link = "softmax") -> Classes:
    name = type(estimator).__name__
    if isinstance(estimator.classes_, list):
        raise several_labels(estimator)
    if len(estimator.classes_) < 2:
        raise CodegenError(f"{name} was fitted on one class alone. Fit it on two or more.")
    labels = (each.item() if isinstance(each, np.generic) else each for each in estimator.classes_)
    return Classes(tuple(x if isinstance(x, int | float) else str(x) for x in labels), link)


def several_labels(estimator: Any) -> CodegenError:
    return CodegenError(
        f"{type(estimator).__name__} gives each row several labels, which cannot be compiled. "
        "Fit a classifier for each, and export them under different names."
    )


NUMBERED_CATEGORIES = "Give each category a column of 0 and 1, and fit on those as numbers"
