"""One runner's time with the board, from a start to the next: samples in, cues and a log out."""

import gc

from solekit_device import records
from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words
from solekit_device.wearable.baseline import KeptBaseline
from solekit_device.wearable.button import Button
from solekit_device.wearable.cells import Cells
from solekit_device.wearable.coach import Coach
from solekit_device.wearable.judge import Judge
from solekit_device.wearable.log import SYNC_EVERY_MS, Log
from solekit_device.wearable.sampler import BATCH_ROWS, Sampler
from solekit_device.wearable.signals import Signaller
from solekit_device.wearable.sync_led import SyncLed

if TYPE_CHECKING:
    from solekit_device.installation import Json
    from solekit_device.wearable.shoe_imu import ShoeImu

_NOW_MS = const(0)  # copied from sampler
_FIRST = const(4)  # copied from sampler

_RESTING_AFTER_MS = const(10_000)  # with no load for this long, the shoes are off
_STOPPED_AFTER_MS = const(1_500)  # with no landing for this long, the runner has stopped
# Writing stalls the chip. In mid-stance, the last landing is over and the next is far off.
_MID_STANCE_FROM_MS = const(100)
_MID_STANCE_TO_MS = const(160)
_STREAM_LITTERS_MS = const(800)  # in twice this time, streaming fills the heap that IMUs leave
_IMU_LOOK_BACK_TICKS = const(50)


