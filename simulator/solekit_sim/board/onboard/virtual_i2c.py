"""An I2C bus with IMUs on it, at the level of their registers.

A chip does only what its registers say: it sleeps until woken, clips at the range that is set, and
queues in its FIFO what it is told to. Its oscillator is 2% fast.
"""

import world
from virtual_time import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ZERO = 32_768
_BYTE_US = 23  # at 400 kHz
_EIO, _ETIMEDOUT = 5, 110


class _Chip:
    """A scene has six columns for it: 16ths of a degree a second, then thousandths of a g."""

    fifo_bytes = 0

    def __init__(self, registers: "dict[int, int]") -> None:
        self.registers = bytearray(128)
        for register, value in registers.items():
            self.registers[register] = value
        self.fifo, self.overflowed = bytearray(), False
        self._until_sample_us = 0

    def run(self, duration_us: int, column: int) -> None:
        """This time has just passed, all within the present frame."""
        if not (period_us := self.period_us() * 50 // 51):
            return
        self._until_sample_us -= duration_us
        while self._until_sample_us <= 0:
            part_q8 = (clock.into_frame_us + self._until_sample_us << 8) // world.about["period_us"]
            values = [
                world.row_before[at]
                - _ZERO
                + ((world.row[at] - world.row_before[at]) * part_q8 >> 8)
                for at in range(column, column + 6)
            ]
            self.fifo += self.sample(values[:3], values[3:])
            if len(self.fifo) > self.fifo_bytes:
                self.fifo, self.overflowed = self.fifo[-self.fifo_bytes :], True
            self._until_sample_us += period_us

    def take(self, count: int) -> bytes:
        taken, self.fifo = self.fifo[:count], self.fifo[count:]
        return bytes(taken) + bytes(count - len(taken))

    def period_us(self) -> int:
        """Zero unless it is queueing samples."""
        raise NotImplementedError

    def sample(self, gyro: "list[int]", acc: "list[int]") -> bytes:
        raise NotImplementedError

    def read(self, register: int, count: int) -> bytes:
        return bytes(self.registers[register : register + count])

    def write(self, register: int, value: int) -> None:
        self.registers[register] = value


def _counts(values: "list[int]", times: int, over: int, order: "Any") -> bytes:
    clipped = (min(max(value * times // over, -_ZERO), _ZERO - 1) & 0xFFFF for value in values)
    return b"".join(value.to_bytes(2, order) for value in clipped)


class _Mpu6050(_Chip):
    fifo_bytes = 1024

    def __init__(self) -> None:
        super().__init__({0x75: 0x68, 0x6B: 0x40})

    def period_us(self) -> int:
        registers = self.registers
        if registers[0x6B] & 0x40 or not registers[0x6A] & 0x40:
            return 0
        return (1_000 if 0 < registers[0x1A] & 7 < 7 else 125) * (1 + registers[0x19])

    def sample(self, gyro: "list[int]", acc: "list[int]") -> bytes:
        queued, gyro_range, acc_range = (self.registers[at] for at in (0x23, 0x1B, 0x1C))
        turning = _counts(gyro, 131, 16 << (gyro_range >> 3 & 3), "big")
        force = _counts(acc, 16_384 >> (acc_range >> 3 & 3), 1_000, "big")
        temperature = bytes(2 if queued & 0x80 else 0)
        return force * (queued >> 3 & 1) + temperature + turning * (queued & 0x70 == 0x70)

    def read(self, register: int, count: int) -> bytes:
        self.registers[0x72:0x74] = len(self.fifo).to_bytes(2, "big")
        return self.take(count) if register == 0x74 else super().read(register, count)

    def write(self, register: int, value: int) -> None:
        if register == 0x6A and value & 0x44 == 0x04:
            self.fifo = bytearray()
        super().write(register, value)


class _Lsm6ds3(_Chip):
    fifo_bytes = 8192

    def __init__(self, identity: int = 0x69) -> None:
        super().__init__({0x0F: identity, 0x12: 0x04})

    def period_us(self) -> int:
        registers, rate = self.registers, self._fifo_rate()
        if (
            registers[0x0A] & 7 != 6
            or rate < 2
            or min(registers[0x10], registers[0x11]) >> 4 < rate
        ):
            return 0
        return 1_000_000 // (13 << rate - 1)

    def sample(self, gyro: "list[int]", acc: "list[int]") -> bytes:
        range_g = (2, 16, 4, 8)[self.registers[0x10] >> 2 & 3]
        turning = _counts(gyro, 50, 7 << (self.registers[0x11] >> 2 & 3), "little")
        return turning + _counts(acc, 2_000, 61 * range_g, "little")

    def read(self, register: int, count: int) -> bytes:
        if register == 0x3E:
            return self.take(count)
        words = min(len(self.fifo) // 2, 0xFFF)
        status = (words & 0xFF, words >> 8 | 0x40 * self.overflowed, -(len(self.fifo) // 2) % 6)
        self.registers[0x3A:0x3D] = bytes(status)
        return super().read(register, count)

    def write(self, register: int, value: int) -> None:
        if register == 0x0A and not value & 7:
            self.fifo, self.overflowed = bytearray(), False
        super().write(register, value)

    def _fifo_rate(self) -> int:
        return self.registers[0x0A] >> 3 & 15 if self.registers[0x08] == 0x09 else 0


class _Lsm6dsox(_Lsm6ds3):
    fifo_bytes = 7 * 512

    def __init__(self) -> None:
        super().__init__(0x6C)
        self._gyro_first = False

    def sample(self, gyro: "list[int]", acc: "list[int]") -> bytes:
        both, self._gyro_first = super().sample(gyro, acc), not self._gyro_first
        turning, force = b"\x08" + both[:6], b"\x10" + both[6:]
        return turning + force if self._gyro_first else force + turning

    def read(self, register: int, count: int) -> bytes:
        if register == 0x78:
            return self.take(count)
        words = len(self.fifo) // 7
        self.registers[0x3A:0x3C] = bytes((words & 0xFF, words >> 8 | 0x40 * self.overflowed))
        return _Chip.read(self, register, count)

    def _fifo_rate(self) -> int:
        return min(self.registers[0x09] & 15, self.registers[0x09] >> 4)


_KINDS = {"MPU-6050": _Mpu6050, "LSM6DS3": _Lsm6ds3, "LSM6DSOX": _Lsm6dsox}
_chips: "dict[tuple[int, int], _Chip]" = {}  # by SDA pin and address


def _run_chips(duration_us: int) -> None:
    """A chip that the scene lacks is unplugged, and forgets its registers."""
    present = {(imu["sda"], imu["address"]): imu for imu in world.about["imus"]}
    for place in [place for place in _chips if place not in present]:
        del _chips[place]
    for place, imu in present.items():
        if place not in _chips:
            _chips[place] = _KINDS[imu["chip"]]()
        _chips[place].run(duration_us, imu["column"])


clock.on_time = _run_chips


class I2C:
    def __init__(self, number: int, sda: "Any", scl: "Any", freq: int, timeout: int) -> None:
        self._sda, self._timeout_us = sda.number, timeout
        _run_chips(0)

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        data = self._chip(address).read(register, count)
        clock.advance(_BYTE_US * (3 + count), hard=True, soft=False)
        return data

    def readfrom_mem_into(self, address: int, register: int, buffer: "Any") -> None:
        buffer[:] = self.readfrom_mem(address, register, len(buffer))

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        self._chip(address).write(register, data[0])

    def _chip(self, address: int) -> _Chip:
        if world.stuck_clocks.get(self._sda):
            clock.advance(self._timeout_us, hard=True, soft=False)
            raise OSError(_ETIMEDOUT)
        if (self._sda, address) not in _chips:
            raise OSError(_EIO)
        return _chips[self._sda, address]
