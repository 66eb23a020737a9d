"""Foot strike angle from insole forces: steps, training, and prediction."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from solekit.strike.model import OUTPUTS, StrikeModel, load_model, starter_model
    from solekit.strike.predict import predict_steps, with_angles

__all__ = ["OUTPUTS", "StrikeModel", "load_model", "predict_steps", "starter_model", "with_angles"]


def __getattr__(name: str) -> object:
    """Import on first use, as finding steps needs no model and no compiler."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "predict" if name in ("predict_steps", "with_angles") else "model"
    return getattr(import_module(f"{__name__}.{module}"), name)
