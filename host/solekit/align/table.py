"""The host's side of `solekit_device.pressure`: the same table, and the same bits, by numpy."""

from dataclasses import dataclass

import numpy as np

from solekit_device import pressure


@dataclass(frozen=True, eq=False)
class InputTable:
    """Integer weights that reduce a frame of cell forces to an aligner's inputs."""

    weights: np.ndarray  # (rows, cells): two rows of positions, then of forces, then of counts
    first_count_row: int
    active_cn: np.ndarray

    def __post_init__(self) -> None:
        rows, cells = self.weights.shape
        if not (
            self.weights.dtype.kind == self.active_cn.dtype.kind == "i"
            and self.active_cn.shape == (cells,)
            and self.active_cn.min() >= 0
            and np.abs(self.weights).max() <= pressure.WEIGHT_ONE
            and pressure.COP_ROWS <= self.first_count_row <= rows
            and cells <= pressure.MAX_CELLS
        ):
            raise ValueError("the table of weights is not one that a board can apply")

    def reduce(self, forces_n: np.ndarray) -> np.ndarray:
        """(frames, cells) to (frames, rows). NaN for a frame that is missing or under 20 N."""
        forces = to_centinewtons(forces_n)
        total = forces.sum(axis=1, keepdims=True)
        shift = np.frexp(total // pressure.MAX_SCALED_TOTAL)[1]  # the quotient's length in bits
        scaled = (forces + (1 << shift >> 1)) >> shift
        scaled_total = np.maximum(scaled.sum(axis=1, keepdims=True), 1)

        weights = self.weights.T.astype(float)  # exact at these sizes, and far faster
        sums = (scaled @ weights[:, : self.first_count_row]).astype(np.int64)
        inputs = np.hstack(
            [
                (sums[:, : pressure.COP_ROWS] + (scaled_total >> 1)) // scaled_total,
                sums[:, pressure.COP_ROWS :] >> (pressure.WEIGHT_BITS - shift),
                (forces > self.active_cn) @ weights[:, self.first_count_row :],
            ]
        )
        return np.where(total < pressure.MIN_TOTAL_CN, np.nan, inputs)

    def model_inputs(self, frames: np.ndarray) -> np.ndarray:
        """`reduce` for the cells' columns. Any further ones, the foot's tilts, pass through."""
        cells = self.weights.shape[1]
        return np.hstack([self.reduce(frames[:, :cells]), frames[:, cells:]])

    def to_words(self) -> np.ndarray:
        """The table as the firmware takes it."""
        rows, cells = self.weights.shape
        row, cell = np.nonzero(self.weights)
        sources = cell + cells * (row >= self.first_count_row)
        biased = self.weights[row, cell].astype(np.int64) + pressure.WEIGHT_ONE
        ends = pressure.HEADER_WORDS + cells + rows + np.count_nonzero(self.weights, 1).cumsum()
        header = (cells, rows, self.first_count_row)
        entries = biased << pressure.SOURCE_BITS | sources
        return np.concatenate([header, self.active_cn, ends, entries]).astype("<i4")


def to_centinewtons(forces_n: np.ndarray) -> np.ndarray:
    """Frames as a board gets them. One with a missing cell is all zeros, and so has no CoP."""
    forces_cn = np.rint(100 * np.asarray(forces_n, float))
    forces_cn[~np.isfinite(forces_cn).all(axis=1)] = 0
    return forces_cn.clip(0, pressure.MAX_CELL_CN).astype(np.int32)