class Run:
    def __init__(
        self,
        manifest: "Json",
        settings: "Json",
        sampler: Sampler,
        meter: StrikeMeter,
        signaller: Signaller,
        imus: "list[ShoeImu]",
    ) -> None:
        wiring, session = manifest["wiring"], settings["session"]
        self.sides = wiring["sides"]
        self.cells = Cells(wiring, settings["calibration"]["cells"])
        self.baseline = KeptBaseline(manifest, session)
        self.coach = Coach(session, self.sides, self.baseline)
        self._button = None if wiring["button_pin"] is None else Button(wiring["button_pin"])
        raw_cells = len(wiring["cells"]) if session["raw"] else 0
        header = {"version": records.VERSION, "manifest": manifest, "settings": settings}
        self.log = Log(
            header, raw_cells, wiring["rate_hz"], [imu.side for imu in imus if session["raw"]]
        )
        self.log.note_baseline(self.baseline.feet)
        self.can_wait_us = 0
        self._sampler, self._samples = sampler, sampler.memory
        sampler.on_trigger = self._on_trigger

        self._signaller = signaller
        self.judge = judge = Judge(
            manifest, sampler, self.cells, meter, self.coach, signaller, self.log
        )
        self._imus, self._imu_logged_ticks = imus, [0, 0]
        self._imu_schedule = None
        if imus:  # their code takes up the heap
            from solekit_device.wearable.imu_judge import ImuJudge
            from solekit_device.wearable.imu_schedule import ImuSchedule

            early = manifest["models"]["strike"]["early"]
            self._imu_schedule = ImuSchedule(imus, self.sides, early)
            for imu in imus:
                judge.imu_judges[imu.side] = ImuJudge(imu, self.coach, self.baseline)
                imu.on_change = self._on_imu_change
        imu_meters = {imu.side: imu.meter for imu in imus}
        feet = [
            meter.follow(side, judge.on_step, judge.on_angle, imu_meters.get(side))
            for side in self.sides
        ]
        self._foot, self._other_foot = feet[0], feet[1] if len(feet) > 1 else None
        self._zones, self._other_zones = words(3 * BATCH_ROWS), words(3 * BATCH_ROWS)
        self._wants_samples = session["raw"]
        self._logs_samples = self._write_is_due = self._stall_is_due = False
        self._synced_ms = self._checked_ms = 0
        self._loaded_ms = -_RESTING_AFTER_MS

        pin = wiring["sync_led_pin"]
        self._sync_led = None if pin is None else SyncLed(pin, self.log)
        self.free_heap_bytes = 0
        self._collect_garbage()

    @micropython.viper
    def feed(self, count: int) -> object:
        """Work through the batch that the sampler last took, and set `can_wait_us`.

        A call costs a board far more than arithmetic. So samples may gather for as long as none
        of them is likely to be the last that an angle needs.
        """
        samples, zones, other_zones = self._samples, self._zones, self._other_zones
        memory, other = ptr32(samples), self._other_foot
        self.cells.convert(samples, memory[_FIRST], count, zones, other_zones)
        foot_us = int(self._foot.feed(zones, count))
        other_us = int(other.feed(other_zones, count)) if other else foot_us
        can_wait_us = other_us if other_us < foot_us else foot_us
        if schedule := self._imu_schedule:
            can_wait_us = int(schedule.read(memory[_NOW_MS], can_wait_us, foot_us, other_us))
        self.can_wait_us = can_wait_us
        if self._logs_samples:
            self.log.add_samples(samples, memory[_FIRST], count)
            self._log_imus()
        if self._stall_is_due:
            self._stall_if_safe()

    @micropython.native
    def do_chores(self) -> None:
        """Do what is not urgent."""
        now_ms, log = self._samples[_NOW_MS], self.log
        stopped = self._since_landing_ms() > _STOPPED_AFTER_MS
        worn = now_ms - max(self._loaded_ms, self.judge.lifted_ms) < _RESTING_AFTER_MS
        self._logs_samples = worn and self._wants_samples
        overdue = now_ms - self._synced_ms >= SYNC_EVERY_MS - _STOPPED_AFTER_MS
        self._write_is_due = is_due = overdue or log.is_due or (stopped and log.has_steps())
        self._stall_is_due = is_due
        if self._imus and self.judge.link and now_ms - self._collected_ms >= _STREAM_LITTERS_MS:
            self._stall_is_due = True

        led = self._sync_led
        if led and now_ms >= led.due_ms and (worn or led.is_lit):
            led.toggle(now_ms + self._sampler.age_ms())
        if now_ms - self._checked_ms >= 1_000:
            self._check_health(worn)

    def save(self) -> None:
        """Put the baseline and the log on flash, in one stall."""
        if self.baseline.save():
            self.log.note_baseline(self.baseline.feet)
        self.log.write()

    @micropython.viper
    def _since_landing_ms(self) -> int:
        now_ms, judge = ptr32(self._samples)[_NOW_MS], self.judge
        for foot in range(2 if self._other_foot else 1):
            airborne_ms = int(self.cells.last_airborne_ms(foot))
            if airborne_ms < now_ms:
                self._loaded_ms = now_ms
                if airborne_ms > int(judge.landed_ms):
                    judge.landed_ms = airborne_ms
        return now_ms - int(judge.landed_ms)

    def _stall_if_safe(self) -> None:
        since_ms = self._since_landing_ms()
        if since_ms > _STOPPED_AFTER_MS or _MID_STANCE_FROM_MS <= since_ms <= _MID_STANCE_TO_MS:
            if self._write_is_due:
                self._synced_ms = self._samples[_NOW_MS]
                self.save()
            self._write_is_due = self._stall_is_due = False
            self._collect_garbage()

    def _collect_garbage(self) -> None:
        """Now, rather than when it pleases."""
        gc.collect()
        self._collected_ms = self._samples[_NOW_MS]
        self.free_heap_bytes = gc.mem_free()

    def _on_imu_change(self, side: int, works: bool) -> None:
        self.log.add_event(self._samples[_NOW_MS], 0, records.IMU_WORKS + side, works)

    def _log_imus(self) -> None:
        for imu in self._imus:
            end = imu.meter.history.newest_tick()
            first = max(self._imu_logged_ticks[imu.side], end - _IMU_LOOK_BACK_TICKS)
            self.log.add_imu_ticks(imu.side, imu.meter.history.ticks, first, end)
            self._imu_logged_ticks[imu.side] = end

    def _on_trigger(self, now_ms: int, within_ms: int, level: int) -> None:
        self.log.add_event(now_ms, within_ms, records.TRIGGER, level)

    def _check_health(self, worn: bool) -> None:
        """A cell that stays shorted or cut may yield no steps at all, so steps cannot tell."""
        self._checked_ms = now_ms = self._samples[_NOW_MS]
        sound = self.cells.are_sound(0, self.cells.count, now_ms, 0)
        broken = not sound or (self.baseline.is_foreign and self.coach.relative)
        if self._button and self._button.was_held():
            self._begin_new_baseline(now_ms)
        elif worn and not self._signaller.pattern and self.coach.should_warn(now_ms, broken):
            self._signaller.play(records.CANNOT_MEASURE)
            self.log.add_event(now_ms, 0, records.SIGNAL, records.CANNOT_MEASURE)

    def _begin_new_baseline(self, now_ms: int) -> None:
        self.baseline.forget()
        self.coach.place_bands()
        self._signaller.silence()
        self._signaller.play(records.NEW_BASELINE)
        self.log.add_event(now_ms, 0, records.SIGNAL, records.NEW_BASELINE)
        self.log.is_due = True
