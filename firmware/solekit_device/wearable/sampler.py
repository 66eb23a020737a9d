"""Reads every cell from a timer's interrupt into a ring, so that a busy program loses nothing."""

from time import sleep_ms, sleep_us, ticks_diff, ticks_us

from machine import ADC, Pin, Timer

from solekit_device.resampler import MAX_ELAPSED_US
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from solekit_device.installation import Json

BATCH_ROWS = const(24)
_PAUSE_MS = const(300)  # longer than the longest garbage collection that has been reported
_MOST_NAPS = const(20)  # so that a dead timer cannot hold the program up
_TICKS_MASK = const(0x3FFFFFFF)  # `ticks_us` has 30 bits on every board
_JITTER_US = const(400)  # a sample this near to the timer's beat is taken to be on it
_MICROVOLT_SHIFT = const(6)  # brings microvolts into 16 bits

# A row as the interrupt writes it, and as `take` leaves it. Readings are on a scale of 16 bits.
_TICKS = const(0)
_TRIGGER = const(1)
_ELAPSED_US = const(0)
_TIME_MS = const(1)
_TIME_US = const(2)
_READINGS = const(3)

# `memory` holds these words; each cell, in the order of scanning, with the multiplexer's channel
# for the cell after it; then the ring.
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
_LAST_TICKS = const(15)  # of the latest row taken
LAST_TRIGGER = const(16)
_MICROSECONDS = const(17)
_LONGEST_US = const(18)
_INTERRUPT_TICKS = const(19)
_OFF_BEAT_US = const(20)  # from the timer's beat to the latest row taken
_ORIGIN_TICKS = const(21)  # at which NOW_MS was zero
_SCAN = const(22)


