"""When an IMU's samples were taken. Its own oscillator may be several percent off.

All that a read shows is that the newest sample is less than a period old. A straight line is fitted
through those sightings, with a memory that grows to about a hundred reads.
"""

from solekit_device.viper import TYPE_CHECKING, const, micropython

if TYPE_CHECKING:
    from array import array

_MASK = const(0x3FFFFFFF)  # times wrap as `ticks_us` does
_ROW_WORDS = const(7)  # copied from history
_MEMORY_READS = const(100)
_LOST_US = const(30_000)


class SampleClock:
    def __init__(self) -> None:
        self.period_q8 = 0  # microseconds, in 256ths
        self._last_us = self._reads = 0

    def expect(self, period_us: int) -> None:
        """Start again, with a chip of this nominal period."""
        self.period_q8, self._reads = period_us << 8, 0

    def spread(self, rows: "array[int]", count: int, later: int, now_us: int) -> None:
        """Give `count` rows their elapsed times. `later` more had been taken by `now_us`."""
        period_us = self.period_q8 >> 8
        since_us = (now_us - self._last_us) & _MASK
        if since_us > _MASK - 1_000_000:
            since_us -= _MASK
        error_us = since_us - (count + later) * period_us - (period_us >> 1)
        jump_us = 0
        if not self._reads or abs(error_us) > _LOST_US:
            jump_us, error_us, self._reads = max(error_us, 0), min(error_us, 0) // 2, 1
        else:
            reads = self._reads = min(self._reads + 1, _MEMORY_READS)
            weight = reads * (reads + 1)
            self.period_q8 += 1_536 * error_us // (weight * max(count, 8))
            error_us = error_us * (4 * reads - 2) // weight
        each_us = max((count * (self.period_q8 >> 4) // 16 + error_us) // count, 1)
        for row in range(count):
            rows[_ROW_WORDS * row] = each_us
        rows[0] += jump_us
        self._last_us = _later(self._last_us, jump_us + count * each_us)


@micropython.viper
def _later(time_us: int, by_us: int) -> int:
    return (time_us + by_us) & _MASK
