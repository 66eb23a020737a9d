"""Data sets: recordings with a foot strike angle for each step, or a table of ready features."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from solekit.errors import SolekitError
from solekit.files.names import listed, recording_name
from solekit.files.tables import read_table, write_table
from solekit.formats import read_insole, write_insole
from solekit.formats.description import FILE_NAME, Description, read_description, write_description
from solekit.layouts import Layout
from solekit.outputs import staged_additions
from solekit.recordings import SIDE_WORDS, InsoleRecording, Origin

LABEL_COLUMNS = ("runner", "recording", "side", "contact_time_s", "fsa_deg")
MAX_FSA_DEG = 90
TABLE_FILES = ("labels.csv", "runners.csv", FILE_NAME)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A folder with `recordings/`, `labels.csv` and, if it likes, `runners.csv`."""

    name: str
    labels: pd.DataFrame
    """`LABEL_COLUMNS`, and any others of the file. Steps without an angle are left out."""
    runners: pd.DataFrame | None
    """`runner`, and whatever else the file holds, such as `body_mass_kg`."""
    origin: Origin
    files: Mapping[str, Path]
    """The file of each recording that has labels."""
    reader: Callable[[Path], InsoleRecording] = read_insole
    sources: Sequence[Path] = ()
    """The files and folders that it is read from, which no result may replace."""

    def recording(self, name: str) -> InsoleRecording:
        """Read one recording. Nothing is cached, so a large data set never fills the memory."""
        return self.reader(self.files[name])


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """One row a step: `runner`, `fsa_deg`, and features that were computed elsewhere."""

    name: str
    rows: pd.DataFrame
    origin: Origin
    sources: Sequence[Path] = ()


AnyDataset = Dataset | FeatureTable | str | Path


def read_dataset(
    path: AnyDataset,
    *,
    features: Sequence[str] = (),
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
) -> Dataset | FeatureTable:
    """Open a data set. Its recordings are read later, one by one.

    Args:
        path: A folder with `labels.csv` and `recordings/`, or a CSV of ready features. A data set
            that is open already is passed through.
        features: The columns that such a CSV must have.
        layout, columns, rate_hz: Given to `read_insole` for each recording.

    Returns:
        A `Dataset` for a folder, or a `FeatureTable` for a CSV.
    """
    if not isinstance(path, str | Path):
        return path
    path = Path(path)
    if not path.is_dir():
        if not path.exists():
            raise SolekitError(f"There is no data set {path}. Give a folder, or a CSV of features.")
        rows = read_table(path, text=["runner"], numbers=["fsa_deg", *features])
        rows = _with_angles(path, rows).reset_index(drop=True)
        origin, sources = _origin(path.parent, rows), [path, path.parent / FILE_NAME]
        return FeatureTable(recording_name(path), rows, origin, sources)

    labels_file, runners_file = table_file(path, "labels"), table_file(path, "runners")
    if not labels_file.is_file() or not (path / "recordings").is_dir():
        raise SolekitError(
            f"{path} is not a data set, which has labels.csv and a folder named recordings. "
            "`solekit label` makes one."
        )
    labels = _read_labels(labels_file)
    layout_file = [Path(layout)] if isinstance(layout, str | Path) else []
    return Dataset(
        name=path.resolve().name,
        labels=labels.reset_index(drop=True),
        runners=read_runners(runners_file) if runners_file.is_file() else None,
        origin=_origin(path, labels),
        files=_recording_files(path, labels),
        reader=partial(read_insole, layout=layout, columns=columns, rate_hz=rate_hz),
        sources=[path / name for name in (*TABLE_FILES, "recordings")]
        + [labels_file, runners_file, *layout_file],
    )


