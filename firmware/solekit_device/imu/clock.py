"""When an IMU's samples were taken. Its own oscillator may be several percent off.

All that a read shows is that the newest sample is less than a period old. A straight line is fitted
through those sightings, with a memory that grows to about a hundred reads.
"""

from solekit_device.viper import const, micropython, ptr32, words

_MASK = const(0x3FFFFFFF)  # times wrap as `ticks_us` does
_ROW_WORDS = const(7)  # copied from history
_MEMORY_READS = const(100)
_LOST_US = const(30_000)

_PERIOD_Q8 = const(0)  # microseconds, in 256ths
_LAST_US = const(1)
_READS = const(2)


class SampleClock:
    def __init__(self) -> None:
        self._state = words(3)

    def expect(self, period_us: int) -> None:
        """Start again, with a chip of this nominal period."""
        self._state[_PERIOD_Q8], self._state[_READS] = period_us << 8, 0

    def rate_hz(self) -> float:
        return 256e6 / self._state[_PERIOD_Q8]

    @micropython.viper
    def spread(self, buffer: object, count: int, later: int, now_us: int) -> object:
        """Give `count` rows their elapsed times. `later` more had been taken by `now_us`."""
        rows, state = ptr32(buffer), ptr32(self._state)
        period_us = state[_PERIOD_Q8] >> 8
        since_us = (now_us - state[_LAST_US]) & _MASK
        if since_us > _MASK - 1_000_000:
            since_us -= _MASK
        error_us = since_us - (count + later) * period_us - (period_us >> 1)
        jump_us, reads = 0, state[_READS]
        if not reads or error_us > _LOST_US or error_us + _LOST_US < 0:
            jump_us = error_us if error_us > 0 else 0
            error_us, reads = (error_us - jump_us) >> 1, 1
        else:
            reads = reads + 1 if reads < _MEMORY_READS else reads
            weight = reads * (reads + 1)
            state[_PERIOD_Q8] += 1_536 * error_us // (weight * (count if count > 8 else 8))
            error_us = error_us * (4 * reads - 2) // weight
        each_us = ((count * (state[_PERIOD_Q8] >> 4) >> 4) + error_us) // count
        each_us = each_us if each_us > 0 else 1
        for row in range(count):
            rows[_ROW_WORDS * row] = each_us
        rows[0] += jump_us
        state[_READS] = reads
        state[_LAST_US] = (state[_LAST_US] + jump_us + count * each_us) & _MASK
