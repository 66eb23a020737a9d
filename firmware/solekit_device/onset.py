"""How the load arrives and rolls forward in the first moments of a step.

The steeper a foot lands, the later its forefoot takes load. Forces count relative to the step's
peak and times relative to its stance, so that neither body mass nor pace needs to be known.
Crossings and sums are used rather than slopes, which change with a sensor's noise and bandwidth.
"""

from array import array

from solekit_device.features import Features
from solekit_device.fixed import ONE, ratio
from solekit_device.step import LEAD_SAMPLES, Step
from solekit_device.viper import const, micropython, ptr32

_FORE_LEVELS_PCT = (5, 15, 30)
_TOTAL_LEVELS_PCT = (15, 30, 50)
_SHARE_TIMES_US = (5_000, 20_000, 40_000, 60_000)
_LATEST = const(8192)  # half of the stance; every feature is bounded, for the model's integers
_SECOND_US = const(1_000_000)

RISE_NAMES = (
    "time_to_fore_5",
    "time_to_fore_15",
    "time_to_fore_30",
    "time_to_total_15",
    "time_to_total_30",
    "time_to_total_50",
    "fore_share_5ms",
    "fore_share_20ms",
    "fore_share_40ms",
    "fore_share_60ms",
)


class OnsetFeatures(Features):
    names = RISE_NAMES + ("fore_share_stance", "stance_s")

    def __init__(self, step: Step, period_us: int) -> None:
        super().__init__(step, period_us)
        self._peak_cn = self._stance_samples = self._stance_share = 0

    def measure(self) -> None:
        self._take_scale()
        self._describe_rise()

    @micropython.viper
    def _take_scale(self) -> object:
        fore, total = ptr32(self._step.fore_cn), ptr32(self._step.total_cn)
        lead, samples = int(LEAD_SAMPLES), int(self._step.samples)
        fore_sum = total_sum = peak = 0
        for k in range(lead, lead + samples):
            fore_sum += fore[k]
            total_sum += total[k]
            if total[k] > peak:
                peak = total[k]
        self._peak_cn = peak
        self._stance_samples = samples
        self._stance_share = ratio(fore_sum, total_sum)

    def _describe_rise(self) -> None:
        """Positions count 256ths of a sample, from the start of the step's arrays."""
        step, values = self._step, self.values
        contact_q8 = (LEAD_SAMPLES << 8) - step.contact_lead_q8
        last_q8 = (LEAD_SAMPLES + step.samples - 1) << 8

        for index in range(3):
            values[index] = self._time_to(step.fore_cn, _FORE_LEVELS_PCT[index], contact_q8)
            values[3 + index] = self._time_to(step.total_cn, _TOTAL_LEVELS_PCT[index], contact_q8)
        for index in range(4):
            until_q8 = min(contact_q8 + (_SHARE_TIMES_US[index] << 8) // self._period_us, last_q8)
            values[6 + index] = ratio(_sum(step.fore_cn, until_q8), _sum(step.total_cn, until_q8))
        values[10] = self._stance_share
        values[11] = min(ratio(self._stance_samples * self._period_us, _SECOND_US), ONE)

    def _time_to(self, force_cn: "array[int]", level_pct: int, contact_q8: int) -> int:
        """From the contact until a force passes a level, as a share of the stance."""
        level_cn = self._peak_cn * level_pct // 100
        crossing_q8 = _crossing_q8(force_cn, level_cn, LEAD_SAMPLES + self._step.samples)
        return min(ratio(crossing_q8 - contact_q8, self._stance_samples << 8), _LATEST)


@micropython.viper
def _crossing_q8(force_cn: object, level_cn: int, count: int) -> int:
    """Where straight lines between the samples first pass the level, or else the last sample."""
    force = ptr32(force_cn)
    if force[0] > level_cn:
        return 0
    for k in range(1, count):
        if force[k] > level_cn:
            before = force[k - 1]
            return ((k - 1) << 8) + ((level_cn - before) << 8) // (force[k] - before)
    return (count - 1) << 8


@micropython.viper
def _sum(force_cn: object, until_q8: int) -> int:
    """The running sum of the samples, interpolated to a position."""
    force = ptr32(force_cn)
    whole, part_q8 = until_q8 >> 8, until_q8 & 255
    total = (force[whole + 1] * part_q8) >> 8 if part_q8 else 0
    for k in range(whole + 1):
        total += force[k]
    return total
