"""A generative adversarial network (GAN): a generator learns to fool a discriminator."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
import optax

from solekit.augment.base import Augmenter
from solekit.augment.networks import (
    BATCH,
    ROUND,
    Network,
    batches,
    descend,
    forward,
    new_network,
    normal,
    to_numpy,
    train_round,
)

_ADAM = optax.scale_by_adam(b1=0.5, b2=0.99)
_AVERAGING = 0.01  # the two players circle their equilibrium, so the generator is averaged


@dataclass(kw_only=True, eq=False, repr=False)
class Gan(Augmenter):
    """Trains on whitened points: on correlated columns a small GAN collapses onto a line."""

    width: int = 32
    updates: int = 800
    learning_rate: float = 0.002  # the generator's; falls to zero in the course of training
    discriminator_pace: float = 3.0  # its learning rate, as a multiple of the generator's
    blur: float = 0.1  # noise on all that the discriminator sees, so it cannot learn rows by heart

    def _learn(self) -> None:
        rng = self.rng_
        white, self.colouring_ = _whiten(self.points_)
        columns = white.shape[1]
        generator = new_network(rng, columns, self.width, columns)
        discriminator = new_network(rng, columns, self.width, 1)
        state = (*[(net, _ADAM.init(net)) for net in (generator, discriminator)], generator)
        for done, real in enumerate(batches(rng, white, self.updates)):
            rate = self.learning_rate * (1 - done * ROUND / self.updates)
            latent, blur = normal(rng, 2, ROUND, BATCH, columns)
            inputs = (real, latent, self.blur * blur)
            state = train_round(_update, state, inputs, rate, rate * self.discriminator_pace)
        self.generator_ = to_numpy(state[-1])

    def _draw(self, n: int) -> np.ndarray:
        latent = normal(self.rng_, n, len(self.colouring_))
        return _generate(self.generator_, latent) @ self.colouring_


def _generate(generator: Network, latent: Any) -> Any:
    # With the shortcut, the network need only learn how the points differ from a Gaussian.
    return latent + forward(generator, latent)


def _update(state: Any, batch: Any, generator_rate: Any, discriminator_rate: Any) -> Any:
    generator, discriminator, average = state
    real, latent, blur = batch

    def surprise(judge: Network, points: Any, *, is_real: bool) -> Any:
        logits = forward(judge, points + blur)
        return jax.nn.softplus(-logits if is_real else logits).mean()

    def discriminator_loss(judge: Network) -> Any:
        fake = _generate(generator[0], latent)
        return surprise(judge, real, is_real=True) + surprise(judge, fake, is_real=False)

    def generator_loss(network: Network) -> Any:
        return surprise(discriminator[0], _generate(network, latent), is_real=True)

    discriminator = descend(_ADAM, discriminator_loss, discriminator, discriminator_rate)
    generator = descend(_ADAM, generator_loss, generator, generator_rate)
    return generator, discriminator, optax.incremental_update(generator[0], average, _AVERAGING)


def _whiten(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Uncorrelated columns of unit variance, and the matrix that turns them back into points."""
    directions, spread, axes = np.linalg.svd(points, full_matrices=False)
    rank = max(1, np.count_nonzero(spread > 1e-4 * spread[0]))
    scale = len(points) ** 0.5
    return directions[:, :rank] * scale, spread[:rank, None] * axes[:rank] / scale
