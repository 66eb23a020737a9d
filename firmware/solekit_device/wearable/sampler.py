"""Reads every cell from a timer's interrupt into a ring, so that a busy program loses nothing."""

from time import sleep_ms, sleep_us, ticks_diff, ticks_us

from machine import ADC, Pin, Timer

from solekit_device.resampler import MAX_ELAPSED_US
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words

if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from solekit_device.installation import Json

BATCH_ROWS = const(24)
_PAUSE_MS = const(300)  # longer than the longest garbage collection that has been reported
_MOST_NAPS = const(20)  # so that a dead timer cannot hold the program up
_DIRECT = const(16)  # in place of a channel, for a cell that has an ADC pin to itself
_MICROVOLT_SHIFT = const(6)  # brings microvolts into 16 bits

# A row as the interrupt writes it, and as `take` leaves it. Readings are on a scale of 16 bits.
# cells.py and log.py repeat these numbers, as viper is slow to fetch an imported one.
_TICKS = const(0)
_TRIGGER = const(1)
_ELAPSED_US = const(0)
_TIME_MS = const(1)
_TIME_US = const(2)
_READINGS = const(3)

# `memory` holds these words; each cell and its channel, in the order of scanning; then the ring.
NOW_MS = const(0)  # of the latest row taken, from the first
SAMPLES = const(1)
GAPS = const(2)
OVERRUNS = const(3)  # samples that found the ring full
FIRST = const(4)  # where the batch last taken begins
PERIOD_US = const(5)
_TAIL = const(6)  # where that batch ends; only the program changes the two
_HEAD = const(7)  # where the interrupt writes next; only it changes this
_RING = const(8)
_END = const(9)
_ROW_WORDS = const(10)
_OVERSAMPLING = const(11)
_SHIFT = const(12)  # from a sum of conversions to a reading
_SETTLE_US = const(13)
_SELECTED = const(14)  # the multiplexer's present channel
_LAST_TICKS = const(15)
_LAST_TRIGGER = const(16)
_MICROSECONDS = const(17)
_LONGEST_US = const(18)
_SCAN = const(19)


