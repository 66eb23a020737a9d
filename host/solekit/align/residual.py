"""A robust linear map, plus a small network that fades out away from the training data.

A network alone is free to say anything about a posture that it never saw. Here it only corrects
the linear map, and only near frames that it was trained on.
"""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from solekit.align.affine import huber_weights, robust_linear_map
from solekit.align.base import MappingAligner
from solekit.align.inputs import InputSet, regional_forces
from solekit.align.insole import Insole
from solekit.align.network import fit_network, random_network
from solekit_codegen.description import Affine, Gated, KernelExpansion, Layer, Model, Network

# The change in each input that counts as one unit of distance: ap, ml, and any other.
_COP_SCALE_MM, _OTHER_SCALE = (30.0, 8.0), 0.2
_ROUNDS = 4
_WILD_MEDIANS = 6.0  # wider than the linear map's, as the network is there for what that misses
_GATE_CENTRES = 12
_OPEN_PERCENT = 95  # of the training frames, for which the gate is fully open


class ResidualAligner(MappingAligner):
    """The linear map sees the insole's CoP and any tilts. The network sees MFNN4's inputs too."""

    def __init__(
        self,
        insole: Insole,
        *,
        hidden_units: int = 8,
        weight_decay: float = 2e-3,
        kinematics: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.insole = insole
        self.hidden_units = hidden_units
        self.weight_decay = weight_decay
        self.kinematics = kinematics
        self.random_state = random_state

    def _input_set(self, forces_n: np.ndarray) -> InputSet:
        return regional_forces(self.insole, forces_n)

    def _fit_model(self, inputs: np.ndarray, cop_mm: np.ndarray) -> Model:
        count = inputs.shape[1]
        scale = np.pad(_COP_SCALE_MM, (0, count - 2), constant_values=_OTHER_SCALE)
        input_map = Affine.standardising(inputs.mean(axis=0), scale)
        mapped = input_map(inputs)

        columns = [0, 1, -2, -1] if self.kinematics else [0, 1]
        fitted = robust_linear_map(inputs[:, columns], cop_mm)
        slopes = np.zeros((count, 2))
        slopes[columns] = fitted.weights * scale[columns, None]
        linear = Network((Layer(slopes, fitted(inputs.mean(axis=0)[columns])),))

        correction = self._fit_correction(mapped, cop_mm - linear(mapped))
        gate = familiarity(mapped, random_state=self.random_state)
        return Model.of(linear, Gated(correction, gate), input_map=input_map)

    def _fit_correction(self, inputs: np.ndarray, rest_mm: np.ndarray) -> Network:
        """Huber's regression again: each round moves only a limited way towards a wild frame."""
        size_mm = max(float(rest_mm.std()), 0.1)
        rng = np.random.default_rng(self.random_state)
        network = random_network(inputs.shape[1], self.hidden_units, 2, rng)
        fitted = np.zeros_like(rest_mm)
        for _ in range(_ROUNDS):
            errors = rest_mm / size_mm - fitted
            targets = fitted + errors * huber_weights(errors, medians=_WILD_MEDIANS)[:, None]
            network = fit_network(network, inputs, targets, decay=self.weight_decay, steps=10)
            fitted = network(inputs)
        hidden, output = network.layers
        return Network((hidden, Layer(output.weights * size_mm, output.bias * size_mm)))


def familiarity(rows: np.ndarray, *, random_state: int | None) -> KernelExpansion:
    """A function that is 1 or more among `rows`, and falls to 0 away from them."""
    count = min(_GATE_CENTRES, len(np.unique(rows, axis=0)))
    centres = KMeans(count, random_state=random_state).fit(rows).cluster_centers_
    squared = cdist(rows, centres, "sqeuclidean")
    gamma = 0.5 / max(float(np.percentile(squared.min(axis=1), _OPEN_PERCENT)), 0.1)
    # Crowded centres share their weight, or the gate would reach farthest where data are densest.
    weights = 1 / np.exp(-gamma * cdist(centres, centres, "sqeuclidean")).sum(axis=1)
    weights /= np.percentile(np.exp(-gamma * squared) @ weights, 100 - _OPEN_PERCENT)
    return KernelExpansion(centres, weights[:, None], np.zeros(1), gamma)
