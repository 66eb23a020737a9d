"""Runs from the CSV of steps that `live`, `download` or `steps --model` wrote."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import get_args

import pandas as pd

from solekit.errors import SolekitError
from solekit.files.names import listed, plain_name
from solekit.files.source import Source
from solekit.files.tables import find_header, read_table
from solekit.recordings import SIDE_WORDS, SIDES, Origin
from solekit.runs.band import BAND_COLUMNS
from solekit.runs.reading import Run, measured_by, runner_and_phase
from solekit_device import records
from solekit_device.step import QUALITY_NAMES

_TIMES = ["contact_time_s", "stance_duration_s"]
_NUMBERS = [*_TIMES, "fsa_deg", "novelty"]
_OPTIONAL_LABELS = ["date", "started", "model", "part", "group", "session"]
_LABELS = ["runner", "phase", *_OPTIONAL_LABELS]  # steps that share these share a clock
_WORDS: Mapping[str, Sequence[str]] = {
    "side": SIDES,
    "quality": QUALITY_NAMES,
    "verdict": records.VERDICT_NAMES,
    "cue": records.CUE_NAMES,
    "origin": get_args(Origin),
}
_USED = [
    *_NUMBERS,
    "fsa_low_deg",
    *BAND_COLUMNS,
    *_LABELS,
    *_WORDS,
    "fault",
    "caveat",
    "fsa_source",
]


def is_step_table(path: Path) -> bool:
    return any("fsa_deg" in plain_name(line) for line in Source.open(path).head()[:50])


def tabled_runs(path: Path, name: str, runner: str | None) -> Iterator[Run]:
    """`name` and `runner` label a table that has no such columns, as they would a recording."""
    runner, phase = runner_and_phase(name, runner)
    unsaid = f"{path.name} does not say whether its insole was real, or its model validated."
    defaults = dict.fromkeys([*_OPTIONAL_LABELS, "cue", "fsa_source"], "")
    defaults |= {"runner": runner, "phase": phase, "origin": "recorded", "caveat": unsaid}
    steps = _read(path)
    steps = steps.assign(**{key: value for key, value in defaults.items() if key not in steps})
    faults = _as_text(steps.get("fault", steps["quality"])).replace("", "fault")
    steps["fault"] = faults.where(steps["quality"] == "fault", "")
    steps["fsa_source"] = steps["fsa_source"].str.lower().replace("", "pressure")
    clocks = [steps[label].str.casefold() for label in _LABELS]
    for _, part in steps.groupby([*clocks, steps["origin"]], sort=False):
        first = part.iloc[0]
        yield Run(
            runner=first["runner"],
            phase=first["phase"],
            steps=part,
            origin=first["origin"],
            caveats=tuple(filter(None, _as_text(part["caveat"]).unique())),
            feedback=bool((part["cue"] != "").any()),
            date=first["date"],
            group=first["group"],
            session=first["session"],
            started=first["started"],
            measured_by=measured_by(part, str(first["model"])),
        )


def _read(path: Path) -> pd.DataFrame:
    found = pd.Index(find_header(Source.open(path), ["side", "quality", *_NUMBERS])[2])
    steps = read_table(
        path,
        text=["side", "quality", *found.intersection(["runner", "phase"])],
        optional_text=[*_LABELS, *_WORDS, "fsa_source", "fault", "caveat"],
        numbers=[
            *_NUMBERS,
            *found.intersection(["fsa_low_deg"]),
            *(BAND_COLUMNS if "verdict" in found else []),
        ],
    ).filter(_USED)
    if len(untimed := steps.index[steps["contact_time_s"].isna()]):
        raise SolekitError(f"{path}, line {untimed[0]}: a time is missing.", "Remove the row.")
    for name in found.intersection(list(_WORDS)):
        steps[name] = _as_text(steps[name]).str.lower()
        if name == "side":
            steps[name] = steps[name].replace(dict(SIDE_WORDS))
        if len(unknown := steps.loc[~steps[name].isin(_WORDS[name]), name]):
            raise SolekitError(
                f"{path}, line {unknown.index[0]}: {name} is '{unknown.iloc[0]}'.",
                f"It should be one of {listed(filter(None, _WORDS[name]))}.",
            )
    return steps


def _as_text(column: pd.Series) -> pd.Series:
    """A column that is all empty has been read as missing numbers."""
    return column.astype(object).fillna("").astype(str)
