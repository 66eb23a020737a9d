"""Vectors of three integers. A unit vector has the length UNIT. Nothing here allocates."""

from solekit_device.viper import TYPE_CHECKING, const, micropython

if TYPE_CHECKING:
    from array import array
    from typing import TypeAlias

    Vector: TypeAlias = "array[int]"

UNIT = const(1 << 14)


def dot(vector: "Vector", unit: "Vector") -> int:
    """Of a vector no longer than 65,000 with a unit vector."""
    return (vector[0] * unit[0] + vector[1] * unit[1] + vector[2] * unit[2]) >> 14


def cross(result: "Vector", a: "Vector", b: "Vector") -> None:
    """Of two unit vectors."""
    result[0] = (a[1] * b[2] - a[2] * b[1]) >> 14
    result[1] = (a[2] * b[0] - a[0] * b[2]) >> 14
    result[2] = (a[0] * b[1] - a[1] * b[0]) >> 14


def approach(mean: "Vector", latest: "Vector", count: int) -> None:
    """Update the mean of `count` vectors. A count of 1 copies."""
    for axis in range(3):
        mean[axis] += (latest[axis] - mean[axis]) // count


def normalise(vector: "Vector") -> int:
    """Make it a unit vector, unless it is zero. Gives the length that it had."""
    shift = 0
    while max(abs(vector[0]), abs(vector[1]), abs(vector[2])) >> shift >= UNIT:
        shift += 1
    squares = 0
    for axis in range(3):
        vector[axis] >>= shift
        squares += vector[axis] * vector[axis]
    length = square_root(squares)
    for axis in range(3 if length else 0):
        vector[axis] = (vector[axis] << 14) // length
    return length << shift


@micropython.viper
def square_root(number: int) -> int:
    """Rounded down, of a number below 2 ** 30."""
    root = 0
    bit = 1 << 14
    while bit:
        if (root + bit) * (root + bit) <= number:
            root += bit
        bit >>= 1
    return root


@micropython.viper
def arcsine_cdeg(sine: int) -> int:
    """In hundredths of a degree, of a sine in UNITs. Within 0.1 degrees up to 45."""
    square = sine * sine >> 14
    series = 731 + (square * 850 >> 14)  # the last is fitted, to stand in for all further terms
    series = 1_229 + (square * series >> 14)
    series = 2_731 + (square * series >> 14)
    return (sine + ((sine * square >> 14) * series >> 14)) * 5_730 >> 14
