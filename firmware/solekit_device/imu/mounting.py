"""Which way the sensor sits on the shoe, learnt from the strides themselves.

A foot turns mostly about its own crosswise axis: toes down as it pushes off, and to and fro in the
swing. Those two axes lie a few degrees to either side of the true one, so their mean is taken.
Up is where the acceleration points while the foot stands still. Until it has, the acceleration in
mid-stance gives it roughly, and the axis of turning is trusted to be level.
"""

from solekit_device.imu.vectors import approach, cross, dot, normalise
from solekit_device.viper import TYPE_CHECKING, const, words

if TYPE_CHECKING:
    from solekit_device.imu.vectors import Vector

_MEMORY_STRIDES = const(16)
_LEAST_AGREEMENT = const(13_400)  # the cosine of 35 degrees, in UNITs
_MOST_ODD_STRIDES = const(3)  # in a row; then the sensor must have been moved


class Mounting:
    """`forward`, `left` and `up` are the shoe's axes in the sensor's, once there are `strides`."""

    def __init__(self) -> None:
        self.forward, self.left, self.up = words(3), words(3), words(3)
        self.strides = 0
        self.has_stood = False  # then `up` is exact
        self._mean_axis, self._mean_force = words(3), words(3)
        self._odd_strides = 0

    def is_usual(self, push_off: "Vector") -> bool:
        """Whether the foot has pushed off about this unit vector as it does in going forwards."""
        return self.strides > 0 and dot(push_off, self.left) > _LEAST_AGREEMENT

    def learn(self, push_off: "Vector", swing: "Vector", force: "Vector") -> None:
        """From one stride's unit vectors."""
        if self.strides and not self.is_usual(push_off):
            self._odd_strides += 1
            if self._odd_strides < min(self.strides, _MOST_ODD_STRIDES):
                return
            self.strides, self.has_stood = 0, self.has_stood and self.strides < _MOST_ODD_STRIDES
        self._odd_strides = 0
        self.strides = min(self.strides + 1, _MEMORY_STRIDES)
        approach(self._mean_axis, push_off, 2 * self.strides - 1)
        approach(self._mean_axis, swing, 2 * self.strides)
        approach(self._mean_force, force, self.strides)
        self._set_axes()

    def stand(self, force: "Vector") -> None:
        """From the unit vector of acceleration of a foot that is still."""
        approach(self.up, force, 1)
        self.has_stood = True
        if self.strides:
            self._set_axes()

    def _set_axes(self) -> None:
        forward, left, up = self.forward, self.left, self.up
        cross(forward, self._mean_axis, up if self.has_stood else self._mean_force)
        normalise(forward)
        if self.has_stood:
            cross(left, up, forward)
        else:
            approach(left, self._mean_axis, 1)
            normalise(left)
            cross(up, forward, left)
