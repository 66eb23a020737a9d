"""tanh and exp, as polynomials over equal segments."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from solekit_codegen.integer.stage import Words, multiply, rounded

SEGMENT_BITS = 6

# (function, wide): the span outside which the function is flat, to within a word's last bit
_SPANS = {
    ("tanh", False): (-6.0, 6.0),
    ("tanh", True): (-10.0, 10.0),
    ("exp", False): (-11.0, 0.0),
    ("exp", True): (-21.0, 0.0),
}


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    words: Words
    start: float
    span: float
    amplitude: int  # the integer that stands for 1
    coefficients: np.ndarray  # (segments, degree + 1), the highest power first

    @property
    def max_fraction_bits(self) -> int:
        return 24 if self.words.wide else 15

    def run(self, position: np.ndarray, fraction_bits: int) -> np.ndarray:
        """The curve at `position`, which counts segments and has `fraction_bits` below them."""
        position = position.clip(0, (1 << SEGMENT_BITS + fraction_bits) - 1)
        segment, fraction = position >> fraction_bits, position & (1 << fraction_bits) - 1
        value, *lower = (column.take(segment) for column in self.coefficients.T)
        for coefficient in lower:
            if self.words.wide:
                value = coefficient + multiply(value, fraction, fraction_bits)
            else:
                value = coefficient + (value * fraction >> fraction_bits)
        return value


@cache
def fit_curve(name: str, words: Words) -> Curve:
    start, end = _SPANS[name, words.wide]
    amplitude = 2**words.bits - 64  # a polynomial overshoots a little
    degree = 5 if words.wide else 2
    # Interpolating at Chebyshev's points comes close to the smallest largest error.
    fractions = (chebyshev.chebpts1(degree + 1) + 1) / 2
    positions = np.arange(2**SEGMENT_BITS) + fractions[:, None]
    values = amplitude * getattr(np, name)(start + (end - start) * positions / 2**SEGMENT_BITS)
    coefficients = polynomial.polyfit(fractions, values, degree)
    if not words.wide:
        coefficients[:2] += 0.5  # narrow products are rounded down
    table = rounded(coefficients[::-1].T)
    if name == "exp":
        table[0, -1] = 0  # or thousands of distant centres would add up to something
    return Curve(name, words, start, end - start, amplitude, table)
