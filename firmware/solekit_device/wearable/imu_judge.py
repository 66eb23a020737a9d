"""Judges the steps of a foot that has an IMU, by its angle or else by the model's.

The two differ by some degrees, and a relative band must not move with the source. So a baseline is
from one of them alone. If it is the IMU's, it also notes how far above the model's that read, and
the band is lowered by as much whenever the model has to stand in.
"""

from solekit_device import records
from solekit_device.viper import TYPE_CHECKING, const

if TYPE_CHECKING:
    from array import array

    from solekit_device.wearable.baseline import KeptBaseline
    from solekit_device.wearable.coach import Coach
    from solekit_device.wearable.shoe_imu import ShoeImu

_PATIENT_STEPS = const(8)  # without an IMU angle, before a new baseline is taken by the model


class ImuJudge:
    """After `judge`, `source` and `band_shift_deg` say what the verdict was based on."""

    def __init__(self, imu: "ShoeImu", coach: "Coach", baseline: "KeptBaseline") -> None:
        self.meter = imu.meter
        self.source, self.band_shift_deg = records.PRESSURE, 0.0
        self._imu, self._coach, self._baseline = imu, coach, baseline
        self._misses = 0

    def judge(self, outputs: "array[float]", running: bool, heel_up: bool) -> int:
        side, meter, coach, baseline = self._imu.side, self.meter, self._coach, self._baseline
        has_angle = meter.half_width_cdeg > 0
        self._misses = 0 if has_angle or not running else self._misses + 1
        if baseline.is_open[side] and not baseline.angles_deg[side]:
            has_answered = bool(self._imu.chip or self._imu.failures)
            baseline.by_imu[side] = has_answered and self._misses < _PATIENT_STEPS
        by_imu = baseline.by_imu[side]
        self.source, self.band_shift_deg = records.PRESSURE, 0.0

        if has_angle and (by_imu or not coach.relative):
            self.source, fsa_deg = records.IMU, meter.angle_cdeg / 100
            if not running:
                return records.UNFAMILIAR
            if baseline.is_open[side] and outputs[0] == outputs[0]:
                baseline.note_difference(side, fsa_deg - outputs[0])
            return self._judge_for_baseline_of(True, fsa_deg, 0, False)
        if not running:
            return records.UNFAMILIAR
        if not by_imu or not coach.relative:
            return self._judge_for_baseline_of(False, outputs[0], outputs[2], heel_up)
        if baseline.is_open[side] and self._misses < _PATIENT_STEPS:
            return records.BASELINE  # it waits for the IMU
        if (above_deg := baseline.imu_above_model_deg[side]) is None:
            return records.UNMEASURED
        self.band_shift_deg = -above_deg
        return coach.judge(side, outputs[0] + above_deg, outputs[2], heel_up)

    def _judge_for_baseline_of(
        self, by_imu: bool, fsa_deg: float, novelty: float, heel_up: bool
    ) -> int:
        """Under an absolute band, either source is judged, but only one joins the baseline."""
        side, is_open = self._imu.side, self._baseline.is_open
        was_open = is_open[side]
        if by_imu == self._baseline.by_imu[side]:
            return self._coach.judge(side, fsa_deg, novelty, heel_up)
        is_open[side] = False
        verdict = self._coach.judge(side, fsa_deg, novelty, heel_up)
        is_open[side] = was_open
        return verdict
