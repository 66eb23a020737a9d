"""Brings one foot's samples, at any rate and with gaps, onto the model's even clock.

It interpolates rather than averages: the model then sees what an insole sampling at its own
rate would have read, and the sharp rise at contact, which carries the angle, is not blunted.
"""

from solekit_device.detector import StepDetector
from solekit_device.viper import const, micropython, ptr32, words

MAX_FORCE_CN = const(1_000_000)  # either way
MAX_ELAPSED_US = const(500_000_000)

_BIAS_CN = const(1 << 20)  # copied from detector
_BIASED = const((1 << 21) - 1)  # as a mask, it undoes reading a negative force as unsigned

# The memory starts with even samples, heel and fore in turn, that the detector has yet to see.
_EVEN_WORDS = const(64)
_PERIOD_US = const(_EVEN_WORDS)
_DUE_US = const(_EVEN_WORDS + 1)  # from the previous sample to the next tick of the even clock
_HEEL = const(_EVEN_WORDS + 2)  # the previous sample
_FORE = const(_EVEN_WORDS + 3)


class Resampler:
    def __init__(self, period_us: int, detector: StepDetector) -> None:
        self._memory = words(_FORE + 1)
        self._memory[_PERIOD_US] = period_us
        self._detector = detector

    @micropython.viper
    def feed(self, samples: object, count: int) -> int:
        """Take one or more rows of (elapsed_us, heel_cn, fore_cn), within the limits above.

        The very first has an `elapsed_us` of zero. Returns the microseconds for which further
        rows can wait without delaying an angle.
        """
        rows, even, detector = ptr32(samples), self._memory, self._detector
        memory = ptr32(even)
        period_us, due_us = memory[_PERIOD_US], memory[_DUE_US]
        heel_before, fore_before = memory[_HEEL], memory[_FORE]
        filled = 0
        for at in range(0, 3 * count, 3):
            elapsed_us = rows[at]
            heel = (rows[at + 1] + _BIAS_CN) & _BIASED
            fore = (rows[at + 2] + _BIAS_CN) & _BIASED
            late = 2 * elapsed_us > 3 * period_us
            if late or filled > _EVEN_WORDS - 8:
                detector.feed(even, filled)
                filled = 0
            if late and 2 * elapsed_us > 5 * period_us:
                missed = (elapsed_us - due_us + period_us - 1) // period_us
                detector.skip(missed)
                due_us += missed * period_us
            elif late:
                detector.mark_bridged()

            while due_us < elapsed_us:
                fraction_q10 = (due_us << 10) // elapsed_us
                memory[filled] = heel_before + ((heel - heel_before) * fraction_q10 >> 10)
                memory[filled + 1] = fore_before + ((fore - fore_before) * fraction_q10 >> 10)
                filled += 2
                due_us += period_us
            if due_us == elapsed_us:
                memory[filled] = heel
                memory[filled + 1] = fore
                filled += 2
                due_us += period_us
            due_us -= elapsed_us
            heel_before, fore_before = heel, fore

        memory[_DUE_US] = due_us
        memory[_HEEL] = heel_before
        memory[_FORE] = fore_before
        return due_us + (int(detector.feed(even, filled)) - 1) * period_us

    def finish(self) -> None:
        """Say that no more samples will come."""
        self._detector.finish()
