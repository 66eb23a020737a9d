"""For what cannot be compiled, the nearest thing that can."""

from collections.abc import Collection
from os import PathLike
from typing import Any

from solekit_codegen.errors import CodegenError

# Words in a name: the nearest regressor, and the nearest classifier. The last that fits counts.
_NEAREST_ESTIMATORS = {
    ("Kernel", "Process", "SVC"): ("SVR", "MLPClassifier"),
    ("Boost", "XGB", "LGBM"): ("HistGradientBoostingRegressor", "HistGradientBoostingClassifier"),
    ("Bagging", "Forest", "Neighbors"): ("RandomForestRegressor", "RandomForestClassifier"),
    ("Linear", "Ridge", "SGD", "Perceptron", "Passive", "Lars", "Lasso", "Elastic", "NB", "PLS"): (
        "Ridge",
        "LogisticRegression",
    ),
    ("Poisson", "Gamma", "Tweedie", "RANSAC"): ("HuberRegressor", "LogisticRegression"),
}
_AROUND_OTHERS = ("Voting", "Stacking", "Calibrated", "Threshold", "OneVs", "MultiOutput", "Chain")
_NEAREST_TRANSFORMERS = {
    ("Imputer",): "Use SimpleImputer, or trees that take missing values",
    (
        "Polynomial",
        "Spline",
        "Nystroem",
        "Sampler",
        "Bins",
    ): "Leave it out, and fit an MLP or trees",
    ("Quantile", "Power", "Normalizer"): "Use RobustScaler or StandardScaler",
    ("PCA", "SVD", "ICA", "Factor", "Projection"): "Use PCA",
    ("Union",): "Use ColumnTransformer",
}


def unknown_estimator(estimator: Any, known: Collection[type]) -> CodegenError:
    name = type(estimator).__name__
    classifies = hasattr(estimator, "classes_") or "Classifier" in name
    nearest = [pair for words, pair in _NEAREST_ESTIMATORS.items() if _has_any(name, words)]
    if isinstance(estimator, str | PathLike):
        cure = "Load the estimator from its file, and give that"
    elif parent := _known_parent(estimator, known):
        cure = f"It is a subclass, which may predict otherwise. Fit a plain {parent}"
    elif _has_any(name, _AROUND_OTHERS):
        cure = "Compile each estimator inside it, under a name of its own"
    elif not hasattr(estimator, "predict"):
        cure = "Give a fitted regressor or classifier, or a pipeline that ends in one"
    else:
        pair = nearest[-1] if nearest else ("MLPRegressor", "MLPClassifier")
        cure = f"The nearest that can is {pair[classifies]}"
    return CodegenError(f"{name} cannot be compiled. {cure}.")


def unknown_transformer(transformer: Any, known: Collection[type]) -> CodegenError:
    name = type(transformer).__name__
    cures = [cure for words, cure in _NEAREST_TRANSFORMERS.items() if _has_any(name, words)]
    if parent := _known_parent(transformer, known):
        cures = [f"It is a subclass, which may transform otherwise. Fit a plain {parent}"]
    cures.append("Do its work in your own code, and compile the steps after it")
    return CodegenError(f"{name} cannot be compiled. {cures[0]}.")


def _has_any(name: str, words: tuple[str, ...]) -> bool:
    return any(word in name for word in words)


def _known_parent(instance: Any, known: Collection[type]) -> str | None:
    """Only for users' own classes: scikit-learn derives unlike estimators from each other."""
    if type(instance).__module__.startswith("sklearn."):
        return None
    return next((kind.__name__ for kind in type(instance).__mro__ if kind in known), None)
