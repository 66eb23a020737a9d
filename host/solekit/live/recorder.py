"""Writing steps to a new CSV as they come, so that no kind of ending loses any."""

import datetime
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from solekit.files.tables import as_csv

# Those of a downloaded steps.csv, and then what its log would tell.
COLUMNS = (
    *("runner", "phase", "date", "side", "contact_time_s", "stance_duration_s", "quality"),
    *("fsa_deg", "strike", "fsa_low_deg", "fsa_high_deg", "novelty", "unfamiliar"),
    *("fsa_source", "fsa_imu_deg"),
    *("band_low_deg", "band_high_deg", "verdict", "cue", "gait", "model"),
    *("started", "part", "origin", "caveat"),
)


class Recorder:
    def __init__(self, folder: Path) -> None:
        self.steps = 0
        self._started = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"
        self._file = _new_file(folder)
        self.path = Path(self._file.name)
        self._write(",".join(COLUMNS) + "\n")

    def add(self, step: Mapping[str, Any]) -> None:
        row = pd.DataFrame([{**step, "started": self._started}], columns=COLUMNS)
        self._write(as_csv(row).partition("\n")[2])
        self.steps += 1

    def close(self) -> None:
        with suppress(OSError), self._file:  # every step is written, or its loss was reported
            os.fsync(self._file.fileno())

    def _write(self, text: str) -> None:
        self._file.write(text)
        self._file.flush()


def _new_file(folder: Path) -> TextIO:
    folder.mkdir(parents=True, exist_ok=True)
    stem = f"live_{datetime.datetime.now():%Y-%m-%d_%H-%M-%S}"
    numbers, name = count(2), stem
    while True:
        try:
            return (folder / f"{name}.csv").open("x", encoding="utf-8", newline="")
        except FileExistsError:
            name = f"{stem}_{next(numbers)}"
