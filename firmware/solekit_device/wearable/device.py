"""The worn board: its sampler and clock, and a run if it is calibrated for the runner."""

import struct
from array import array
from time import ticks_add, ticks_diff, ticks_ms

from solekit_device import messages, records
from solekit_device.link import Link
from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING, const, words
from solekit_device.wearable.run import Run
from solekit_device.wearable.sampler import GAPS, NOW_MS, OVERRUNS, SAMPLES, Sampler
from solekit_device.wearable.signals import Signaller

if TYPE_CHECKING:
    from solekit_device.cop import CopMeter
    from solekit_device.installation import Json

_TIMER_DEAD_AFTER_MS = const(1_000)
_UNCALIBRATED_REMINDER_MS = const(300_000)

_NO_POSITION = struct.pack("<2f", float("nan"), float("nan"))


class Device:
    def __init__(self, manifest: "Json", settings: "Json", meter: StrikeMeter, link: Link) -> None:
        wiring = manifest["wiring"]
        self.sampler = Sampler(wiring)
        self.signaller = Signaller(wiring)
        ready = is_calibrated(wiring, settings)
        parts = (self.sampler, meter, self.signaller, link)
        self.run = Run(manifest, settings, *parts) if ready else None
        self._readings = words(len(wiring["cells"]))
        self._timer_restarts = self._samples_seen = self._reminder_due_ms = 0
        self._timer_check_ms = ticks_ms()

    def start(self) -> None:
        self._timer_check_ms = ticks_add(ticks_ms(), _TIMER_DEAD_AFTER_MS)
        self.sampler.start()

    def stop(self) -> None:
        self.sampler.stop()
        self.signaller.silence()

    def work(self, eager: bool) -> None:
        """Sleep until there are samples to work through, and do so. See `Run.feed`."""
        run, playing = self.run, self.signaller.pattern
        if run and not (eager or playing):
            run.feed(self.sampler.take(run.patience))
            return
        if count := self.sampler.take(1):
            self._readings = self.sampler.readings() if eager else self._readings
            if run:
                run.feed(count)
        if playing:
            self.signaller.update()

    def tend(self) -> None:
        memory = self.sampler.memory
        if ticks_diff(ticks_ms(), self._timer_check_ms) >= 0:
            self._timer_check_ms = ticks_add(ticks_ms(), _TIMER_DEAD_AFTER_MS)
            if memory[SAMPLES] == self._samples_seen:  # an exception stops a timer for good
                self._timer_restarts += 1
                self.start()
            self._samples_seen = memory[SAMPLES]
        if self.run:
            self.run.tend()
        elif memory[NOW_MS] >= self._reminder_due_ms:
            self._reminder_due_ms += _UNCALIBRATED_REMINDER_MS
            self.signaller.play(records.CANNOT_MEASURE)

    def frame(self, kind: int, cop_meters: "list[CopMeter | None]") -> bytes:
        """The latest sample, as the payload of a READINGS or a FORCES message."""
        run = self.run if kind == messages.FORCES else None
        values = run.cells.forces_dn() if run else self._readings
        payload = struct.pack(f"<I{len(values)}H", self.sampler.memory[NOW_MS], *values)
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
        memory, run = self.sampler.memory, self.run
        status = {
            "state": "ready" if run else "uncalibrated",
            "time_ms": memory[NOW_MS],
            "samples": memory[SAMPLES],
            "gaps": memory[GAPS],
            "overruns": memory[OVERRUNS],
            "timer_restarts": self._timer_restarts,
        }
        if run:
            since_ms = memory[NOW_MS] - 1_000
            cells = range(run.cells.count)
            status["faulty_cells"] = [at for at in cells if run.cells.faulty(at, since_ms, 0)]
            status["steps"] = run.steps
            status["free_heap_bytes"] = run.free_heap_bytes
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
