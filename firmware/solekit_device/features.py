"""The feature sets, by the name that a model asks for."""

from solekit_device.moore import MooreFeatures

FEATURE_SETS = {"moore": MooreFeatures}
