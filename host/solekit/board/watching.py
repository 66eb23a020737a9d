"""The board's cells, live."""

import time
from collections.abc import Iterator

import numpy as np

from solekit.board.connection import Board
from solekit_device import messages

_RENEW_S = messages.WATCH_LAPSES_MS / 3000
_SILENCE_S = 3.0


def watch(board: Board, kind: int) -> Iterator[tuple[int, bytes]]:
    """Keep READINGS or FORCES coming, and yield every frame that the board sends."""
    renew_at = 0.0
    while True:
        if time.monotonic() >= renew_at:
            board.send(messages.WATCH, bytes([kind]))
            renew_at = time.monotonic() + _RENEW_S
        if not (frame := board.receive(_SILENCE_S)):
            raise board.silence()
        yield frame


def fresh_readings(board: Board, duration_s: float) -> Iterator[np.ndarray]:
    """Each cell's reading, about 50 times a second, for `duration_s` by the board's clock."""
    start_ms = board.status()["time_ms"]
    for kind, payload in watch(board, messages.READINGS):
        time_ms = int.from_bytes(payload[:4], "little")
        if kind == messages.READINGS and time_ms > start_ms:
            yield np.frombuffer(payload, "<u2", offset=4).astype(float)
            if time_ms >= start_ms + 1000 * duration_s:
                return
