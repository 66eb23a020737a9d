"""Picking a model's inputs, and standing in for those that are missing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from solekit_codegen.description.checking import keep, require


@dataclass(frozen=True, eq=False)
class Selection:
    """Column j is `x[source[j]]`, or `stand_in[j]` where that is missing.

    A value is missing if it is NaN, or equal to `marker[j]`. A stand-in of NaN leaves it missing.
    A column that `flags` is 0 for every finite value that is there.

    This is also how trees send a missing value their own way: a split reads a copy of its input in
    which the stand-in is the lowest float, or the highest.
    """

    n_inputs: int
    source: np.ndarray  # (columns,), as are the rest
    stand_in: np.ndarray
    marker: np.ndarray
    flags: np.ndarray

    def __post_init__(self) -> None:
        require(type(self.n_inputs) is int and self.n_inputs > 0, self, "n_inputs is no count")
        source = keep(self, "source", (None,), np.int32)
        in_range = source.min() >= 0 and source.max() < self.n_inputs
        require(in_range, self, "a column picks an input that does not exist")
        keep(self, "stand_in", source.shape, np.float32, may_be_nan=True)
        keep(self, "marker", source.shape, np.float32, may_be_nan=True)
        keep(self, "flags", source.shape, np.uint8)

    @staticmethod
    def everything(n_inputs: int) -> Selection:
        none = np.full(n_inputs, np.nan)
        return Selection(n_inputs, np.arange(n_inputs), none, none, np.zeros(n_inputs))

    @property
    def n_outputs(self) -> int:
        return self.source.size

    @property
    def only_picks(self) -> bool:
        return bool(np.isnan([self.stand_in, self.marker]).all() and not self.flags.any())

    def __call__(self, x: np.ndarray) -> np.ndarray:
        picked = x[:, self.source]
        with np.errstate(over="ignore"):
            missing = np.isnan(picked) | (picked.astype(np.float32) == self.marker)
        present = np.where((self.flags != 0) & np.isfinite(picked), 0, picked)
        return np.where(missing, self.stand_in, present)
