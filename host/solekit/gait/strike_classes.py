"""Strike classes from the angle, at the boundaries of Altman and Davis 2012."""

import numpy as np

CLASSES = ("forefoot", "midfoot", "rearfoot")
FOREFOOT_BELOW_DEG = -1.6
REARFOOT_ABOVE_DEG = 8.0


def strike_class(fsa_deg: np.ndarray) -> np.ndarray:
    """The name of each angle's class, or an empty one where there is no angle."""
    index = (fsa_deg >= FOREFOOT_BELOW_DEG).astype(int) + (fsa_deg > REARFOOT_ABOVE_DEG)
    return np.where(np.isnan(fsa_deg), "", np.array(CLASSES)[index])
