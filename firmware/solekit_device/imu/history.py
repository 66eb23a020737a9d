"""An IMU's last five seconds, on an even clock of 100 Hz, whatever its own rate.

Each tick holds the integral of the readings over its 10 ms. So a faster IMU loses no turning, and
what rings at an impact is averaged away. When that ringing began is noted as it is fed.
"""

from array import array

from solekit_device.viper import const, micropython, ptr16, ptr32, words

TICK_US = const(10_000)
TICKS = const(512)

# A row that `feed` takes: the microseconds since the row before, then three of turning and three of
# acceleration. Those six have ZERO added.
ROW_WORDS = const(7)
ZERO = const(32_768)
COUNTS_PER_DPS = const(16)
COUNTS_PER_G = const(1_000)

# A tick: how far it turned, its mean acceleration, and what is wrong with it.
TURN = const(0)
FORCE = const(3)
FLAWS = const(6)
COLUMNS = const(7)
TURN_PER_RADIAN = const(1 << 16)
ONE_G = const(715)
MISSING = const(1)
CLIPPED = const(2)  # the gyroscope; nothing here depends much on the accelerometer
_COARSE = const(4)  # which is no flaw, but makes an angle less sure
_FLAG_BITS = const(3)  # above them: in how many 16ths of a tick a shock began, or 0
NO_SHOCK = const(1 << 20)

_SHOCK = const(10 * COUNTS_PER_G)  # from one sample to the next, over the three axes
_COARSE_US = const(12_500)  # between such slow samples, a swing changes as much as a shock
_SCALE_Q24 = const(1_199)  # from counts times microseconds to a tick's units
_LONGEST_INTERVAL_US = const(26_000)  # so that an IMU of 50 Hz will do, or one lost sample of 100
_NARROWEST_RANGE = const(240 * COUNTS_PER_DPS)

_TICK = const(0)  # that is being summed
_INTO_US = const(1)
_PENDING_FLAWS = const(2)
_FASTEST = const(3)  # the largest reading of any gyroscope so far
_PREVIOUS = const(4)
_SUMS = const(10)


