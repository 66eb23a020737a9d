"""Choosing, for each term, the narrowest words that keep the model within its error budget."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from solekit_codegen.budget import Budget
from solekit_codegen.description import (
    Function,
    Gated,
    KernelExpansion,
    Model,
    Network,
    TreeEnsemble,
)
from solekit_codegen.integer.kernels import quantise_kernels
from solekit_codegen.integer.networks import quantise_network
from solekit_codegen.integer.probabilities import score_map
from solekit_codegen.integer.program import Program, assemble
from solekit_codegen.integer.stage import Chain, TooNarrowError, Words
from solekit_codegen.integer.trees import quantise_trees, quantise_votes
from solekit_codegen.rewriting import used_outputs, with_outputs_mapped

# From the cheapest to the most precise.
LADDER = (
    Words(wide=False, headroom=4),
    Words(wide=False, headroom=4, careful=True),
    _FOR_CLASSIFIERS := Words(wide=False, headroom=2, careful=True),  # whose logits are large
    Words(wide=True, headroom=64),
    Words(wide=True, headroom=4),
)
_PROBES = 1000
_SAFE_SHARE = 0.8  # of the budget; rows that were not measured may come out a little worse
_QUANTISERS = {
    Network: quantise_network,
    KernelExpansion: quantise_kernels,
    TreeEnsemble: quantise_trees,
}


@dataclass
class _Part:
    """A term or a gate, in the words chosen so far."""

    function: Function
    tolerance: np.ndarray  # the error in each output that would use up the budget
    wider: Iterator[Chain]
    chain: Chain


def quantise(model: Model, budget: Budget) -> tuple[Program, np.ndarray]:
    """The integer program, and its largest error in each output."""
    probes = _probes(budget.rows)
    expected, picked = model.predict(probes), model.picked(probes)
    if not (answered := np.isfinite(expected).all(axis=1)).all():  # one may have hit a marker
        probes, expected, picked = probes[answered], expected[answered], picked[answered]
    mapped, picked_rows = model.input_map(picked), model.picked(budget.rows)
    allowed = np.full(model.n_scores, budget.allowed.min()) if model.classes else budget.allowed

    def part(function: Function, tolerance: np.ndarray) -> _Part:
        ladder = _ladder(function, model, picked_rows)
        return _Part(function, tolerance, ladder, next(ladder))

    terms = []
    for term in with_outputs_mapped(model.terms, score_map(model)):
        function, outputs = used_outputs(term.term if isinstance(term, Gated) else term)
        tolerance, gate = allowed[outputs], None
        if isinstance(term, Gated):
            gated_size = np.abs(function(mapped)).max(axis=0).clip(1e-100)
            gate = part(term.gate, np.min(tolerance / gated_size, keepdims=True))
        terms.append((part(function, tolerance), outputs, gate))
    parts = [each for term, _, gate in terms for each in (term, gate) if each]

    while True:
        chains = [(term.chain, outputs, gate and gate.chain) for term, outputs, gate in terms]
        program = assemble(model, chains)
        safe = (np.abs(program.predict(probes) - expected) <= _SAFE_SHARE * budget.allowed).all()
        if not safe and _widen_worst(parts, picked, mapped):
            continue
        errors = budget.errors(program.predict(budget.rows))
        if (errors <= _SAFE_SHARE * budget.allowed).all() or not _widen_worst(
            parts, picked, mapped
        ):
            return program, errors


def narrowest_chains(model: Model) -> list[Chain]:
    """Chains with the shapes of the cheapest program, for when no rows are at hand."""
    rows = np.outer([-1, 1], np.ones(model.n_picks))
    summed = Model.of(*with_outputs_mapped(model.terms, score_map(model)))
    functions = [used_outputs(function)[0] for function in summed.functions]
    return [next(_ladder(function, model, rows)) for function in functions]


def _probes(rows: np.ndarray) -> np.ndarray:
    """Rows between and a little beyond the given ones, which stand in for those still to come."""
    random = np.random.default_rng(0)
    a, b = rows[random.integers(len(rows), size=(2, _PROBES))]
    probes = a + (b - a) * random.uniform(-0.25, 0.5, (_PROBES, 1))
    largest = np.finfo(np.float32).max
    return probes.clip(-largest, largest).astype(np.float32).astype(float)


def _ladder(function: Function, model: Model, rows: np.ndarray) -> Iterator[Chain]:
    """`function` in ever more precise words, leaving out those that cannot hold it at all."""
    if model.classes and model.classes.link == "shares" and isinstance(function, TreeEnsemble):
        yield from filter(None, [quantise_votes(function, model.input_map, rows)])
    # A linear term is cheap, and the one that people extrapolate with: it starts with more room.
    linear = isinstance(function, Network) and function.is_linear
    held = False
    for words in LADDER:
        if (linear and not words.wide) or (words.careful and not isinstance(function, Network)):
            continue
        if words is _FOR_CLASSIFIERS and not model.classes:
            continue
        with suppress(TooNarrowError):
            yield _QUANTISERS[type(function)](function, model.input_map, rows, words)
            held = True
    if not held:
        raise TooNarrowError


def _widen_worst(parts: list[_Part], probes: np.ndarray, mapped: np.ndarray) -> bool:
    """Give wider words to the part that errs most, of those that have any left."""

    def share_of_budget(part: _Part) -> float:
        sums, in_range = part.chain.run(probes[:200])
        values = sums * 2.0**-part.chain.exponent + part.chain.bias
        shares = np.abs(values - part.function(mapped[:200])) / part.tolerance
        return shares.max() if in_range.all() else np.inf

    for part in sorted(parts, key=share_of_budget, reverse=True):
        if wider := next(part.wider, None):
            part.chain = wider
            return True
    return False
