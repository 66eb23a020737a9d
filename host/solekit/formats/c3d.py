"""C3D: markers, analog channels and force plates. ezc3d reads the bytes."""

from typing import Any

import numpy as np

from solekit.files.source import Source
from solekit.formats.c3d_header import BLOCK_BYTES, Header
from solekit.formats.c3d_library import ORIGIN_GROUP, ascii_name, require_ezc3d, scratch_c3d
from solekit.formats.c3d_plates import read_plates
from solekit.formats.contents import Contents
from solekit.formats.motion import distinct, marker_positions
from solekit.formats.text.clock import checked_rate
from solekit.formats.text.header import MM_PER_UNIT, unit_factor
from solekit.recordings import Channel, Floats, MarkerRecording, PlateRecording

MAX_BYTES = 10**9
_KEY = 0x50
# Vicon stores a model's results as points, and lists them under these parameters.
_NOT_MARKERS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS", "USERMOS")


def recognises(start: bytes) -> bool:
    return start[1:2] == bytes([_KEY]) and 0 < start[0] < 32 and b"\0" in start[:BLOCK_BYTES]


def read(source: Source) -> Contents:
    stored, header = _load(source)
    parameters = {
        group: {name: entry["value"] for name, entry in entries.items() if "value" in entry}
        for group, entries in stored["parameters"].items()
    }
    points = stored["data"]["points"][:3].transpose(2, 1, 0)  # ezc3d has made the gaps NaN
    signals = stored["data"]["analogs"][0]
    frames = header.true_frames(source, parameters, points, signals)
    points, signals = (
        points[:frames],
        signals[:, : frames * signals.shape[1] // max(len(points), 1)],
    )
    contents = _contents(source, stored["header"], parameters, points, signals)
    simulated = "simulated" in parameters.get(ORIGIN_GROUP, {}).get("ORIGIN", [])
    return contents.with_origin("simulated") if simulated else contents


def _contents(
    source: Source, header: Any, parameters: dict[str, Any], points: Floats, signals: Floats
) -> Contents:
    point, analog = parameters["POINT"], parameters["ANALOG"]
    unit = "".join(point.get("UNITS", [])[:1]).strip()
    mm_per_unit = unit_factor(source, unit, MM_PER_UNIT) if unit else 1.0

    plates, channels = None, {}
    if signals.size:
        rate_hz = checked_rate(source, _rate(analog))
        time_s = (header["analogs"]["first_frame"] + np.arange(signals.shape[1])) / rate_hz
        found, taken = read_plates(source, parameters, signals, mm_per_unit)
        channels = {
            name: Channel(time_s, signals[index])
            for index, name in enumerate(distinct(_labels(analog, len(signals))))
            if index not in taken
        }
        plates = PlateRecording(source.name, rate_hz, time_s, found, channels) if found else None

    labels = _labels(point, points.shape[1])
    results = {label for key in _NOT_MARKERS for label in point.get(key, [])}
    kept = [index for index, label in enumerate(labels) if label not in results]
    if kept and len(points):
        rate_hz = checked_rate(source, _rate(point))
        time_s = (header["points"]["first_frame"] + np.arange(len(points))) / rate_hz
        names = [labels[index] for index in kept]
        positions_mm = marker_positions(source, names, points[:, kept] * mm_per_unit)
        markers = MarkerRecording(source.name, rate_hz, time_s, positions_mm, channels)
        return Contents("c3d", len(time_s), rate_hz, markers=markers, plates=plates)
    if not signals.size:
        raise source.error("it holds neither points nor analog samples. Export it again.")
    unnamed = {} if plates else {name: channel.values for name, channel in channels.items()}
    frames, advice = signals.shape[1], "It holds neither force plates nor markers."
    return Contents("c3d", frames, _rate(analog), plates=plates, unnamed=unnamed, advice=advice)


def _load(source: Source) -> tuple[Any, Header]:
    ezc3d = require_ezc3d(source.path)
    with scratch_c3d() as copy:  # it serves gzipped files, and names that ezc3d cannot open
        with source.binary() as stream, copy.open("wb") as file:
            while block := stream.read(2**20):
                if file.tell() > MAX_BYTES:
                    raise source.error(
                        f"it is over {MAX_BYTES // 10**6} MB, the limit for C3D.",
                        "Export it in parts, or with fewer channels.",
                    )
                file.write(block)
        header = Header.read(source, copy.stat().st_size)
        try:
            with ascii_name(copy) as name:
                return ezc3d.c3d(name), header
        except (OSError, RuntimeError, ValueError, IndexError) as error:
            raise source.error(f"this C3D file is damaged ({error}).", "Export it again.") from None


def _rate(group: dict[str, Any]) -> float:
    return float(f"{group['RATE'][0]:.7g}")  # it is stored in single precision


def _labels(group: dict[str, Any], count: int) -> list[str]:
    """A parameter holds 255 labels at most; LABELS2 and so on hold the rest."""
    keys = ["LABELS", *(f"LABELS{number}" for number in range(2, 2 + count // 255))]
    labels = [label.strip() for key in keys for label in group.get(key, [])]
    return [labels[i] if i < len(labels) and labels[i] else f"*{i}" for i in range(count)]
