"""Foot strike angle from insole forces: steps, training, and prediction."""

from solekit.strike.model import OUTPUTS, StrikeModel, load_model, starter_model
from solekit.strike.predict import predict_steps, with_angles

__all__ = ["OUTPUTS", "StrikeModel", "load_model", "predict_steps", "starter_model", "with_angles"]
