"""Frames to and from the running firmware."""

import re
import time
from collections import deque
from collections.abc import Iterator

from solekit.board.link.stream import ByteStream, SilentBoardError, silence
from solekit_device.framing import Decoder, Encoder

_CRASH = re.compile(rb"\n(\w+Error: [ -~]*)\r?\n")  # the last line of a traceback
_RECENT_BYTES = 1024


class Frames:
    """`received_bytes` counts all that has come since a frame was last sent."""

    def __init__(self, stream: ByteStream) -> None:
        self.received_bytes = 0
        self._stream = stream
        self._encoder, self._decoder = Encoder(), Decoder()
        self._arrived: deque[tuple[int, bytes]] = deque()
        self._recent, self._crash = b"", ""

    @property
    def lost(self) -> int:
        """How many frames the sequence numbers show to be missing."""
        return self._decoder.lost

    def send(self, kind: int, payload: bytes = b"", *, padded_bytes: int = 0) -> None:
        self._stream.write(self._encoder.encode(kind, payload).rjust(padded_bytes))
        self.received_bytes = 0

    def receive(self, timeout_s: float) -> tuple[int, bytes] | None:
        """The next frame's kind and payload, or None if none comes in time."""
        deadline = time.monotonic() + timeout_s
        while not self._arrived and time.monotonic() < deadline:
            data = self._stream.read()
            self.received_bytes += len(data)
            self._arrived += self._decoder.feed(data)
            self._recent = (self._recent + data)[-_RECENT_BYTES:]
            if b"Error: " in self._recent and (crash := _CRASH.search(self._recent)):
                self._crash = crash[1].decode()
        return self._arrived.popleft() if self._arrived else None

    def during(self, duration_s: float) -> Iterator[tuple[int, bytes]]:
        """Each frame that arrives in that time, however many the board sends."""
        deadline = time.monotonic() + duration_s
        while frame := self.receive(deadline - time.monotonic()):
            yield frame

    def expect(self, kind: int, *, timeout_s: float = 2.0) -> bytes:
        """The payload of the next frame of this kind. Those before it are passed over."""
        for found, payload in self.during(timeout_s):
            if found == kind:
                return payload
        raise self.silence()

    def silence(self) -> SilentBoardError:
        if not self._crash:
            return silence(self._stream)
        return SilentBoardError(
            f"The firmware on {self._stream.name} stopped with {self._crash}.",
            "Flash it again, with a smaller model if it ran out of memory.",
        )
