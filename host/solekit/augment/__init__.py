"""Making new steps from real ones: section 2.3 of Schranz et al. 2024, and its chains."""

from solekit.augment.base import MAX_RATIO, Augmented, Augmenter
from solekit.augment.names import AUGMENTERS, make_augmenter, needs_copies, stage_names

__all__ = [
    "AUGMENTERS",
    "MAX_RATIO",
    "Augmented",
    "Augmenter",
    "make_augmenter",
    "needs_copies",
    "stage_names",
]
