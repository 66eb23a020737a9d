"""From what a user names (plans, logs, folders, tables and recordings) to runs."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from solekit.errors import SolekitError
from solekit.files.names import listed, recording_name
from solekit.progress import Progress
from solekit.recordings import InsoleRecording
from solekit.runs import reading
from solekit.runs.logs import BoardLog
from solekit.runs.plan import Entry, Plan, is_plan, read_plan
from solekit.runs.reading import Run
from solekit.runs.step_tables import is_step_table, tabled_runs
from solekit.runs.summary import in_order
from solekit.strike import StrikeModel

RunSource = str | Path | InsoleRecording | BoardLog
Opened = Path | InsoleRecording | BoardLog


@dataclass
class RunReader:
    """Reads runs that have steps, and keeps account of what it read and what it left out."""

    read_recording: Callable[[Path], InsoleRecording]
    model: StrikeModel
    runner: str | None
    progress: Progress
    imu: bool = True
    kinds: Counter[str] = field(default_factory=Counter)  # "log", "recording", "step table"
    empty: list[str] = field(default_factory=list)

    def given(self, sources: Sequence[RunSource]) -> list[Run]:
        """A file that is named twice, or a log downloaded twice, counts once."""
        distinct: dict[object, Opened] = {}
        for source in sources:
            if isinstance(source, str | Path):
                for path in reading.files_in(Path(source)):
                    distinct.setdefault(_identity(path), path)
            else:
                distinct.setdefault(source, source)
        names = Counter(
            recording_name(path) for path in distinct.values() if isinstance(path, Path)
        )
        runs = []
        for done, source in enumerate(distinct.values()):
            self.progress("Reading", done, len(distinct))
            has_namesake = isinstance(source, Path) and names[recording_name(source)] > 1
            runs += self._runs_of(source, by_path=has_namesake)
        return runs

    def planned(self, plan: Plan) -> list[Run]:
        """In the plan's order, and under its labels."""
        read: dict[object, list[Run]] = {}
        claims: dict[Run, Entry] = {}
        for done, entry in enumerate(plan.entries):
            self.progress("Reading", done, len(plan.entries))
            files = {_identity(path): path for path in reading.files_in(entry.path)}
            for key, path in files.items():
                if key not in read:
                    read[key] = self._runs_of(path)
            if not (own := entry.claim([run for key in files for run in read[key]])):
                self.empty.append(f"{entry.where} ({entry.runner}, {entry.phase})")
            for run in in_order(own):
                if (earlier := claims.setdefault(run, entry)).labels != entry.labels:
                    raise SolekitError(
                        f"{entry.where}: {entry.path} holds the same run as {earlier.where}.",
                        "Name each run's own file, or its log's own folder.",
                    )
        return [entry.relabelled(run) for run, entry in claims.items()]

    def _runs_of(self, source: Opened, *, by_path: bool = False) -> list[Run]:
        if isinstance(source, Path):
            name = source.as_posix() if by_path else recording_name(source)
            kind, runs = self._read(source, name)
        elif isinstance(source, BoardLog):
            kind, runs = "log", [reading.logged_run(source)]
        else:
            kind, runs = "recording", [self._recorded(source)]
        file = source.as_posix() if isinstance(source, Path) else source.name
        if with_steps := [replace(run, file=file) for run in runs if len(run.steps)]:
            self.kinds[kind] += 1
        else:
            whose = f" ({runs[0].runner}, {runs[0].phase})" if runs and kind == "log" else ""
            self.empty.append(file + whose)
        return with_steps

    def _read(self, path: Path, name: str) -> tuple[str, list[Run]]:
        if reading.is_empty_log(path):
            return "log", []
        if reading.is_log(path):
            return "log", [reading.logged_run(reading.read_log(path))]
        if is_step_table(path):
            return "step table", list(tabled_runs(path, name, self.runner))
        if is_plan(path):
            raise SolekitError(f"{path} is a plan.", "Give it alone, and list every file in it.")
        recording = replace(self.read_recording(path), name=name)
        return "recording", [self._recorded(recording)]

    def _recorded(self, recording: InsoleRecording) -> Run:
        used = recording if self.imu else recording.without_imu()
        return reading.recorded_run(used, self.model, self.runner)

    @property
    def notes(self) -> list[str]:
        return [f"Left out, for having no steps: {listed(self.empty)}."] if self.empty else []


def plan_in(sources: Sequence[RunSource]) -> Plan | None:
    """The plan, if that is what the one source is."""
    match sources:
        case [str() | Path() as name] if (path := Path(name)).is_file():
            if not reading.is_empty_log(path) and not reading.is_log(path) and is_plan(path):
                return read_plan(path)
    return None


def _identity(path: Path) -> object:
    if reading.is_empty_log(path) or not reading.is_log(path):
        return path.resolve()
    return hashlib.sha256(path.read_bytes()).digest()
