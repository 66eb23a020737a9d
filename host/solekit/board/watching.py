"""The board's cells, live."""

import json
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress

import numpy as np

from solekit.board.connection import Board
from solekit.board.link.stream import SilentBoardError
from solekit_device import messages

_RENEW_S = 1.0
_SILENCE_S = 3.0
_SPARE_S = 10.0


def watch(board: Board, kind: int) -> Generator[tuple[int, bytes], None, None]:
    """Keep steps and READINGS or FORCES coming, and yield every frame that the board sends."""
    frames, renew_at = board.frames, 0.0
    try:
        while True:
            if time.monotonic() >= renew_at or frames.received_bytes > messages.ALLOWANCE_BYTES / 2:
                frames.send(messages.WATCH, bytes([kind]))
                renew_at = time.monotonic() + _RENEW_S
            if not (frame := frames.receive(_SILENCE_S)):
                raise frames.silence()
            yield frame
    except GeneratorExit:
        with suppress(SilentBoardError):
            frames.send(messages.WATCH, b"\0")


def fresh_readings(board: Board, duration_s: float) -> Iterator[np.ndarray]:
    """Each cell's reading, about 50 times a second, for `duration_s` by the board's clock."""
    start_ms = board.status()["time_ms"]
    deadline = time.monotonic() + 3 * duration_s + _SPARE_S
    with closing(watch(board, messages.READINGS)) as arriving:
        for kind, payload in arriving:
            if kind == messages.STATUS and json.loads(payload)["time_ms"] < start_ms:
                raise SilentBoardError(
                    f"The board on {board.port} restarted.", "Check its supply, and try again."
                )
            if time.monotonic() > deadline:
                raise board.frames.silence()
            time_ms = int.from_bytes(payload[:4], "little")
            if kind == messages.READINGS and time_ms > start_ms:
                yield np.frombuffer(payload, "<u2", offset=4).astype(float)
                if time_ms >= start_ms + 1000 * duration_s:
                    return
