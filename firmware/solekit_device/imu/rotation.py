"""How far the sensor has turned since a given tick, in three dimensions."""

from solekit_device.imu.history import History
from solekit_device.imu.vectors import UNIT, square_root
from solekit_device.viper import const, micropython, ptr16, ptr32, words

_TICKS = const(512)  # copied from history
_ZERO = const(32_768)  # copied from history
_FORCE = const(3)  # copied from history
_COLUMNS = const(7)  # copied from history


class Rotation:
    """A unit quaternion in the sensor's axes as they were at the start, `scalar` and `vector`.

    `bias` is the gyroscope's, in 16ths of a tick's units.
    """

    def __init__(self, history: History) -> None:
        self.bias = words(3)
        self.scalar, self.vector = UNIT, words(3)
        self.tick = 0
        self._ticks = history.ticks

    def start(self, tick: int) -> None:
        self.tick, self.scalar = tick, UNIT
        self.vector[0] = self.vector[1] = self.vector[2] = 0

    @micropython.viper
    def advance(self, end: int) -> object:
        """Follow the turning up to the beginning of tick `end`."""
        ticks, vector, bias = ptr16(self._ticks), self.vector, self.bias
        zero_x = _ZERO + ((int(bias[0]) + 8) >> 4)
        zero_y = _ZERO + ((int(bias[1]) + 8) >> 4)
        zero_z = _ZERO + ((int(bias[2]) + 8) >> 4)
        # Sums have 14 more bits than the factors that go into them, so rounding does not add up.
        w = int(self.scalar)
        x, y, z = int(vector[0]), int(vector[1]), int(vector[2])
        fine_w = w << 14
        fine_x, fine_y, fine_z = x << 14, y << 14, z << 14
        for tick in range(int(self.tick), end):
            at = _COLUMNS * (tick & (_TICKS - 1))
            a, b, c = ticks[at] - zero_x, ticks[at + 1] - zero_y, ticks[at + 2] - zero_z
            # The tick's own quaternion, to the third order, from (a, b, c): its half angle in Q17.
            square = ((a >> 2) * (a >> 2) + (b >> 2) * (b >> 2) + (c >> 2) * (c >> 2)) >> 14
            sixth = square * 43 >> 8
            a -= a * sixth >> 16
            b -= b * sixth >> 16
            c -= c * sixth >> 16
            fine_w -= (x * a + y * b + z * c + w * square) >> 3
            fine_x += (w * a + y * c - z * b - x * square) >> 3
            fine_y += (w * b + z * a - x * c - y * square) >> 3
            fine_z += (w * c + x * b - y * a - z * square) >> 3
            w, x = (fine_w + 0x2000) >> 14, (fine_x + 0x2000) >> 14
            y, z = (fine_y + 0x2000) >> 14, (fine_z + 0x2000) >> 14
        length = int(square_root(w * w + x * x + y * y + z * z))
        self.tick = end
        self.scalar = ((w << 14) + (length >> 1)) // length
        ptr32(vector)[0] = ((x << 14) + (length >> 1)) // length
        ptr32(vector)[1] = ((y << 14) + (length >> 1)) // length
        ptr32(vector)[2] = ((z << 14) + (length >> 1)) // length

    @micropython.viper
    def add_force(self, total: object) -> object:
        """Add the present tick's acceleration to a vector, in the axes of the start."""
        ticks, vector = ptr16(self._ticks), self.vector
        at = _COLUMNS * (int(self.tick) & (_TICKS - 1)) + _FORCE
        a, b, c = ticks[at] - _ZERO, ticks[at + 1] - _ZERO, ticks[at + 2] - _ZERO
        w = int(self.scalar)
        x, y, z = int(vector[0]), int(vector[1]), int(vector[2])
        p, q, r = (y * c - z * b) >> 14, (z * a - x * c) >> 14, (x * b - y * a) >> 14
        sum_x, sum_y, sum_z = int(total[0]), int(total[1]), int(total[2])  # pyright: ignore[reportIndexIssue]
        ptr32(total)[0] = sum_x + a + ((w * p + y * r - z * q) >> 13)
        ptr32(total)[1] = sum_y + b + ((w * q + z * p - x * r) >> 13)
        ptr32(total)[2] = sum_z + c + ((w * r + x * q - y * p) >> 13)
