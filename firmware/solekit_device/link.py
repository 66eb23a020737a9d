"""Frames over a byte stream, without ever waiting for a host that is not listening.

Not every chip can tell whether a write would block. So the board writes at most
`messages.ALLOWANCE_BYTES` after each frame from the host, which the host's own buffer can hold
even if its program has stopped reading.
"""

from time import ticks_diff, ticks_ms

from solekit_device.console import BLOCK_BYTES, Console
from solekit_device.framing import Decoder, Encoder
from solekit_device.messages import ALLOWANCE_BYTES, SAMPLES_FRAME_BYTES
from solekit_device.viper import const

_OUTBOX_BYTES = const(2_500)
_OUTBOX_BYTES_FOR_NEWS = const(1_000)  # the rest is kept for answers
_BLOCK_MS = const(6)  # a block's time on an ESP32's serial line, whose buffer holds two


class Link:
    """`dropped` counts the frames for which there was no room."""

    def __init__(self, stream: Console) -> None:
        self.dropped = 0
        self.decoder = Decoder()
        self.outbox = b""
        self._stream, self._encoder = stream, Encoder()
        self._allowance_bytes = ALLOWANCE_BYTES
        self._written_ms = ticks_ms()

    def answer(self, kind: int, payload: bytes) -> None:
        """Queue a frame that the host has asked for."""
        self._queue(kind, payload, _OUTBOX_BYTES)

    def post(self, kind: int, payload: "bytes | bytearray") -> None:
        """Queue a frame of the board's own accord."""
        self._queue(kind, payload, _OUTBOX_BYTES_FOR_NEWS)

    def write_some(self) -> None:
        """Write up to two blocks, if there is room and the host's allowance lasts."""
        now_ms = ticks_ms()
        idle_ms = ticks_diff(now_ms, self._written_ms)
        blocks = idle_ms // _BLOCK_MS if 0 <= idle_ms < 2 * _BLOCK_MS else 2
        while blocks and self.outbox and self._allowance_bytes > 0:
            if not self._stream.write_block(self.outbox):
                return
            self.outbox = self.outbox[BLOCK_BYTES:]
            self._allowance_bytes -= BLOCK_BYTES
            self._written_ms, blocks = now_ms, blocks - 1

    def receive(self) -> "list[tuple[int, bytes]] | tuple[()]":
        """The kind and payload of each frame that has arrived."""
        data = self._stream.read()
        frames = self.decoder.feed(data) if data else ()
        if frames:
            self._allowance_bytes = ALLOWANCE_BYTES
        return frames

    def send(self, kind: int, payload: bytes = b"") -> None:
        """Write a frame now, however long that takes. For replays, while nothing is sampled."""
        self._stream.write_all(self.outbox + self._encoder.encode(kind, payload))
        self.outbox = b""

    def receive_samples(self, timeout_ms: int) -> "list[tuple[int, bytes]]":
        """Wait for a frame of a replay, whose length is known."""
        return self.decoder.feed(self._stream.read_exactly(SAMPLES_FRAME_BYTES, timeout_ms))

    def _queue(self, kind: int, payload: "bytes | bytearray", most_bytes: int) -> None:
        if len(self.outbox) < most_bytes:
            self.outbox += self._encoder.encode(kind, payload)
        else:
            self._encoder.skip()  # so that the host sees the gap
            self.dropped += 1
