"""Runs from whatever a user has: recordings, boards' logs, and tables of steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import pandas as pd

from solekit.board.logs import BoardLog, parse_log
from solekit.errors import SolekitError
from solekit.formats.names import listed, plain_name
from solekit.formats.records import read_records
from solekit.formats.source import Source
from solekit.recordings import SIDES, InsoleRecording, Origin
from solekit.runs.band import VERDICT_COLUMNS
from solekit.strike import StrikeModel, predict_steps
from solekit_device import records
from solekit_device.step import QUALITY_NAMES

DEFAULT_PHASE = "run"

_LOG_FILE = "board.log"
_LOG_NUMBER = re.compile(r"(\d+)(_[0-9a-f]{6})?$")  # ends the name of a downloaded folder
_STEP_NUMBERS = ("contact_time_s", "stance_duration_s", "fsa_deg", "novelty")
_STEP_WORDS = {
    "side": SIDES,
    "quality": QUALITY_NAMES,
    "verdict": records.VERDICT_NAMES,
    "cue": records.CUE_NAMES,
    "origin": get_args(Origin),
}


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
    number: int = 0  # of a board's log


def files_in(path: Path) -> list[Path]:
    """The file itself, or the logs that `solekit download` has put in or below a folder."""
    if not path.is_dir():
        return [path]
    if not (logs := sorted(path.rglob(_LOG_FILE))):
        raise SolekitError(
            f"{path} holds no {_LOG_FILE}. Give a folder that `solekit download` wrote, or name "
            "the recordings themselves."
        )
    return logs


def is_log(path: Path) -> bool:
    """Whether it starts with a header record: its kind, its length, and then JSON."""
    start = Source.open(path).start
    return path.name == _LOG_FILE or (start[0] == records.HEADER and start[3:5] == b'{"')


def is_step_table(path: Path) -> bool:
    return any("fsa_deg" in plain_name(line) for line in Source.open(path).head()[:50])


def read_log(path: Path) -> BoardLog:
    name = path.absolute().parent.name if path.name == _LOG_FILE else path.stem
    return parse_log(path.read_bytes(), name or str(path))


def logged_run(log: BoardLog) -> Run:
    manifest, session = log.header["manifest"], log.header["settings"]["session"]
    caveats = [manifest["models"]["strike"]["caveat"]]
    if log.lost_bytes:
        caveats.append(
            f"The log {log.name} is cut or damaged. Its last {log.lost_bytes:,} bytes are left out."
        )
    number = _LOG_NUMBER.search(log.name)
    return Run(
        runner=session["runner"],
        phase=session["phase"],
        steps=log.steps,
        origin="simulated" if manifest["virtual"] else "recorded",
        caveats=tuple(filter(None, caveats)),
        feedback=session["feedback"],
        date=session["date"],
        number=int(number[1]) if number else 0,
    )


def recorded_run(recording: InsoleRecording, model: StrikeModel, runner: str | None) -> Run:
    return Run(
        *_runner_and_phase(recording.name, runner),
        steps=predict_steps(recording, model),
        origin=recording.origin,
        caveats=tuple(filter(None, [model.about.caveat])),
    )


def tabled_runs(path: Path, name: str, runner: str | None) -> Iterator[Run]:
    """The runs in a table from `solekit live`, `solekit download` or `solekit steps --model`."""
    steps = read_records(path, text=["side", "quality"], numbers=_STEP_NUMBERS)
    labels = [label for label in ("runner", "phase", "date", "part") if label in steps]
    if labels or "verdict" in steps:  # again, now that it is known what else the columns must be
        band = VERDICT_COLUMNS[:2] if "verdict" in steps else ()
        text = ["side", "quality", *labels]
        steps = read_records(path, text=text, numbers=[*_STEP_NUMBERS, *band])
    steps = _with_known_words(steps, path)
    if len(untimed := steps.index[steps[list(_STEP_NUMBERS[:2])].isna().any(axis=1)]):
        raise SolekitError(f"{path}, line {untimed[0]}: a time is empty. Remove the row.")

    unnamed = dict(zip(("runner", "phase"), _runner_and_phase(name, runner), strict=True))
    unstated = f"{path.name} does not say whether its insole was real, or its model validated."
    defaults = {**unnamed, "date": "", "part": "", "origin": "recorded", "caveat": unstated}
    steps = steps.assign(**{key: value for key, value in defaults.items() if key not in steps})
    steps = steps.astype(dict.fromkeys(defaults, object)).fillna(dict.fromkeys(defaults, ""))
    for _, part in steps.groupby(list(defaults), sort=False):
        first = part.iloc[0]
        caveats = (str(first["caveat"]),) if first["caveat"] else ()
        yield Run(
            runner=first["runner"],
            phase=first["phase"],
            steps=part,
            origin=first["origin"],
            caveats=caveats,
            feedback="cue" in part and bool((part["cue"] != "").any()),
            date=first["date"],
        )


def _runner_and_phase(name: str, runner: str | None) -> tuple[str, str]:
    """Files are different people's, unless they are said to be one runner's."""
    return (runner, name) if runner else (name, DEFAULT_PHASE)


def _with_known_words(steps: pd.DataFrame, path: Path) -> pd.DataFrame:
    words = {
        name: steps[name].astype(object).fillna("").astype(str).str.lower()
        for name in _STEP_WORDS
        if name in steps
    }
    for name, column in words.items():
        known: Sequence[str] = _STEP_WORDS[name]
        if len(unknown := column[~column.isin(known)]):
            raise SolekitError(
                f"{path}, line {unknown.index[0]}: {name} is '{unknown.iloc[0]}'. "
                f"It should be one of {listed(list(filter(None, known)))}."
            )
    return steps.assign(**words)
