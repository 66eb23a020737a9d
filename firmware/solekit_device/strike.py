"""The way from forces to a foot strike angle: resampler, detector, features, model."""

from array import array

from solekit_device.detector import StepDetector
from solekit_device.features import Features, features_named
from solekit_device.fixed import ONE
from solekit_device.messages import pack_step
from solekit_device.resampler import Resampler
from solekit_device.step import Step
from solekit_device.viper import TYPE_CHECKING, words

if TYPE_CHECKING:
    from collections.abc import Callable

    Listener = Callable[[Step], object]
    Predict = Callable[["array[float]", "array[float]"], object]


class StrikeMeter:
    """Measures the steps of any number of feet. The host uses it without a model.

    While a callback runs, `outputs` holds what the model made of its step: the angle, the
    half-width of its interval, and its novelty.
    """

    def __init__(
        self, period_us: int, feature_set: str, predict: "Predict | None" = None, outputs: int = 0
    ) -> None:
        self.period_us = period_us
        self.outputs = array("f", bytes(4 * outputs))
        self._predict = predict
        self._step = Step()
        self._feature_set = features_named(feature_set)
        self._values = words(len(self._feature_set.names))  # of the foot that was last heard of
        self._inputs = array("f", bytes(4 * len(self._values)))

    def follow(
        self, side: int, on_step: "Listener", on_angle: "Listener | None" = None
    ) -> Resampler:
        """Where to feed one foot's samples.

        `on_step` hears of every step once it is over. Before that, `on_angle` hears of each that
        has an angle, as soon as it is known: with the early features, while the foot is down.
        """
        features = self._feature_set(self._step, self.period_us)

        def measure(step: Step) -> None:
            features.measure()
            self._judge(features)
            if on_angle:
                on_angle(step)

        def conclude(step: Step) -> None:
            if step.has_forces():
                if features.early_samples:
                    self._judge(features)  # again, as the other foot may have landed since
                else:
                    measure(step)
            features.remember()
            on_step(step)

        detector = StepDetector(side, self.period_us, self._step, conclude)
        detector.announce_landings(features.early_samples, measure)
        return Resampler(self.period_us, detector)

    def message(self, step: Step) -> bytes:
        """The payload of a STEP message, for the step that `on_step` is hearing of."""
        return pack_step(step, self._values, self.outputs)

    def _judge(self, features: Features) -> None:
        self._values = values = features.values
        if self._predict:
            for index in range(len(values)):
                self._inputs[index] = values[index] / ONE  # exact in single precision
            self._predict(self._inputs, self.outputs)
