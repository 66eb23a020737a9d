"""C3D: markers, analog channels and force plates. ezc3d reads the bytes."""

import shutil
import struct
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from solekit.files.source import Source
from solekit.formats.c3d_plates import read_plates
from solekit.formats.contents import Contents
from solekit.formats.motion import distinct, marker_positions
from solekit.formats.text.clock import checked_rate
from solekit.formats.text.header import MM_PER_UNIT, unit_factor
from solekit.recordings import Channel, MarkerRecording, PlateRecording

BLOCK_BYTES = 512
_KEY = 0x50
_INTEL, _DEC, _MIPS = 84, 85, 86
# Vicon stores a model's results as points, and lists them under these parameters.
_NOT_MARKERS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "USERMOS")


def recognises(start: bytes) -> bool:
    return start[1:2] == bytes([_KEY]) and 0 < start[0] < 32 and b"\0" in start[:BLOCK_BYTES]


def read(source: Source) -> Contents:
    stored = _load(source)
    parameters = {
        group: {name: entry["value"] for name, entry in entries.items() if "value" in entry}
        for group, entries in stored["parameters"].items()
    }
    point, analog = parameters["POINT"], parameters["ANALOG"]
    unit = "".join(point.get("UNITS", [])[:1]).strip()
    mm_per_unit = unit_factor(source, unit, MM_PER_UNIT) if unit else 1.0

    signals = stored["data"]["analogs"][0]
    plates, channels = None, {}
    if signals.size:
        rate_hz = checked_rate(source, _rate(analog))
        time_s = (
            stored["header"]["analogs"]["first_frame"] + np.arange(signals.shape[1])
        ) / rate_hz
        found, taken = read_plates(source, parameters, signals, mm_per_unit)
        channels = {
            name: Channel(time_s, signals[index])
            for index, name in enumerate(distinct(_labels(analog, len(signals))))
            if index not in taken
        }
        plates = PlateRecording(source.name, rate_hz, time_s, found, channels) if found else None

    points = stored["data"]["points"][:3].transpose(2, 1, 0)  # ezc3d has made the gaps NaN
    labels = _labels(point, points.shape[1])
    results = {label for key in _NOT_MARKERS for label in point.get(key, [])}
    kept = [index for index, label in enumerate(labels) if label not in results]
    if kept and len(points):
        rate_hz = checked_rate(source, _rate(point))
        time_s = (stored["header"]["points"]["first_frame"] + np.arange(len(points))) / rate_hz
        names = [labels[index] for index in kept]
        positions_mm = marker_positions(source, names, points[:, kept] * mm_per_unit)
        markers = MarkerRecording(source.name, rate_hz, time_s, positions_mm, channels)
        return Contents("c3d", len(time_s), rate_hz, markers=markers, plates=plates)
    if not signals.size:
        raise source.error("it holds neither points nor analog samples. Export it again.")
    unnamed = {} if plates else {name: channel.values for name, channel in channels.items()}
    frames, advice = signals.shape[1], "It holds neither force plates nor markers."
    return Contents("c3d", frames, _rate(analog), plates=plates, unnamed=unnamed, advice=advice)


def _load(source: Source) -> Any:
    import ezc3d

    # A copy serves gzipped files, and names that ezc3d cannot open on Windows.
    with TemporaryDirectory() as folder, source.binary() as stream:
        copy = Path(folder) / "trial.c3d"
        with copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
        _check_length(source, copy.stat().st_size)
        try:
            return ezc3d.c3d(str(copy))
        except (OSError, RuntimeError, ValueError, IndexError, MemoryError) as error:
            raise source.error(f"this C3D file is damaged ({error}). Export it again.") from None


def _check_length(source: Source, size: int) -> None:
    """ezc3d reads a cut file as a shorter trial, so compare with what the header promises."""
    start = source.start.ljust(32 * BLOCK_BYTES, b"\0")
    processor = start[(start[0] - 1) * BLOCK_BYTES + 3]
    if processor == _MIPS:
        raise source.error("this C3D has the byte order of MIPS. Export it for Intel.")
    points, analogs, first, last = struct.unpack_from("<4H", start, 2)
    (data_block,) = struct.unpack_from("<H", start, 16)
    floats = start[13 if processor == _DEC else 15] & 0x80  # the sign of the scale factor
    frame_bytes = (4 * points + analogs) * (4 if floats else 2)
    needed = max(data_block - 1, start[0]) * BLOCK_BYTES + (last - max(first, 1) + 1) * frame_bytes
    if size < needed or processor not in (_INTEL, _DEC):
        raise source.error("this C3D file is cut short or damaged. Export or copy it again.")


def _rate(group: dict[str, Any]) -> float:
    return float(f"{group['RATE'][0]:.7g}")  # it is stored in single precision


def _labels(group: dict[str, Any], count: int) -> list[str]:
    """A parameter holds 255 labels at most; LABELS2 and so on hold the rest."""
    keys = ["LABELS", *(f"LABELS{number}" for number in range(2, 2 + count // 255))]
    labels = [label.strip() for key in keys for label in group.get(key, [])]
    return [labels[i] if i < len(labels) and labels[i] else f"*{i}" for i in range(count)]
