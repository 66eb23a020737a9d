"""What becomes of each step: a verdict and a cue once it has an angle, then a row in the log."""

import struct

from solekit_device import messages, records
from solekit_device.features import HEEL_UP_LOWEST_DEG, HEEL_UP_SHARE
from solekit_device.gait import RUNNING, STANDING, UNKNOWN, Gaits
from solekit_device.step import FAULT, LONG, OK, Step
from solekit_device.viper import TYPE_CHECKING, const, micropython

if TYPE_CHECKING:
    from solekit_device.installation import Json
    from solekit_device.link import Link
    from solekit_device.strike import StrikeMeter
    from solekit_device.wearable.cells import Cells
    from solekit_device.wearable.coach import Coach
    from solekit_device.wearable.imu_judge import ImuJudge
    from solekit_device.wearable.log import Log
    from solekit_device.wearable.sampler import Sampler
    from solekit_device.wearable.signals import Signaller

_NOW_MS = const(0)  # copied from sampler
_LAST_STRIDE_MS = const(1_500)

_NAN = float("nan")
_NO_OUTPUTS = (_NAN, _NAN, _NAN)
_NO_BAND = (_NAN, _NAN)


class Judge:
    """`on_angle` and `on_step` listen to the meter. `landed_ms` and `lifted_ms` are the latest."""

    def __init__(
        self,
        manifest: "Json",
        sampler: "Sampler",
        cells: "Cells",
        meter: "StrikeMeter",
        coach: "Coach",
        signaller: "Signaller",
        log: "Log",
    ) -> None:
        self.steps = self.landed_ms = 0
        self.lifted_ms = -(1 << 29)  # long ago
        self.link: Link | None = None  # set while a host wants to hear of each step
        self.imu_judges: list[ImuJudge | None] = [None, None]
        self._samples, self._cells, self._meter = sampler.memory, cells, meter
        self._coach, self._signaller, self._log = coach, signaller, log
        self._early = manifest["models"]["strike"]["early"]
        # For each side: its first cell; and the step last judged, with what was made of it.
        self._first_cells = (0, cells.count - cells.per_foot)
        self._judged = [(-1, 0, 0, UNKNOWN, False)] * 2
        self._gaits, self._samples_down = Gaits(len(manifest["wiring"]["sides"])), [0, 0]

    @micropython.native
    def on_angle(self, step: Step) -> None:
        verdict, cue, coach = records.UNMEASURED, records.NO_CUE, self._coach
        meter, side = self._meter, step.side
        share = meter.values[meter.landing_share_at]
        stance_ms = (
            (self._samples_down[side] if self._early else step.samples) * meter.period_us // 1_000
        )
        gait = self._gaits.classify(side, self._contact_ms(step), stance_ms, share)
        heel_up = share > HEEL_UP_SHARE
        # An early angle comes before every cell need have been loaded: the last stride must do.
        if step.quality == OK and self._is_sound(step, _LAST_STRIDE_MS if self._early else 0):
            outputs, judge = meter.outputs, self.imu_judges[side]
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
    def on_step(self, step: Step) -> None:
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
        self.landed_ms, self.lifted_ms = max(self.landed_ms, contact_ms), self._samples[_NOW_MS]
        self._coach.note_step(side, verdict, contact_ms)
        band = (verdict != records.BASELINE and self._coach.bands[side]) or _NO_BAND
        source, imu_deg, imu_half_width_deg = records.PRESSURE, _NAN, _NAN
        if (judge := self.imu_judges[side]) and outputs is not _NO_OUTPUTS:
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
        self._log.add_step(row)
        if self.link:
            self.link.post(messages.RUN_STEP, row)

    def _contact_ms(self, step: Step) -> int:
        return step.first_sample * self._meter.period_us // 1_000

    @micropython.native
    def _is_sound(self, step: Step, earlier_ms: int) -> bool:
        cells, since_ms = self._cells, self._contact_ms(step)
        first = self._first_cells[step.side]
        return cells.are_sound(first, cells.per_foot, since_ms, since_ms - earlier_ms)
