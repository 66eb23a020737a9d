"""A model as m2cgen expressions, in routines small enough for any compiler.

m2cgen's own assemblers are not used. They lack networks and pipelines, drop all outputs of a
forest but one, misread XGBoost, and nest sums until Python's stack overflows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from m2cgen import ast

from solekit_codegen.description import (
    LEAF,
    Affine,
    Function,
    Gated,
    KernelExpansion,
    Model,
    Network,
    TreeEnsemble,
)
from solekit_codegen.rewriting import used_outputs, with_outputs_mapped
from solekit_codegen.thresholds import without_input_map

_ROUTINE_SIZE = 600  # in numbers; compile time grows faster than a function's length
_JUST_BELOW_ZERO = -np.finfo(np.float32).smallest_subnormal


class Name(ast.NumExpr):
    """A variable, or an element of an array."""

    def __init__(self, text: str) -> None:
        self.text = text


class Single(ast.NumExpr):
    """A value rounded to float32, as trees see their inputs."""

    def __init__(self, expr: ast.Expr) -> None:
        self.expr = expr


@dataclass
class Routine:
    """Assignments that read the inputs `x` and the shared array `v`, and write to `v`."""

    assignments: list[tuple[Name, ast.Expr]] = field(default_factory=list)
    size: int = 0

    @property
    def variables(self) -> list[str]:
        """The local ones, which C must declare."""
        names = [target.text for target, _ in self.assignments]
        return [name for name in dict.fromkeys(names) if name.isidentifier()]


class Listing:
    """Routines that, run in order on a `v` of zeros, leave the outputs at its start.

    They read inputs that are already picked, and leave a classifier's scores as they are.
    """

    def __init__(self, model: Model) -> None:
        self.routines = [Routine()]
        self.n_values = 0
        self._model, self._mapped = model, None
        self._inputs: list[ast.Expr] = [Name(f"x[{i}]") for i in range(model.n_picks)]
        totals = self._reserve(model.n_outputs)[-model.n_scores :]
        for term in with_outputs_mapped(model.terms, model.output_map):
            function, outputs = used_outputs(term.term if isinstance(term, Gated) else term)
            targets = [totals[output] for output in outputs]
            if isinstance(term, Gated):
                self._add_gated(function, term.gate, targets)
            else:
                self._add(function, targets)

    def _reserve(self, count: int) -> list[Name]:
        self.n_values += count
        return [Name(f"v[{i}]") for i in range(self.n_values - count, self.n_values)]

    def _assign(self, target: Name, value: ast.Expr, size: int = 0) -> None:
        """`size` counts the numbers in `value`. A routine only ends before a value that has one."""
        if size and self.routines[-1].size > _ROUTINE_SIZE:
            self.routines.append(Routine())
        self.routines[-1].assignments.append((target, value))
        self.routines[-1].size += size

    def _keep(self, values: list[ast.Expr], size: int) -> list[ast.Expr]:
        names = self._reserve(len(values))
        for name, value in zip(names, values, strict=True):
            self._assign(name, value, size)
        return list(names)

    def _mapped_inputs(self) -> list[ast.Expr]:
        if self._mapped is None:
            values = list(_affine(self._model.input_map, self._inputs))
            unchanged = all(isinstance(value, Name) for value in values)
            self._mapped = values if unchanged else self._keep(values, len(self._inputs))
        return self._mapped

    def _add_gated(self, function: Function, gate: Function, targets: list[Name]) -> None:
        opening, *values = self._reserve(1 + len(targets))
        self._add(gate, [opening])
        self._assign(opening, _if(opening, ast.CompOpType.GT, 1, ast.NumVal(1), _relu(opening)))
        self._add(function, values)
        for target, value in zip(targets, values, strict=True):
            self._assign(target, _plus(target, _times(opening, value)))

    def _add(self, function: Function, targets: list[Name]) -> None:
        if isinstance(function, Network):
            self._add_network(function, targets)
            return
        if isinstance(function, KernelExpansion):
            self._add_kernels(function, targets)
        else:
            self._add_trees(function, targets)
        for target, bias in zip(targets, function.bias, strict=True):
            if bias:
                self._assign(target, _plus(target, ast.NumVal(bias)))

    def _add_network(self, network: Network, targets: list[Name]) -> None:
        values = self._mapped_inputs()
        for layer in network.layers:
            sums = list(_affine(Affine(layer.weights, layer.bias), values))
            if layer.activation == "relu":
                sums = self._keep(sums, len(values))
            values = self._keep([_ACTIVATIONS[layer.activation](s) for s in sums], len(values))
        for target, value in zip(targets, values, strict=True):
            self._assign(target, _plus(target, value))

    def _add_kernels(self, expansion: KernelExpansion, targets: list[Name]) -> None:
        used = np.flatnonzero(expansion.gamma)
        root_gamma = np.sqrt(np.take(expansion.gamma, used))
        mapped = self._mapped_inputs()
        scaled = [_times(mapped[i], ast.NumVal(r)) for i, r in zip(used, root_gamma, strict=True)]
        scaled = self._keep(scaled, 1)
        differences, kernel = [Name(f"d{i}") for i in used], Name("kernel")
        centres = expansion.centres[:, used] * root_gamma
        for centre, weights in zip(centres, expansion.weights, strict=True):
            for d, value, coordinate in zip(differences, scaled, centre, strict=True):
                self._assign(d, _minus(value, coordinate), used.size * (d is differences[0]))
            distance = _sum([_times(d, d) for d in differences])
            self._assign(kernel, ast.ExpExpr(_times(ast.NumVal(-1), distance)))
            for target, weight in zip(targets, weights, strict=True):
                self._assign(target, _plus(target, _times(ast.NumVal(weight), kernel)))

    def _add_trees(self, trees: TreeEnsemble, targets: list[Name]) -> None:
        if on_raw_inputs := without_input_map(trees, self._model.input_map):
            trees, inputs = on_raw_inputs, self._inputs
        else:
            inputs = self._keep([Single(value) for value in self._mapped_inputs()], 1)
        # A quarter of the way to the next float32, which no parser can round to the wrong side.
        threshold = trees.threshold.astype(float)
        threshold += np.spacing(np.abs(trees.threshold) / 2).astype(float) / 4

        def branch(node: int, values: np.ndarray) -> ast.Expr:
            if trees.feature[node] == LEAF:
                return ast.NumVal(values[node])
            left, right = branch(trees.left[node], values), branch(trees.right[node], values)
            value = inputs[trees.feature[node]]
            if trees.threshold[node] == _JUST_BELOW_ZERO:  # which a board may flush to zero
                return _if(value, ast.CompOpType.LT, 0, left, right)
            return _if(value, ast.CompOpType.LTE, threshold[node], left, right)

        for root, size in zip(trees.roots, np.bincount(trees.owners()), strict=True):
            for target, values in zip(targets, trees.value.T, strict=True):
                self._assign(target, _plus(target, branch(root, values)), size)


def _affine(affine: Affine, values: list[ast.Expr]) -> Iterator[ast.Expr]:
    for weights, bias in zip(affine.matrix.T, affine.bias, strict=True):
        parts = [
            value if weight == 1 else _times(value, ast.NumVal(weight))
            for value, weight in zip(values, weights, strict=True)
            if weight
        ]
        yield _sum([*parts, ast.NumVal(bias)] if bias or not parts else parts)


def _sum(parts: list[ast.Expr]) -> ast.Expr:
    """Balanced, so that the depth of m2cgen's recursion grows with the logarithm of the length."""
    half = len(parts) // 2
    return _plus(_sum(parts[:half]), _sum(parts[half:])) if half else parts[0]


