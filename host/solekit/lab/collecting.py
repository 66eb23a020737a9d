"""Growing a data set one labelled trial at a time."""

import re
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir

import pandas as pd
from filelock import FileLock

from solekit.datasets import LABEL_COLUMNS, read_runners, write_dataset
from solekit.errors import SolekitError
from solekit.files.names import recording_name
from solekit.files.source import Source
from solekit.files.tables import read_table
from solekit.formats import read_insole
from solekit.formats.description import read_description
from solekit.formats.insole_csv import insole_as_csv
from solekit.layouts import Layout
from solekit.recordings import InsoleRecording

_FILE_NAME = re.compile(r'[^.\s<>:"/\\|?*][^<>:"/\\|?*\x00-\x1f]{0,199}')  # on every system


def add_recording(
    path: str | Path,
    recording: InsoleRecording,
    labels: pd.DataFrame,
    *,
    runner: str,
    body_mass_kg: float | None = None,
) -> None:
    """Add one recording and its labels to a data set, which is created if need be.

    A recording of that name is replaced only if it holds the same samples, as when a trial is
    labelled again. Two trials that happen to share a file name never overwrite each other.
    """
    path, runner = Path(path), runner.strip()
    if not runner:
        raise SolekitError("The runner needs a name.", "Give one with `runner`.")
    if not _FILE_NAME.fullmatch(recording.name):
        raise SolekitError(
            f"'{recording.name}' cannot be a file's name.", "Give another with `name`."
        )
    labels = labels.assign(runner=runner, recording=recording.name)
    labels = labels[[*LABEL_COLUMNS, *labels.columns.drop(list(LABEL_COLUMNS))]]
    # Trials are often labelled in parallel, and each rewrites the same two tables.
    lock = sha256(bytes(path.resolve())).hexdigest()[:16]
    with FileLock(Path(gettempdir()) / f"solekit-{lock}.lock"):
        if (path / "labels.csv").is_file():
            _check_fits(path, recording)
            earlier = read_table(path / "labels.csv", text=LABEL_COLUMNS[:3])
            others = earlier[earlier["recording"].str.casefold() != recording.name.casefold()]
            labels = pd.concat([others, labels], ignore_index=True)
        runners = _with_runner(path / "runners.csv", runner, body_mass_kg)
        write_dataset(path, labels, [recording], runners=runners)


def _with_runner(path: Path, runner: str, body_mass_kg: float | None) -> pd.DataFrame:
    runners = read_runners(path) if path.is_file() else pd.DataFrame({"runner": [runner]})
    if runner not in set(runners["runner"]):
        runners = pd.concat([runners, pd.DataFrame({"runner": [runner]})], ignore_index=True)
    if body_mass_kg is not None:
        runners.loc[runners["runner"] == runner, "body_mass_kg"] = body_mass_kg
    return runners


def _check_fits(folder: Path, recording: InsoleRecording) -> None:
    files = sorted((folder / "recordings").glob("[!.]*"))
    for file in files:
        if recording_name(file).casefold() == recording.name.casefold():
            same = file.name == f"{recording.name}.csv.gz"
            if not (same and Source.open(file).text() == insole_as_csv(recording)):
                raise SolekitError(
                    f"{file} is another recording of the same name.",
                    "Give this one its own with `name`, or remove that file to replace it.",
                )
    known, ours = read_description(folder), _layout_of(recording)
    theirs = known.layout or (_layout_of(read_insole(files[0])) if files else ours)
    if known.origin != recording.origin or theirs.cells != ours.cells:
        raise SolekitError(
            f"{folder} holds {known.origin} insoles of the layout {theirs.name}, and this one is "
            f"{recording.origin}, of the layout {ours.name}.",
            "Write to another folder.",
        )


def _layout_of(recording: InsoleRecording) -> Layout:
    return next(iter(recording.feet.values())).layout
