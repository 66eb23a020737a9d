"""Least-squares rigid motions of points."""

import numpy as np


def best_rotation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The R, never a reflection, for which `source @ R` is nearest to `target`, by SVD.

    Both are centred (points, dimensions); `target` may be a stack of such.
    """
    left, _, right = np.linalg.svd(source.T @ target)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def carry(points: np.ndarray, cluster: np.ndarray, moved_cluster: np.ndarray) -> np.ndarray:
    """Where `points` go, in each frame, if they move rigidly with `cluster`."""
    carried = np.full((len(moved_cluster), *points.shape), np.nan)
    whole = np.isfinite(moved_cluster).all(axis=(1, 2))
    centre, moved_centre = cluster.mean(axis=0), moved_cluster[whole].mean(axis=1, keepdims=True)
    rotation = best_rotation(cluster - centre, moved_cluster[whole] - moved_centre)
    carried[whole] = (points - centre) @ rotation + moved_centre
    return carried