class Sampler:
    """`on_trigger` gets each change's time, the ms since the sample before, and the new level."""

    def __init__(self, wiring: "Json") -> None:
        cells, order, rate_hz = wiring["cells"], wiring["scan_order"], wiring["rate_hz"]
        self.on_trigger: Callable[[int, int, int], object] = lambda *change: None
        self._rate_hz, self._esp32, self._timer = rate_hz, wiring["esp32"], None
        pins = {pin: _reader(pin, self._esp32) for pin in {cell["pin"] for cell in cells}}
        readers = [pins[cell["pin"]] for cell in cells]
        selectors = [Pin(pin, Pin.OUT, value=0) for pin in wiring["select_pins"]]
        pin = wiring["trigger_pin"]
        trigger = int if pin is None else Pin(pin, Pin.IN, Pin.PULL_DOWN)

        row_words, ring = _READINGS + len(cells), _SCAN + 2 * len(cells)
        rows = rate_hz * _PAUSE_MS // 1_000 + 2 * BATCH_ROWS
        self.memory = memory = words(ring + rows * row_words)
        memory[FIRST] = memory[_TAIL] = memory[_HEAD] = memory[_RING] = ring
        memory[_END], memory[_ROW_WORDS] = len(memory), row_words
        memory[_OVERSAMPLING] = wiring["oversampling"]
        memory[_SHIFT] = (1, 2, 4, 8, 16).index(wiring["oversampling"])
        memory[_SHIFT] += _MICROVOLT_SHIFT if self._esp32 else 0
        memory[_LONGEST_US] = MAX_ELAPSED_US
        memory[_SETTLE_US], memory[PERIOD_US] = wiring["settle_us"], 1_000_000 // rate_hz
        # Unpacking one attribute is far quicker than looking each of these up.
        self._for_sample: Any = (memory, readers, selectors, trigger, ticks_us, sleep_us)
        self._for_take: Any = (memory, sleep_ms, ticks_us, ticks_diff)
        for at, index in enumerate(order):
            channel = cells[index]["channel"]
            memory[_SCAN + 2 * at] = index
            memory[_SCAN + 2 * at + 1] = _DIRECT if channel is None else channel

    def start(self) -> None:
        self.stop()
        callback: Any = self.sample
        if self._esp32:  # its timers are always soft: gaps show in the time stamps
            self._timer = Timer(0, freq=self._rate_hz, callback=callback)
        else:
            self._timer = Timer(-1, freq=self._rate_hz, callback=callback, hard=True)

    def stop(self) -> None:
        if self._timer:
            self._timer.deinit()
            self._timer = None

    @micropython.viper
    def sample(self, timer: object) -> object:
        buffer, readers, selectors, trigger, now_us, wait_us = self._for_sample
        memory = ptr32(buffer)
        head = memory[_HEAD]
        following = head + memory[_ROW_WORDS]
        if following == memory[_END]:
            following = memory[_RING]
        if following == memory[FIRST]:
            memory[OVERRUNS] += 1
            return None

        memory[head + _TICKS] = int(now_us())  # 30 bits on every board
        memory[head + _TRIGGER] = int(trigger())
        for at in range(_SCAN, memory[_RING], 2):
            cell, channel = memory[at], memory[at + 1]
            if channel != _DIRECT and channel != memory[_SELECTED]:
                changed, bit = channel ^ memory[_SELECTED], 0
                while changed >> bit:
                    if changed >> bit & 1:
                        selectors[bit](channel >> bit & 1)
                    bit += 1
                memory[_SELECTED] = channel
                wait_us(memory[_SETTLE_US])
            read = readers[cell]
            total, left = 0, memory[_OVERSAMPLING]
            while left:
                total += int(read())
                left -= 1
            memory[head + _READINGS + cell] = total >> memory[_SHIFT]
        memory[_HEAD] = following
        return None

    @micropython.viper
    def take(self, wanted: int) -> int:
        """Sleep until `wanted` rows have gathered. Gives how many lie side by side from FIRST."""
        buffer, rest_ms, now_us, difference = self._for_take
        memory = ptr32(buffer)
        row_words = memory[_ROW_WORDS]
        memory[FIRST] = at = memory[_RING] if memory[_TAIL] == memory[_END] else memory[_TAIL]
        wanted = wanted if wanted > 1 else 1
        wanted = wanted if wanted < BATCH_ROWS else BATCH_ROWS
        enough = at + wanted * row_words
        for _ in range(_MOST_NAPS):
            if memory[_HEAD] < at or memory[_HEAD] >= enough:
                break
            # Unlike `machine.idle`, a sleep runs soft timers and the USB stack on every port.
            age_us = int(difference(now_us(), memory[_LAST_TICKS]))
            due_us = wanted * memory[PERIOD_US] - age_us
            nap_ms = due_us // 1_000 + 1 if due_us > 0 and age_us >= 0 else 1
            rest_ms(nap_ms)

        count = 0
        while at != memory[_HEAD] and at != memory[_END] and count < BATCH_ROWS:
            ticks = memory[at + _TICKS]
            elapsed_us = int(difference(ticks, memory[_LAST_TICKS])) if memory[SAMPLES] else 0
            # A pause of many minutes may look negative.
            if elapsed_us < 0 or elapsed_us - memory[PERIOD_US] > memory[PERIOD_US] >> 1:
                memory[GAPS] += 1
                if elapsed_us < 0 or elapsed_us > memory[_LONGEST_US]:
                    elapsed_us = memory[_LONGEST_US]
            memory[_LAST_TICKS] = ticks
            memory[SAMPLES] += 1
            elapsed_ms = (memory[_MICROSECONDS] + elapsed_us) // 1_000
            memory[_MICROSECONDS] += elapsed_us - 1_000 * elapsed_ms
            memory[NOW_MS] += elapsed_ms
            if memory[at + _TRIGGER] != memory[_LAST_TRIGGER]:
                memory[_LAST_TRIGGER] = memory[at + _TRIGGER]
                self.on_trigger(memory[NOW_MS], elapsed_ms, memory[_LAST_TRIGGER])
            memory[at + _ELAPSED_US] = elapsed_us
            memory[at + _TIME_MS] = memory[NOW_MS]
            memory[at + _TIME_US] = memory[_MICROSECONDS]
            at += row_words
            count += 1
        memory[_TAIL] = at
        return count

    def readings(self) -> "array[int]":
        """A copy of those of the row last taken."""
        memory = self.memory
        return memory[memory[_TAIL] - memory[_ROW_WORDS] + _READINGS : memory[_TAIL]]

    def age_ms(self) -> int:
        """How long ago the row last taken was sampled."""
        return ticks_diff(ticks_us(), self.memory[_LAST_TICKS]) // 1_000


def _reader(pin: int, esp32: bool) -> "Callable[[], int]":
    if esp32:  # its raw counts are not linear, and its calibrated microvolts are
        adc: Any = ADC  # the type stubs are the Pico's
        return adc(Pin(pin), atten=adc.ATTN_11DB).read_uv
    return ADC(Pin(pin)).read_u16
