"""Foot strike angle from insole forces: steps, training, and prediction."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from solekit.gait.angles import with_angles
    from solekit.strike.model import OUTPUTS, StrikeModel, load_model, starter_model
    from solekit.strike.predict import predict_steps

__all__ = ["OUTPUTS", "StrikeModel", "load_model", "predict_steps", "starter_model", "with_angles"]


def __getattr__(name: str) -> object:
    """Import on first use, as finding steps needs no model and no compiler."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = {"predict_steps": "strike.predict", "with_angles": "gait.angles"}
    module = homes.get(name, "strike.model")
    return getattr(import_module(f"solekit.{module}"), name)
