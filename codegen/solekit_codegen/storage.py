"""A model as a JSON structure and named arrays, and back, without loss.

Users keep these files for good. So a kind's name and fields never change, and a field added later
is None for the old meaning, and is then left out, so that older models keep their hashes.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from solekit_codegen.description import (
    Affine,
    Classes,
    Gated,
    KernelExpansion,
    Layer,
    Model,
    Network,
    Selection,
    TreeEnsemble,
)
from solekit_codegen.errors import CodegenError

_KINDS = {
    "model": Model,
    "affine": Affine,
    "layer": Layer,
    "network": Network,
    "kernel_expansion": KernelExpansion,
    "tree_ensemble": TreeEnsemble,
    "gated": Gated,
    "selection": Selection,
    "classes": Classes,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


def to_stored(model: Model, *, prefix: str = "model") -> tuple[dict, dict[str, np.ndarray]]:
    """The structure, in which `{"array": name}` stands for an array, and the arrays by name.

    Names start with `prefix`, so that several models can share a file.
    """
    arrays: dict[str, np.ndarray] = {}

    def store(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[path] = value
            return {"array": path}
        if isinstance(value, tuple):
            return [store(each, f"{path}.{index}") for index, each in enumerate(value)]
        if type(value) not in _KIND_NAMES:
            return value
        names = [field.name for field in fields(value) if getattr(value, field.name) is not None]
        parts = {name: store(getattr(value, name), f"{path}.{name}") for name in names}
        return {"kind": _KIND_NAMES[type(value)], **parts}

    return store(model, prefix), arrays


def from_stored(structure: Any, arrays: Mapping[str, np.ndarray]) -> Model:
    """Rebuild a model, checking every part of it."""

    def load(value: Any) -> Any:
        if isinstance(value, list):
            return [load(each) for each in value]
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return arrays[value["array"]]
        if value["kind"] not in _KINDS:
            raise CodegenError(
                f"The model has a part of the unknown kind {value['kind']!r}. Update solekit."
            )
        parts = {name: load(part) for name, part in value.items() if name != "kind"}
        return _KINDS[value["kind"]](**parts)

    try:
        model = load(structure)
    except KeyError as missing:
        raise CodegenError(f"The stored model lacks {missing}.") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise CodegenError(f"The stored model is damaged or too new: {error}.") from None
    if not isinstance(model, Model):
        raise CodegenError("What is stored is not a model.")
    return model
