"""MFNN1 to MFNN4: a feed-forward network with one sigmoid layer, on one of four input sets."""

from collections.abc import Sequence

import numpy as np

from solekit.align import inputs as input_sets
from solekit.align.base import MappingAligner
from solekit.align.blocks import rms_distance, time_blocks
from solekit.align.inputs import InputSet
from solekit.align.insole import Insole
from solekit.align.network import fit_network, random_network
from solekit_codegen.description import Affine, Model

INPUT_SETS = {
    1: input_sets.principal_components,
    2: input_sets.totals,
    3: input_sets.regional_activity,
    4: input_sets.regional_forces,
}
HIDDEN_SIZES = tuple(range(3, 21))
WEIGHT_DECAY = 1e-3  # Kim and Nussbaum name none; without it, weights fit the noise


class MfnnAligner(MappingAligner):
    """Tries each of `hidden_sizes`, and keeps the best on blocks of time that it was not fitted to.

    That network, of `hidden_units_`, is then trained on with all the frames.
    """

    def __init__(
        self,
        insole: Insole,
        *,
        input_set: int = 3,
        hidden_sizes: Sequence[int] = HIDDEN_SIZES,
        kinematics: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.insole = insole
        self.input_set = input_set
        self.hidden_sizes = hidden_sizes
        self.kinematics = kinematics
        self.random_state = random_state

    def _input_set(self, forces_n: np.ndarray) -> InputSet:
        return INPUT_SETS[self.input_set](self.insole, forces_n)

    def _fit_model(self, inputs: np.ndarray, cop_mm: np.ndarray) -> Model:
        input_map, output_map = standardising_maps(inputs, cop_mm)
        inputs, targets = input_map(inputs), (cop_mm - output_map.bias) / output_map.weights
        fit, score = next(time_blocks(len(inputs)))
        rng = np.random.default_rng(self.random_state)
        starts = [random_network(inputs.shape[1], units, 2, rng) for units in self.hidden_sizes]
        best = min(
            (fit_network(start, inputs[fit], targets[fit], decay=WEIGHT_DECAY) for start in starts),
            key=lambda network: rms_distance(output_map(network(inputs[score])), cop_mm[score]),
        )
        self.hidden_units_ = best.layers[0].bias.size
        network = fit_network(best, inputs, targets, decay=WEIGHT_DECAY, steps=80)
        return Model.of(network, input_map=input_map, output_map=output_map)


def standardising_maps(inputs: np.ndarray, cop_mm: np.ndarray) -> tuple[Affine, Affine]:
    """The map to standardised inputs, and that from standardised outputs.

    An input that hardly varied in training, such as a region that was seldom loaded, is not
    blown up to the size of the others.
    """
    input_map = Affine.standardising(inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.05))
    return input_map, Affine(np.maximum(cop_mm.std(axis=0), 1.0), cop_mm.mean(axis=0))
