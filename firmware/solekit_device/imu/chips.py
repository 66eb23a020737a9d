"""Drivers. Each chip filters its own samples, and queues about 100 a second in its FIFO.

More would gain little, and a board is awake for as long as its bus is busy.

Every stride exceeds the usual ranges, so all are set to their widest: 16 g, and 2,000 degrees a
second. Registers are those of InvenSense's "MPU-6000 and MPU-6050 Register Map", and of ST's data
sheets for the LSM6DS3, LSM6DS3TR-C and LSM6DSOX.
"""

from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr8, ptr32

if TYPE_CHECKING:
    from array import array
    from typing import Any

    from machine import I2C

MOST_SAMPLES = const(36)  # in one read
_ROW_WORDS = const(7)  # copied from history
_ACC_Q12 = const(2_000)
_ZERO = const(32_768)  # copied from history


class Chip:
    """A bus that fails raises `OSError`."""

    name: str
    period_us: int
    delay_us: int  # of the gyroscope's filter
    longest_wait_ms = 300  # between reads: its FIFO must hold that, and a stall besides
    _SETTINGS: "tuple[tuple[int, int], ...]"
    _FIFO: int
    _SAMPLE_BYTES = 12
    _GYRO_Q12: int  # from its counts to those of `history`
    _STATUS_BYTES = 2
    # In a sample: the low byte of each sensor's first axis, and from there to the high byte.
    _GYRO_AT, _ACC_AT, _HIGH_BYTE = 0, 6, 1

    def __init__(self, bus: "I2C", address: int) -> None:
        self._bus, self._address = bus, address
        self._status = bytearray(self._STATUS_BYTES)
        self._data = memoryview(bytearray(MOST_SAMPLES * self._SAMPLE_BYTES))
        # Unpacking one attribute is far quicker than looking each of these up.
        self._for_unpack: Any = (
            self._data,
            self._SAMPLE_BYTES,
            self._GYRO_AT,
            self._ACC_AT,
            self._HIGH_BYTE,
            self._GYRO_Q12,
        )
        self.start()

    def start(self) -> None:
        """Set it up, with an empty FIFO."""
        for register, value in self._SETTINGS:
            self._bus.writeto_mem(self._address, register, bytes((value,)))

    def waiting(self) -> int:
        """The samples in the FIFO, or -1 if it has overflowed and must be started again."""
        raise NotImplementedError

    def read(self, rows: "array[int]", count: int) -> None:
        """Fill in the readings of `count` rows for `history`."""
        self._bus.readfrom_mem_into(
            self._address, self._FIFO, self._data[: count * self._SAMPLE_BYTES]
        )
        self._unpack(rows, count)

    @micropython.viper
    def _unpack(self, buffer: object, count: int) -> object:
        raw, size, gyro_at, acc_at, high_at, gyro_q12 = self._for_unpack
        data, rows = ptr8(raw), ptr32(buffer)
        sample_bytes, high = int(size), int(high_at)
        for sensor in range(2):
            first = int(acc_at if sensor else gyro_at)
            scale_q12 = _ACC_Q12 if sensor else int(gyro_q12)
            for axis in range(3):
                at, word = first + 2 * axis, 1 + 3 * sensor + axis
                for _ in range(count):
                    counts = ((data[at + high] << 8 | data[at]) ^ 0x8000) - 0x8000
                    value = _ZERO + (counts * scale_q12 >> 12)
                    rows[word] = 0 if value < 0 else value if value < 0xFFFF else 0xFFFF
                    at += sample_bytes
                    word += _ROW_WORDS


class Mpu6050(Chip):
    name, period_us, delay_us = "MPU-6050", 9_000, 4_800
    _SETTINGS = (
        (0x6B, 0x01),  # awake, on the gyroscope's clock
        (0x1A, 0x03),  # filter at 42 Hz, from 1 kHz
        (0x19, 0x08),  # keep one sample in nine; in step with the reads, none could be dated
        (0x1B, 0x18),
        (0x1C, 0x18),
        (0x6A, 0x04),  # stop the FIFO, and empty it
        (0x23, 0x78),  # queue the accelerometer and the gyroscope
        (0x6A, 0x40),
    )
    _FIFO, _FIFO_BYTES, _GYRO_Q12 = 0x74, 1024, 3_996
    _GYRO_AT, _ACC_AT, _HIGH_BYTE = 7, 1, -1

    def waiting(self) -> int:
        status = self._status
        self._bus.readfrom_mem_into(self._address, 0x72, status)
        queued_bytes = status[0] << 8 | status[1]
        return queued_bytes // 12 if queued_bytes <= self._FIFO_BYTES - 24 else -1


class Mpu6500(Mpu6050):
    """Often sold as an MPU-6050. Its FIFO is half the size."""

    name, longest_wait_ms, _FIFO_BYTES = "MPU-6500", 200, 512


_ST_RANGES = (
    (0x12, 0x44),  # addresses count up, and no reading changes between its two bytes
    (0x10, 0x54),  # 208 Hz
    (0x11, 0x5C),
    (0x0A, 0x00),  # bypassing the FIFO empties it
)


class Lsm6ds3(Chip):
    name, period_us, delay_us = "LSM6DS3", 9_615, 5_000
    _SETTINGS = _ST_RANGES + ((0x08, 0x09), (0x0A, 0x26))  # queue both at 104 Hz, without end
    _FIFO, _STATUS_BYTES, _GYRO_Q12 = 0x3E, 3, 4_588

    def waiting(self) -> int:
        status = self._status
        self._bus.readfrom_mem_into(self._address, 0x3A, status)
        if status[1] & 0x40 or status[2]:  # or the next word is not the gyroscope's first
            return -1
        return ((status[1] & 0x0F) << 8 | status[0]) // 6


class Lsm6dsox(Chip):
    """Each sensor's sample comes by itself, after a tag, and either may come first."""

    name, period_us, delay_us = "LSM6DSOX", 9_615, 5_000
    _SETTINGS = _ST_RANGES + ((0x09, 0x44), (0x0A, 0x06))
    _FIFO, _SAMPLE_BYTES, _GYRO_Q12 = 0x78, 14, 4_588
    _GYRO_AT, _ACC_AT = 1, 8

    def waiting(self) -> int:
        status = self._status
        self._bus.readfrom_mem_into(self._address, 0x3A, status)
        return -1 if status[1] & 0x48 else ((status[1] & 0x03) << 8 | status[0]) // 2

    def _unpack(self, buffer: object, count: int) -> None:
        self._put_gyro_first(count)
        super()._unpack(buffer, count)

    @micropython.viper
    def _put_gyro_first(self, count: int) -> object:
        data = ptr8(self._data)
        for sample in range(0, 14 * count, 14):
            if data[sample] >> 3 != 1:
                for at in range(sample, sample + 7):
                    first = data[at]
                    data[at] = data[at + 7]
                    data[at + 7] = first


# By the lower of their two addresses: the register that names a chip, and what it may read.
_FAMILIES = {
    0x6A: (0x0F, {0x69: Lsm6ds3, 0x6A: Lsm6ds3, 0x6C: Lsm6dsox}),
    0x68: (0x75, {0x68: Mpu6050, 0x70: Mpu6500, 0x98: Mpu6500}),
}


def find_chip(bus: "I2C", address_pin_is_high: bool) -> "Chip | None":
    for lower, (register, chips) in _FAMILIES.items():
        address = lower + address_pin_is_high
        try:
            identity = bus.readfrom_mem(address, register, 1)[0]
        except OSError:
            continue
        if identity in chips:
            return chips[identity](bus, address)
    return None
