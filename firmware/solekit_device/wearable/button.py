"""A push button between a pin and ground."""

from machine import Pin

from solekit_device.viper import const

_POLLS_TO_HOLD = const(3)


class Button:
    """One that is down from the start, as when it is jammed or shorted, never counts."""

    def __init__(self, pin: int) -> None:
        self._pin = Pin(pin, Pin.IN, Pin.PULL_UP)
        self._polls_down = _POLLS_TO_HOLD

    def was_held(self) -> bool:
        """Ask once a second. True once for each press of about three seconds."""
        self._polls_down = 0 if self._pin() else self._polls_down + 1
        return self._polls_down == _POLLS_TO_HOLD
