"""PCA in front of trees, to the precision of a double.

XGBoost puts its thresholds on training values, so the last bit of a component decides branches.
Numbers of 60 bits are multiplied digit by digit, as on paper, and the sum is rounded to a float.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from solekit_codegen.description import Affine
from solekit_codegen.integer.stage import exponent_to_fit, records

DIGIT_BITS = 12
DIGITS = 5  # of an input or a weight
SUM_DIGITS = 2 * DIGITS + 1
DROPPED_BITS = 48  # of the sum: below what the inputs' own last bits are worth
_BITS = DIGITS * DIGIT_BITS
_HEADROOM = 256

_to_integers = np.vectorize(int, otypes=[object])


@dataclass(frozen=True, eq=False)
class ExactProjection:
    """`float32((trunc(x * 2 ** input_exponent) @ weights + bias) / 2 ** exponent)`."""

    template: ClassVar[str] = "projection"
    input_exponent: np.ndarray
    weights: np.ndarray  # (inputs, components), of Python's integers, as is `bias`
    bias: np.ndarray
    exponent: np.ndarray

    @property
    def n_outputs(self) -> int:
        return self.bias.size

    @property
    def scratch_values(self) -> int:
        return DIGITS * self.input_exponent.size + SUM_DIGITS

    @property
    def tables(self) -> dict[str, np.ndarray]:
        components = records(
            exponent=(self.exponent - DROPPED_BITS).astype(np.int16),
            bias=_digits(self.bias, SUM_DIGITS),
            weights=_digits(self.weights.T, DIGITS).reshape(self.n_outputs, -1),
        )
        return {"exponents": self.input_exponent.astype(np.int16), "components": components}

    def run(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = rows * 2.0**self.input_exponent
        fits = np.abs(scaled) < 2.0**_BITS
        sums = _to_integers(np.where(fits, scaled, 0)) @ self.weights + self.bias
        heads = np.vectorize(_head, otypes=[float])(sums)
        return (heads * 2.0**-self.exponent).astype(np.float32), np.all(fits, axis=1)


def exact_projection(input_map: Affine, rows: np.ndarray) -> ExactProjection:
    largest = np.abs(rows).max(axis=0)
    reach = _HEADROOM * np.where(largest, largest, 1)
    input_exponent = exponent_to_fit(reach.clip(2.0**-60), 1) + _BITS  # subnormals become zero
    weights = input_map.matrix * 2.0 ** -input_exponent[:, None]
    heaviest = np.maximum(np.abs(weights).max(axis=0) * 2.0**_BITS, np.abs(input_map.bias))
    exponent = exponent_to_fit(heaviest.clip(2.0**-50), 1) + 2 * _BITS - 1
    return ExactProjection(
        input_exponent,
        _to_integers(weights * 2.0**exponent),
        _to_integers(input_map.bias * 2.0**exponent),
        exponent,
    )


def _head(total: int) -> int:
    """`total` cut to 30 bits, of which the last says whether any were lost; it rounds the same."""
    kept = abs(total) >> DROPPED_BITS
    lost_bits = max(kept.bit_length() - 30, 0)
    head = kept >> lost_bits | (kept % (1 << lost_bits) > 0)
    return (head if total >= 0 else -head) << lost_bits + DROPPED_BITS


def _digits(numbers: np.ndarray, count: int) -> np.ndarray:
    """A new last axis of digits, lowest first, each with its number's sign."""
    digits = [np.abs(numbers) >> DIGIT_BITS * place & 2**DIGIT_BITS - 1 for place in range(count)]
    return (np.stack(digits, axis=-1) * np.sign(numbers)[..., None]).astype(np.int16)
