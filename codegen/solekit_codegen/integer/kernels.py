"""Kernel expansions, in integers.

With inputs u scaled so that gamma is the same for all, a centre c contributes
exp(u . c - |c|^2 / 2 - |u|^2 / 2). That is a layer of units whose sums all start at -|u|^2 / 2.
In integers the three parts cancel exactly.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from solekit_codegen.description import Affine, KernelExpansion
from solekit_codegen.integer.curves import SEGMENT_BITS, fit_curve
from solekit_codegen.integer.inputs import fix_inputs, fix_inputs_for
from solekit_codegen.integer.layers import (
    Units,
    curve_position_bits,
    largest_scales,
    on_curve,
    scaled_units,
    with_readout,
)
from solekit_codegen.integer.stage import (
    Chain,
    Stage,
    TooNarrowError,
    Words,
    multiply,
    rounded,
)

_MARGIN = 1.001  # for the rounding of the origin and of the centres


@dataclass(frozen=True, eq=False)
class KernelSum:
    """Stretch the values to u, then run `units`. Where |u| overflows, every kernel is zero."""

    template: ClassVar[str] = "kernels"
    stretch: np.ndarray  # each from 1 to 2, with `bits - 1` bits of fraction; 0 ignores an input
    units: Units

    @property
    def words(self) -> Words:
        return self.units.words

    @property
    def n_outputs(self) -> int:
        return self.units.n_outputs

    @property
    def scratch_values(self) -> int:
        return self.stretch.size

    @property
    def tables(self) -> dict[str, np.ndarray]:
        return {"stretch": self.stretch.astype(self.words.dtype), **self.units.tables}

    def run(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        limit = 2**self.words.bits
        u = multiply(values, self.stretch, self.words.bits - 1).clip(-limit, limit)
        norm = multiply(u, u, self.words.product_shift).sum(axis=1, keepdims=True)
        near = norm < 2**30
        sums, in_range = self.units.run(u * near, -(norm >> 1))
        return sums * near, in_range


class _Front(NamedTuple):
    """The stages that lead to u, and the centres in the same units."""

    stages: tuple[Stage, ...]
    stretch: np.ndarray
    centres: np.ndarray
    position_bits: int


def quantise_kernels(
    expansion: KernelExpansion, input_map: Affine, rows: np.ndarray, words: Words
) -> Chain:
    to_unit, centres = _with_unit_gamma(expansion, input_map)
    used = to_unit.weights != 0
    if (used.sum(axis=0) == 1).all() and (used.sum(axis=1) <= 1).all():
        front = _stretched(to_unit, centres, words)
    else:
        front = _projected(to_unit, centres, rows, words)
    curve, weights = fit_curve("exp", words), rounded(front.centres.T)
    half_norms = (weights * weights).sum(axis=0) >> words.product_shift + 1
    bias = (1 << SEGMENT_BITS + front.position_bits) - half_norms
    units = on_curve(Units(words, weights, bias, shift=0), curve, front.position_bits)
    gain = np.full(bias.size, 1 / curve.amplitude)
    if not words.wide:
        # A bias is cut to 16 bits, and its centre's weights make up for what the kernel loses.
        # As every bias is lowered, no sum passes the curve's end either.
        shift = max(int(np.abs(bias).max() + 2).bit_length() - 15, 1)
        units = replace(units, bias=bias - 2 >> shift << shift, bias_shift=shift)
        gain *= np.exp((bias - units.bias) * curve.span / 2 ** (SEGMENT_BITS + front.position_bits))
    output = Affine(expansion.weights * gain[:, None], expansion.bias)
    units, exponent, output_bias, largest = with_readout(units, output)
    return Chain((*front.stages, KernelSum(front.stretch, units)), exponent, output_bias, largest)


def _with_unit_gamma(expansion: KernelExpansion, input_map: Affine) -> tuple[Affine, np.ndarray]:
    """A map to where gamma is 1 and the centres surround the origin, and the centres there."""
    root_gamma = np.diag(np.sqrt(expansion.gamma))
    root_gamma = root_gamma[:, root_gamma.any(axis=0)]
    centres = expansion.centres @ root_gamma
    origins = centres.mean(axis=0), (centres.min(axis=0) + centres.max(axis=0)) / 2
    origin = min(origins, key=lambda origin: np.linalg.norm(centres - origin, axis=1).max())
    return input_map.then(Affine(root_gamma, -origin)), centres - origin


def _scale(centres: np.ndarray, words: Words, at_most: float = np.inf) -> tuple[float, int]:
    """The integer steps to 1 in u, and the bits that this gives a position within a segment."""
    curve = fit_curve("exp", words)
    beyond_every_centre = np.linalg.norm(centres, axis=1).max() + np.sqrt(curve.span)
    heaviest = max(np.abs(centres).max(), 1.0)
    largest = min(2**words.bits / beyond_every_centre, words.weight_limit / heaviest, at_most)
    divisor = 2 ** (words.product_shift + 1)  # the sums' scale is that of u, squared, over this
    position_bits = curve_position_bits(curve, (largest / _MARGIN) ** 2 / divisor)
    return np.sqrt(divisor * 2 ** (SEGMENT_BITS + position_bits) / curve.span), position_bits


def _stretched(to_unit: Affine, centres: np.ndarray, words: Words) -> _Front:
    """Each input is only scaled. One that is out of range is then far from every centre."""
    scale, position_bits = _scale(centres, words)
    gain = np.abs(to_unit.weights).sum(axis=1)
    to_inputs = (to_unit.weights / np.where(gain, gain, 1)[:, None] ** 2).T
    with np.errstate(divide="ignore"):
        reach = 2**words.bits / (scale * gain)
    inputs = fix_inputs(-to_unit.bias @ to_inputs, reach, words, saturates=True)
    step, one = inputs.meaning.weights, 2 ** (words.bits - 1)
    stretch = rounded(step * gain * scale * one)
    if stretch.max() > 2 * one:
        raise TooNarrowError
    stretch = np.minimum(stretch, 2 * one - 1)
    from_middle = (centres - to_unit.bias) @ to_inputs - inputs.meaning.bias
    return _Front((inputs,), stretch, from_middle / step * stretch / one, position_bits)


def _projected(to_unit: Affine, centres: np.ndarray, rows: np.ndarray, words: Words) -> _Front:
    """The inputs are mixed, as by PCA, in a layer of their own."""
    inputs = fix_inputs_for(to_unit.weights, rows, words)
    projection = inputs.meaning.then(to_unit)
    largest = largest_scales(projection, words).min()
    scale, position_bits = _scale(centres, words, at_most=largest)
    shift = min(int(np.log2(largest / scale)), 24)
    layer = replace(scaled_units(projection, scale * 2**shift, shift, words), saturates=True)
    unstretched = np.full(layer.n_outputs, 2 ** (words.bits - 1))
    return _Front((inputs, layer), unstretched, centres * scale, position_bits)
