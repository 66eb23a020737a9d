"""A C3D file's first block, which says again what its parameters say, and not always the same.

ezc3d follows the parameters and reads what it finds, so a cut file would become a shorter trial,
and a wrong count would scramble the markers. What it has read is therefore held to the header.
"""

import struct
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from solekit.files.source import Source

BLOCK_BYTES = 512
_INTEL, _DEC, _MIPS = 84, 85, 86
_MOST_FRAMES = 65_535  # that the header can count
_CUT = ("this C3D file is cut short or damaged.", "Export or copy it again.")


@dataclass(frozen=True)
class Header:
    points: int
    analog_values: int  # in a frame, of all channels together
    frames: int
    overflows: bool  # whether there may be more frames than it can count
    rate_hz: float
    scale: float  # of points that are stored as integers; negative if they are floats

    @classmethod
    def read(cls, source: Source, size: int) -> Self:
        """Refuses a file whose `size` in bytes is less than the header promises."""
        start = source.start.ljust(32 * BLOCK_BYTES, b"\0")
        processor = start[(start[0] - 1) * BLOCK_BYTES + 3]
        if processor == _MIPS:
            raise source.error("this C3D has the byte order of MIPS.", "Export it for Intel.")

        def real(at: int) -> float:
            if processor == _DEC:  # its halves are swapped, and its exponent is two higher
                return struct.unpack("<f", start[at + 2 : at + 4] + start[at : at + 2])[0] / 4
            return struct.unpack_from("<f", start, at)[0]

        points, analog_values, first, last = struct.unpack_from("<4H", start, 2)
        (data_block,) = struct.unpack_from("<H", start, 16)
        frames = last - max(first, 1) + 1
        header = cls(points, analog_values, frames, last == _MOST_FRAMES, real(20), real(12))
        needed = max(data_block - 1, start[0]) * BLOCK_BYTES + frames * header.frame_bytes
        if size < needed or processor not in (_INTEL, _DEC):
            raise source.error(*_CUT)
        return header

    @property
    def frame_bytes(self) -> int:
        return (4 * self.points + self.analog_values) * (4 if self.scale < 0 else 2)

    def true_frames(
        self, source: Source, parameters: dict[str, Any], points: np.ndarray, signals: np.ndarray
    ) -> int:
        """How many of the frames that ezc3d has read are data. Refuses any disagreement.

        `points` is frames x points x 3, and `signals` is channels x samples.
        """
        point, frames = parameters["POINT"], len(points)
        compared = {
            "number of points": (self.points, points.shape[1]),
            "analog samples in a frame": (self.analog_values, signals.size / max(frames, 1)),
            "number of frames": (self.frames, min(frames, self.frames)),
        }
        if self.points:
            scale = float(point["SCALE"][0])
            floats = scale < 0 and self.scale < 0  # then only its sign is used
            compared["scale"] = (self.scale, self.scale if floats else scale)
            compared["rate"] = (self.rate_hz or point["RATE"][0], point["RATE"][0])
        for what, (in_header, in_parameters) in compared.items():
            if not np.isclose(in_header, in_parameters, rtol=1e-4):
                raise source.error(
                    f"its header and its parameters disagree on the {what} ({in_header:g} and "
                    f"{in_parameters:g}), so its data cannot be read safely.",
                    "Export it again, or open and save it in the software that recorded it.",
                )
        if frames == self.frames and not self.overflows:
            return frames
        if stated := _long_frames(parameters):
            if stated > frames:
                raise source.error(*_CUT)
            if stated >= self.frames:
                return stated
        # The last block is filled up with zeros, which ezc3d takes for frames.
        values = signals.reshape(len(signals), frames, signals.shape[1] // frames)
        filled = np.asarray(np.nan_to_num(points).any(axis=(1, 2)) | values.any(axis=(0, 2)))
        most_padding = (BLOCK_BYTES - 1) // max(self.frame_bytes, 1)
        return max(frames - min(int(filled[::-1].argmax()), most_padding), self.frames)


def _long_frames(parameters: dict[str, Any]) -> int:
    """The frames of a trial too long for the header, in either convention, or 0."""
    trial = parameters.get("TRIAL", {})
    ends = [trial.get(f"ACTUAL_{end}_FIELD", []) for end in ("START", "END")]
    if all(len(words) == 2 for words in ends):
        first, last = (int(low) % 2**16 + int(high) * 2**16 for low, high in ends)
        return last - first + 1
    return int(np.sum(parameters["POINT"].get("LONG_FRAMES", 0)))
