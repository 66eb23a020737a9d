"""Reading a board's log: its steps, its events and, if it has them, its samples."""

import json
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from solekit.errors import SolekitError
from solekit.gait.strike_classes import strike_class
from solekit.layouts import Layout
from solekit.recordings import SIDES, Channel, Foot, Imu, InsoleRecording, Side
from solekit.runs.baselines import Feet
from solekit_device import records
from solekit_device.gait import GAIT_NAMES
from solekit_device.imu import history
from solekit_device.step import QUALITY_NAMES

LOG_FILE = "board.log"  # in each folder that `download` writes
_PREFIX = struct.Struct(records.PREFIX_FORMAT)
_CHECKSUM_BYTES = 4


def _step_row(codes: str, angles: str) -> np.dtype:
    timing = [("first", "<u4"), ("samples", "<u2"), ("lead_q8", "<u2")]
    halves = [(name, "<f2") for name in [*angles.split(), "band_low_deg", "band_high_deg"]]
    return np.dtype([*timing, *((name, "u1") for name in codes.split()), *halves])


# By the log's version. The latest is `records.STEP_FORMAT`.
_STEP_ROWS = {
    1: _step_row("side quality verdict cue", "model_deg below_deg novelty"),
    2: _step_row(
        "side quality verdict cue gait source",
        "model_deg below_deg above_deg novelty imu_deg imu_half_deg",
    ),
}


@dataclass(frozen=True, eq=False)
class BoardLog:
    name: str
    header: Mapping[str, Any]  # the `manifest` of what was flashed, and the board's `settings`
    steps: pd.DataFrame
    events: pd.DataFrame
    samples: InsoleRecording | None
    lost_bytes: int  # after the last sound record
    baselines: tuple[Feet, ...] = ()  # as the board held them, from its start on


def parse_header(content: bytes, name: str) -> Mapping[str, Any]:
    payloads = (payload for kind, payload, _ in _records(content) if kind == records.HEADER)
    if (payload := next(payloads, None)) is None:
        raise SolekitError(f"{name} is not a solekit log, or was cut before its first record.")
    header = json.loads(payload)
    if header["version"] > records.VERSION:
        raise SolekitError(f"{name} was written by a later solekit. Update solekit to read it.")
    return header


def parse_log(content: bytes, name: str) -> BoardLog:
    """Everything up to the first record that is cut or damaged."""
    header = parse_header(content, name)
    payloads: dict[int, list[bytes]] = defaultdict(list)
    end = 0
    for kind, payload, end in _records(content):  # noqa: B007 - the last `end` is wanted
        payloads[kind].append(payload)

    manifest, session = header["manifest"], header["settings"]["session"]
    model = manifest["models"]["strike"]
    steps = run_steps(b"".join(payloads[records.STEPS]), model["period_us"], header["version"])
    labels = {key: session[key] for key in ("runner", "phase", "date")}
    steps = pd.DataFrame({**labels, **steps, "model": model["hash"]}, steps.index)
    if session.get("started"):
        steps["started"] = session["started"]
    events = _events(b"".join(payloads[records.EVENTS]))
    rows = b"".join(payloads[records.SAMPLES])
    imu_rows = (b"".join(payloads[records.IMU_TICKS + number]) for number in range(len(SIDES)))
    imu = {side: _imu(ticks) for side, ticks in zip(SIDES, imu_rows, strict=True) if ticks}
    samples = replace(_samples(rows, manifest, events, name), imu=imu) if rows else None
    baselines = tuple(map(TypeAdapter(Feet).validate_json, payloads[records.BASELINE_FEET]))
    return BoardLog(name, header, steps, events, samples, len(content) - end, baselines)


