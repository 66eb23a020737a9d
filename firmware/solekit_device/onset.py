"""How the load arrives and rolls forward in the first moments of a step.

The steeper a foot lands, the later its forefoot takes load. Forces count relative to the step's
peak and times relative to its stance, so that neither body mass nor pace needs to be known.
Crossings and sums are used rather than slopes, which change with a sensor's noise and bandwidth.
"""

from solekit_device.features import Features
from solekit_device.fixed import ratio
from solekit_device.step import LEAD_SAMPLES, Step
from solekit_device.viper import const, micropython, ptr32

_LEVELS_PCT = (5, 15, 30, 15, 30, 50)  # three for the forefoot, then three for the total
_SHARE_TIMES_US = (5_000, 20_000, 40_000, 60_000)
_LATEST = const(8192)  # half of the stance; every feature is bounded, for the model's integers
_SECOND_US = const(1_000_000)
_ONE = const(1 << 14)  # copied from fixed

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
    landing_share = 9

    def __init__(self, step: Step, period_us: int) -> None:
        super().__init__(step, period_us)
        self._peak_cn = self._stance_samples = self._stance_share = 0
        self._share_times_q8 = tuple((time_us << 8) // period_us for time_us in _SHARE_TIMES_US)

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

    @micropython.viper
    def _describe_rise(self) -> object:
        """Positions count 256ths of a sample, from the start of the step's arrays."""
        step, values = self._step, ptr32(self.values)
        fore_cn, total_cn = step.fore_cn, step.total_cn
        peak_cn, stance_samples = int(self._peak_cn), int(self._stance_samples)
        count = int(LEAD_SAMPLES) + int(step.samples)
        contact_q8 = (int(LEAD_SAMPLES) << 8) - int(step.contact_lead_q8)

        # From the contact until a force passes a level, as a share of the stance.
        for index in range(6):
            level_cn = peak_cn * int(_LEVELS_PCT[index]) // 100
            crossing_q8 = int(_crossing_q8(fore_cn if index < 3 else total_cn, level_cn, count))
            share = int(ratio(crossing_q8 - contact_q8, stance_samples << 8))
            values[index] = share if share < _LATEST else _LATEST
        for index in range(4):
            until_q8 = contact_q8 + int(self._share_times_q8[index])
            until_q8 = until_q8 if until_q8 < (count - 1) << 8 else (count - 1) << 8
            values[6 + index] = int(ratio(_sum(fore_cn, until_q8), _sum(total_cn, until_q8)))
        values[10] = int(self._stance_share)
        stance = int(ratio(stance_samples * int(self._period_us), _SECOND_US))
        values[11] = stance if stance < _ONE else _ONE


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