def _plus(a: ast.Expr, b: ast.Expr) -> ast.Expr:
    return ast.BinNumExpr(a, b, ast.BinNumOpType.ADD)


def _minus(a: ast.Expr, b: float) -> ast.Expr:
    return ast.BinNumExpr(a, ast.NumVal(b), ast.BinNumOpType.SUB)


def _times(a: ast.Expr, b: ast.Expr) -> ast.Expr:
    return ast.BinNumExpr(a, b, ast.BinNumOpType.MUL)


def _if(a: ast.Expr, test: ast.CompOpType, b: float, then: ast.Expr, other: ast.Expr) -> ast.Expr:
    return ast.IfExpr(ast.CompExpr(a, ast.NumVal(b), test), then, other)


def _relu(a: ast.Expr) -> ast.Expr:
    # Asked this way round, a NaN stays a NaN.
    return _if(a, ast.CompOpType.LT, 0, ast.NumVal(0), a)


_ACTIVATIONS = {
    "identity": lambda a: a,
    "relu": _relu,
    "sigmoid": ast.SigmoidExpr,
    # Not every MicroPython has tanh, nor has the library that a native module is linked with.
    "tanh": lambda a: _minus(_times(ast.NumVal(2), ast.SigmoidExpr(_times(ast.NumVal(2), a))), 1),
}
