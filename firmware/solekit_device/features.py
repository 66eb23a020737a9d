"""The feature sets, by the name that a model asks for."""

from solekit_device.viper import TYPE_CHECKING, const, words

if TYPE_CHECKING:
    from solekit_device.step import Step

FEATURE_SETS = ("onset", "early", "moore")  # each is the module of that name

# Where the forefoot takes more of the landing than this, in `fixed.ONE`s, the heel stayed up. Then
# pressure cannot tell how steep the landing was: on real insoles it lay between -24 and 0 degrees.
HEEL_UP_SHARE = const(15_565)  # 95%
HEEL_UP_LOWEST_DEG = const(-25)


class Features:
    """One foot's features. `measure` fills `values` in the order of `names`, in `fixed.ONE`s."""

    names: "tuple[str, ...]"
    landing_share: int  # the index of the forefoot's share of the landing
    early_samples = 0  # if not zero, `measure` is due this many samples into a contact

    def __init__(self, step: "Step", period_us: int) -> None:
        self._step = step
        self._period_us = period_us
        self.values = words(len(self.names))

    def measure(self) -> None:
        raise NotImplementedError

    def remember(self) -> None:
        """Take note of a step that is over, for the sake of the next."""


def features_named(name: str) -> "type[Features]":
    """Imports only the set that is asked for, as code takes up a board's heap."""
    if name == "onset":
        from solekit_device.onset import OnsetFeatures

        return OnsetFeatures
    if name == "early":
        from solekit_device.early import EarlyFeatures

        return EarlyFeatures
    if name == "moore":
        from solekit_device.moore import MooreFeatures

        return MooreFeatures
    raise ValueError(name)
