"""Checks with which each part of a model makes itself sound."""

from __future__ import annotations

from types import UnionType

import numpy as np
from numpy.typing import DTypeLike

from solekit_codegen.errors import CodegenError


def require(holds: bool | np.bool_, part: object, problem: str) -> None:
    if not holds:
        raise CodegenError(f"Invalid {type(part).__name__}: {problem}.")


def keep(
    part: object,
    name: str,
    shape: tuple[int | None, ...],
    dtype: DTypeLike = np.float64,
    *,
    may_be_nan: bool = False,
) -> np.ndarray:
    """Replace a field by a checked, read-only copy. `None` in `shape` is any length but zero."""
    given = np.asarray(getattr(part, name))
    require(given.dtype.kind in "iuf", part, f"{name} must hold numbers")
    fits = given.ndim == len(shape) and all(
        length == wanted if wanted else length > 0
        for length, wanted in zip(given.shape, shape, strict=True)
    )
    require(fits, part, f"{name} has shape {given.shape}, not {shape}".replace("None", "n"))
    sound = ~np.isinf(given) if may_be_nan else np.isfinite(given)
    require(sound.all(), part, f"{name} holds a NaN or an infinity")
    with np.errstate(over="ignore", invalid="ignore"):
        kept = np.array(given, dtype, order="C")
    require(np.array_equal(kept, given, equal_nan=may_be_nan), part, f"{name} must be {kept.dtype}")
    kept.flags.writeable = False
    object.__setattr__(part, name, kept)
    return kept


def keep_parts(part: object, name: str, kind: type | UnionType) -> None:
    parts = getattr(part, name)
    sound = isinstance(parts, tuple | list) and all(isinstance(each, kind) for each in parts)
    require(sound and len(parts) > 0, part, f"{name} must be a list of one or more {name}")
    object.__setattr__(part, name, tuple(parts))
