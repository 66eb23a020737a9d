"""Reads every cell from a timer's interrupt into a ring, so that a busy program loses nothing."""

from time import sleep_us, ticks_diff, ticks_us

from machine import ADC, Pin, Timer

from solekit_device.resampler import MAX_ELAPSED_US
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from solekit_device.installation import Json

_RING_MS = const(400)  # longer than the longest garbage collection that has been reported

# A row of the ring.
_TICKS = const(0)
_TRIGGER = const(1)
_READINGS = const(2)

_HEAD = const(0)  # where the interrupt writes next; only it changes this
_TAIL = const(1)  # where `take` reads next; only it changes this
_OVERRUNS = const(2)
_CELLS = const(3)
_RING_WORDS = const(4)
_OVERSAMPLING = const(5)
_DIVISOR = const(6)
_SELECTED = const(7)  # the multiplexer's present channel
_LAST_TICKS = const(8)
_STARTED = const(9)

_DIRECT = const(16)  # in place of a channel, for a cell that has an ADC pin to itself
_UV_PER_READING = const(64)  # brings microvolts into 16 bits


class Sampler:
    """`take` fills `readings`, on a scale of 16 bits, and `trigger`, from the oldest row."""

    def __init__(self, wiring: "Json") -> None:
        cells = wiring["cells"]
        self.readings = words(len(cells))
        self.trigger = 0
        self._wiring = wiring
        self._timer = None

        pins = {pin: _reader(pin, wiring["esp32"]) for pin in {cell["pin"] for cell in cells}}
        self._readers = [pins[cell["pin"]] for cell in cells]
        self._channels = words(len(cells))
        for index, cell in enumerate(cells):
            self._channels[index] = _DIRECT if cell["channel"] is None else cell["channel"]
        self._selectors = [Pin(pin, Pin.OUT, value=0) for pin in wiring["select_pins"]]
        self._settle_us = wiring["settle_us"]
        trigger_pin = wiring["trigger_pin"]
        self._trigger = None if trigger_pin is None else Pin(trigger_pin, Pin.IN, Pin.PULL_DOWN)

        self._ring = words((_READINGS + len(cells)) * (wiring["rate_hz"] * _RING_MS // 1000))
        self._state = state = words(_STARTED + 1)
        state[_CELLS] = len(cells)
        state[_RING_WORDS] = len(self._ring)
        state[_OVERSAMPLING] = wiring["oversampling"]
        state[_DIVISOR] = wiring["oversampling"] * (_UV_PER_READING if wiring["esp32"] else 1)

    def start(self) -> None:
        self.stop()
        rate_hz = self._wiring["rate_hz"]
        callback: Any = self.sample
        if self._wiring["esp32"]:  # its timers are always soft: gaps show in the time stamps
            self._timer = Timer(0, freq=rate_hz, callback=callback)
        else:
            self._timer = Timer(-1, freq=rate_hz, callback=callback, hard=True)

    def stop(self) -> None:
        if self._timer:
            self._timer.deinit()
            self._timer = None

    def overruns(self) -> int:
        """Samples that found the ring full."""
        return self._state[_OVERRUNS]

    @micropython.viper
    def sample(self, timer: object) -> object:
        state, ring, channels = ptr32(self._state), ptr32(self._ring), ptr32(self._channels)
        head = state[_HEAD]
        following = head + _READINGS + state[_CELLS]
        if following == state[_RING_WORDS]:
            following = 0
        if following == state[_TAIL]:
            state[_OVERRUNS] += 1
            return None

        ticks: Any = ticks_us()  # 30 bits on every board
        ring[head + _TICKS] = int(ticks)
        trigger = self._trigger
        ring[head + _TRIGGER] = int(trigger()) if trigger else 0
        readers, selectors = self._readers, self._selectors
        for cell in range(state[_CELLS]):
            channel = channels[cell]
            if channel != _DIRECT and channel != state[_SELECTED]:
                changed = channel ^ state[_SELECTED]
                for bit in range(4):
                    if changed >> bit & 1:
                        selectors[bit](channel >> bit & 1)
                state[_SELECTED] = channel
                sleep_us(self._settle_us)
            read = readers[cell]
            total = 0
            for _ in range(state[_OVERSAMPLING]):
                total += int(read())
            ring[head + _READINGS + cell] = total // state[_DIVISOR]
        state[_HEAD] = following
        return None

    @micropython.viper
    def take(self) -> int:
        """The microseconds since the row before (none for the first), or -1 if there is no row."""
        state, ring, readings = ptr32(self._state), ptr32(self._ring), ptr32(self.readings)
        tail = state[_TAIL]
        if tail == state[_HEAD]:
            return -1
        for cell in range(state[_CELLS]):
            readings[cell] = ring[tail + _READINGS + cell]
        self.trigger = ring[tail + _TRIGGER]
        elapsed_us = int(ticks_diff(ring[tail + _TICKS], state[_LAST_TICKS]))
        state[_LAST_TICKS] = ring[tail + _TICKS]
        tail += _READINGS + state[_CELLS]
        state[_TAIL] = 0 if tail == state[_RING_WORDS] else tail

        if not state[_STARTED]:
            state[_STARTED] = 1
            return 0
        longest_us = int(MAX_ELAPSED_US)  # a pause of over half the ticks' period looks negative
        return elapsed_us if elapsed_us >= 0 and elapsed_us < longest_us else longest_us

    def age_us(self) -> int:
        """How long ago the row last taken was sampled."""
        return ticks_diff(ticks_us(), self._state[_LAST_TICKS])


def _reader(pin: int, esp32: bool) -> "Callable[[], int]":
    if esp32:  # its raw counts are not linear, and its calibrated microvolts are
        adc: Any = ADC  # the type stubs are the Pico's
        return adc(Pin(pin), atten=adc.ATTN_11DB).read_uv
    return ADC(Pin(pin)).read_u16
