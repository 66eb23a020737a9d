"""Synthetic runners and lab trials with known truth, and the virtual board."""
