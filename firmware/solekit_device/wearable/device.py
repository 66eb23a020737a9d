"""The worn board: its sampler and clock, and a run if it is calibrated for the runner."""

import struct
from array import array
from time import ticks_add, ticks_diff, ticks_ms

from solekit_device import messages, records
from solekit_device.link import Link
from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words
from solekit_device.wearable.run import Run
from solekit_device.wearable.sampler import Sampler
from solekit_device.wearable.signals import Signaller

if TYPE_CHECKING:
    from solekit_device.cop import CopMeter
    from solekit_device.installation import Json

_TIMER_DEAD_AFTER_MS = const(1_000)
_UNCALIBRATED_REMINDER_MS = const(300_000)

_NO_POSITION = struct.pack("<2f", float("nan"), float("nan"))

_NOW_MS = const(0)  # of the latest sample, from the first
_MICROSECONDS = const(1)
_SAMPLES = const(2)
_GAPS = const(3)
_GAP_US = const(4)
_TRIGGER = const(5)


class Device:
    def __init__(self, manifest: "Json", settings: "Json", meter: StrikeMeter, link: Link) -> None:
        wiring = manifest["wiring"]
        self.sampler = Sampler(wiring)
        self.signaller = Signaller(wiring)
        ready = is_calibrated(wiring, settings)
        self.run = Run(manifest, settings, meter, self.signaller, link) if ready else None
        self._clock = words(_TRIGGER + 1)
        self._clock[_GAP_US] = 1_500_000 // wiring["rate_hz"]
        self._timer_restarts = self._samples_seen = self._reminder_due_ms = 0
        self._timer_check_ms = ticks_ms()

    def start(self) -> None:
        self._timer_check_ms = ticks_add(ticks_ms(), _TIMER_DEAD_AFTER_MS)
        self.sampler.start()

    def stop(self) -> None:
        self.sampler.stop()
        self.signaller.silence()

    @micropython.viper
    def drain(self) -> object:
        """Work through the samples that have gathered."""
        sampler, run, clock = self.sampler, self.run, ptr32(self._clock)
        while True:
            elapsed_us = int(sampler.take())
            if elapsed_us < 0:
                break
            microseconds = clock[_MICROSECONDS] + elapsed_us
            milliseconds = microseconds // 1_000
            clock[_NOW_MS] += milliseconds
            clock[_MICROSECONDS] = microseconds - 1_000 * milliseconds
            clock[_SAMPLES] += 1
            if elapsed_us > clock[_GAP_US]:
                clock[_GAPS] += 1
            if run:
                trigger = int(sampler.trigger)
                if trigger != clock[_TRIGGER]:
                    clock[_TRIGGER] = trigger
                    run.log.add_event(clock[_NOW_MS], records.TRIGGER, trigger)
                run.push(sampler.readings, elapsed_us, clock[_NOW_MS], clock[_MICROSECONDS])

    def tend(self) -> None:
        if ticks_diff(ticks_ms(), self._timer_check_ms) >= 0:
            self._timer_check_ms = ticks_add(ticks_ms(), _TIMER_DEAD_AFTER_MS)
            if self._clock[_SAMPLES] == self._samples_seen:  # an exception stops a timer for good
                self._timer_restarts += 1
                self.start()
            self._samples_seen = self._clock[_SAMPLES]
        if self.run:
            self.run.tend(self.sampler.age_us() // 1_000)
        elif self._clock[_NOW_MS] >= self._reminder_due_ms:
            self._reminder_due_ms += _UNCALIBRATED_REMINDER_MS
            self.signaller.play(records.CANNOT_MEASURE)

    def frame(self, kind: int, cop_meters: "list[CopMeter | None]") -> bytes:
        """The latest sample, as the payload of a READINGS or a FORCES message."""
        run = self.run if kind == messages.FORCES else None
        values = run.cells.forces_dn if run else self.sampler.readings
        payload = struct.pack(f"<I{len(values)}H", self._clock[_NOW_MS], *values)
        if run:
            forces_cn = array("i", (max(0, 10 * (dn - records.FORCE_OFFSET_DN)) for dn in values))
            a_foot = len(values) // len(run.sides)
            for at, side in enumerate(run.sides):
                meter = cop_meters[side]
                if meter and meter.cells == a_foot:
                    meter.measure(forces_cn, at * a_foot)
                    payload += bytes(meter.position_mm)
                else:
                    payload += _NO_POSITION
        return payload

    def status(self) -> "Json":
        clock, run = self._clock, self.run
        status = {
            "state": "ready" if run else "uncalibrated",
            "time_ms": clock[_NOW_MS],
            "samples": clock[_SAMPLES],
            "gaps": clock[_GAPS],
            "overruns": self.sampler.overruns(),
            "timer_restarts": self._timer_restarts,
        }
        if run:
            since_ms = clock[_NOW_MS] - 1_000
            cells = range(len(self.sampler.readings))
            status["faulty_cells"] = [at for at in cells if run.cells.faulty(at, since_ms, 0)]
            status["steps"] = run.steps
            status["bands_deg"] = run.coach.bands
            status["log_minutes_left"] = run.log.minutes_left()
            status["log_full"] = run.log.is_full()
            status["log_rows_dropped"] = run.log.dropped
        return status


def is_calibrated(wiring: "Json", settings: "Json") -> bool:
    """A calibration holds for one wiring and one runner."""
    calibration, session = settings.get("calibration"), settings.get("session")
    if not calibration or not session:
        return False
    return (
        calibration["circuit"] == wiring["circuit"] and calibration["runner"] == session["runner"]
    )
