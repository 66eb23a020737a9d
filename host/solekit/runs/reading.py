"""Runs from recordings and from boards' logs."""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from solekit.errors import SolekitError
from solekit.files.source import Source
from solekit.gait.angles import model_caveat
from solekit.gait.faults import step_faults
from solekit.gait.notes import recording_notes
from solekit.recordings import SIDES, InsoleRecording, Side
from solekit.runs.baselines import FootBaseline
from solekit.runs.logs import LOG_FILE, BoardLog, parse_log
from solekit.strike import StrikeModel, predict_steps
from solekit_device import records
from solekit_device.wearable.baseline import BY_IMU

DEFAULT_PHASE = "run"

_PREFIX, _CHECKSUM_BYTES = struct.Struct(records.PREFIX_FORMAT), 4
_LOG_NUMBER = re.compile(r"(\d+)(_[0-9a-f]{6})?$")  # ends the name of a downloaded folder


@dataclass(frozen=True, eq=False)
class Run:
    """Steps on one clock. They have `VERDICT_COLUMNS` and `cue` if they were judged live."""

    runner: str
    phase: str
    steps: pd.DataFrame
    origin: str
    caveats: tuple[str, ...]
    feedback: bool = False
    date: str = ""
    started: str = ""  # when `solekit start` set it up, in UTC; these sort as text
    number: int = 0  # of a board's log
    notes: tuple[str, ...] = ()  # on its recording as a whole
    file: str = ""
    group: str = ""
    session: str = ""
    measured_by: Mapping[Side, str] = field(default_factory=dict)  # each foot's model and sensor
    baselines: Mapping[Side, FootBaseline] = field(default_factory=dict)  # those a board kept


def files_in(path: Path) -> list[Path]:
    """The file itself, or the logs that `solekit download` has put in or below a folder."""
    if not path.is_dir():
        return [path]
    if not (logs := sorted(path.rglob(LOG_FILE))):
        raise SolekitError(
            f"{path} holds no {LOG_FILE}.",
            "Give a folder that `solekit download` wrote, or name the recordings themselves.",
        )
    return logs


def is_empty_log(path: Path) -> bool:
    """Whether a board lost its power before it had written the log's first record."""
    if path.suffix != ".log" or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_PREFIX.size)
    if len(start) < _PREFIX.size:
        return True
    kind, length = _PREFIX.unpack(start)
    return kind == records.HEADER and path.stat().st_size < _PREFIX.size + length + _CHECKSUM_BYTES


def is_log(path: Path) -> bool:
    """Whether it starts with a header record: its kind, its length, and then JSON."""
    start = Source.open(path).start
    return path.name == LOG_FILE or (start[0] == records.HEADER and start[3:5] == b'{"')


def read_log(path: Path) -> BoardLog:
    name = path.absolute().parent.name if path.name == LOG_FILE else path.stem
    return parse_log(path.read_bytes(), name or str(path))


def logged_run(log: BoardLog) -> Run:
    manifest, session = log.header["manifest"], log.header["settings"]["session"]
    caveats = [manifest["models"]["strike"]["caveat"]]
    if log.lost_bytes:
        caveats.append(
            f"The log {log.name} is cut or damaged. Its last {log.lost_bytes:,} bytes are left out."
        )
    number = _LOG_NUMBER.search(log.name)
    sources = measured_by(log.steps, manifest["models"]["strike"]["hash"])
    return Run(
        runner=session["runner"],
        phase=session["phase"],
        steps=_with_faults(log),
        origin="simulated" if manifest["virtual"] else "recorded",
        caveats=tuple(filter(None, caveats)),
        feedback=session["feedback"],
        date=session["date"],
        started=session.get("started") or "",
        number=log.header.get("number") or (int(number[1]) if number else 0),
        measured_by=sources,
        baselines={
            side: foot
            for feet in log.baselines
            for side, foot in zip(SIDES, feet, strict=True)
            if foot
            and foot.measured_by == sources[side]
            and SIDES.index(side) in manifest["wiring"]["sides"]
        },
    )


def measured_by(steps: pd.DataFrame, model_hash: str) -> dict[Side, str]:
    """Each foot's IMU, if that gave most of its angles, or else the model."""
    sources = steps.loc[steps["fsa_deg"].notna()].get("fsa_source", pd.Series())
    by_imu = (sources == "imu").groupby(steps["side"]).mean()
    return {side: BY_IMU if by_imu.get(side, 0) > 0.5 else model_hash for side in SIDES}


def _with_faults(log: BoardLog) -> pd.DataFrame:
    """The log's steps. If it has samples too, they show which steps a faulty cell spoilt."""
    steps = log.steps.assign(fault="")
    for side, foot in log.samples.feet.items() if log.samples else ():
        last_s = foot.time_s[-1] - steps["stance_duration_s"]
        own = (steps["side"] == side) & steps["contact_time_s"].between(foot.time_s[0], last_s)
        if own.any():
            steps.loc[own, "fault"] = step_faults(foot, steps[own], calibrated=True)
    return steps.assign(quality=steps["quality"].mask(steps["fault"] != "", "fault"))


def recorded_run(recording: InsoleRecording, model: StrikeModel, runner: str | None) -> Run:
    steps = predict_steps(recording, model)
    return Run(
        *runner_and_phase(recording.name, runner),
        steps=steps.assign(model=model.hash),
        origin=recording.origin,
        caveats=tuple(filter(None, [model_caveat(steps, model)])),
        notes=tuple(f"{recording.name}: {note}" for note in recording_notes(recording)),
        measured_by=measured_by(steps, model.hash),
    )


def runner_and_phase(name: str, runner: str | None) -> tuple[str, str]:
    """A file is a runner of its own or, given a `runner`, as one of that runner's phases."""
    return (runner, name) if runner else (name, DEFAULT_PHASE)
