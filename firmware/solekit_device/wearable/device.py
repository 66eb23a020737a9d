"""The worn board: its sampler and clock, and a run if it is calibrated for the runner."""

from time import ticks_add, ticks_diff, ticks_ms

from solekit_device import messages, records
from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING, const, micropython
from solekit_device.wearable.run import Run
from solekit_device.wearable.sampler import GAPS, LAST_TRIGGER, NOW_MS, OVERRUNS, SAMPLES, Sampler
from solekit_device.wearable.signals import Signaller
from solekit_device.wearable.streaming import Snapshot

if TYPE_CHECKING:
    from solekit_device.cop import CopMeter
    from solekit_device.installation import Json
    from solekit_device.wearable.shoe_imu import ShoeImu

_TIMER_DEAD_AFTER_MS = const(1_000)
_IDLE_IMU_EVERY_MS = const(100)  # without a run, which has its own schedule
_UNCALIBRATED_REMINDER_MS = const(300_000)


class Device:
    def __init__(self, manifest: "Json", settings: "Json", meter: StrikeMeter) -> None:
        wiring = manifest["wiring"]
        self.sampler = Sampler(wiring)
        self.signaller = Signaller(wiring)
        self.imus: list[ShoeImu] = []
        if wiring["imus"]:  # its code takes up the heap
            from solekit_device.wearable import shoe_imu

            for wires in wiring["imus"]:
                self.imus.append(shoe_imu.ShoeImu(wires, self.sampler, meter.period_us))
        parts = (self.sampler, meter, self.signaller, self.imus)
        self.run = Run(manifest, settings, *parts) if is_calibrated(wiring, settings) else None
        self.snapshot: Snapshot | None = None
        self._keeps_readings, self._cells = False, len(wiring["cells"])
        self._timer_restarts = self._samples_seen = self._reminder_due_ms = 0
        self._timer_check_ms = ticks_ms()

    def start(self) -> None:
        self._timer_check_ms = ticks_add(ticks_ms(), _TIMER_DEAD_AFTER_MS)
        self.sampler.start()

    def stop(self) -> None:
        self.sampler.stop()
        self.signaller.silence()

    @micropython.native
    def work(self, longest_sleep_ms: int) -> None:
        """Sleep until samples need work or a cue needs changing, and see to both."""
        run, signaller = self.run, self.signaller
        sleep_us = 1_000 * longest_sleep_ms
        if signaller.pattern:
            sleep_us = min(sleep_us, 1_000 * signaller.due_in_ms())
        if run and run.can_wait_us < sleep_us:
            sleep_us = run.can_wait_us
        count = self.sampler.take(sleep_us)
        if signaller.pattern:
            signaller.update()
        if not count:
            return
        snapshot = self.snapshot
        if snapshot and self._keeps_readings:
            snapshot.capture()
        if run:
            run.feed(count)
        if snapshot and not self._keeps_readings:
            snapshot.capture()
        if not run:
            for imu in self.imus:
                if self.sampler.memory[NOW_MS] - imu.read_ms >= _IDLE_IMU_EVERY_MS:
                    imu.read()

    def do_chores(self) -> None:
        memory = self.sampler.memory
        if ticks_diff(ticks_ms(), self._timer_check_ms) >= 0:
            self._timer_check_ms = ticks_add(ticks_ms(), _TIMER_DEAD_AFTER_MS)
            if memory[SAMPLES] == self._samples_seen:  # an exception stops a timer for good
                self._timer_restarts += 1
                self.start()
            self._samples_seen = memory[SAMPLES]
        for imu in self.imus if memory[SAMPLES] else ():
            if not imu.chip:
                imu.look_for_chip()
        if self.run:
            self.run.do_chores()
        elif memory[NOW_MS] >= self._reminder_due_ms:
            self._reminder_due_ms += _UNCALIBRATED_REMINDER_MS
            self.signaller.play(records.CANNOT_MEASURE)

    def drop_run(self) -> None:
        self.run = None
        self._reminder_due_ms = self.sampler.memory[NOW_MS] + _UNCALIBRATED_REMINDER_MS

    def watch(self, kind: int, cop_meters: "list[CopMeter | None]") -> None:
        """Keep `snapshot` up to date with READINGS or FORCES, or with 0, do not."""
        self._keeps_readings = kind == messages.READINGS
        sides = self.run.sides if self.run and kind == messages.FORCES else ()
        meters = [cop_meters[side] for side in sides]
        self.snapshot = Snapshot(self.sampler, self._cells, meters) if kind else None

    def status(self) -> "Json":
        memory, run = self.sampler.memory, self.run
        status = {
            "state": "ready" if run else "uncalibrated",
            "time_ms": memory[NOW_MS],
            "samples": memory[SAMPLES],
            "gaps": memory[GAPS],
            "overruns": memory[OVERRUNS],
            "timer_restarts": self._timer_restarts,
            "trigger": memory[LAST_TRIGGER],
            "imus": [imu.status() for imu in self.imus],
        }
        if run:
            since_ms, cells = memory[NOW_MS] - 1_000, run.cells
            status["faulty_cells"] = [
                at for at in range(cells.count) if not cells.are_sound(at, 1, since_ms, 0)
            ]
            status["steps"] = run.judge.steps
            status["free_heap_bytes"] = run.free_heap_bytes
            status["bands_deg"] = run.coach.bands
            status["band_deg"] = run.coach.band_deg
            status["cueing"] = run.coach.is_cueing(memory[NOW_MS])
            status["relative"] = run.coach.relative
            status["baselines_deg"] = run.baseline.fsa_deg
            status["foreign_baseline"] = run.baseline.is_foreign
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
