"""What the host needs to know about the firmware's feature sets."""

from collections.abc import Container

import numpy as np

from solekit.errors import SolekitError
from solekit_device import fixed, step
from solekit_device.features import FEATURE_SETS, HEEL_UP_LOWEST_DEG, HEEL_UP_SHARE, features_named

# What a model makes of them: the angle, half the width of its 90% interval, and a score that is
# above 1 for a step unlike the training data.
OUTPUTS = ("fsa_deg", "half_width_deg", "novelty")


def feature_names(features: str) -> list[str]:
    if features not in FEATURE_SETS:
        raise SolekitError(f"No feature set is called '{features}'. Use {', '.join(FEATURE_SETS)}.")
    return list(features_named(features).names)


def landing_share_in(names: Container[str]) -> str | None:
    """Which of these columns is the forefoot's share of the landing, if any is."""
    sets = (features_named(name) for name in FEATURE_SETS)
    return next((name for each in sets if (name := each.names[each.landing_share]) in names), None)


def lowest_deg(low_deg: np.ndarray, landing_share: np.ndarray) -> np.ndarray:
    """The low end of an interval. Where the heel stayed up, it takes in any forefoot strike."""
    heel_up = landing_share > HEEL_UP_SHARE / fixed.ONE
    return np.where(heel_up, np.minimum(low_deg, HEEL_UP_LOWEST_DEG), low_deg)


def feature_bounds(features: str) -> np.ndarray:
    """The (low, high) that each feature can reach, by its definition."""
    by_prefix = {
        "peak_rfd_ratio": (0, np.inf),
        "ln_pct_peak_rfd": np.log([100 / step.MAX_SAMPLES, 100]),
        "time_to_fore": (0, 0.5),
        "time_to_total": (0, 0.5),
    }
    names = feature_names(features)
    return np.array([by_prefix.get(name.rpartition("_")[0], (0, 1)) for name in names], float)
