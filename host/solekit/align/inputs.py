"""What an aligner is told about a frame: the insole's CoP, and Kim and Nussbaum's other inputs."""

from dataclasses import dataclass

import numpy as np

from solekit.align.insole import Insole
from solekit.align.table import InputTable
from solekit.recordings import GRAVITY_M_S2
from solekit_codegen.description import Affine
from solekit_device.pressure import WEIGHT_ONE

_STEPS_PER_MM = 64  # so positions within 256 mm of the insole's middle fit the table
_EXPLAINED_VARIANCE = 0.9
_MOST_COMPONENTS = 30  # more would be the noise of a large grid of cells


@dataclass(frozen=True, eq=False)
class InputSet:
    """A table, and the map from its whole numbers to physical units.

    Those are millimetres for the CoP, half the body's weight for forces, and ratios of cells.
    """

    table: InputTable
    to_units: Affine


def cop_only(insole: Insole, forces_n: np.ndarray) -> InputSet:
    """RIGID's inputs."""
    return _with_cop(insole, forces=[], active=[])


def principal_components(insole: Insole, forces_n: np.ndarray) -> InputSet:
    """MFNN1's: the first principal components that explain over 90% of the variance."""
    centred = forces_n - forces_n.mean(axis=0)
    variances, components = np.linalg.eigh(centred.T @ centred)
    explained = variances[::-1].cumsum()
    count = 1 + np.count_nonzero(explained[:-1] <= _EXPLAINED_VARIANCE * explained[-1])
    return _with_cop(
        insole, forces=list(components.T[::-1][: min(count, _MOST_COMPONENTS)]), active=[]
    )


def totals(insole: Insole, forces_n: np.ndarray) -> InputSet:
    """MFNN2's: the total force, and the ratio of active cells."""
    whole = insole.regions.sum(axis=0)
    return _with_cop(insole, forces=[whole], active=[whole])


def regional_activity(insole: Insole, forces_n: np.ndarray) -> InputSet:
    """MFNN3's: the total force, and the ratio of active cells in each region."""
    return _with_cop(insole, forces=[insole.regions.sum(axis=0)], active=list(insole.regions))


def regional_forces(insole: Insole, forces_n: np.ndarray) -> InputSet:
    """MFNN4's: the force and the ratio of active cells in each region."""
    return _with_cop(insole, forces=list(insole.regions), active=list(insole.regions))


def _with_cop(insole: Insole, *, forces: list[np.ndarray], active: list[np.ndarray]) -> InputSet:
    """The CoP, the weighted sums of force `forces`, and the active ratio of each of `active`."""
    middle_mm = np.array([insole.length_mm / 2, 0])
    positions = (insole.positions_mm - middle_mm).T * _STEPS_PER_MM
    weights = np.vstack([positions, *(row * WEIGHT_ONE for row in forces), *active])
    table = InputTable(
        weights=np.rint(weights).astype(np.int32),
        first_count_row=2 + len(forces),
        active_cn=np.rint(100 * insole.active_n).astype(np.int32),
    )
    half_weight_cn = 100 * GRAVITY_M_S2 * insole.body_mass_kg / 2
    units = [_STEPS_PER_MM] * 2 + [half_weight_cn] * len(forces) + [row.sum() for row in active]
    return InputSet(table, Affine(1 / np.array(units), np.pad(middle_mm, (0, len(units) - 2))))
