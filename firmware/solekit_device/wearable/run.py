"""One runner's time with the board, from a start to the next: samples in, cues and a log out."""

import gc
import struct

from machine import Pin

from solekit_device import messages, records
from solekit_device.features import HEEL_UP_LOWEST_DEG, HEEL_UP_SHARE
from solekit_device.gait import RUNNING, STANDING, UNKNOWN, Gaits
from solekit_device.step import FAULT, LONG, OK, Step
from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr32, words
from solekit_device.wearable.baseline import KeptBaseline
from solekit_device.wearable.button import Button
from solekit_device.wearable.cells import Cells
from solekit_device.wearable.coach import Coach
from solekit_device.wearable.log import SYNC_EVERY_MS, Log
from solekit_device.wearable.sampler import BATCH_ROWS, Sampler
from solekit_device.wearable.signals import Signaller

if TYPE_CHECKING:
    from solekit_device.imu.meter import ImuMeter
    from solekit_device.installation import Json
    from solekit_device.link import Link
    from solekit_device.wearable.imu_judge import ImuJudge
    from solekit_device.wearable.shoe_imu import ShoeImu

_NOW_MS = const(0)  # copied from sampler
_FIRST = const(4)  # copied from sampler

_NAN = float("nan")
_NO_OUTPUTS = (_NAN, _NAN, _NAN)
_NO_BAND = (_NAN, _NAN)

