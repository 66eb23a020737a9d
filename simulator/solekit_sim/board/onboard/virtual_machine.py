"""Stands in for `machine`: the pins, ADCs and timers of an RP2040 or an ESP32."""

import sys

import world
from machine import soft_reset  # noqa: F401 - the Unix port's own serves
from virtual_time import clock, ticks_add, ticks_diff, ticks_us

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VIRTUAL_CHIP = sys.argv[2]
_ESP32 = VIRTUAL_CHIP.startswith("esp32")
_SETTLING_US = 5  # until then, a multiplexer's output still shows the channel before
_DIRECT = 16

_levels = bytearray(64)


class _Multiplexer:
    def __init__(self) -> None:
        self._previous = 0
        self._switched_us = ticks_add(ticks_us(), -_SETTLING_US)

    def before_switching(self) -> None:
        self._previous, self._switched_us = self.channel(), ticks_us()

    def channel(self) -> int:
        if 0 <= ticks_diff(ticks_us(), self._switched_us) < _SETTLING_US:
            return self._previous
        channel, bit = 0, 1
        for pin in world.about["select_pins"]:
            channel += bit * _levels[pin]
            bit *= 2
        return channel


_multiplexer = _Multiplexer()


def I2C(*arguments: "Any", **options: "Any") -> object:  # noqa: N802 - a class, on a board
    """Loaded only when it is wanted, as it takes up the board's heap."""
    return world.import_hardware("virtual_i2c").I2C(*arguments, **options)


def reset() -> None:
    world.cut_power()


def idle() -> None:
    """Wait for the next interrupt."""
    clock.wait(clock.until_timer_us if clock.timer else 1_000)


class Pin:
    IN, OUT, PULL_UP, PULL_DOWN, OPEN_DRAIN = range(5)

    def __init__(self, number: int, mode: int = IN, pull: int = -1, value: int = 0) -> None:
        self.number = number
        _levels[number] = value or pull == Pin.PULL_UP

    def __call__(self, level: "int | None" = None) -> "int | None":
        if level is None:
            if world.stuck_clocks.get(self.number):
                return 0
            triggered = self.number == world.about["trigger_pin"]
            return world.row[0] if triggered else _levels[self.number]
        for imu in world.about["imus"]:
            if self.number == imu["scl"] and level and world.stuck_clocks.get(imu["sda"]):
                world.stuck_clocks[imu["sda"]] -= 1
        if self.number in world.about["select_pins"]:
            _multiplexer.before_switching()
        elif _levels[self.number] != level and not clock.in_interrupt:
            world.record(self.number, int(level), clock.into_frame_us)
        _levels[self.number] = level
        return None

    value = __call__


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin: Pin, atten: int = 0) -> None:
        self._line = 32 * pin.number
        self._highest = 0xFFFF if atten or not _ESP32 else 19_000  # about 0.95 V

    def read_u16(self) -> int:
        level = self._level()
        return level + ((level >> 4) * ((0xFFFF - level) >> 4) >> 10) if _ESP32 else level

    if _ESP32:

        def read_uv(self) -> int:
            return (self._level() * 3_300 + 0x8000) // 0xFFFF * 1_000

    def _level(self) -> int:
        index = world.lines.get(self._line + _DIRECT)
        index = index or world.lines.get(self._line + _multiplexer.channel())
        return min(world.row[index], self._highest) if index else 0


class PWM:
    """The host sees its pin's value as the pitch in Hz, or zero."""

    def __init__(self, pin: Pin, freq: int, duty_u16: int) -> None:
        self._pin, self._pitch_hz, self._sounding_hz = pin, freq, freq if duty_u16 else 0

    def freq(self, pitch_hz: int) -> None:
        self._pitch_hz = pitch_hz

    def duty_u16(self, duty: int) -> None:
        sounding_hz = self._pitch_hz if duty else 0
        if sounding_hz != self._sounding_hz:
            self._sounding_hz = sounding_hz
            world.record(self._pin.number, sounding_hz, clock.into_frame_us)


class Timer:
    """One periodic timer at a time. A hard one runs with the heap locked, as on a board."""

    def __init__(self, number: int, freq: int, callback: object, hard: bool = False) -> None:
        if _ESP32 and hard:
            raise ValueError("hard Timers are not implemented")
        self.period_us, self.callback, self.hard = round(1e6 / freq), callback, hard
        clock.catch_up()
        clock.timer, clock.until_timer_us = self, self.period_us

    def deinit(self) -> None:
        clock.stop_timer()
