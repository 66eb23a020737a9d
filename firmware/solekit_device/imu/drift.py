"""The gyroscope's bias, from what is left over when a foot has gone from flat to flat."""

from solekit_device.imu.mounting import Mounting
from solekit_device.imu.rotation import Rotation
from solekit_device.imu.vectors import approach, arcsine_cdeg, dot
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from solekit_device.imu.vectors import Vector

_LARGEST_LEFTOVER_CDEG = const(1_000)
_LARGEST_TURN_CDEG = const(1_500)  # of the heading, in a stride that shows the bias
_MEMORY_STRIDES = const(40)
_STILLNESS_IS_WORTH_STRIDES = const(30)
_UNKNOWN_BIAS_CDEG = const(200)  # a standard deviation


class Drift:
    """Keeps `rotation.bias`. Set `strides` to 0 to learn it anew."""

    def __init__(self, rotation: Rotation, mounting: Mounting) -> None:
        self.strides = 0
        self._rotation, self._mounting = rotation, mounting
        self._leftover_square = 150 * 150  # its mean

    def stand(self, bias: "Vector") -> None:
        approach(self._rotation.bias, bias, 1)
        self.strides = _STILLNESS_IS_WORTH_STRIDES

    def learn(self, ticks: int) -> None:
        """Once the rotation has followed a stride of so many ticks.

        Turning about the vertical is real. Any other that is left is not.
        """
        leftover, bias, up = self._rotation.vector, self._rotation.bias, self._mounting.up
        heading = dot(leftover, up)
        pitch_cdeg = 2 * arcsine_cdeg(dot(leftover, self._mounting.left))
        if abs(2 * arcsine_cdeg(heading)) > _LARGEST_TURN_CDEG:
            return
        square = min(abs(pitch_cdeg), _LARGEST_LEFTOVER_CDEG) ** 2
        if self.strides:
            self._leftover_square += (square - self._leftover_square) // 8
        if abs(pitch_cdeg) < _LARGEST_LEFTOVER_CDEG or not self.strides:
            self.strides = min(self.strides + 1, _MEMORY_STRIDES)
            for axis in range(3):  # half of the angle in UNITs is 128 times as much in the bias's
                tilt = leftover[axis] - (heading * up[axis] >> 14)
                bias[axis] += 128 * tilt // (ticks * self.strides)

    def variance_cdeg2(self) -> int:
        """What it adds to an angle's."""
        unknown = _UNKNOWN_BIAS_CDEG * _UNKNOWN_BIAS_CDEG // (1 + 2 * self.strides)
        return unknown + self._leftover_square // 8