def run_steps(rows: bytes, period_us: int, version: int = records.VERSION) -> pd.DataFrame:
    """A table of steps as the board logs and streams them."""
    row = _STEP_ROWS[version]
    table = pd.DataFrame(
        np.frombuffer(rows, row).astype([(name, float) for name in row.names or ()])
    )
    if version == 1:
        table = table.assign(
            above_deg=table["below_deg"], gait=0, source=0, imu_deg=np.nan, imu_half_deg=np.nan
        )

    def named(names: Sequence[str], column: str) -> np.ndarray:
        return np.take(names, table[column].to_numpy(int))

    by_imu, declined = table["source"] == records.IMU, table["verdict"] == records.UNFAMILIAR
    fsa_deg = table["model_deg"].mask(by_imu, table["imu_deg"])
    steps = pd.DataFrame(
        {
            "side": named(SIDES, "side"),
            "contact_time_s": (table["first"] - table["lead_q8"] / 256) * period_us / 1e6,
            "stance_duration_s": table["samples"] * period_us / 1e6,
            "quality": named(QUALITY_NAMES, "quality"),
            "fsa_deg": fsa_deg,
            "strike": strike_class(fsa_deg.to_numpy()),
            "fsa_low_deg": fsa_deg - table["below_deg"].mask(by_imu, table["imu_half_deg"]),
            "fsa_high_deg": fsa_deg + table["above_deg"].mask(by_imu, table["imu_half_deg"]),
            "novelty": table["novelty"].mask(by_imu, 2.0 * declined),
            "unfamiliar": declined | ~(by_imu | (table["novelty"] <= 1)),
            "fsa_source": np.where(fsa_deg.isna(), "", named(records.SOURCE_NAMES, "source")),
            "fsa_imu_deg": table["imu_deg"],
            "band_low_deg": table["band_low_deg"],
            "band_high_deg": table["band_high_deg"],
            "verdict": named(records.VERDICT_NAMES, "verdict"),
            "cue": named(records.CUE_NAMES, "cue"),
            "gait": named(GAIT_NAMES, "gait"),
        }
    )
    return steps.round(4).sort_values("contact_time_s", ignore_index=True)


def forces_n(logged: np.ndarray) -> np.ndarray:
    """Newtons, from forces as the board logs and streams them."""
    return (logged.astype(float) - records.FORCE_OFFSET_DN) / 10


def _records(content: bytes) -> Iterator[tuple[int, bytes, int]]:
    start = 0
    while start + _PREFIX.size <= len(content):
        kind, length = _PREFIX.unpack_from(content, start)
        end = start + _PREFIX.size + length
        checksum = zlib.crc32(content[start:end]).to_bytes(_CHECKSUM_BYTES, "little")
        if content[end : end + _CHECKSUM_BYTES] != checksum:
            return
        yield kind, content[start + _PREFIX.size : end], end + _CHECKSUM_BYTES
        start = end + _CHECKSUM_BYTES


def _events(rows: bytes) -> pd.DataFrame:
    events = [
        (
            time_ms / 1000,
            within_ms / 1000,
            records.EVENT_NAMES[event],
            records.CUE_NAMES[value] if event == records.SIGNAL else value,
        )
        for time_ms, within_ms, event, value in struct.iter_unpack(records.EVENT_FORMAT, rows)
    ]
    return pd.DataFrame(events, columns=["time_s", "within_s", "event", "value"])


def _imu(rows: bytes) -> Imu:
    """Each tick's mean readings, at its middle."""
    table = np.frombuffer(rows, [("tick", "<u4"), ("turn", "<u2", 3), ("force", "<u2", 3)])
    tick_s = history.TICK_US / 1e6
    turn, force = (table[name].astype(float) - history.ZERO for name in ("turn", "force"))
    gyro_dps = np.degrees(turn / history.TURN_PER_RADIAN) / tick_s
    return Imu((table["tick"] + 0.5) * tick_s, (force / history.ONE_G).round(3), gyro_dps.round(2))


def _samples(
    rows: bytes, manifest: Mapping[str, Any], events: pd.DataFrame, name: str
) -> InsoleRecording:
    layout, wiring = Layout.from_json(manifest["layout"]), manifest["wiring"]
    row = np.dtype([("ms", "<u4"), ("us", "<u2"), ("forces", "<u2", len(wiring["cells"]))])
    table = np.frombuffer(rows, row)
    time_s = table["ms"] / 1e3 + table["us"] / 1e6
    side_of = np.array([SIDES[cell["side"]] for cell in wiring["cells"]])
    feet: dict[Side, Foot] = {
        side: Foot(time_s, forces_n(table["forces"][:, side_of == side]), layout)
        for side in SIDES
        if side in side_of
    }
    channels = {
        str(event): Channel(
            np.append(0.0, changes["time_s"]), np.append(0.0, changes["value"].astype(float))
        )
        for event, changes in events[events["event"].isin(["trigger", "sync_led"])].groupby("event")
    }
    origin = "simulated" if manifest["virtual"] else "recorded"
    return InsoleRecording(name, wiring["rate_hz"], feet, origin, channels=channels)
