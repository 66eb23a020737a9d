"""Gathers steps, events and samples in RAM, and writes them to flash in batches."""

import binascii
import json
import os
import struct

from solekit_device import records
from solekit_device.viper import TYPE_CHECKING, const, micropython, ptr16, ptr32

if TYPE_CHECKING:
    from solekit_device.installation import Json

SYNC_EVERY_MS = const(60_000)  # the most that a power cut can lose
_RESERVE_BYTES = const(340_000)  # a second slot, in whole blocks, so a full board can be flashed
_SMALL_DISK_BYTES = const(1_000_000)  # which cannot spare that, and keeps room for settings only
_SMALL_RESERVE_BYTES = const(32_000)
_BLOCK_BYTES = const(4_096)
_STEPS_A_MINUTE = const(180)
_STEP_BYTES = struct.calcsize(records.STEP_FORMAT)
_TIME_BYTES = const(6)
_IMU_ROW_BYTES = const(16)
_TICKS = const(512)  # copied from history
_COLUMNS = const(7)  # copied from history
_FLAWS = const(6)  # copied from history
_MISSING = const(1)  # copied from history

_TIME_MS = const(1)  # copied from sampler
_TIME_US = const(2)  # copied from sampler


class _Batch:
    def __init__(self, kind: int, due_bytes: int, spare_bytes: int) -> None:
        self.kind = kind
        self.due_bytes = due_bytes
        self.buffer = bytearray(due_bytes + spare_bytes)
        self.used = 0


class Log:
    """One file a start, made when there is first something to write. `dropped` counts losses."""

    def __init__(
        self, header: "Json", raw_cells: int, rate_hz: int, raw_imu_sides: "list[int]"
    ) -> None:
        self.dropped = 0
        self.is_due = False  # for a `write`
        self._header = header
        self._file = self._baseline_feet = None
        self._row_bytes = _TIME_BYTES + 2 * raw_cells if raw_cells else 0
        raw_bytes_a_second = self._row_bytes * rate_hz
        self._bytes_a_minute = _STEPS_A_MINUTE * _STEP_BYTES + 60 * raw_bytes_a_second
        self._steps = _Batch(records.STEPS, 120 * _STEP_BYTES, 15 * _STEP_BYTES)
        self._events = _Batch(records.EVENTS, 400, 240)
        # A write that is due may have to wait a second for the next mid-stance.
        self._samples = _Batch(records.SAMPLES, _BLOCK_BYTES * bool(raw_cells), raw_bytes_a_second)
        self._imu_ticks = {
            side: _Batch(records.IMU_TICKS + side, _BLOCK_BYTES + 600, 100 * _IMU_ROW_BYTES)
            for side in raw_imu_sides
        }
        self._bytes_a_minute += 6_000 * _IMU_ROW_BYTES * len(raw_imu_sides)
        self._batches = [self._steps, self._events, self._samples] + list(self._imu_ticks.values())
        disk = os.statvfs("/")  # slow on littlefs, so from here on the bytes are counted
        is_small = disk[0] * disk[2] < _SMALL_DISK_BYTES
        self._free_bytes = disk[0] * disk[4] - (
            _SMALL_RESERVE_BYTES if is_small else _RESERVE_BYTES
        )

    def is_full(self) -> bool:
        return self._free_bytes <= 0

    def minutes_left(self) -> int:
        return max(self._free_bytes, 0) // self._bytes_a_minute

    def has_steps(self) -> bool:
        return self._steps.used > 0

    def note_baseline(self, feet: "list[Json | None]") -> None:
        self._baseline_feet = feet

    def add_step(self, row: bytes) -> None:
        at = self._claim(self._steps, len(row))
        if at >= 0:
            self._steps.buffer[at : at + len(row)] = row

    def add_event(self, now_ms: int, within_ms: int, event: int, level: int) -> None:
        at = self._claim(self._events, struct.calcsize(records.EVENT_FORMAT))
        if at >= 0:
            buffer, within_ms = self._events.buffer, min(within_ms, 0xFFFF)
            struct.pack_into(records.EVENT_FORMAT, buffer, at, now_ms, within_ms, event, level)

    @micropython.viper
    def add_samples(self, samples: object, first: int, count: int) -> object:
        """Take rows of the sampler's, once their readings have become forces."""
        row_bytes = int(self._row_bytes)
        at = int(self._claim(self._samples, count * row_bytes)) >> 1
        if at < 0:
            return None
        rows, out = ptr32(samples), ptr16(self._samples.buffer)
        halves = row_bytes >> 1  # as many as a row of the sampler's has words
        for _ in range(count):
            out[at] = rows[first + _TIME_MS] & 0xFFFF
            out[at + 1] = rows[first + _TIME_MS] >> 16
            for word in range(_TIME_US, halves):
                out[at + word] = rows[first + word]
            at += halves
            first += halves
        return None

    @micropython.viper
    def add_imu_ticks(self, side: int, all_ticks: object, first: int, end: int) -> object:
        """Take those ticks of an IMU's history, apart from any that are missing."""
        batch = self._imu_ticks[side]
        ticks, out = ptr16(all_ticks), ptr16(batch.buffer)
        for tick in range(first, end):
            source = _COLUMNS * (tick & (_TICKS - 1))
            if ticks[source + _FLAWS] & _MISSING:
                continue
            at = int(self._claim(batch, _IMU_ROW_BYTES)) >> 1
            if at >= 0:
                out[at] = tick & 0xFFFF
                out[at + 1] = tick >> 16
                for column in range(6):
                    out[at + 2 + column] = ticks[source + column]

    def write(self) -> None:
        """Put what has gathered on flash, and sync it. This stalls the chip, timers included."""
        self.is_due = False
        try:
            for batch in self._batches:
                used, batch.used = batch.used, 0
                if used and not self.is_full():
                    self._record(batch.kind, memoryview(batch.buffer)[:used])
            if self._file:
                if self._baseline_feet:
                    self._record(records.BASELINE_FEET, json.dumps(self._baseline_feet).encode())
                    self._baseline_feet = None
                self._file.flush()
        except OSError:  # a full or failing disk ends the log, and nothing else
            self._free_bytes, self._file = 0, None

    def _claim(self, batch: _Batch, size: int) -> int:
        """Where in the batch a row may go, or -1."""
        if self._free_bytes <= 0 or batch.used + size > len(batch.buffer):
            self.dropped += 1
            return -1
        batch.used += size
        self.is_due = self.is_due or batch.used > batch.due_bytes
        return batch.used - size

    def _record(self, kind: int, payload: "bytes | memoryview") -> None:
        if not self._file:
            self._header["number"] = number = _next_number()
            path = f"{records.FOLDER}/{number:04d}.log"
            self._file = open(path, "wb")  # noqa: SIM115 - open until the power goes
            self._record(records.HEADER, json.dumps(self._header).encode())
        prefix = struct.pack(records.PREFIX_FORMAT, kind, len(payload))
        checksum = struct.pack("<I", binascii.crc32(payload, binascii.crc32(prefix)))
        for part in (prefix, payload, checksum):
            self._free_bytes -= self._file.write(part)


def _next_number() -> int:
    """A host that erases the logs leaves an empty file with the last one's number."""
    numbers = [int(name[:-4]) for name in os.listdir(records.FOLDER) if name[:-4].isdigit()]
    return max(numbers) + 1 if numbers else 1