_RESTING_AFTER_MS = const(10_000)  # with no load for this long, the shoes are off
_STOPPED_AFTER_MS = const(1_500)  # with no landing for this long, the runner has stopped
# Writing stalls the chip. In mid-stance, the last landing is over and the next is far off.
_MID_STANCE_FROM_MS = const(100)
_MID_STANCE_TO_MS = const(160)
_LANDING_MS = const(60)  # by then an early angle is due
_IMU_LOOK_BACK_TICKS = const(50)
_SYNC_FLASH_MS = const(150)  # or until the next chores after that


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
        self.steps = 0
        self.link: Link | None = None  # set while a host wants to hear of each step
        self.can_wait_us = 0
        self._sampler, self._samples = sampler, sampler.memory
        sampler.on_trigger = self._on_trigger

        self._meter, self._signaller = meter, signaller
        self._early = manifest["models"]["strike"]["early"]
        self._imus, self._imu_logged_ticks = imus, [0, 0]
        self._imu_judges: list[ImuJudge | None] = [None, None]
        imu_meters = {imu.side: self._take_on(imu) for imu in imus}
        feet = [
            meter.follow(side, self._on_step, self._on_angle, imu_meters.get(side))
            for side in self.sides
        ]
        self._foot, self._other_foot = feet[0], feet[1] if len(feet) > 1 else None
        self._zones, self._other_zones = words(3 * BATCH_ROWS), words(3 * BATCH_ROWS)
        # For each side: its first cell; and the step last judged, with what was made of it.
        self._first_cells = (0, self.cells.count - self.cells.per_foot)
        self._judged = [(-1, 0, 0, UNKNOWN, False)] * 2
        self._gaits, self._samples_down = Gaits(len(self.sides)), [0, 0]
        self._wants_samples = session["raw"]
        self._logs_samples = self._write_is_due = False
        self._landed_ms = self._synced_ms = self._checked_ms = 0
        self._loaded_ms = -_RESTING_AFTER_MS

        pin = wiring["sync_led_pin"]
        self._sync_led = None if pin is None else Pin(pin, Pin.OUT, value=0)
        self._flashes = self._flash_due_ms = self.free_heap_bytes = 0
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
        can_wait_us = int(self._foot.feed(zones, count))
        if other:
            other_us = int(other.feed(other_zones, count))
            can_wait_us = other_us if other_us < can_wait_us else can_wait_us
        self.can_wait_us = can_wait_us
        if self._logs_samples:
            self.log.add_samples(samples, memory[_FIRST], count)
            self._log_imus()
        if self._write_is_due:
            self._write_if_safe()

    @micropython.native
    def do_chores(self) -> None:
        """Do what is not urgent."""
        now_ms, log = self._samples[_NOW_MS], self.log
        stopped = self._since_landing_ms() > _STOPPED_AFTER_MS
        worn = now_ms - self._loaded_ms < _RESTING_AFTER_MS
        self._logs_samples = worn and self._wants_samples
        overdue = now_ms - self._synced_ms >= SYNC_EVERY_MS - _STOPPED_AFTER_MS
        self._write_is_due = overdue or log.is_due or (stopped and log.has_steps())

        if now_ms >= self._flash_due_ms and self._sync_led and (worn or self._sync_led()):
            self._toggle_sync_led(self._sync_led, now_ms + self._sampler.age_ms())
        if now_ms - self._checked_ms >= 1_000:
            self._check_health(worn)

    def is_landing(self, side: int) -> bool:
        since_ms = self._samples[_NOW_MS] - self.cells.last_airborne_ms(self.sides.index(side))
        return self._early and 0 < since_ms < _LANDING_MS

    def save(self) -> None:
        """Put the baseline and the log on flash, in one stall."""
        if self.baseline.save():
            self.log.note_baseline(self.baseline.feet)
        self.log.write()

    @micropython.viper
    def _since_landing_ms(self) -> int:
        now_ms = ptr32(self._samples)[_NOW_MS]
        for foot in range(2 if self._other_foot else 1):
            airborne_ms = int(self.cells.last_airborne_ms(foot))
            if airborne_ms < now_ms:
                self._loaded_ms = now_ms
                if airborne_ms > int(self._landed_ms):
                    self._landed_ms = airborne_ms
        return now_ms - int(self._landed_ms)

    def _write_if_safe(self) -> None:
        since_ms = self._since_landing_ms()
        if since_ms > _STOPPED_AFTER_MS or _MID_STANCE_FROM_MS <= since_ms <= _MID_STANCE_TO_MS:
            self._synced_ms, self._write_is_due = self._samples[_NOW_MS], False
            self.save()
            self._collect_garbage()

    def _collect_garbage(self) -> None:
        """Now, rather than when it pleases."""
        gc.collect()
        self.free_heap_bytes = gc.mem_free()

    def _take_on(self, imu: "ShoeImu") -> "ImuMeter":
        from solekit_device.wearable import imu_judge

        self._imu_judges[imu.side] = imu_judge.ImuJudge(imu, self.coach, self.baseline)
        imu.on_change = self._on_imu_change
        return imu.meter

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

    @micropython.native
    def _on_angle(self, step: Step) -> None:
        verdict, cue, coach = records.UNMEASURED, records.NO_CUE, self.coach
        meter, side = self._meter, step.side
        share = meter.values[meter.landing_share_at]
        stance_ms = (
            (self._samples_down[side] if self._early else step.samples) * meter.period_us // 1_000
        )
        gait = self._gaits.classify(side, self._contact_ms(step), stance_ms, share)
        heel_up = share > HEEL_UP_SHARE
        # An early angle comes before every cell need have been loaded: the last stride must do.
        if step.quality == OK and self._is_sound(step, _STOPPED_AFTER_MS if self._early else 0):
            outputs, judge = meter.outputs, self._imu_judges[side]
            if judge:
                verdict = judge.judge(outputs, gait == RUNNING, heel_up)
            elif gait == RUNNING:
                verdict = coach.judge(side, outputs[0], outputs[2], heel_up)
            else:
                verdict = records.UNFAMILIAR
            wanted = coach.cue(verdict, self._samples[_NOW_MS])
            if wanted and self._signaller.play(wanted):
                cue = wanted
        self._judged[side] = (step.first_sample, verdict, cue, gait, heel_up)

    @micropython.native
    def _on_step(self, step: Step) -> None:
        side, outputs = step.side, self._meter.outputs
        first_sample, verdict, cue, gait, heel_up = self._judged[side]
        self._samples_down[side] = step.samples
        quality = step.quality if self._is_sound(step, 0) else FAULT
        if first_sample != step.first_sample:
            verdict, cue, outputs = records.UNMEASURED, records.NO_CUE, _NO_OUTPUTS
            gait = STANDING if step.quality == LONG else UNKNOWN
        elif quality == FAULT:
            verdict, outputs = records.UNMEASURED, _NO_OUTPUTS
        contact_ms = self._contact_ms(step)
        self._landed_ms, self._loaded_ms = max(self._landed_ms, contact_ms), self._samples[_NOW_MS]
        self.coach.note_step(side, verdict, contact_ms)
        band = (verdict != records.BASELINE and self.coach.bands[side]) or _NO_BAND
        source, imu_deg, imu_half_width_deg = records.PRESSURE, _NAN, _NAN
        if (judge := self._imu_judges[side]) and outputs is not _NO_OUTPUTS:
            if judge.meter.half_width_cdeg:
                imu_deg = judge.meter.angle_cdeg / 100
                imu_half_width_deg = judge.meter.half_width_cdeg / 100
            if step.quality == OK:
                source, shift_deg = judge.source, judge.band_shift_deg
                band = (band[0] + shift_deg, band[1] + shift_deg)
        row = struct.pack(
            records.STEP_FORMAT,
            step.first_sample,
            min(step.samples, 0xFFFF),
            step.contact_lead_q8,
            side,
            quality,
            verdict,
            cue,
            gait,
            source,
            outputs[0],
            max(outputs[1], outputs[0] - HEEL_UP_LOWEST_DEG) if heel_up else outputs[1],
            outputs[1],
            outputs[2],
            imu_deg,
            imu_half_width_deg,
            band[0],
            band[1],
        )
        self.steps += 1
        self.log.add_step(row)
        if self.link:
            self.link.post(messages.RUN_STEP, row)

    def _contact_ms(self, step: Step) -> int:
        return step.first_sample * self._meter.period_us // 1_000

    @micropython.native
    def _is_sound(self, step: Step, earlier_ms: int) -> bool:
        cells, since_ms = self.cells, self._contact_ms(step)
        first = self._first_cells[step.side]
        return cells.are_sound(first, cells.per_foot, since_ms, since_ms - earlier_ms)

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

    def _toggle_sync_led(self, led: Pin, now_ms: int) -> None:
        """Flash after pauses of one to ten seconds, so that no flash is mistaken for another."""
        lit = not led()
        led(lit)
        self.log.add_event(now_ms, 0, records.SYNC_LED, lit)
        self._flashes += lit
        pause_ms = 1_000 * (1 + (self._flashes - 1) % 10)
        self._flash_due_ms = now_ms + (_SYNC_FLASH_MS if lit else pause_ms)
