"""Growing a data set by labelled trials, without changing anything else that is in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from unicodedata import normalize

import pandas as pd
from filelock import FileLock

from solekit.datasets import LABEL_COLUMNS, table_file
from solekit.errors import SolekitError
from solekit.files.amending import KeptTable, Row
from solekit.files.names import recording_name
from solekit.files.source import Source
from solekit.formats import read_insole, write_insole
from solekit.formats.description import FILE_NAME, Description, read_description, write_description
from solekit.formats.insole_csv import insole_as_csv
from solekit.gait.angles import IMU
from solekit.layouts import BUILT_IN, Layout
from solekit.outputs import staged_additions
from solekit.recordings import SIDE_WORDS, InsoleRecording

QUALITY_FILE = "quality.csv"
QUALITY_COLUMNS = (
    *("recording", "runner", "task", "status", "steps", "skipped_steps", "repaired_steps"),
    *("mean_fsa_deg", "uncertainty_deg", "contact_from", "touchdown_lag_s", "clocks_from"),
    *("offset_s", "drift_ppm", "clock_uncertainty_s", "fsa_source", "notes", "labels_hash"),
)

MARKER_COLUMNS = (*LABEL_COLUMNS, "fsa_uncertainty_deg", "repaired")
IMU_LABEL_COLUMNS = (*LABEL_COLUMNS, "fsa_uncertainty_deg", "fsa_source")

_FILE_NAME = re.compile(r'[^.\s<>:"/\\|?*][^<>:"/\\|?*\x00-\x1f]{0,199}')  # on every system


def add_recording(
    path: str | Path,
    recording: InsoleRecording,
    labels: pd.DataFrame,
    *,
    runner: str,
    body_mass_kg: float | None = None,
    force: bool = False,
) -> None:
    """Add one recording and its labels to a data set, which is created if need be.

    Labelling the same samples again replaces the labels that solekit gave them. Another recording
    of that name, or labels that were made or edited by hand, are replaced only with `force`.
    """
    with adding_to(path, force=force, columns=labels.columns) as data_set:
        data_set.add(recording, labels, runner=runner, body_mass_kg=body_mass_kg)


@contextmanager
def adding_to(
    path: str | Path,
    *,
    inputs: Iterable[object] = (),
    force: bool = False,
    columns: Iterable[str] = MARKER_COLUMNS,
) -> Iterator["Additions"]:
    """Open a data set for additions, which all appear in it when the block ends."""
    tables = ("labels.csv", "runners.csv", QUALITY_FILE)
    # Trials are often labelled in parallel, and each changes the same tables.
    lock = sha256(bytes(Path(path).resolve())).hexdigest()[:16]
    with (
        FileLock(Path(gettempdir()) / f"solekit-{lock}.lock"),
        staged_additions(path, "labelled trial", amended=tables, inputs=inputs, force=force) as new,
    ):
        additions = Additions(Path(path), new, force, [*dict.fromkeys([*LABEL_COLUMNS, *columns])])
        yield additions
        additions.save()


class Additions:
    """Trials on their way into the data set `folder`. Each takes time by its own size alone."""

    def __init__(self, folder: Path, scratch: Path, force: bool, columns: list[str]) -> None:
        self._folder, self._scratch, self._force = folder, scratch, force
        self._labels = KeptTable(table_file(folder, "labels"), columns, required=LABEL_COLUMNS)
        self._runners = KeptTable(table_file(folder, "runners"), ["runner"], required=["runner"])
        self._quality = KeptTable(
            folder / QUALITY_FILE, QUALITY_COLUMNS, required=["recording", "status", "labels_hash"]
        )
        self._files: dict[str, list[Path]] = defaultdict(list)
        for file in sorted((folder / "recordings").glob("[!.]*")):
            self._files[normalize("NFC", recording_name(file)).casefold()].append(file)
        self._earlier = _by_recording(self._labels, self._files)
        self._earlier_quality = _by_recording(self._quality, self._files)
        self._outdated: set[Row] = set()
        self._kind: Description | None = None

    def add(
        self,
        recording: InsoleRecording,
        labels: pd.DataFrame,
        *,
        runner: str,
        body_mass_kg: float | None = None,
        quality: Mapping[str, object] | None = None,
    ) -> None:
        """Add a trial, or raise `SolekitError` and change nothing."""
        name, runner = (normalize("NFC", text) for text in (recording.name, runner.strip()))
        recording = replace(recording, name=name)
        if not runner:
            raise SolekitError("The runner needs a name.", "Give one with `runner`.")
        if not _FILE_NAME.fullmatch(name):
            raise SolekitError(f"'{name}' cannot be a file's name.", "Give another with `name`.")
        for table in (self._labels, self._runners, self._quality):
            table.check_can_hold(f"{runner}, {name}")
        labels = labels.assign(runner=runner, recording=name, origin=recording.origin)
        is_new = not self._holds(recording)
        self._check_kind(recording)
        digest = _hash(labels[list(LABEL_COLUMNS)].astype(str).to_dict("records"))
        earlier = self._earlier[name.casefold()]
        differs = _hash(row.fields for row in earlier) != digest
        if differs:
            self._check_replaceable(name, earlier)
            if "fsa_source" in labels:
                self._check_not_from_markers(name, earlier)
        # Rows that carry the user's notes, and already say the same, stay as they are.
        if differs or not _has_notes(earlier):
            self._outdated.update(earlier)
            self._labels.append(labels)
        if is_new:
            write_insole(self._scratch / "recordings" / f"{name}.csv.gz", recording)
        self._kind = self._kind or Description(recording.origin, _layout_of(recording))
        self._add_runner(runner, body_mass_kg)
        row = {"runner": runner, "status": "labelled", "steps": len(labels), **(quality or {})}
        self._note(name, {**row, "labels_hash": digest})

    def note_refusal(self, name: str, quality: Mapping[str, object]) -> None:
        """List a trial that got no labels. Any that it had before stay, and the table says so."""
        row = {**quality, "labels_hash": self._hash_when_written(name)}
        if self._earlier[name.casefold()]:
            row["notes"] = f"{row['notes']} Its earlier labels stay."
        self._note(name, row)

    def save(self) -> None:
        self._labels.remove(self._outdated)
        self._quality.remove(self._outdated)
        for table in (self._labels, self._runners, self._quality):
            if table.changed:
                (self._scratch / table.path.name).write_bytes(table.as_bytes())
        if (kind := self._kind) and kind.layout:
            needed = kind.layout.name not in BUILT_IN and not read_description(self._folder).layout
            if needed or not (self._folder / FILE_NAME).exists():
                write_description(self._scratch, kind)

    def _holds(self, recording: InsoleRecording) -> bool:
        """Whether the data set has these samples under this name. Other samples are refused."""
        for file in self._files.get(recording.name.casefold(), ()):
            if _same_samples(file, recording):
                return True
            replaceable = file.name == f"{recording.name}.csv.gz"
            if not (replaceable and self._force):
                other = "give `force=True`" if replaceable else "remove that file"
                raise SolekitError(
                    f"{file} is another recording of the same name.",
                    f"Give this one its own `name`, or {other} to replace it.",
                )
        return False

    def _check_kind(self, recording: InsoleRecording) -> None:
        theirs, ours = self._kind or self._earlier_kind, _layout_of(recording)
        layout = (theirs and theirs.layout) or ours
        if theirs and (theirs.origin != recording.origin or layout.cells != ours.cells):
            raise SolekitError(
                f"{self._folder} holds {theirs.origin} insoles of the layout {layout.name}, "
                f"and this one is {recording.origin}, of the layout {ours.name}.",
                "Write to another folder.",
            )

    @cached_property
    def _earlier_kind(self) -> Description | None:
        known = read_description(self._folder)
        for files in () if known.layout else self._files.values():
            with suppress(SolekitError):  # not every file there need be a recording
                recording = read_insole(files[0])
                return Description(recording.origin, _layout_of(recording))
        return known if (self._folder / FILE_NAME).exists() else None

    def _check_replaceable(self, name: str, earlier: list[Row]) -> None:
        """Only labels that are as solekit wrote them may go."""
        if written := self._hash_when_written(name):
            ours = _hash(row.fields for row in earlier) == written
        else:  # the first release kept no hash, and only solekit gives an uncertainty
            ours = all("fsa_uncertainty_deg" in row.fields for row in earlier)
        if earlier and not self._force and (not ours or _has_notes(earlier)):
            raise SolekitError(
                f"{self._labels.path} has labels for {name} that were made or edited by hand.",
                "Give this trial another `name`, or `force=True` to replace them.",
            )

    def _check_not_from_markers(self, name: str, earlier: list[Row]) -> None:
        """A lab's labels are better than an IMU's."""
        rows = [*earlier, *self._earlier_quality[name.casefold()]]
        from_imu = any(row.fields.get("fsa_source") == IMU for row in rows)
        if earlier and not from_imu and not self._force:
            raise SolekitError(
                f"{self._labels.path} has labels for {name} from markers.",
                "Write to another folder, or give `force=True` to replace them with the IMU's.",
            )

    def _hash_when_written(self, name: str) -> str:
        rows = self._earlier_quality[name.casefold()]
        return rows[-1].fields.get("labels_hash", "") if rows else ""

    def _add_runner(self, runner: str, body_mass_kg: float | None) -> None:
        rows = self._runners.rows
        own = [row for row in rows if row.fields.get("runner", "").casefold() == runner.casefold()]
        if not own:
            self._runners.append(pd.DataFrame({"runner": [runner]}))
        row = own[0] if own else rows[-1]
        if body_mass_kg is not None and _number(row.fields.get("body_mass_kg")) != body_mass_kg:
            self._runners.set(row, "body_mass_kg", body_mass_kg)

    def _note(self, name: str, quality: Mapping[str, object]) -> None:
        earlier = self._earlier_quality[name.casefold()]
        added = {k: v for r in earlier for k, v in r.fields.items() if k not in QUALITY_COLUMNS}
        self._outdated.update(earlier)
        self._quality.append(pd.DataFrame([{**added, **quality, "recording": name}]))


def _by_recording(table: KeptTable, files: Mapping[str, object]) -> dict[str, list[Row]]:
    """A recording may be named in any letter case, and with its file's extensions."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in table.rows:
        name = row.fields.get("recording", "").casefold()
        bare = recording_name(name) if name not in files and "." in name else name
        rows[bare if bare in files else name].append(row)
    return rows


def _has_notes(rows: Iterable[Row]) -> bool:
    return any(row.fields.keys() - {*MARKER_COLUMNS, *IMU_LABEL_COLUMNS, "origin"} for row in rows)


def _hash(labels: Iterable[Mapping]) -> str:
    """Of what some labels say, however they are spelt or sorted."""
    values = sorted(
        f"{row.get('runner', '').casefold()} {SIDE_WORDS.get(row.get('side', '').lower())} "
        f"{_number(row.get('contact_time_s'))} {_number(row.get('fsa_deg'))}"
        for row in labels
    )
    return "h" + sha256("\n".join(values).encode(errors="replace")).hexdigest()[:12]


def _number(text: str | None) -> float | None:
    with suppress(ValueError):
        return float((text or "").replace(",", ".")) + 0.0
    return None


def _same_samples(file: Path, recording: InsoleRecording) -> bool:
    text = insole_as_csv(recording)
    with suppress(SolekitError):
        return text == Source.open(file).text() or text == insole_as_csv(read_insole(file))
    return False


def _layout_of(recording: InsoleRecording) -> Layout:
    return next(iter(recording.feet.values())).layout
