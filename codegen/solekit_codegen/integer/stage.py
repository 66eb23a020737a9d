"""What all stages share: the word sizes, and the chain that they form."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import ArrayLike

from solekit_codegen.errors import CodegenError

SUM_LIMIT = 0.99 * 2**31  # the rest is room for the rounding of weights
MAX_EXPONENT = 90  # scales stay clear of float32's subnormals and infinities


class TooNarrowError(CodegenError):
    """A term's numbers span more than these words can hold."""

    def __init__(self) -> None:
        super().__init__(
            "The model's numbers span too many orders of magnitude for 32-bit integers. "
            "Scale its inputs and target, or use an m2cgen back end."
        )


@dataclass(frozen=True)
class Words:
    """The size of the values that pass between stages, and how much of it is kept spare."""

    wide: bool
    headroom: int  # inputs are followed this many times as far from their middle as any given row
    careful: bool = False  # a network's weights are rounded to suit those rows

    @property
    def bits(self) -> int:
        """A value lies in [-2 ** bits, 2 ** bits)."""
        return 30 if self.wide else 15

    @property
    def product_shift(self) -> int:
        """What a product is shifted right by, so that sums fit 32 bits."""
        return 30 if self.wide else 0

    @property
    def weight_offset(self) -> int:
        """Narrow weights are stored positive: neither Cortex-M0+ nor viper loads a sign cheaply."""
        return 0 if self.wide else 1 << 14

    @property
    def weight_limit(self) -> int:
        return (1 << 30 if self.wide else self.weight_offset) - 1

    @property
    def dtype(self) -> type[np.signedinteger]:
        return np.int32 if self.wide else np.int16


class Stage(Protocol):
    template: ClassVar[str]

    @property
    def n_outputs(self) -> int: ...

    @property
    def scratch_values(self) -> int:
        """How many values the generated code keeps on the way to its outputs."""
        ...

    @property
    def tables(self) -> dict[str, np.ndarray]: ...

    def run(self, values: np.ndarray, /) -> tuple[np.ndarray, np.ndarray]:
        """Each row's results, and whether the row stayed in range."""
        ...


@dataclass(frozen=True, eq=False)
class Chain:
    """Stages from float inputs to integer sums. The outputs are `sums / 2**exponent + bias`."""

    stages: tuple[Stage, ...]
    exponent: np.ndarray
    bias: np.ndarray
    largest_sum: np.ndarray  # no input at all takes a sum beyond this

    def run(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, in_range = rows, np.ones(len(rows), bool)
        for stage in self.stages:
            values, fits = stage.run(values)
            in_range &= fits
        return values, in_range


def multiply(a: np.ndarray, b: np.ndarray, shift: int) -> np.ndarray:
    """`a * b / 2 ** shift`, rounded."""
    return (a * b + (1 << shift >> 1)) >> shift


def rounded(values: ArrayLike) -> np.ndarray:
    return np.rint(values).astype(np.int64)


def exponent_to_fit(magnitude: ArrayLike, limit: ArrayLike) -> np.ndarray:
    """The largest e, up to `MAX_EXPONENT`, for which `magnitude * 2 ** e <= limit`."""
    with np.errstate(divide="ignore", over="ignore"):
        exponent = np.floor(np.log2(np.divide(limit, magnitude)))
    if not (exponent >= -MAX_EXPONENT).all():
        raise TooNarrowError
    return np.minimum(exponent, MAX_EXPONENT).astype(np.int64)


def records(**fields: np.ndarray) -> np.ndarray:
    """A table with one record for each row of the fields, laid out as a C compiler would."""
    layout = [(name, field.dtype, field.shape[1:]) for name, field in fields.items()]
    table = np.zeros(len(next(iter(fields.values()))), np.dtype(layout, align=True))
    for name, field in fields.items():
        table[name] = field
    return table