class History:
    """`ticks` is a ring of COLUMNS for each tick, which have ZERO added, apart from FLAWS."""

    def __init__(self) -> None:
        self.ticks = array("H", bytes(2 * TICKS * COLUMNS))
        self._state = words(_SUMS + 6)
        self.restart()

    def restart(self) -> None:
        """The next row's time counts from tick 0."""
        state = self._state
        state[_TICK] = state[_INTO_US] = 0
        state[_PENDING_FLAWS], state[_FASTEST] = MISSING, _NARROWEST_RANGE
        for channel in range(6):
            state[_PREVIOUS + channel], state[_SUMS + channel] = ZERO, 0

    @micropython.viper
    def feed(self, samples: object, count: int) -> object:
        rows, state, ticks = ptr32(samples), ptr32(self._state), ptr16(self.ticks)
        for row in range(0, ROW_WORDS * count, ROW_WORDS):
            left_us = rows[row]
            flaws = _COARSE if left_us > _COARSE_US else 0
            if left_us > _LONGEST_INTERVAL_US:
                flaws = MISSING
                beyond_the_ring = left_us // TICK_US - TICKS
                if beyond_the_ring > 0:
                    state[_TICK] += beyond_the_ring
                    left_us -= beyond_the_ring * TICK_US
            change = 0
            for axis in range(3):
                # A range that nobody has stated shows as a plateau at the largest reading.
                reading = rows[row + 1 + axis]
                speed = reading - ZERO if reading > ZERO else ZERO - reading
                if speed + (speed >> 6) >= state[_FASTEST]:
                    flaws |= CLIPPED if reading == state[_PREVIOUS + axis] else 0
                    state[_FASTEST] = speed if speed > state[_FASTEST] else state[_FASTEST]
                step = rows[row + 1 + FORCE + axis] - state[_PREVIOUS + FORCE + axis]
                change += step if step > 0 else 0 - step
            is_first = state[_PENDING_FLAWS] >> _FLAG_BITS == 0
            if change > _SHOCK and left_us <= _COARSE_US and is_first:
                midway_q4 = (state[_INTO_US] + (left_us >> 1)) // (TICK_US >> 4)
                state[_PENDING_FLAWS] |= (midway_q4 if midway_q4 else 1) << _FLAG_BITS

            while left_us:
                span_us = TICK_US - state[_INTO_US]
                span_us = span_us if span_us < left_us else left_us
                # The readings in the middle of the span, on a straight line between the samples.
                short_q7 = 64 if flaws & MISSING else (2 * left_us - span_us << 6) // rows[row]
                left_us -= span_us
                state[_INTO_US] += span_us
                state[_PENDING_FLAWS] |= flaws
                for channel in range(6):
                    reading = rows[row + 1 + channel]
                    mean = reading + ((state[_PREVIOUS + channel] - reading) * short_q7 >> 7)
                    state[_SUMS + channel] += mean * span_us
                if state[_INTO_US] == TICK_US:
                    at = COLUMNS * (state[_TICK] & (TICKS - 1))
                    for channel in range(6):
                        scaled = ((state[_SUMS + channel] - ZERO * TICK_US) >> 8) * _SCALE_Q24
                        ticks[at + channel] = ZERO + ((scaled + 0x8000) >> 16)
                        state[_SUMS + channel] = 0
                    ticks[at + FLAWS] = state[_PENDING_FLAWS]
                    state[_TICK] += 1
                    state[_INTO_US] = 0
                    state[_PENDING_FLAWS] = 0
            for channel in range(6):
                state[_PREVIOUS + channel] = rows[row + 1 + channel]

    def newest_tick(self) -> int:
        """The first that is not yet whole."""
        return self._state[_TICK]

    @micropython.viper
    def flaws(self, first: int, end: int) -> int:
        """Of any tick from `first` to before `end`. One that is not held is MISSING."""
        ticks, newest = ptr16(self.ticks), ptr32(self._state)[_TICK]
        if first < 0 or first < newest - TICKS or end > newest:
            return MISSING
        found = 0
        for tick in range(first, end):
            found |= ticks[COLUMNS * (tick & (TICKS - 1)) + FLAWS]
        return found & (MISSING | CLIPPED)

    def is_coarse(self, tick: int) -> bool:
        """Whether the samples around it were far apart."""
        return self.ticks[COLUMNS * (tick & (TICKS - 1)) + FLAWS] & _COARSE != 0

    @micropython.viper
    def sum(self, result: object, column: int, first: int, end: int) -> object:
        """Fill a vector with the sum of TURN or FORCE over those ticks."""
        ticks = ptr16(self.ticks)
        x = y = z = 0
        for tick in range(first, end):
            at = COLUMNS * (tick & (TICKS - 1)) + column
            x += ticks[at] - ZERO
            y += ticks[at + 1] - ZERO
            z += ticks[at + 2] - ZERO
        ptr32(result)[0] = x
        ptr32(result)[1] = y
        ptr32(result)[2] = z

    @micropython.viper
    def sum_both_ways(self, result: object, along: object, first: int, end: int) -> object:
        """The sum of TURN, with the sign changed wherever it goes against a unit vector."""
        ticks = ptr16(self.ticks)
        along_x, along_y, along_z = int(along[0]), int(along[1]), int(along[2])  # pyright: ignore[reportIndexIssue]
        sum_x = sum_y = sum_z = 0
        for tick in range(first, end):
            at = COLUMNS * (tick & (TICKS - 1))
            x, y, z = ticks[at] - ZERO, ticks[at + 1] - ZERO, ticks[at + 2] - ZERO
            sign = 1 if x * along_x + y * along_y + z * along_z > 0 else -1
            sum_x += sign * x
            sum_y += sign * y
            sum_z += sign * z
        ptr32(result)[0] = sum_x
        ptr32(result)[1] = sum_y
        ptr32(result)[2] = sum_z

    @micropython.viper
    def widest_change(self, first: int, end: int, enough: int) -> int:
        """How far any tick's TURN lies from the first's, about any axis. It stops at `enough`."""
        ticks, start = ptr16(self.ticks), COLUMNS * (first & (TICKS - 1))
        widest = 0
        for tick in range(first + 1, end):
            for axis in range(3):
                change = ticks[COLUMNS * (tick & (TICKS - 1)) + axis] - ticks[start + axis]
                change = change if change > 0 else 0 - change
                widest = change if change > widest else widest
            if widest >= enough:
                break
        return widest

    @micropython.viper
    def first_shock_q8(self, tick: int, after_q8: int, before_q8: int) -> int:
        """Between those times, which count 256ths of a tick from `tick`, or else NO_SHOCK."""
        ticks = ptr16(self.ticks)
        for offset in range((after_q8 >> 8) - 1, (before_q8 >> 8) + 1):
            into_q4 = ticks[COLUMNS * ((tick + offset) & (TICKS - 1)) + FLAWS] >> _FLAG_BITS
            shock_q8 = (offset << 8) + (into_q4 << 4)
            if into_q4 and shock_q8 > after_q8 and shock_q8 < before_q8:
                return shock_q8
        return NO_SHOCK
