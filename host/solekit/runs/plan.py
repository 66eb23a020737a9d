"""A study's plan: a table that says whose run each file is, and of which phase."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from solekit.errors import SolekitError
from solekit.files.names import listed, plain_name
from solekit.files.source import Source
from solekit.files.tables import read_table
from solekit.runs.reading import Run

_REQUIRED = ("file", "runner", "phase")
_OPTIONAL = ("group", "session")


@dataclass(frozen=True)
class Entry:
    """A row of a plan."""

    where: str  # the plan and the line, for messages
    path: Path
    runner: str
    phase: str
    group: str = ""
    session: str = ""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(label.casefold() for label in (self.runner, self.phase, self.session))

    def claim(self, runs: Sequence[Run]) -> list[Run]:
        """Its file's `runs`, under the plan's labels. Of several phases, only the one it names."""
        own = [run for run in runs if len(run.steps)]
        for label in ("runner", "phase"):
            if len({getattr(run, label).casefold() for run in own}) > 1:
                wanted = getattr(self, label).casefold()
                held = listed(dict.fromkeys(getattr(run, label) for run in own))
                if not (own := [run for run in own if getattr(run, label).casefold() == wanted]):
                    raise SolekitError(
                        f"{self.where}: {self.path} holds several {label}s ({held}), and none is "
                        f"{getattr(self, label)}.",
                        "Name one of them, or the folder of a single log.",
                    )
        return own

    def relabelled(self, run: Run) -> Run:
        return replace(
            run, runner=self.runner, phase=self.phase, group=self.group, session=self.session
        )


@dataclass(frozen=True)
class Plan:
    entries: Sequence[Entry]
    unused_columns: Sequence[str]


def is_plan(path: Path) -> bool:
    """Whether a header names `file`, and a runner or a phase. `read_plan` asks for the rest."""
    for line in Source.open(path).head()[:50]:
        names = set(map(plain_name, re.split(r"[,;\t|]", line)))
        if "file" in names and names & {"runner", "phase"}:
            return "fsa_deg" not in names
    return False


def read_plan(path: Path) -> Plan:
    """Its files are named from the plan's own folder."""
    table = read_table(path, text=_REQUIRED, optional_text=_OPTIONAL)
    entries = []
    for line, row in table.filter([*_REQUIRED, *_OPTIONAL]).to_dict("index").items():
        labels = {str(name): " ".join(text.split()) for name, text in row.items() if name != "file"}
        file = path.parent / Path(row["file"].replace("\\", "/")).expanduser()
        if not file.exists():
            raise SolekitError(
                f"{path}, line {line}: there is no file {file}.",
                "Name it as seen from the plan's folder.",
            )
        entries.append(Entry(f"{path}, line {line}", file, **labels))
    unused = [name for name in table.columns if name not in (*_REQUIRED, *_OPTIONAL)]
    _require_sessions(entries)
    return Plan(_with_groups(entries), unused)


def _require_sessions(entries: Sequence[Entry]) -> None:
    """A phase that has sessions has one in each of its rows."""
    with_sessions = {entry.labels[:2] for entry in entries if entry.session}
    for entry in entries:
        if not entry.session and entry.labels[:2] in with_sessions:
            raise SolekitError(f"{entry.where}: session is empty.", "Fill it in.")


def _with_groups(entries: Sequence[Entry]) -> list[Entry]:
    """A runner has one group, which need stand in only one of their rows."""
    groups: dict[str, str] = {}
    for entry in (entry for entry in entries if entry.group):
        group = groups.setdefault(entry.runner.casefold(), entry.group)
        if group.casefold() != entry.group.casefold():
            raise SolekitError(
                f"{entry.where}: {entry.runner} is in the group {entry.group}, and above in "
                f"{group}.",
                "Give each runner one group. In a crossover, make the conditions phases.",
            )
    for entry in entries if groups else ():
        if entry.runner.casefold() not in groups:
            raise SolekitError(f"{entry.where}: {entry.runner} has no group.", "Fill it in.")
    return [replace(entry, group=groups.get(entry.runner.casefold(), "")) for entry in entries]
