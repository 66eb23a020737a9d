"""Foot strike angle from insole forces: steps, training, and prediction."""
