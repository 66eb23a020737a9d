"""The way from forces to a foot strike angle: resampler, detector, features, model."""

import struct
from array import array

from solekit_device.detector import StepDetector
from solekit_device.features import Features, features_named
from solekit_device.fixed import ONE
from solekit_device.messages import IMU_FORMAT, pack_step
from solekit_device.resampler import Resampler
from solekit_device.step import Step
from solekit_device.viper import TYPE_CHECKING, words

if TYPE_CHECKING:
    from collections.abc import Callable

    from solekit_device.imu.meter import ImuMeter

    Listener = Callable[[Step], object]
    Predict = Callable[["array[float]", "array[float]"], object]

_FEATURE_UNIT = 1 / ONE  # a power of two, so the product is exact in single precision


class StrikeMeter:
    """Measures the steps of any number of feet. The host uses it without a model.

    While a callback runs, `values` holds its step's features, and `outputs` what the model made of
    them: the angle, the half-width of its interval, and its novelty.
    """

    def __init__(
        self, period_us: int, feature_set: str, predict: "Predict | None" = None, outputs: int = 0
    ) -> None:
        self.period_us = period_us
        self.outputs = array("f", bytes(4 * outputs))
        self._predict = predict
        self._step = Step()
        self._feature_set = features_named(feature_set)
        self.landing_share_at = self._feature_set.landing_share  # in `values`
        self.values = words(len(self._feature_set.names))
        self._inputs = array("f", bytes(4 * len(self.values)))

    def follow(
        self,
        side: int,
        on_step: "Listener",
        on_angle: "Listener | None" = None,
        imu: "ImuMeter | None" = None,
    ) -> Resampler:
        """Where to feed one foot's samples.

        `on_step` hears of every step once it is over. Before that, `on_angle` hears of each that
        has an angle, as soon as it is known: with the early features, while the foot is down.
        The foot's `imu` has measured each step by the time that either hears of it.
        """
        features = self._feature_set(self._step, self.period_us)
        foot = _Foot(self, features, on_step, on_angle, imu)
        detector = StepDetector(side, self.period_us, self._step, foot.conclude)
        detector.announce_landings(features.early_samples, foot.measure)
        return Resampler(self.period_us, detector)

    def message(self, step: Step, imu: "ImuMeter | None" = None) -> bytes:
        """The payload of a STEP message, for the step that `on_step` is hearing of."""
        payload = pack_step(step, self.values, self.outputs)
        if imu:
            payload += struct.pack(IMU_FORMAT, imu.angle_cdeg, imu.half_width_cdeg)
        return payload

    def run_model(self) -> None:
        """Fill `outputs` from `values`."""
        if self._predict:
            inputs, index = self._inputs, 0
            for value in self.values:
                inputs[index] = value * _FEATURE_UNIT
                index += 1  # noqa: SIM113 - on a board, `enumerate` allocates a pair each time
            self._predict(inputs, self.outputs)


class _Foot:
    """Each has its own features and outputs, as the other may land before its step is over."""

    def __init__(
        self,
        meter: StrikeMeter,
        features: Features,
        on_step: "Listener",
        on_angle: "Listener | None",
        imu: "ImuMeter | None",
    ) -> None:
        self._meter, self._features, self._imu = meter, features, imu
        self._on_step, self._on_angle = on_step, on_angle
        self._outputs = array("f", meter.outputs)

    def measure(self, step: Step) -> None:
        meter = self._meter
        self._features.measure()
        meter.values, meter.outputs = self._features.values, self._outputs
        meter.run_model()
        if self._imu:
            self._imu.measure(step)
        if self._on_angle:
            self._on_angle(step)

    def conclude(self, step: Step) -> None:
        meter, features = self._meter, self._features
        if features.early_samples:
            meter.values, meter.outputs = features.values, self._outputs
        elif step.has_forces():
            self.measure(step)
        features.remember()
        if self._imu:
            self._imu.remember(step)
        self._on_step(step)
