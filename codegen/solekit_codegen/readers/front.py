"""What a pipeline's transformers make of the model's inputs, one step after another."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from sklearn import config_context

from solekit_codegen.description import Affine, Model, Selection, Term
from solekit_codegen.errors import CodegenError

Scale = Callable[[np.ndarray], np.ndarray]
# A front's `picks` have a row for each column of a `Selection`, and these four numbers in it.
SOURCE, STAND_IN, MARKER, FLAGS = range(4)


@dataclass(frozen=True, eq=False)
class Front:
    """Columns that are `affine(selection(x))`.

    The last bit of a column can decide a tree's branch, so this also keeps the transformers' own
    arithmetic: `scale` takes each column from its input's value to its own, unless it is a mix.
    """

    n_inputs: int
    picks: np.ndarray
    affine: Affine
    scale: Scale
    missing_as: np.ndarray  # what a missing input has become in each column; NaN if still missing
    mixed: np.ndarray  # whether each column comes from several inputs

    @staticmethod
    def of_inputs(n_inputs: int, dtype: type[np.floating]) -> Front:
        """`dtype` is that of the rows, in which scikit-learn's transformers compute."""
        picks = picks_of(Selection.everything(int(n_inputs)))
        missing_as, mixed = np.full(n_inputs, np.nan, dtype), np.zeros(n_inputs, bool)
        identity = Affine.identity(n_inputs)
        return Front(int(n_inputs), picks, identity, np.asarray, missing_as, mixed)

    @property
    def n_columns(self) -> int:
        return self.affine.n_outputs

    @property
    def column_picks(self) -> np.ndarray:
        """The pick behind each column that is no mix."""
        return self.picks[np.abs(self.affine.matrix).argmax(axis=0)]

    def scaled(self, affine: Affine, transform: Callable[[np.ndarray], Any]) -> Front:
        """After a scaler, which computes `affine` with `transform`."""

        def ask(rows: np.ndarray) -> np.ndarray:
            with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
                return np.asarray(transform(rows.copy()))

        return replace(
            self,
            affine=self.affine.then(affine),
            scale=lambda rows: ask(self.scale(rows)),
            missing_as=ask(self.missing_as[None])[0],
        )

    def projected(self, affine: Affine) -> Front:
        missing_as = np.zeros(affine.n_outputs, self.missing_as.dtype)
        mixed = np.ones(affine.n_outputs, bool)
        return Front(
            self.n_inputs, self.picks, self.affine.then(affine), np.asarray, missing_as, mixed
        )

    def only(self, columns: np.ndarray) -> Front:
        if np.unique(columns).size < columns.size:
            return side_by_side([self.only(columns[[at]]) for at in range(columns.size)])

        def scale(rows: np.ndarray) -> np.ndarray:
            whole = np.zeros((len(rows), self.n_columns), rows.dtype)
            whole[:, columns] = rows
            return self.scale(whole)[:, columns]

        affine = Affine(self.affine.matrix[:, columns], self.affine.bias[columns])
        return Front(
            self.n_inputs, self.picks, affine, scale, self.missing_as[columns], self.mixed[columns]
        )

    def imputed(self, values: np.ndarray, marker: float) -> Front:
        """With `values` wherever a column is NaN or `marker`."""
        self.require_marker_followed(marker, "SimpleImputer(missing_values={})")
        columns = np.flatnonzero(np.isnan(self.missing_as))
        picks, weights = self.column_picks[columns], self.affine.matrix.copy()
        gains = weights[:, columns].sum(axis=0)
        picks[:, STAND_IN] = np.float32((values - self.affine.bias)[columns] / gains)
        picks[:, MARKER] = np.float32(marker)
        weights[:, columns] = 0
        weights = np.vstack([weights, np.eye(self.n_columns)[columns] * gains[:, None]])
        missing_as = self.missing_as.copy()
        missing_as[columns] = values[columns]
        return replace(
            self,
            picks=np.vstack([self.picks, picks]),
            affine=Affine(weights, self.affine.bias),
            missing_as=missing_as,
        )

    def flagged(self, marker: float) -> Front:
        """Each column as 1 where it is NaN or `marker`, and 0 elsewhere."""
        picks, size = self.column_picks, self.n_columns
        picks[:, STAND_IN:] = 1, np.float32(marker), 1
        missing_as = np.ones_like(self.missing_as)
        return Front(
            self.n_inputs, picks, Affine.identity(size), np.asarray, missing_as, self.mixed
        )

    def require_marker_followed(self, marker: float, setting: str) -> None:
        """A value that marks a missing one must be an input's own, and the only one."""
        if np.isnan(marker):
            return
        unmoved = self.affine(np.full(len(self.picks), marker)) == marker
        if not (unmoved & np.isnan(self.missing_as)).all():
            raise CodegenError(
                f"{setting.format(f'{marker:g}')} cannot be compiled behind a step that changes or "
                "imputes its columns. Mark missing values with NaN."
            )

    def model(self, *terms: Term) -> Model:
        """The sum of `terms`, which read this front's columns."""
        selection, input_map = compact(self.n_inputs, self.picks, self.affine)
        return Model.of(*terms, input_map=input_map, selection=selection)


def side_by_side(fronts: list[Front]) -> Front:
    ends = np.cumsum([front.n_columns for front in fronts])

    def scale(rows: np.ndarray) -> np.ndarray:
        parts = zip(fronts, np.hsplit(rows, ends[:-1]), strict=True)
        return np.hstack([front.scale(part) for front, part in parts])

    return Front(
        fronts[0].n_inputs,
        *joined([(front.picks, front.affine) for front in fronts]),
        scale,
        np.concatenate([front.missing_as for front in fronts]),
        np.concatenate([front.mixed for front in fronts]),
    )


def joined(parts: list[tuple[np.ndarray, Affine]]) -> tuple[np.ndarray, Affine]:
    """The picks and the map that give each part's columns, one after another."""
    used = [affine.matrix.any(axis=1) for _, affine in parts]
    weights = block_diag(*(a.matrix[rows] for (_, a), rows in zip(parts, used, strict=True)))
    picks = np.vstack([picks[rows] for (picks, _), rows in zip(parts, used, strict=True)])
    return picks, Affine(np.asarray(weights), np.concatenate([a.bias for _, a in parts]))


def compact(n_inputs: int, picks: np.ndarray, affine: Affine) -> tuple[Selection | None, Affine]:
    """The same columns, from picks that are all used and all different."""
    if affine.weights.ndim == 1 and selection_of(n_inputs, picks) is None:
        return None, affine
    picks, affine = joined([(picks, affine)])
    picks, numbers = distinct(picks)
    weights = np.zeros((len(picks), affine.n_outputs))
    np.add.at(weights, numbers, affine.weights)
    return selection_of(n_inputs, picks), Affine(weights, affine.bias)


def distinct(picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different picks, in the order of their inputs, and the number of each among them."""
    comparable = np.where(np.isnan(picks), np.inf, picks)
    _, firsts, numbers = np.unique(comparable, axis=0, return_index=True, return_inverse=True)
    return picks[firsts], numbers.ravel()


def picks_of(selection: Selection) -> np.ndarray:
    fields = selection.source, selection.stand_in, selection.marker, selection.flags
    return np.column_stack(fields).astype(float)


def selection_of(n_inputs: int, picks: np.ndarray) -> Selection | None:
    """None if the picks are the inputs as they are."""
    if np.array_equal(picks, picks_of(Selection.everything(n_inputs)), equal_nan=True):
        return None
    return Selection(n_inputs, *picks.T)
