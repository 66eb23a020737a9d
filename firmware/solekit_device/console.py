"""The board's console as a byte stream. Only `write_all` and `read_exactly` ever wait."""

import select
import sys

from solekit_device.viper import const

# Polling promises room for one byte. But USB empties its buffer in packets of this size, so if
# every write has this size too, room for one byte is room for a whole block.
BLOCK_BYTES = const(64)
_NEWLINE = const(10)
_SPACES = b" " * BLOCK_BYTES


class Console:
    def __init__(self) -> None:
        self._input, self._output = sys.stdin.buffer, sys.stdout.buffer
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(sys.stdin, select.POLLIN)
        self._writable.register(sys.stdout, select.POLLOUT)
        self._byte = bytearray(1)
        self._received = bytearray(BLOCK_BYTES)

    def read(self) -> bytes:
        """What has arrived, up to a block or the end of a line."""
        byte, received, count = self._byte, self._received, 0
        while count < BLOCK_BYTES and _ready(self._readable, 0) and self._input.readinto(byte):
            received[count] = byte[0]
            count += 1
            if byte[0] == _NEWLINE:
                break
        return bytes(received[:count]) if count else b""

    def write_block(self, data: bytes) -> bool:
        """Write the first block of `data`, filled up with spaces.

        False if there is no room. An ESP32 always claims to have some.
        """
        if not _ready(self._writable, 0):
            return False
        self._output.write(data + _SPACES, BLOCK_BYTES)
        return True

    def read_exactly(self, count: int, timeout_ms: int) -> bytes:
        """Far quicker than `read`. Gives nothing if the first byte does not come in time."""
        return self._input.read(count) if _ready(self._readable, timeout_ms) else b""

    def write_all(self, data: bytes) -> None:
        self._output.write(data)


def _ready(poller: "select.poll", timeout_ms: int) -> bool:
    for _ in poller.ipoll(timeout_ms):  # unlike `poll`, this allocates nothing
        return True
    return False