class Sampler:
    """`on_trigger` gets each change's time, the ms since the sample before, and the new level."""

    def __init__(self, wiring: "Json") -> None:
        cells, order, rate_hz = wiring["cells"], wiring["scan_order"], wiring["rate_hz"]
        self.on_trigger: Callable[[int, int, int], object] = lambda *change: None
        self._rate_hz, self._esp32, self._timer = rate_hz, wiring["esp32"], None
        pins = {pin: _reader(pin, self._esp32) for pin in {cell["pin"] for cell in cells}}
        readers = [pins[cell["pin"]] for cell in cells]
        channels = [cells[index]["channel"] for index in order]  # None for a pin of its own
        first = next((channel for channel in channels if channel is not None), 0)
        channels = [first if channel is None else channel for channel in channels]
        select_pins = enumerate(wiring["select_pins"])
        selectors = [Pin(pin, Pin.OUT, value=first >> bit & 1) for bit, pin in select_pins]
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
        memory[_SELECTED] = first
        # Unpacking one attribute is far quicker than looking each of these up.
        self._for_sample: Any = (memory, readers, selectors, trigger, ticks_us, sleep_us)
        self._for_take: Any = (memory, sleep_ms, ticks_us)
        for at, index in enumerate(order):
            memory[_SCAN + 2 * at] = index
            memory[_SCAN + 2 * at + 1] = channels[(at + 1) % len(order)]

    def start(self) -> None:
        memory = self.memory
        if memory[SAMPLES]:  # go on with the same beat, which the model's clock follows
            since_beat_us = ticks_diff(ticks_us(), memory[_LAST_TICKS]) + memory[_OFF_BEAT_US]
            sleep_us(-since_beat_us % memory[PERIOD_US])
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
        ticks = int(now_us())
        # After a flash write, a chip makes up the ticks that it missed, all at once. The first of
        # those comes far too late for a sample, and the others too soon.
        twice_since_us = 2 * ((ticks - memory[_INTERRUPT_TICKS]) & _TICKS_MASK)
        if twice_since_us < memory[PERIOD_US]:
            return None
        memory[_INTERRUPT_TICKS] = ticks
        if twice_since_us > 5 * memory[PERIOD_US]:
            return None
        head = memory[_HEAD]
        following = head + memory[_ROW_WORDS]
        if following == memory[_END]:
            following = memory[_RING]
        if following == memory[FIRST]:
            memory[OVERRUNS] += 1
            return None

        memory[head + _TICKS] = ticks
        memory[head + _TRIGGER] = int(trigger())
        at = _SCAN
        while at != memory[_RING]:
            cell, channel = memory[at], memory[at + 1]
            at += 2
            read = readers[cell]
            total, left = 0, memory[_OVERSAMPLING]
            while left:
                total += int(read())
                left -= 1
            memory[head + _READINGS + cell] = total >> memory[_SHIFT]
            if channel != memory[_SELECTED]:
                changed, bit = channel ^ memory[_SELECTED], 0
                while changed >> bit:
                    if changed >> bit & 1:
                        selectors[bit](channel >> bit & 1)
                    bit += 1
                memory[_SELECTED] = channel
                if at != memory[_RING]:  # the first cell has until the next sample to settle
                    wait_us(memory[_SETTLE_US])
        memory[_HEAD] = following
        return None

    @micropython.viper
    def take(self, span_us: int) -> int:
        """Sleep until the rows of `span_us` have gathered, or at least one.

        Gives how many lie side by side from FIRST, with their ticks turned into times.
        """
        buffer, rest_ms, now_us = self._for_take
        memory = ptr32(buffer)
        row_words, period_us = memory[_ROW_WORDS], memory[PERIOD_US]
        memory[FIRST] = at = memory[_RING] if memory[_TAIL] == memory[_END] else memory[_TAIL]
        wanted = span_us // period_us if span_us > period_us else 1
        wanted = wanted if wanted < BATCH_ROWS else BATCH_ROWS
        enough = at + wanted * row_words
        for _ in range(_MOST_NAPS):
            if memory[_HEAD] < at or memory[_HEAD] >= enough:
                break
            # Unlike `machine.idle`, a sleep runs soft timers and the USB stack on every port.
            due_us = wanted * period_us - ((int(now_us()) - memory[_LAST_TICKS]) & _TICKS_MASK)
            nap_ms = due_us // 1_000 + 1 if due_us > 0 else 1
            rest_ms(nap_ms)

        count = 0
        while at != memory[_HEAD] and at != memory[_END] and count < BATCH_ROWS:
            ticks = memory[at + _TICKS]
            elapsed_us = (ticks - memory[_LAST_TICKS]) & _TICKS_MASK if memory[SAMPLES] else 0
            if elapsed_us - period_us > period_us >> 1:
                memory[GAPS] += 1
                if elapsed_us > memory[_LONGEST_US]:
                    origin = memory[_ORIGIN_TICKS] + elapsed_us - memory[_LONGEST_US]
                    memory[_ORIGIN_TICKS] = origin & _TICKS_MASK
                    elapsed_us = memory[_LONGEST_US]
            elif not memory[SAMPLES]:
                memory[_ORIGIN_TICKS] = ticks
            # With its jitter, a sample could fall just short of the model's tick, and a cue would
            # have to wait for the next.
            off_beat_us = memory[_OFF_BEAT_US] + elapsed_us + _JITTER_US - period_us
            if off_beat_us < 0 or off_beat_us >= period_us:
                off_beat_us %= period_us
            off_beat_us -= _JITTER_US
            if off_beat_us < _JITTER_US:
                elapsed_us -= off_beat_us
                ticks -= off_beat_us
                off_beat_us = 0
            memory[_OFF_BEAT_US] = off_beat_us
            memory[_LAST_TICKS] = ticks & _TICKS_MASK
            memory[SAMPLES] += 1
            elapsed_ms = (memory[_MICROSECONDS] + elapsed_us) // 1_000
            memory[_MICROSECONDS] += elapsed_us - 1_000 * elapsed_ms
            memory[NOW_MS] += elapsed_ms
            if memory[at + _TRIGGER] != memory[LAST_TRIGGER]:
                memory[LAST_TRIGGER] = memory[at + _TRIGGER]
                self.on_trigger(memory[NOW_MS], elapsed_ms, memory[LAST_TRIGGER])
            memory[at + _ELAPSED_US] = elapsed_us
            memory[at + _TIME_MS] = memory[NOW_MS]
            memory[at + _TIME_US] = memory[_MICROSECONDS]
            at += row_words
            count += 1
        memory[_TAIL] = at
        return count

    def clock_us(self, ago_us: int) -> int:
        """The time of a moment ago, on the rows' clock. It wraps as `ticks_us` does."""
        return (ticks_diff(ticks_us(), self.memory[_ORIGIN_TICKS]) - ago_us) & _TICKS_MASK

    def age_ms(self) -> int:
        """How long ago the row last taken was sampled."""
        return ticks_diff(ticks_us(), self.memory[_LAST_TICKS]) // 1_000


def _reader(pin: int, esp32: bool) -> "Callable[[], int]":
    if esp32:  # its raw counts are not linear, and its calibrated microvolts are
        adc: Any = ADC  # the type stubs are the Pico's
        return adc(Pin(pin), atten=adc.ATTN_11DB).read_uv
    return ADC(Pin(pin)).read_u16
