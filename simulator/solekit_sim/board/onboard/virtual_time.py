"""Stands in for `time`. While a timer runs, time passes only when the program waits.

So a scene can play faster than real time, and a busy host disturbs nothing. With no timer, this
is the host's clock. Ticks have a board's 30 bits, and wrap three seconds after a start.
"""

import sys
import time as _host

import micropython
import world

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HALF = 1 << 29
_LARGEST = 0x3FFFFFFF


def ticks_add(ticks: int, delta: int) -> int:
    if delta > _LARGEST - ticks:
        return ticks - _LARGEST + delta - 1  # in this order, nothing needs more than 31 bits
    return ticks + delta if ticks + delta >= 0 else ticks + delta + _LARGEST + 1


def ticks_diff(later: int, earlier: int) -> int:
    difference = later - earlier
    if difference >= _HALF:
        return difference - _HALF - _HALF
    return difference + _HALF + _HALF if difference < -_HALF else difference


class Clock:
    def __init__(self) -> None:
        self.us = _LARGEST - 3_000_000
        self.ms = _LARGEST - 3_000
        self.timer: Any = None  # has `period_us`, `hard` and `callback`
        self.until_timer_us = self.into_frame_us = 0
        self.on_time: Any = None  # hears of each stretch of time, within one frame
        self.in_interrupt = False
        self.busy_us = 0  # spent waiting inside the interrupt
        self._within_ms_us = 0
        self._host_us = _host.ticks_us()

    def catch_up(self) -> None:
        if not self.timer:
            host_us = _host.ticks_us()
            self._count(max(0, _host.ticks_diff(host_us, self._host_us)))
            self._host_us = host_us

    def stop_timer(self) -> None:
        self.timer, self._host_us = None, _host.ticks_us()

    def wait(self, duration_us: int) -> None:
        if self.in_interrupt:
            self.busy_us += duration_us
        elif self.timer:
            self._pace(duration_us)
            self.advance(duration_us, hard=True, soft=True)
            self._suffer_timing_fault()
        else:
            _host.sleep_us(duration_us)

    def advance(self, duration_us: int, hard: bool, soft: bool) -> None:
        """Let time pass. `hard` and `soft` say which kinds of timer can interrupt meanwhile."""
        missed = 0
        while duration_us > 0 and self.timer:
            until_frame_us = world.about["period_us"] - self.into_frame_us
            step_us = min(duration_us, self.until_timer_us, until_frame_us)
            self._count(step_us)
            duration_us -= step_us
            self.until_timer_us -= step_us
            self.into_frame_us += step_us
            if self.on_time:
                self.on_time(step_us)
            if step_us == until_frame_us:
                self.into_frame_us = 0
                world.next_frame()
            if not self.until_timer_us:
                self.until_timer_us = self.timer.period_us
                missed += 1
                if hard if self.timer.hard else soft:
                    self._interrupt()
                    missed = 0
        # An RP2040 makes up every tick that it missed. An ESP32 queues eight.
        for _ in range(missed if self.timer and self.timer.hard else min(missed, 8)):
            self._interrupt()

    def _suffer_timing_fault(self) -> None:
        upset, world.about["upset"] = world.about["upset"], None
        if upset == "garbage_collection":
            self.advance(286_000, hard=True, soft=False)
        elif upset == "long_pause":
            self.advance(900_000, hard=True, soft=False)
        elif upset == "flash_stall":
            self.advance(80_000, hard=False, soft=False)
        elif upset == "stuck_bus":
            world.stuck_clocks.update({imu["sda"]: 7 for imu in world.about["imus"]})
        elif upset == "timer_exception":
            self.timer.callback = _stopped

    def _count(self, duration_us: int) -> None:
        self.us = ticks_add(self.us, duration_us)
        self._within_ms_us += duration_us
        self.ms = ticks_add(self.ms, self._within_ms_us // 1_000)
        self._within_ms_us %= 1_000

    def _pace(self, duration_us: int) -> None:
        speed = world.about["speed"] if world.is_playing() else 1
        self._host_us = _host.ticks_add(self._host_us, duration_us // speed if speed else 0)
        early_us = _host.ticks_diff(self._host_us, _host.ticks_us())
        if early_us > 0:
            _host.sleep_us(early_us)
        elif early_us < -50_000:
            self._host_us = _host.ticks_us()

    def _interrupt(self) -> None:
        timer = self.timer
        try:
            self.in_interrupt = True
            if timer.hard:
                micropython.heap_lock()
            timer.callback(timer)
        except Exception as error:  # noqa: BLE001 - as on a board, it ends the timer
            timer.callback = _stopped
            sys.print_exception(error)
        finally:
            self.in_interrupt, self.busy_us = False, 0
            if timer.hard:
                micropython.heap_unlock()


def _stopped(timer: object) -> None:
    """The callback of a timer that has died."""


clock = Clock()


def ticks_us() -> int:
    clock.catch_up()
    return ticks_add(clock.us, clock.busy_us)


def ticks_ms() -> int:
    clock.catch_up()
    return clock.ms


def sleep_us(duration_us: int) -> None:
    clock.wait(duration_us)


def sleep_ms(duration_ms: int) -> None:
    clock.wait(1_000 * duration_ms)


def sleep(duration_s: float) -> None:
    clock.wait(int(1e6 * duration_s))


def __getattr__(name: str) -> object:
    return getattr(_host, name)
