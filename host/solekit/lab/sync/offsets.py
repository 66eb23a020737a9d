"""The offset at which several pairs of signals match best, for work that is not periodic."""

from collections.abc import Iterable

import numpy as np

from solekit.recordings import Floats
from solekit.signals import shifted_correlations

GRID_HZ = 100
LEAST_LEAD = 2.0  # how much more a rival offset must leave unexplained

_DISTINCT_S = 0.15  # offsets closer than this are one match


def grid(time_s: Floats) -> Floats:
    return np.arange(time_s.min(), time_s.max(), 1 / GRID_HZ)


def clear_offset_s(
    pairs: Iterable[tuple[Floats, Floats]],
    starts_apart_s: float,
    *,
    least_overlap: float,
    least_lead: float = LEAST_LEAD,
) -> float | None:
    """Insole time minus lab time, unless another offset fits nearly as well.

    Each pair is an insole's signal and the lab's that rises with it, each on its device's `grid`.
    The insole's grid starts at a time that is `starts_apart_s` more than the lab's. Offsets
    at which they share under `least_overlap` of the most that they can are passed over.
    """
    from scipy.signal import find_peaks  # slow to import

    unexplained, lab_samples = [], 0
    for worn, lab in pairs:
        (r,) = shifted_correlations(lab, [worn], least_overlap=least_overlap, least_samples=25)
        lab_samples = len(lab)
        if r.any():
            unexplained.append(1.0001 - r.clip(0, 1) ** 2)
    if not unexplained:
        return None
    misfit = np.log(unexplained).mean(axis=0)
    dips, _ = find_peaks(-misfit, distance=_DISTINCT_S * GRID_HZ)
    dips = dips[np.argsort(misfit[dips])]
    rival = misfit[dips[1]] if len(dips) > 1 else 0.0
    if not len(dips) or rival - misfit[dips[0]] < np.log(least_lead):
        return None
    before, at, after = np.exp(misfit[dips[0] - 1 : dips[0] + 2])
    shift = dips[0] - (lab_samples - 1) + (before - after) / (2 * (before - 2 * at + after))
    return float(starts_apart_s + shift / GRID_HZ)
