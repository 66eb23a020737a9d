"""Adding the terms' integer sums up to the model's float outputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from solekit_codegen.description import Model
from solekit_codegen.integer.probabilities import LINKS, Shares, Softmax
from solekit_codegen.integer.stage import (
    Chain,
    Stage,
    TooNarrowError,
    exponent_to_fit,
    multiply,
    rounded,
)

GATE_BITS = 30
_TOTAL_LIMIT = 0.99 * 2**30


@dataclass(frozen=True, eq=False)
class Gate:
    """`(sum >> shift) + bias`, in which `2 ** exponent` is fully open."""

    chain: Chain
    shift: int
    bias: int
    exponent: int

    def run(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums, in_range = self.chain.run(rows)
        opening = ((sums >> self.shift) + self.bias).clip(0, 1 << self.exponent)
        return opening << GATE_BITS - self.exponent, in_range


@dataclass(frozen=True, eq=False)
class Summand:
    """Adds `(sums >> shift) + bias`, times its gate, to the totals named by `outputs`.

    Behind a shut gate the chain is not run, so it does not matter if it would be out of range.
    """

    chain: Chain
    outputs: np.ndarray
    shift: np.ndarray
    bias: np.ndarray
    gate: Gate | None

    def run(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums, in_range = self.chain.run(rows)
        values = (sums >> self.shift) + self.bias
        if self.gate is None:
            return values, in_range
        opening, gate_in_range = self.gate.run(rows)
        in_range = gate_in_range & (in_range | (opening[:, 0] == 0))
        return multiply(values, opening, GATE_BITS), in_range


@dataclass(frozen=True, eq=False)
class Program:
    """Output i is `total[i] / 2 ** exponent[i]`. If a stage is out of range, all are NaN.

    A classifier's totals are its scores, which `link` turns into its outputs.
    """

    model: Model
    summands: tuple[Summand, ...]
    exponent: np.ndarray
    link: Softmax | Shares | None

    @property
    def chains(self) -> Iterator[Chain]:
        for summand in self.summands:
            if summand.gate:
                yield summand.gate.chain
            yield summand.chain

    @property
    def stages(self) -> list[Stage]:
        return [stage for chain in self.chains for stage in chain.stages]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The very bits that the generated code gives."""
        block = self.model.block_rows
        with np.errstate(invalid="ignore", over="ignore"):
            X = self.model.picked(X.astype(np.float32).astype(float))
            return np.vstack([self._block(X[at : at + block]) for at in range(0, len(X), block)])

    def _block(self, rows: np.ndarray) -> np.ndarray:
        totals = np.zeros((len(rows), self.model.n_scores), np.int64)
        in_range = np.ones(len(rows), bool)
        for summand in self.summands:
            values, fits = summand.run(rows)
            totals[:, summand.outputs] += values
            in_range &= fits
        exponent = self.link.exponent if self.link else self.exponent
        outputs = (self.link.run(totals) if self.link else totals) * 2.0**-exponent
        return np.where(in_range[:, None], outputs, np.nan).astype(np.float32)


def assemble(model: Model, terms: list[tuple[Chain, np.ndarray, Chain | None]]) -> Program:
    """The sum of `terms`, each a chain, the outputs that it feeds, and its gate."""
    largest = np.zeros(model.n_scores)
    for chain, outputs, _ in terms:
        largest[outputs] += _largest_value(chain)
    exponent = exponent_to_fit(largest, _TOTAL_LIMIT)
    for chain, outputs, _ in terms:
        exponent[outputs] = np.minimum(exponent[outputs], chain.exponent)
    link = None
    if model.classes:
        kind = LINKS[model.classes.link]
        exponent[:] = min(exponent.min(), kind.largest_score_exponent)
        if exponent[0] < 0:
            raise TooNarrowError
        link = kind(model.n_outputs, int(exponent[0]))
    summands = [
        Summand(chain, outputs, *_aligned(chain, exponent[outputs]), gate and _gate(gate))
        for chain, outputs, gate in terms
    ]
    return Program(model, tuple(summands), exponent, link)


def _gate(chain: Chain) -> Gate:
    exponent = exponent_to_fit(_largest_value(chain).clip(1), _TOTAL_LIMIT)
    exponent = np.minimum(exponent, chain.exponent)
    if exponent[0] < 0:
        raise TooNarrowError
    shift, bias = _aligned(chain, exponent)
    return Gate(chain, int(shift[0]), int(bias[0]), int(exponent[0]))


def _largest_value(chain: Chain) -> np.ndarray:
    return chain.largest_sum * 2.0**-chain.exponent + np.abs(chain.bias)


def _aligned(chain: Chain, exponent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shift and the bias that bring a chain's sums to `exponent`."""
    return np.minimum(chain.exponent - exponent, 31), rounded(chain.bias * 2.0**exponent)
