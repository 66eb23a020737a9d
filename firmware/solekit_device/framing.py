"""Frames on a byte stream: `~`, then base64 of (kind, sequence, payload, CRC-32), then a newline.

Text survives any terminal setting, and leaves Ctrl-C free to interrupt the board. Whatever else
is on the line, such as boot messages or noise, costs at most the frames that it touches.
"""

import binascii
import struct

from solekit_device.viper import const

MAX_PAYLOAD_BYTES = const(2550)
MAX_FRAME_BYTES = const(3410)


class Encoder:
    def __init__(self) -> None:
        self._sequence = 0

    def encode(self, kind: int, payload: "bytes | bytearray" = b"") -> bytes:
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise ValueError("payload too long")
        body = bytes((kind, self._sequence)) + payload
        self.skip()
        return b"~" + binascii.b2a_base64(body + _checksum(body))

    def skip(self) -> None:
        """Use up a sequence number."""
        self._sequence = (self._sequence + 1) & 0xFF


class Decoder:
    """`lost` counts the frames that the sequence numbers show to be missing."""

    def __init__(self) -> None:
        self.lost = 0
        self._unfinished = b""
        self._expected = -1

    def feed(self, data: bytes) -> "list[tuple[int, bytes]]":
        """The (kind, payload) of each frame that `data` completes."""
        lines = (self._unfinished + data).split(b"\n")
        self._unfinished = lines.pop()[-MAX_FRAME_BYTES:]
        frames = []
        for line in lines:
            body = _body(line)
            if body:
                if self._expected >= 0:
                    self.lost += (body[1] - self._expected) & 0xFF
                self._expected = (body[1] + 1) & 0xFF
                frames.append((body[0], body[2:]))
        return frames


def _body(line: bytes) -> "bytes | None":
    start = line.rfind(b"~")
    if start < 0:
        return None
    try:
        packet = binascii.a2b_base64(line[start + 1 :])
    except ValueError:
        return None
    body = packet[:-4]
    return body if len(body) >= 2 and packet[-4:] == _checksum(body) else None


def _checksum(body: bytes) -> bytes:
    return struct.pack("<I", binascii.crc32(body))