def write_dataset(
    path: str | Path,
    labels: pd.DataFrame,
    recordings: Iterable[InsoleRecording],
    *,
    runners: pd.DataFrame | None = None,
    force: bool = False,
) -> None:
    """Write a data set. Its origin and its layout are those of the recordings."""
    with staged_additions(path, "data set", names=["labels.csv"], force=force) as folder:
        layouts, origins = [], set()
        for recording in recordings:
            write_insole(folder / "recordings" / f"{recording.name}.csv.gz", recording)
            layouts += [foot.layout for foot in recording.feet.values()]
            origins.add(recording.origin)
        if len(origins) != 1 or len({layout.cells for layout in layouts}) != 1:
            raise SolekitError("The recordings of a data set must share their cells and origin.")
        write_description(folder, Description(origins.pop(), layouts[0]))
        write_table(folder / "labels.csv", labels)
        if runners is not None:
            write_table(folder / "runners.csv", runners)


def read_runners(path: Path) -> pd.DataFrame:
    runners = read_table(path, text=["runner"], optional_numbers=["body_mass_kg"])
    _refuse(path, runners["runner"].duplicated(), "this runner is listed twice. Remove one row.")
    return runners.reset_index(drop=True)


def table_file(folder: Path, name: str) -> Path:
    """The CSV or, if there is only that, the workbook."""
    csv, workbook = folder / f"{name}.csv", folder / f"{name}.xlsx"
    return workbook if workbook.is_file() and not csv.is_file() else csv


def _origin(folder: Path, rows: pd.DataFrame) -> Origin:
    """A table's own mark goes with it when it is copied, unlike the folder's description."""
    simulated = "origin" in rows and (rows["origin"] == "simulated").any()
    return "simulated" if simulated else read_description(folder).origin


def _read_labels(path: Path) -> pd.DataFrame:
    labels = read_table(path, text=LABEL_COLUMNS[:3], numbers=LABEL_COLUMNS[3:])
    labels["side"] = labels["side"].str.lower().map(SIDE_WORDS)
    _refuse(path, labels["side"].isna(), "side should be left or right (or L or R).")
    labels = _with_angles(path, labels)
    _refuse(path, labels["contact_time_s"].isna(), "contact_time_s is empty. Fill it in.")
    _refuse(
        path,
        labels.duplicated(["recording", "side", "contact_time_s"]),
        "this step is labelled twice. Remove one of its rows.",
    )
    _refuse(
        path,
        labels["runner"] != labels.groupby("recording")["runner"].transform("first"),
        "an earlier row gives this recording to another runner. Correct one of them.",
    )
    return labels


def _with_angles(path: Path, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that have an angle, with one spelling for each runner."""
    _refuse(
        path,
        rows["fsa_deg"].abs() > MAX_FSA_DEG,
        f"fsa_deg is beyond {MAX_FSA_DEG} degrees. Leave it empty for a step without an angle.",
    )
    rows = rows.dropna(subset="fsa_deg")
    if rows.empty:
        raise SolekitError(f"{path}: no row has an fsa_deg. Fill in the angles.")
    # Were `Ann` and `ann` two runners, validation by runner would test on its training data.
    return rows.assign(
        runner=rows.groupby(rows["runner"].str.casefold())["runner"].transform("first")
    )


def _recording_files(folder: Path, labels: pd.DataFrame) -> dict[str, Path]:
    """Find each labelled recording by its file's name, with or without the extensions."""
    by_name: dict[str, list[Path]] = {}
    for file in sorted((folder / "recordings").iterdir()):
        for spelling in {file.name, file.name.removesuffix(".gz"), recording_name(file)}:
            by_name.setdefault(unicodedata.normalize("NFC", spelling).casefold(), []).append(file)
    files = {}
    for line, name in labels["recording"].drop_duplicates().items():
        found = by_name.get(name.casefold(), [])
        if len(found) != 1:
            problem = f"could be {listed(f.name for f in found)}" if found else "has no file"
            raise SolekitError(
                f"{folder / 'labels.csv'}, line {line}: the recording '{name}' {problem} in "
                f"{folder / 'recordings'}. There must be exactly one of that name."
            )
        files[name] = found[0]
    return files


def _refuse(path: Path, wrong: pd.Series, problem: str) -> None:
    if wrong.any():
        raise SolekitError(f"{path}, line {wrong.idxmax()}: {problem}")
