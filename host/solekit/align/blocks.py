"""Validation on blocks of time. Neighbouring frames are near copies, so a shuffle would cheat."""

from collections.abc import Iterator

import numpy as np

_FOLDS = 3
_BLOCKS = 9  # so each fold holds out a part of the start, the middle and the end
_MARGIN_FRAC = 0.05  # of a block, on either side, that is neither fitted nor scored


def time_blocks(frames: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of the frames to fit and to score, for each of three folds."""
    block, within = np.divmod((np.arange(frames) + 0.5) * _BLOCKS / frames, 1)
    inner = np.abs(within - 0.5) < 0.5 - _MARGIN_FRAC
    for fold in range(_FOLDS):
        held_out = block % _FOLDS == (fold + 1) % _FOLDS  # the first has no block at either end
        yield ~held_out, held_out & inner


def rms_distance(predicted: np.ndarray, actual: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.sum((predicted - actual) ** 2, axis=1))))
