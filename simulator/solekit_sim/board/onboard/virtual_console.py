"""Stands in for `sys` and `select`, to make the console as slow and as stubborn as a chip's.

While a timer runs, each write takes time, and goes to a buffer that empties in USB packets. If the
host stops reading, a write that does not fit blocks. Otherwise this is the Unix port's console.
"""

import io
import select as _select
import sys as _sys

from virtual_time import clock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ESP32 = _sys.argv[2].startswith("esp32")
_BUFFER_BYTES = 256
_PACKET_BYTES = 64
_WRITE_US = 420  # for each call, as on a C3's USB
_BLOCKED_US = 500_000  # then MicroPython gives up, and the rest is lost


class _Output(io.IOBase):
    def __init__(self) -> None:
        self.buffer = self
        self._unsent = b""
        self._terminal = _select.poll()
        self._terminal.register(_sys.stdout, _select.POLLOUT)

    def write(self, data: "Any", most_bytes: "int | None" = None) -> int:
        data = (data.encode() if isinstance(data, str) else bytes(data))[:most_bytes]
        if not clock.timer:
            _sys.stdout.buffer.write(self._unsent + data)
            self._unsent = b""
            return len(data)
        clock.advance(_WRITE_US, hard=True, soft=False)
        self._unsent += data
        self._send()
        if len(self._unsent) > _BUFFER_BYTES:
            self._unsent = self._unsent[:_BUFFER_BYTES]
            clock.advance(_BLOCKED_US, hard=True, soft=False)
        return len(data)

    def is_writable(self) -> bool:
        """It promises room for one byte. An ESP32 promises that even when there is none."""
        self._send()
        return _ESP32 or len(self._unsent) < _BUFFER_BYTES

    def _send(self) -> None:
        while self._unsent and self._terminal.poll(0):
            _sys.stdout.buffer.write(self._unsent[:_PACKET_BYTES])
            self._unsent = self._unsent[_PACKET_BYTES:]


stdout = _Output()


class poll:  # noqa: N801 - the name in `select`
    """For the console's output alone, or for anything else."""

    def __init__(self) -> None:
        self._others = _select.poll()
        self._for_output = False

    def register(self, stream: "Any", *events: int) -> None:
        if stream is stdout:
            self._for_output = True
        else:
            self._others.register(stream, *events)

    def ipoll(self, *timeout_ms: int) -> "Any":
        if self._for_output:
            return [(stdout, _select.POLLOUT)] if stdout.is_writable() else []
        return self._others.ipoll(*timeout_ms)

    def poll(self, *timeout_ms: int) -> "Any":
        return self.ipoll() if self._for_output else self._others.poll(*timeout_ms)


def __getattr__(name: str) -> object:
    return getattr(_sys if hasattr(_sys, name) else _select, name)
