"""Which detected step a label belongs to."""

import numpy as np
import pandas as pd

from solekit.recordings import SIDES
from solekit.signals import nearest

MATCH_WITHIN_S = 0.05  # wide enough for labels from markers, and far less than a stride
UNMATCHED = -1


def match_labels(labels: pd.DataFrame, steps: pd.DataFrame) -> np.ndarray:
    """For each label of one recording, the position of its step in `steps`, or `UNMATCHED`."""
    matched = np.full(len(labels), UNMATCHED)
    label_s, step_s = labels["contact_time_s"].to_numpy(), steps["contact_time_s"].to_numpy()
    for side in SIDES:
        own_labels = np.flatnonzero(labels["side"] == side)
        own_steps = np.flatnonzero(steps["side"] == side)
        paired, partners = match_times(label_s[own_labels], step_s[own_steps])
        matched[own_labels[paired]] = own_steps[partners]
    return matched


def match_times(label_s: np.ndarray, step_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions in `label_s` and in the ascending `step_s`. A step goes to its nearest label."""
    if not len(step_s):
        return np.empty(0, int), np.empty(0, int)
    candidates = nearest(label_s, step_s)
    distance_s = np.abs(step_s[candidates] - label_s)
    close = np.argsort(distance_s, kind="stable")[: np.count_nonzero(distance_s <= MATCH_WITHIN_S)]
    partners, closest = np.unique(candidates[close], return_index=True)
    return close[closest], partners
