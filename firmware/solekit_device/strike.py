"""The way from forces to a foot strike angle: resampler, detector, features, model."""

from array import array

from solekit_device.detector import StepDetector
from solekit_device.features import FEATURE_SETS
from solekit_device.fixed import ONE
from solekit_device.messages import pack_step
from solekit_device.resampler import Resampler
from solekit_device.step import Step
from solekit_device.viper import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable

    Listener = Callable[[Step], object]
    Predict = Callable[[array[float], array[float]], object]


class StrikeMeter:
    """Measures the steps of any number of feet. The host uses it without a model.

    While a callback runs, `outputs` holds what the model made of its step: the angle first.
    """

    def __init__(
        self, period_us: int, feature_set: str, predict: "Predict | None" = None, outputs: int = 0
    ) -> None:
        self.period_us = period_us
        self.outputs = array("f", bytes(4 * outputs))
        self._predict = predict
        self._step = Step()
        self._features = FEATURE_SETS[feature_set](self._step)
        self._inputs = array("f", bytes(4 * len(self._features.values)))

    def follow(
        self, side: int, on_step: "Listener", on_angle: "Listener | None" = None
    ) -> Resampler:
        """Where to push one foot's samples.

        `on_step` hears of every step once it is over. Before that, `on_angle` hears of each that
        has an angle, as soon as it is known.
        """

        def measure(step: Step) -> None:
            if step.has_forces():
                self._measure()
                if on_angle:
                    on_angle(step)
            on_step(step)

        return Resampler(self.period_us, StepDetector(side, self.period_us, self._step, measure))

    def message(self, step: Step) -> bytes:
        """The payload of a STEP message, for the step that `on_step` is hearing of."""
        return pack_step(step, self._features.values, self.outputs)

    def _measure(self) -> None:
        self._features.measure()
        if self._predict:
            values = self._features.values
            for index in range(len(values)):
                self._inputs[index] = values[index] / ONE  # exact in single precision
            self._predict(self._inputs, self.outputs)
