"""A layer of units: the kernel of networks, linear models and kernel expansions alike."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from solekit_codegen.description import Affine
from solekit_codegen.integer.curves import SEGMENT_BITS, Curve
from solekit_codegen.integer.rounding import rounded_together
from solekit_codegen.integer.stage import (
    SUM_LIMIT,
    TooNarrowError,
    Words,
    exponent_to_fit,
    multiply,
    records,
    rounded,
)

_MAX_UNSHIFTED_UNITS = 48  # more units than this would leave too few bits for each one's weight


@dataclass(frozen=True, eq=False)
class Units:
    """For each unit, `activation((bias + values @ weights) >> shift)`.

    With a `readout`, each unit is weighted and added to the outputs at once, and never stored.
    """

    template: ClassVar[str] = "units"
    words: Words
    weights: np.ndarray  # (inputs, units)
    bias: np.ndarray
    shift: int
    bias_shift: int = 0  # if not 0, each bias is a 16-bit number shifted left by this
    rectifies: bool = False
    saturates: bool = False  # a unit out of range becomes the lowest value, and is no failure
    curve: Curve | None = None
    fraction_bits: int = 0  # of the position on the curve
    readout: np.ndarray | None = None  # (units, outputs)
    readout_shift: int = 0

    @property
    def n_outputs(self) -> int:
        return (self.weights if self.readout is None else self.readout).shape[1]

    @property
    def scratch_values(self) -> int:
        return 0

    @property
    def tables(self) -> dict[str, np.ndarray]:
        weights = (self.weights.T + self.words.weight_offset).astype(np.int32)
        if not self.words.wide:  # in pairs, as Cortex-M4 multiplies two at a time
            weights = np.pad(weights, ((0, 0), (0, len(self.weights) % 2))).astype(np.uint16)
        bias = (self.bias >> self.bias_shift).astype(np.int16 if self.bias_shift else np.int32)
        fields = {"weights": weights, "bias": bias}
        if self.readout is not None:
            fields["readout"] = self.readout.astype(self.words.dtype)
        tables = {"units": records(**fields)}
        if self.curve:
            tables["curve"] = records(coefficients=self.curve.coefficients.astype(self.words.dtype))
        return tables

    def run(self, values: np.ndarray, start: np.ndarray | int = 0) -> tuple[np.ndarray, np.ndarray]:
        sums = (values @ self.weights >> self.words.product_shift) + self.bias + start
        units, in_range = self._activate(sums >> self.shift)
        if self.readout is None:
            return units, in_range
        outputs = [multiply(units, w, self.readout_shift).sum(axis=1) for w in self.readout.T]
        return np.column_stack(outputs), in_range

    def _activate(self, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.curve:
            return self.curve.run(sums, self.fraction_bits), np.ones(len(sums), bool)
        limit = 2**self.words.bits
        units = np.maximum(sums, 0) if self.rectifies else sums
        fits = (units >= -limit) & (units < limit)
        return np.where(fits, units, -limit), np.all(fits, axis=1) | self.saturates


def largest_scales(layer: Affine, words: Words) -> np.ndarray:
    """For each unit, the most integer steps to 1 with which no input can overflow its sum."""
    weights = np.abs(layer.weights)
    worst_sum = weights.sum(axis=0) * 2**words.bits + np.abs(layer.bias)
    heaviest = weights.max(axis=0) * 2**words.product_shift
    room = SUM_LIMIT - len(weights) * 2.0 ** (words.bits - words.product_shift - 1)
    return 1 / np.maximum(np.maximum(worst_sum / room, heaviest / words.weight_limit), 1e-100)


def scaled_units(
    layer: Affine,
    scale: np.ndarray | float,
    shift: int,
    words: Words,
    sample: np.ndarray | None = None,
) -> Units:
    """Units that give `layer(values) * scale / 2 ** shift`, rounded to suit a `sample` of those."""
    exact = layer.weights * scale * 2**words.product_shift
    weights, lost = rounded_together(exact, sample, words.weight_limit)
    bias = layer.bias * scale + lost / 2**words.product_shift
    return Units(words, weights, rounded(bias) + (1 << shift >> 1), shift)


def curve_position_bits(curve: Curve, largest_scale: float) -> int:
    """The most bits, below the segment's, of a sum whose scale may be `largest_scale`."""
    bits = int(exponent_to_fit(2**SEGMENT_BITS / curve.span, largest_scale))
    if bits < 0:
        raise TooNarrowError
    return min(bits, 30 - SEGMENT_BITS)


def on_curve(units: Units, curve: Curve, position_bits: int) -> Units:
    fraction_bits = min(position_bits, curve.max_fraction_bits)
    shift = position_bits - fraction_bits
    return replace(units, shift=shift, curve=curve, fraction_bits=fraction_bits)


def with_readout(
    units: Units, output: Affine, sample: np.ndarray | None = None
) -> tuple[Units, np.ndarray, np.ndarray, np.ndarray]:
    """`units` feeding `output`; then each sum's exponent, its bias, and the largest it can be."""
    words, weights = units.words, np.abs(output.weights)
    shift = words.product_shift
    if not words.wide and len(weights) > _MAX_UNSHIFTED_UNITS:
        shift = (len(weights) - 1).bit_length() - 1
    worst = weights.sum(axis=0) * 2**words.bits
    room = SUM_LIMIT - len(weights) * (2.0 ** (words.bits - shift - 1) + 1)
    exponent = np.minimum(
        exponent_to_fit(worst, room),
        exponent_to_fit(weights.max(axis=0) * 2**shift, 2**words.bits - 1),
    )
    scale = 2.0 ** (exponent + shift)
    readout, lost = rounded_together(output.weights * scale, sample, 2**words.bits - 1)
    largest = np.abs(readout).sum(axis=0) * 2.0 ** (words.bits - shift) + len(readout)
    units = replace(units, readout=readout, readout_shift=shift)
    return units, exponent, output.bias + lost / scale, largest
