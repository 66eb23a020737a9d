"""A variational autoencoder (VAE), trained with the reparameterisation trick."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
import optax

from solekit.augment.base import Augmenter
from solekit.augment.networks import (
    BATCH,
    ROUND,
    batches,
    descend,
    forward,
    new_network,
    normal,
    to_numpy,
    train_round,
)

_ADAM = optax.scale_by_adam(b2=0.99)
# Without a floor on the decoder's noise, a column that repeats another has unbounded likelihood.
_LEAST_SD = 0.05


@dataclass(kw_only=True, eq=False, repr=False)
class Vae(Augmenter):
    """The decoder gives a mean, and has a learnt standard deviation for each column."""

    width: int = 32
    latent: int = 6
    updates: int = 1500
    learning_rate: float = 0.01  # falls to zero in the course of training
    beta: float = 1.0  # the weight of the Kullback-Leibler term

    def _learn(self) -> None:
        rng, columns = self.rng_, self.points_.shape[1]
        parameters = (
            new_network(rng, columns, self.width, 2 * self.latent),
            new_network(rng, self.latent, self.width, columns),
            np.full(columns, -1, np.float32),
        )
        learner = (parameters, _ADAM.init(parameters))
        for done, real in enumerate(batches(rng, self.points_, self.updates)):
            rate = self.learning_rate * (1 - done * ROUND / self.updates)
            noise = normal(rng, ROUND, BATCH, self.latent)
            learner = train_round(_update, learner, (real, noise), rate, float(self.beta))
        _, self.decoder_, log_sd = to_numpy(learner[0])
        self.sd_ = _LEAST_SD + np.exp(log_sd)

    def _draw(self, n: int) -> np.ndarray:
        mean = forward(self.decoder_, normal(self.rng_, n, self.latent))
        return mean + self.sd_ * normal(self.rng_, *mean.shape)


def _update(learner: Any, batch: Any, rate: Any, beta: Any) -> Any:
    real, noise = batch

    def negative_elbo(parameters: Any) -> Any:
        encoder, decoder, log_sd = parameters
        mean, log_variance = jnp.split(forward(encoder, real), 2, axis=1)
        log_variance = log_variance.clip(-12, 4)  # an outlier must not overflow exp()
        rebuilt = forward(decoder, mean + jnp.exp(log_variance / 2) * noise)
        sd = _LEAST_SD + jnp.exp(log_sd)
        misfit = ((real - rebuilt) / sd) ** 2 / 2 + jnp.log(sd)
        divergence = (mean**2 + jnp.exp(log_variance) - log_variance - 1) / 2
        return (misfit.sum() + beta * divergence.sum()) / BATCH

    return descend(_ADAM, negative_elbo, learner, rate)
