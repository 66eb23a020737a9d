"""Small dense networks and their training, for the VAE and the GAN.

Compiling takes longer than training, so JAX only ever sees arrays of one shape: `ROUND` batches
of `BATCH` rows, drawn with numpy. Trained networks are run with numpy too.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import numpy as np
import optax

BATCH = 64
ROUND = 100  # updates in one compiled loop

Network = list[tuple[Any, Any]]  # each layer's weights and bias, as numpy or JAX arrays


def new_network(rng: np.random.Generator, inputs: int, width: int, outputs: int) -> Network:
    """Two hidden layers, with weights that keep the signal's variance."""
    return [
        (normal(rng, fan_in, fan_out) / fan_in**0.5, np.zeros(fan_out, np.float32))
        for fan_in, fan_out in pairwise([inputs, width, width, outputs])
    ]


def forward(network: Network, x: Any) -> Any:
    for weights, bias in network[:-1]:
        x = x @ weights + bias
        x = 0.6 * x + 0.4 * abs(x)  # a leaky ReLU that numpy and JAX can both compute
    weights, bias = network[-1]
    return x @ weights + bias


def normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.standard_normal(shape, np.float32)


def batches(rng: np.random.Generator, points: np.ndarray, updates: int) -> Iterator[np.ndarray]:
    """Rounds of random batches, enough for `updates`."""
    points = points.astype(np.float32)
    for _ in range(0, updates, ROUND):
        yield rng.choice(points, (ROUND, BATCH))


def descend(
    adam: optax.GradientTransformation, loss: Callable[[Any], Any], learner: Any, rate: Any
) -> Any:
    """One step down `loss` for a learner, which is its parameters and Adam's state."""
    parameters, moments = learner
    direction, moments = adam.update(jax.grad(loss)(parameters), moments)
    return jax.tree.map(lambda p, d: p - rate * d, parameters, direction), moments


@partial(jax.jit, static_argnums=0)
def train_round(update: Callable[..., Any], state: Any, inputs: Any, *settings: float) -> Any:
    """Apply `state = update(state, batch, *settings)` for each batch of `inputs`."""
    return jax.lax.scan(lambda now, batch: (update(now, batch, *settings), None), state, inputs)[0]


def to_numpy(parameters: Any) -> Any:
    return jax.tree.map(np.asarray, parameters)
