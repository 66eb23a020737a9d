"""Frames over the board's console, without ever waiting for a host that is not listening."""

import select
import sys
import time

from solekit_device.framing import MAX_FRAME_BYTES, Decoder, Encoder
from solekit_device.viper import const

_OUTBOX_BYTES = const(1_500)
_BYTES_A_TURN = const(128)
_STALLED_MS = const(50)


class Link:
    """`dropped` counts the frames for which there was no room."""

    def __init__(self) -> None:
        self.dropped = 0
        self.decoder = Decoder()
        self._encoder = Encoder()
        self._input, self._output = sys.stdin.buffer, sys.stdout.buffer
        self._readable, self._writable = select.poll(), select.poll()
        self._readable.register(sys.stdin, select.POLLIN)
        self._writable.register(sys.stdout, select.POLLOUT)
        self.outbox = b""
        self._byte = bytearray(1)
        self._stalled = False

    def post(self, kind: int, payload: bytes = b"") -> None:
        """Queue a frame for `turn`, or drop it. The host sees the gap in the sequence."""
        frame = self._encoder.encode(kind, payload)
        if self._stalled or (self.outbox and len(self.outbox) + len(frame) > _OUTBOX_BYTES):
            self.dropped += 1
        else:
            self.outbox += frame

    def turn(self) -> "list[tuple[int, bytes]] | tuple[()]":
        """Write some of what is queued, and return the frames that have arrived."""
        if self.outbox and not self._stalled:
            self._write_some()
        if not _ready(self._readable, 0):
            return ()
        self._stalled = False
        for _ in range(_BYTES_A_TURN):
            frames = self.decoder.feed(self._input.read(1))
            if frames or not _ready(self._readable, 0):
                return frames
        return ()

    def send(self, kind: int, payload: bytes = b"") -> None:
        """Write a frame now, however long that takes. For replays, which the host drives."""
        self._output.write(self.outbox + self._encoder.encode(kind, payload))
        self.outbox = b""

    def receive_padded(self, timeout_ms: int) -> "list[tuple[int, bytes]]":
        """Wait for a frame of the greatest length, which is far quicker to read in one piece."""
        if not _ready(self._readable, timeout_ms):
            return []
        return self.decoder.feed(self._input.read(MAX_FRAME_BYTES))

    def _write_some(self) -> None:
        # Polling promises room for one byte only. On an ESP32 it promises even when there is
        # none, so after one slow write, nothing more goes out until the host speaks.
        started_ms = time.ticks_ms()
        sent, most = 0, min(len(self.outbox), _BYTES_A_TURN)
        while sent < most and not self._stalled and _ready(self._writable, 0):
            self._byte[0] = self.outbox[sent]
            self._output.write(self._byte)
            sent += 1
            self._stalled = time.ticks_diff(time.ticks_ms(), started_ms) > _STALLED_MS
        if sent:
            self.outbox = self.outbox[sent:]


def _ready(poller: "select.poll", timeout_ms: int) -> bool:
    for _ in poller.ipoll(timeout_ms):  # unlike `poll`, this allocates nothing
        return True
    return False
