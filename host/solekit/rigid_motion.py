"""Least-squares rigid motions of points."""

import numpy as np

_WORST_FIT_MM = 10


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


def rebuild_hidden(seen_mm: np.ndarray, shape_mm: np.ndarray) -> np.ndarray:
    """Frames x markers x 3, with hidden markers carried along by three or more that fit a shape."""
    visible = ~np.isnan(seen_mm[:, :, 0])
    rebuilt_mm = seen_mm.copy()
    for pattern in np.unique(visible[(visible.sum(axis=1) >= 3) & ~visible.all(axis=1)], axis=0):
        frames = np.flatnonzero((visible == pattern).all(axis=1))
        moved_mm, local_mm = seen_mm[frames][:, pattern], shape_mm - shape_mm[pattern].mean(axis=0)
        if np.linalg.svd(local_mm[pattern], compute_uv=False)[1] < _WORST_FIT_MM:
            continue  # markers in a line leave the roll about it open
        fitted_mm = carry(shape_mm, shape_mm[pattern], moved_mm)
        good = np.linalg.norm(fitted_mm[:, pattern] - moved_mm, axis=2).max(axis=1) < _WORST_FIT_MM
        rebuilt_mm[np.ix_(frames[good], ~pattern)] = fitted_mm[good][:, ~pattern]
    return rebuilt_mm
