"""Float inputs to integers. Scales are powers of two, so a board needs no float arithmetic."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solekit_codegen.description import Affine
from solekit_codegen.integer.stage import (
    MAX_EXPONENT,
    TooNarrowError,
    Words,
    exponent_to_fit,
    records,
    rounded,
)

_SCALED_LIMIT = 2**29  # the kernels take a float apart into this many steps at most
_FREE_SHARE = 0.25  # an input's range grows until its rounding is this share of the typical one


@dataclass(frozen=True, eq=False)
class FixedInputs:
    """`(round(x * 2 ** exponent) - middle) << spare_bits`, with ties rounded away from zero."""

    template: ClassVar[str] = "inputs"
    words: Words
    exponent: np.ndarray
    middle: np.ndarray
    spare_bits: np.ndarray  # for inputs whose distance from zero leaves fewer steps than a word has
    saturates: bool  # a finite input out of range becomes the lowest value, and is no failure

    @property
    def n_outputs(self) -> int:
        return self.middle.size

    @property
    def suits_fpu(self) -> bool:
        """Whether one float addition can scale, round and centre each input exactly."""
        return not self.words.wide and bool(np.abs(self.middle).max() <= 2**21)

    @property
    def meaning(self) -> Affine:
        """The map from this stage's integers back to the inputs."""
        return Affine(2.0 ** -(self.exponent + self.spare_bits), self.middle * 2.0**-self.exponent)

    @property
    def scratch_values(self) -> int:
        return 0

    @property
    def tables(self) -> dict[str, np.ndarray]:
        formats = records(
            middle=self.middle.astype(np.int32),
            # The exponent field of a float of 2 ** 28 steps, which is the largest taken apart.
            largest_exponent=(155 - self.exponent).astype(np.uint16),
            spare_bits=self.spare_bits.astype(np.uint16),
        )
        return {"formats": formats}

    def run(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        limit = 2**self.words.bits
        steps = np.trunc(rows * 2.0**self.exponent + np.copysign(0.5, rows))
        values = (steps - self.middle) * 2.0**self.spare_bits
        fits = (values >= -limit) & (values < limit)
        allowed = np.isfinite(rows) if self.saturates else fits
        return np.where(fits, values, -limit).astype(np.int64), np.all(allowed, axis=1)


def fix_inputs(
    middle: np.ndarray, reach: np.ndarray, words: Words, *, saturates: bool = False
) -> FixedInputs:
    """The finest formats that cover `middle - reach` to `middle + reach`."""
    reach = np.minimum(reach, 2.0**MAX_EXPONENT)
    wanted = exponent_to_fit(reach, 2**words.bits)
    extent = np.abs(middle) + 2.0 ** (words.bits - wanted)
    exponent = np.minimum(wanted, exponent_to_fit(extent, _SCALED_LIMIT - 2))
    if (wanted - exponent >= words.bits).any():
        raise TooNarrowError
    return FixedInputs(
        words, exponent, rounded(middle * 2.0**exponent), wanted - exponent, saturates
    )


def fix_inputs_for(weights: np.ndarray, rows: np.ndarray, words: Words) -> FixedInputs:
    """Formats for inputs like `rows`, which `weights` (inputs, units) will multiply."""
    low, high = rows.min(axis=0), rows.max(axis=0)
    middle = (low + high) / 2
    reach = words.headroom * np.maximum((high - low) / 2, np.abs(middle) * 2.0**-16)
    # An input that hardly varied, or hardly matters, can have a far wider range for nothing.
    influence = np.linalg.norm(weights, axis=1)
    typical = np.mean(reach * influence) or 1.0
    with np.errstate(divide="ignore", over="ignore"):
        return fix_inputs(middle, np.maximum(reach, _FREE_SHARE * typical / influence), words)
