"""A few RBF centres, moved to where they do the work of thousands of support vectors."""

import numpy as np
from scipy.optimize import minimize
from sklearn.cluster import kmeans_plusplus

from solekit_codegen.description import Affine, KernelExpansion, Model

_ITERATIONS = 80


def fit_reduced_set(
    inputs: np.ndarray, targets: np.ndarray, *, centres: int, ridge: float, seed: int
) -> Model:
    """Least squares over the centres, their common width and their weights.

    The weights have a closed form, so only the rest is searched (variable projection).
    Without a `ridge`, neighbouring centres get huge weights of opposite sign, which integers
    cannot hold, and which stop cancelling away from the data.
    """
    spread = inputs.std(axis=0)
    input_map = Affine.standardising(inputs.mean(axis=0), np.where(spread > 0, spread, 1))
    x, scale = input_map(inputs), float(targets.std()) or 1.0
    y = targets / scale

    start, _ = kmeans_plusplus(x, min(centres, len(x)), random_state=seed)
    log_gamma = np.log(0.5 / x.shape[1])
    best = minimize(
        _loss_and_gradient,
        np.append(start, log_gamma),
        args=(x, y, ridge),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-6, 6)] * start.size + [(log_gamma - 2, log_gamma + 2)],
        options={"maxiter": _ITERATIONS},
    )
    placed, gamma = _unpack(best.x, x)
    weights, bias = _weigh(np.exp(-gamma * _squared_distances(x, placed)), y, ridge)
    expansion = KernelExpansion(placed, scale * weights[:, None], np.array([scale * bias]), gamma)
    return Model.of(expansion, input_map=input_map)


def _loss_and_gradient(
    parameters: np.ndarray, x: np.ndarray, y: np.ndarray, ridge: float
) -> tuple[float, np.ndarray]:
    centres, gamma = _unpack(parameters, x)
    distances = _squared_distances(x, centres)
    kernel = np.exp(-gamma * distances)
    weights, bias = _weigh(kernel, y, ridge)
    residual = kernel @ weights + bias - y
    loss = float(np.mean(residual**2) + ridge * weights @ weights)

    by_exponent = kernel * residual[:, None] * (2 / len(x) * weights)
    by_centres = 2 * gamma * (by_exponent.T @ x - by_exponent.sum(axis=0)[:, None] * centres)
    return loss, np.append(by_centres, -gamma * np.vdot(by_exponent, distances))


def _unpack(parameters: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, float]:
    return parameters[:-1].reshape(-1, x.shape[1]), float(np.exp(parameters[-1]))


def _squared_distances(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", x, x)[:, None] - 2 * x @ centres.T + (centres**2).sum(axis=1)


def _weigh(kernel: np.ndarray, y: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    mean = kernel.mean(axis=0)
    centred = kernel - mean
    gram = centred.T @ centred / len(y) + ridge * np.eye(len(mean))
    weights = np.linalg.solve(gram, centred.T @ y / len(y))
    return weights, float(y.mean() - mean @ weights)
