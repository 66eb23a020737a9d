"""One shoe's IMU on its bus: finding it, reading it, and doing without it while it fails."""

from time import sleep_us, ticks_diff, ticks_ms

from machine import I2C, Pin

from solekit_device.imu.chips import MOST_SAMPLES, Chip, find_chip
from solekit_device.imu.clock import SampleClock
from solekit_device.imu.history import FORCE, ONE_G, ROW_WORDS
from solekit_device.imu.meter import ImuMeter
from solekit_device.viper import TYPE_CHECKING, const, micropython, words

if TYPE_CHECKING:
    from collections.abc import Callable

    from solekit_device.installation import Json
    from solekit_device.wearable.sampler import Sampler

_NOW_MS = const(0)  # copied from sampler

_BUS_HZ = const(400_000)
_BUS_TIMEOUT_US = const(20_000)  # for a whole read
_SILENT_MS = const(500)  # a chip that has lost power for a moment comes back asleep
_RETRY_MS = const(2_000)
_STATUS_TICKS = const(25)


class ShoeImu:
    """`chip` is None while there is none that works. `on_change` hears the side, and whether."""

    def __init__(self, wires: "Json", sampler: "Sampler", period_us: int) -> None:
        self.side = wires["side"]
        self.meter = ImuMeter(self.side, period_us)
        self.meter.catch_up = self.read
        self.chip: Chip | None = None
        self.on_change: Callable[[int, bool], object] = lambda side, works: None
        self.failures = self.read_ms = self._look_at_ms = 0
        self._silent_from_ms = None
        self.longest_wait_ms = Chip.longest_wait_ms
        self._wires, self._sampler = wires, sampler
        self._rows, self._clock = words(ROW_WORDS * MOST_SAMPLES), SampleClock()

    @micropython.native
    def read(self) -> None:
        """Move what the chip has queued into the meter's history."""
        self.read_ms = self._sampler.memory[_NOW_MS]
        if not (chip := self.chip):
            return
        try:
            waiting = chip.waiting()
            now_us = self._sampler.clock_us(chip.delay_us)
            if waiting < 0:
                chip.start()
            if waiting <= 0:
                self._note_silence()
            rows = self._rows
            while waiting > 0:
                count = min(waiting, MOST_SAMPLES)
                waiting -= count
                chip.read(rows, count)
                self._clock.spread(rows, count, waiting, now_us)
                self.meter.history.feed(rows, count)
                self._silent_from_ms = None
        except OSError:
            self._give_up()

    def look_for_chip(self) -> None:
        """While there is none, call this now and then."""
        now_ms = self._sampler.memory[_NOW_MS]
        if now_ms < self._look_at_ms:
            return
        self._look_at_ms = now_ms + _RETRY_MS
        try:
            self.chip = chip = find_chip(self._freed_bus(), self._wires["address_pin_is_high"])
        except OSError:
            return
        if chip:
            self.longest_wait_ms = chip.longest_wait_ms
            self.read_ms, self._silent_from_ms = now_ms, None
            self._clock.expect(chip.period_us)
            self.on_change(self.side, True)

    def status(self) -> "Json":
        history, force, chip = self.meter.history, words(3), self.chip
        first = history.newest_tick() - _STATUS_TICKS
        is_fresh = chip and not history.flaws(first, first + _STATUS_TICKS)
        history.sum(force, FORCE, first, first + _STATUS_TICKS)
        return {
            "side": self.side,
            "chip": chip.name if chip else None,
            "rate_hz": self._clock.rate_hz() if chip else None,
            "acc_g": [total / (ONE_G * _STATUS_TICKS) for total in force] if is_fresh else None,
            "failures": self.failures,
        }

    def _note_silence(self) -> None:
        if self._silent_from_ms is None:
            self._silent_from_ms = ticks_ms()
        elif ticks_diff(ticks_ms(), self._silent_from_ms) >= _SILENT_MS:
            self._give_up()

    def _give_up(self) -> None:
        self.chip, self._look_at_ms = None, 0
        self.failures += 1
        self.on_change(self.side, False)

    def _freed_bus(self) -> I2C:
        """A chip that was cut off in the middle of a byte holds SDA low until it is clocked on."""
        wires = self._wires
        sda, scl = (
            Pin(wires["sda"], Pin.IN, Pin.PULL_UP),
            Pin(wires["scl"], Pin.OPEN_DRAIN, value=1),
        )
        for edge in range(0 if sda() else 18):
            scl(edge & 1)
            sleep_us(5)
        return I2C(wires["bus"], sda=sda, scl=scl, freq=_BUS_HZ, timeout=_BUS_TIMEOUT_US)
