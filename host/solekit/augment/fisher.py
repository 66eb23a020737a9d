"""The space in which rows are made: Fisher's z for bounded columns, then standardised."""

from dataclasses import dataclass

import numpy as np

# The z of a value on its bound is infinite, so the interval is taken to be a little wider. Such
# a value then has a z of 2.3, and new rows that land beyond it come back exactly on the bound.
_SHRINK = 0.98


@dataclass(frozen=True, eq=False)
class FisherSpace:
    bounds: np.ndarray  # columns x (low, high); a column with one open end is only clipped
    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, bounds: np.ndarray) -> "FisherSpace":
        z = _to_z(rows, bounds)
        return cls(bounds, z.mean(axis=0), np.where(np.ptp(z, axis=0) > 0, z.std(axis=0), 0))

    def encode(self, rows: np.ndarray) -> np.ndarray:
        return (_to_z(rows, self.bounds) - self.mean) / np.where(self.sd > 0, self.sd, 1)

    def decode(self, points: np.ndarray) -> np.ndarray:
        """Rows within the bounds, wherever the points lie. A constant column stays constant."""
        rows = points * self.sd + self.mean
        bounded, middle, reach = _intervals(self.bounds)
        rows[:, bounded] = middle + reach * np.tanh(rows[:, bounded])
        return rows.clip(*self.bounds.T)


def _to_z(rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    z = rows.clip(*bounds.T)
    bounded, middle, reach = _intervals(bounds)
    z[:, bounded] = np.arctanh((z[:, bounded] - middle) / reach)
    return z


def _intervals(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which columns have two bounds, and the middle and half width of their widened intervals."""
    bounded = np.isfinite(bounds[:, 1] - bounds[:, 0])
    low, high = bounds[bounded].T
    return bounded, (low + high) / 2, (high - low) / 2 / _SHRINK
