"""A network with one sigmoid layer, fitted by the Levenberg-Marquardt method."""

from typing import Any

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from solekit_codegen.description import Layer, Network

_gram: Any = get_blas_funcs("syrk", dtype=np.float32)
_solve_by_cholesky: Any = get_lapack_funcs("posv", dtype=np.float32)

# Neighbouring frames are near copies, so a few hundred give the curvature as well as all do.
# The gradient and the loss use every frame, so the minimum is the same.
_CURVATURE_ROWS = 400
_SMALLEST_GAIN = 2e-3  # in the loss, for which another step is worth its time


def random_network(inputs: int, units: int, outputs: int, rng: np.random.Generator) -> Network:
    """A start from which each unit bends somewhere within standardised inputs."""
    hidden = rng.normal(0, 1 / np.sqrt(inputs), (inputs, units))
    return Network(
        (
            Layer(hidden, rng.normal(0, 1, units), "sigmoid"),
            Layer(rng.normal(0, 0.1, (units, outputs)), np.zeros(outputs)),
        )
    )


def fit_network(
    start: Network, inputs: np.ndarray, targets: np.ndarray, *, decay: float, steps: int = 15
) -> Network:
    """Minimise the log of the mean squared error, plus `decay` times the sum of squared weights.

    So the noisier the data, the harder the weights are held down. Inputs and targets should be
    of the order of 1.
    """
    problem = _Problem(inputs, targets, units=start.layers[0].bias.size, decay=decay)
    weights = np.concatenate(
        [np.vstack([layer.weights, layer.bias]).T.ravel() for layer in start.layers],
        dtype=np.float32,
    )
    loss, hidden, errors = problem.evaluate(weights)
    damping = 0.01
    for _ in range(steps):
        gradient, curvature = problem.linearise(weights, hidden, errors)
        diagonal = curvature.diagonal().copy()
        while damping < 1e3:
            np.fill_diagonal(curvature, diagonal + damping)
            _, step, indefinite = _solve_by_cholesky(curvature, gradient, lower=True)
            if not indefinite and (trial := problem.evaluate(weights - step))[0] < loss:
                break
            damping *= 5
        else:
            break  # no step, however short, goes downhill
        converged = damping < 1e-3 and loss - trial[0] < _SMALLEST_GAIN
        weights, (loss, hidden, errors) = weights - step, trial
        damping /= 4
        if converged:
            break
    first, second = (layer.T for layer in problem.split(weights))
    return Network((Layer(first[:-1], first[-1], "sigmoid"), Layer(second[:-1], second[-1])))


class _Problem:
    """The least-squares problem, in single precision, with a column for each frame.

    A row of ones under the inputs, and another under the hidden units, stand for the biases.
    """

    def __init__(
        self, inputs: np.ndarray, targets: np.ndarray, *, units: int, decay: float
    ) -> None:
        self.inputs = np.vstack([inputs.T, np.ones(len(inputs))], dtype=np.float32).copy(order="C")
        self.targets = np.ascontiguousarray(targets.T, np.float32)
        self.units = units
        self.decay = decay
        self.stride = -(-len(inputs) // _CURVATURE_ROWS)
        self.few_inputs = self.inputs[:, :: self.stride].copy()

    def split(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two layers, with a row for each unit."""
        first = self.units * len(self.inputs)
        return weights[:first].reshape(self.units, -1), weights[first:].reshape(-1, self.units + 1)

    def evaluate(self, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss, the hidden units' values, and the errors."""
        first, second = self.split(weights)
        hidden = np.ones((self.units + 1, self.inputs.shape[1]), np.float32)
        hidden[:-1] = 0.5 + 0.5 * np.tanh((0.5 * first) @ self.inputs)
        errors = second @ hidden - self.targets
        loss = np.log(_mean_square(errors)) + self.decay * weights @ weights
        return float(loss), hidden, errors

    def linearise(
        self, weights: np.ndarray, hidden: np.ndarray, errors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The loss's gradient and the lower triangle of its Gauss-Newton matrix, on one scale."""
        to_outputs = self.split(weights)[1][:, :-1]
        outputs, frames = errors.shape
        slope = hidden[:-1] * (1 - hidden[:-1])
        first_gradient = (to_outputs.T @ errors * slope) @ self.inputs.T
        ridge = self.decay * _mean_square(errors)
        gradient = np.append(first_gradient, errors @ hidden.T) / frames + ridge * weights

        # A weight's derivative is a signal over frames times a direction over outputs. So the
        # matrix is the product, entry by entry, of two Gram matrices, and needs no Jacobian.
        few = self.few_inputs.shape[1]
        first_signals = (slope[:, None, :: self.stride].copy() * self.few_inputs).reshape(-1, few)
        signals = np.vstack([first_signals, *[hidden[:, :: self.stride]] * outputs])
        directions = np.vstack(
            [
                to_outputs.T.repeat(len(self.inputs), axis=0),
                np.eye(outputs, dtype=np.float32).repeat(self.units + 1, axis=0),
            ]
        )
        curvature = _gram(1 / few, signals.T, trans=True, lower=True)
        curvature *= _gram(1, directions, lower=True)
        curvature[np.diag_indices_from(curvature)] += ridge
        return gradient, curvature


def _mean_square(errors: np.ndarray) -> float:
    return float(np.vdot(errors, errors)) / errors.shape[1] + 1e-8  # single precision's floor
