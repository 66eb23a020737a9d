"""Fewer rows, where more would cost time and teach nothing."""

import numpy as np


def sample_rows(available: int, wanted: int, seed: int) -> np.ndarray:
    """The indices of at most `wanted` rows, in order."""
    return np.sort(np.random.default_rng(seed).permutation(available)[:wanted])
