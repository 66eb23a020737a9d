"""A block device on a file, with the geometry and the stalls of a Pico's flash memory."""

import world
from virtual_time import clock

_BLOCK_BYTES = 4096
_ERASE_US = 40_000  # with interrupts off; appending to a synced file takes two erases
_ERASED = b"\xff" * 256
_BLOCK_COUNT, _BLOCK_SIZE, _ERASE = 4, 5, 6


class Flash:
    def __init__(self) -> None:
        self._file = world.folder.open("/flash.bin", "r+b")
        self._blocks = self._file.seek(0, 2) // _BLOCK_BYTES

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK_BYTES + offset)
        self._file.readinto(buffer)

    def writeblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * _BLOCK_BYTES + offset)
        self._write(buffer, 1)

    def ioctl(self, operation: int, block: int) -> int:
        if operation == _BLOCK_COUNT:
            return self._blocks
        if operation == _BLOCK_SIZE:
            return _BLOCK_BYTES
        if operation == _ERASE:
            self._file.seek(block * _BLOCK_BYTES)
            self._write(_ERASED, _BLOCK_BYTES // len(_ERASED))
            clock.advance(_ERASE_US, hard=False, soft=False)
        return 0

    def _write(self, data: "bytes | bytearray", times: int) -> None:
        if _power_fails_now():
            self._file.write(data[: len(data) // 2])
            world.cut_power()
        for _ in range(times):
            self._file.write(data)


def _power_fails_now() -> bool:
    """Count down the host's `fuse`, a file that holds the number of writes until a power cut."""
    try:
        with world.folder.open("/fuse", "r+b") as fuse:
            left = int(fuse.read())
            fuse.seek(0)
            fuse.write(b"%9d" % (left - 1))
    except OSError:
        return False
    if not left:
        world.folder.remove("/fuse")
    return not left
