"""A block device on a file, with the geometry of a Pico's file system."""

BLOCK_BYTES = 4096
_ERASED = b"\xff" * 256
_BLOCK_COUNT, _BLOCK_SIZE, _ERASE = 4, 5, 6


class Flash:
    def __init__(self, path: str) -> None:
        self._file = open(path, "r+b")  # noqa: SIM115 - open until the power goes
        self._blocks = self._file.seek(0, 2) // BLOCK_BYTES

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * BLOCK_BYTES + offset)
        self._file.readinto(buffer)

    def writeblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._file.seek(block * BLOCK_BYTES + offset)
        self._file.write(buffer)

    def ioctl(self, operation: int, block: int) -> int:
        if operation == _BLOCK_COUNT:
            return self._blocks
        if operation == _BLOCK_SIZE:
            return BLOCK_BYTES
        if operation == _ERASE:
            self._file.seek(block * BLOCK_BYTES)
            for _ in range(BLOCK_BYTES // len(_ERASED)):
                self._file.write(_ERASED)
        return 0
