"""Sending recorded samples through the board's own code, and gathering what it makes of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from solekit.board.connection import Board
from solekit.board.link.stream import SilentBoardError
from solekit.gait.detection import step_table
from solekit.gait.streams import Stream, zone_streams
from solekit.recordings import InsoleRecording
from solekit.strike import OUTPUTS, with_angles
from solekit_device import messages

_ATTEMPTS = 4
_BATCH_TIMEOUT_S = 5.0


def replay_steps(
    board: Board, recording: InsoleRecording, model: Mapping[str, Any]
) -> pd.DataFrame:
    """The table of `firmware_angles`, made by the board. `model` is its manifest's entry."""
    rate_hz, features = 1e6 / model["period_us"], model["features"]
    reports = [(part, _replay_stream(board, part)) for part in zone_streams(recording, rate_hz)]
    return with_angles(step_table(reports, rate_hz=rate_hz, features=features, outputs=OUTPUTS))


def replay_cop(board: Board, side: int, forces_cn: np.ndarray) -> np.ndarray:
    """Frames x 2, in mm, from frames x cells of centinewtons."""
    payloads = _replay(
        board, messages.COP_TASK, side, [(messages.SAMPLES, forces_cn)], messages.COP
    )
    return np.frombuffer(b"".join(payloads), "<f4").reshape(-1, 2).astype(float)


def _replay_stream(board: Board, stream: Stream) -> list[bytes]:
    task = messages.STRIKE_TASK if stream.imu_rows is None else messages.IMU_TASK
    kinds = (messages.SAMPLES, messages.IMU_SAMPLES)
    parts = [(kinds[is_imu], rows) for is_imu, rows in stream.in_turn()]
    return _replay(board, task, stream.side, parts, messages.STEP)


def _replay(
    board: Board, task: int, side: int, parts: list[tuple[int, np.ndarray]], answer: int
) -> list[bytes]:
    """A replay that loses a frame is done again from its start, so nothing wrong gets through."""
    batches = []
    for kind, part in parts:
        rows = np.ascontiguousarray(part, "<i4")
        at_once = messages.SAMPLES_PAYLOAD_BYTES // (4 * rows.shape[1])
        batches += [
            (kind, rows[at : at + at_once].tobytes()) for at in range(0, len(rows), at_once)
        ]
    for attempt in range(_ATTEMPTS):
        try:
            if attempt:
                board.start()
            return _attempt(board, bytes([task, side]), [*batches, (messages.SAMPLES, b"")], answer)
        except SilentBoardError:
            continue
    raise board.frames.silence()


def _attempt(
    board: Board, request: bytes, batches: list[tuple[int, bytes]], answer: int
) -> list[bytes]:
    frames = board.frames
    frames.send(messages.REPLAY, request)
    frames.expect(messages.READY)
    lost, payloads = frames.lost, []
    for sent, batch in batches:
        frames.send(sent, batch, padded_bytes=messages.SAMPLES_FRAME_BYTES)
        kind = None
        for kind, payload in frames.during(_BATCH_TIMEOUT_S):
            if kind != answer:
                break
            payloads.append(payload)
        if kind != (messages.READY if batch else messages.DONE) or frames.lost != lost:
            raise frames.silence()
    return payloads
