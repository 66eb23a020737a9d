"""Brings one foot's samples, at any rate and with gaps, onto the model's even clock.

It interpolates rather than averages: the model then sees what an insole sampling at its own
rate would have read, and the sharp rise at contact, which carries the angle, is not blunted.
"""

from array import array

from solekit_device.detector import StepDetector
from solekit_device.viper import const, micropython, ptr32

MAX_FORCE_CN = const(1_000_000)  # either way
MAX_ELAPSED_US = const(500_000_000)

_BIAS_CN = const(1 << 20)  # keeps stored forces positive

_PERIOD_US = const(0)
_DUE_US = const(1)  # from the previous sample to the next tick of the even clock
_HEEL = const(2)  # the previous sample, biased
_FORE = const(3)


class Resampler:
    def __init__(self, period_us: int, detector: StepDetector) -> None:
        self._state = array("i", (period_us, 0, 0, 0))
        self._detector = detector

    @micropython.viper
    def push(self, elapsed_us: int, heel_cn: int, fore_cn: int) -> object:
        """Take a sample within the limits above. The very first has an `elapsed_us` of zero."""
        state = ptr32(self._state)
        period_us = state[_PERIOD_US]
        due_us = state[_DUE_US]

        if due_us < elapsed_us:
            if 2 * elapsed_us > 5 * period_us:
                missed = (elapsed_us - due_us + period_us - 1) // period_us
                self._detector.skip(missed)
                due_us += missed * period_us
            elif 2 * elapsed_us > 3 * period_us:
                self._detector.mark_bridged()
            heel_before_cn = state[_HEEL] - _BIAS_CN
            fore_before_cn = state[_FORE] - _BIAS_CN
            while due_us < elapsed_us:
                fraction_q10 = (due_us << 10) // elapsed_us
                self._detector.push(
                    heel_before_cn + ((heel_cn - heel_before_cn) * fraction_q10 >> 10),
                    fore_before_cn + ((fore_cn - fore_before_cn) * fraction_q10 >> 10),
                )
                due_us += period_us
        if due_us == elapsed_us:
            self._detector.push(heel_cn, fore_cn)
            due_us += period_us

        state[_DUE_US] = due_us - elapsed_us
        state[_HEEL] = heel_cn + _BIAS_CN
        state[_FORE] = fore_cn + _BIAS_CN

    def finish(self) -> None:
        """Say that no more samples will come."""
        self._detector.finish()
