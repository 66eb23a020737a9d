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

    Predict = Callable[[array[float], array[float]], object]


class StrikeMeter:
    """Measures the steps of any number of feet. The host uses it without a model."""

    def __init__(
        self, period_us: int, feature_set: str, predict: "Predict | None" = None, outputs: int = 0
    ) -> None:
        self._period_us = period_us
        self._predict = predict
        self._step = Step()
        self._features = FEATURE_SETS[feature_set](self._step)
        self._inputs = array("f", bytes(4 * len(self._features.values)))
        self._outputs = array("f", bytes(4 * outputs))

    def follow(self, side: int, report: "Callable[[bytes], object]") -> Resampler:
        """Where to push one foot's samples. Each step is reported as a STEP message's payload."""

        def on_step(step: Step) -> None:
            if step.has_forces():
                self._measure()
            report(pack_step(step, self._features.values, self._outputs))

        return Resampler(self._period_us, StepDetector(side, self._period_us, self._step, on_step))

    def _measure(self) -> None:
        self._features.measure()
        if self._predict:
            for index, value in enumerate(self._features.values):
                self._inputs[index] = value / ONE  # exact in single precision
            self._predict(self._inputs, self._outputs)
