"""Ten features of a stance, after Moore et al. 2020 (Sensors 20, 6737).

The paper's exact definitions could not be confirmed; docs/features.md gives these. `aft` is the
heel zone, and RFD, the rate of force development, is the rise from one sample to the next.
"""

from array import array

from solekit_device.features import Features
from solekit_device.fixed import ONE, ln, ratio
from solekit_device.step import LEAD_SAMPLES, MAX_SAMPLES, Step
from solekit_device.viper import micropython, ptr32

_LN = array("i", (ln(max(number, 1)) for number in range(MAX_SAMPLES + 1)))


class MooreFeatures(Features):
    names = (
        "impulse_ratio_fore",
        "impulse_ratio_aft",
        "impulse_ratio_33_fore",
        "impulse_ratio_33_aft",
        "peak_force_ratio_fore",
        "peak_force_ratio_aft",
        "peak_rfd_ratio_fore",
        "peak_rfd_ratio_aft",
        "ln_pct_peak_rfd_fore",
        "ln_pct_peak_rfd_aft",
    )
    landing_share = 2

    def __init__(self, step: Step, period_us: int) -> None:
        super().__init__(step, period_us)
        self._fore = _Curve(step.fore_cn)
        self._aft = _Curve(step.heel_cn)
        self._total = _Curve(step.total_cn)

    def measure(self) -> None:
        samples = self._step.samples
        fore, aft, total, values = self._fore, self._aft, self._total, self.values
        fore.scan(samples)
        aft.scan(samples)
        total.scan(samples)

        values[0] = ratio(fore.impulse, total.impulse)
        values[1] = ONE - values[0]
        values[2] = ratio(fore.impulse_33, total.impulse_33)
        values[3] = ONE - values[2]
        values[4] = ratio(fore.peak, total.peak)
        values[5] = ratio(aft.peak, total.peak)
        values[6] = ratio(fore.peak_rise, total.peak_rise)
        values[7] = ratio(aft.peak_rise, total.peak_rise)
        values[8] = _LN[100] + _LN[fore.peak_rise_at + 1] - _LN[samples]
        values[9] = _LN[100] + _LN[aft.peak_rise_at + 1] - _LN[samples]


class _Curve:
    """What the features need to know about one force curve."""

    def __init__(self, force_cn: "array[int]") -> None:
        self._force_cn = force_cn
        self.impulse = self.impulse_33 = self.peak = self.peak_rise = self.peak_rise_at = 0

    @micropython.viper
    def scan(self, samples: int) -> object:
        force = ptr32(self._force_cn)
        lead = int(LEAD_SAMPLES)
        first_third = (33 * samples + 99) // 100
        before = force[lead - 1]
        impulse = impulse_33 = peak = peak_rise_at = 0
        peak_rise = force[lead] - before
        for k in range(samples):
            now = force[lead + k]
            impulse += now
            if k < first_third:
                impulse_33 = impulse
            if now > peak:
                peak = now
            if now - before > peak_rise:
                peak_rise = now - before
                peak_rise_at = k
            before = now
        self.impulse = impulse
        self.impulse_33 = impulse_33
        self.peak = peak
        self.peak_rise = peak_rise
        self.peak_rise_at = peak_rise_at
