"""One runner's time with the board, from a start to the next: samples in, cues and a log out."""

import gc
import struct

from machine import Pin

from solekit_device import messages, records
from solekit_device.link import Link
from solekit_device.step import FAULT, OK, Step
from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING, const, micropython
from solekit_device.wearable.cells import Cells
from solekit_device.wearable.coach import Coach
from solekit_device.wearable.log import SYNC_EVERY_MS, Log
from solekit_device.wearable.signals import Signaller

if TYPE_CHECKING:
    from solekit_device.installation import Json

_NAN = float("nan")
_NO_OUTPUTS: "tuple[float, ...]" = (_NAN, _NAN, _NAN)

_RESTING_AFTER_MS = const(10_000)  # with no load for this long, the shoes are off
_STOPPED_AFTER_MS = const(1_500)  # with no landing for this long, the runner has stopped
# Writing stalls the chip. In mid-stance, the last landing is over and the next is far off.
_MID_STANCE_FROM_MS = const(100)
_MID_STANCE_TO_MS = const(150)
_SYNC_FLASH_MS = const(100)


class Run:
    def __init__(
        self,
        manifest: "Json",
        settings: "Json",
        meter: StrikeMeter,
        signaller: Signaller,
        link: Link,
    ) -> None:
        wiring, session = manifest["wiring"], settings["session"]
        self.sides = wiring["sides"]
        self.cells = Cells(wiring, settings["calibration"]["cells"])
        self.coach = Coach(session, self.sides)
        raw_cells = len(wiring["cells"]) if session["raw"] else 0
        header = {"version": records.VERSION, "manifest": manifest, "settings": settings}
        self.log = Log(header, raw_cells, wiring["rate_hz"])
        self.steps = 0

        self._meter, self._signaller, self._link = meter, signaller, link
        self._early = manifest["models"]["strike"]["early"]
        self._left, self._right = (
            meter.follow(side, self._on_step, self._on_angle) if side in self.sides else None
            for side in (0, 1)
        )
        # For each foot: the step last judged, its verdict, its cue, and the model's outputs.
        self._estimates: list[tuple[int, int, int, tuple[float, ...]]] = [(-1, 0, 0, ())] * 2
        self._wants_samples = session["raw"]
        self._logs_samples = False
        self._now_ms = self._landed_ms = self._synced_ms = self._checked_ms = 0
        self._loaded_ms = -_RESTING_AFTER_MS

        pin = wiring["sync_led_pin"]
        self._sync_led = None if pin is None else Pin(pin, Pin.OUT, value=0)
        self._flashes = self._flash_due_ms = 0

    @micropython.viper
    def push(self, readings: object, elapsed_us: int, now_ms: int, microseconds: int) -> object:
        self._now_ms = now_ms
        cells = self.cells
        cells.convert(readings, now_ms)
        if self._logs_samples:
            self.log.add_sample(now_ms, microseconds, cells.forces_dn)
        zones_cn, left, right = cells.zones_cn, self._left, self._right
        if left:
            left.push(elapsed_us, zones_cn[0], zones_cn[1])
        if right:
            right.push(elapsed_us, zones_cn[2], zones_cn[3])

    def tend(self, age_ms: int) -> None:
        """Do what is not urgent. The latest sample is `age_ms` old."""
        now_ms = self._now_ms
        for side in self.sides:
            airborne_ms = self.cells.last_airborne_ms[side]
            if airborne_ms < now_ms:
                self._loaded_ms = now_ms
                self._landed_ms = max(self._landed_ms, airborne_ms)
        worn = now_ms - self._loaded_ms < _RESTING_AFTER_MS
        self._logs_samples = worn and self._wants_samples

        if self._sync_led and now_ms >= self._flash_due_ms and (worn or self._sync_led()):
            self._toggle_sync_led(self._sync_led, now_ms + age_ms)
        if now_ms - self._checked_ms >= 1_000:
            self._check_health(worn)

        since_landing_ms = now_ms - self._landed_ms
        stopped = since_landing_ms > _STOPPED_AFTER_MS
        if stopped or _MID_STANCE_FROM_MS <= since_landing_ms <= _MID_STANCE_TO_MS:
            overdue = now_ms - self._synced_ms >= SYNC_EVERY_MS - 1_000
            if overdue or self.log.is_due() or (stopped and self.log.has_steps()):
                self._synced_ms = now_ms
                self.log.write()
                gc.collect()  # now, rather than when it pleases

    def _on_angle(self, step: Step) -> None:
        verdict, cue, outputs = records.UNMEASURED, records.NO_CUE, tuple(self._meter.outputs)
        # An early angle comes before every cell need have been loaded: the last stride must do.
        if step.quality == OK and self._is_sound(step, _STOPPED_AFTER_MS if self._early else 0):
            verdict = self.coach.judge(step.side, outputs[0], outputs[2])
            cue = self.coach.cue(verdict, self._now_ms)
            cue = cue if self._signaller.play(cue) else records.NO_CUE
        self._estimates[step.side] = (step.first_sample, verdict, cue, outputs)

    def _on_step(self, step: Step) -> None:
        first_sample, verdict, cue, outputs = self._estimates[step.side]
        quality = step.quality if self._is_sound(step, 0) else FAULT
        if first_sample != step.first_sample:
            verdict, cue, outputs = records.UNMEASURED, records.NO_CUE, _NO_OUTPUTS
        elif quality == FAULT:
            verdict, outputs = records.UNMEASURED, _NO_OUTPUTS
        self.coach.note_step(step.side, verdict, self._contact_ms(step))
        band = self.coach.bands[step.side] if verdict != records.BASELINE else None
        row = struct.pack(
            records.STEP_FORMAT,
            step.first_sample,
            min(step.samples, 0xFFFF),
            step.contact_lead_q8,
            step.side,
            quality,
            verdict,
            cue,
            *(outputs + (band or (_NAN, _NAN))),
        )
        self.steps += 1
        self.log.add_step(row)
        self._link.post(messages.RUN_STEP, row)

    def _contact_ms(self, step: Step) -> int:
        return step.first_sample * self._meter.period_us // 1_000

    def _is_sound(self, step: Step, earlier_ms: int) -> bool:
        contact_ms = self._contact_ms(step)
        return self.cells.is_sound(step.side, contact_ms, contact_ms - earlier_ms)

    def _check_health(self, worn: bool) -> None:
        """A cell that stays shorted or cut may yield no steps at all, so steps cannot tell."""
        self._checked_ms = now_ms = self._now_ms
        sound = self.cells.is_sound(0, now_ms, 0) and self.cells.is_sound(1, now_ms, 0)
        if worn and not self._signaller.pattern and self.coach.should_warn(now_ms, not sound):
            self._signaller.play(records.CANNOT_MEASURE)
            self.log.add_event(now_ms, records.SIGNAL, records.CANNOT_MEASURE)

    def _toggle_sync_led(self, led: Pin, now_ms: int) -> None:
        """Flash after pauses of one to ten seconds, so that no flash is mistaken for another."""
        lit = not led()
        led(lit)
        self.log.add_event(now_ms, records.SYNC_LED, lit)
        self._flashes += lit
        pause_ms = 1_000 * (1 + (self._flashes - 1) % 10)
        self._flash_due_ms = now_ms + (_SYNC_FLASH_MS if lit else pause_ms)
