"""`lab.toml`: who was measured, in which trials, and where the files are.

Users keep these files for good, so a new key needs a default that gives the old meaning.
"""

import unicodedata
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from solekit.errors import SolekitError
from solekit.files.toml import read_toml
from solekit.lab.plates import MAX_DELAY_S
from solekit.recordings import Origin, Side

FILE_NAME = "lab.toml"
ACTIVE_KPA = 10.0

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=80),
    AfterValidator(lambda name: unicodedata.normalize("NFC", name)),  # as tables are read
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class ShoeMarkers(_Strict):
    """The names of one shoe's markers. Without them, the usual names are looked for."""

    heel: Name | None = None
    mt1: Name | None = None
    mt5: Name | None = None
    toe: Name | None = None  # in place of mt1 and mt5, for labelling
    cluster: Annotated[list[Name], Field(min_length=3)] | None = None

    @property
    def landmarks(self) -> list[str]:
        return [name for name in (self.heel, self.mt1, self.mt5, self.toe) if name]

    @model_validator(mode="after")
    def _all_or_none(self) -> Self:
        given = {key for key in ("heel", "mt1", "mt5", "toe") if getattr(self, key)}
        if given not in (set(), {"heel", "mt1", "mt5"}, {"heel", "toe"}):
            raise ValueError("name all of heel, mt1 and mt5, or heel and toe, or none of them")
        return self


class TrialEntry(_Strict):
    task: Name = "trial"
    repetition: Annotated[int, Field(ge=1)] | None = None  # by default, counted within its task
    name: Name | None = None  # of its recording in a data set
    insole: str | Annotated[list[str], Field(min_length=1, max_length=2)] | None = None
    markers: str
    plates: str | None = None  # by default, in the markers' file
    offset_s: float | None = None  # insole time minus lab time
    drift_ppm: float | None = None


class Participant(_Strict):
    name: Name
    body_mass_kg: Annotated[float, Field(ge=10, le=350)] | None = None
    insole_length_mm: Annotated[float, Field(ge=100, le=400)] | None = None
    insole_width_mm: Annotated[float, Field(ge=35, le=160)] | None = None
    layout: str | None = None
    static: Annotated[str | None, Field(validation_alias=AliasChoices("static", "standing"))] = None
    empty_plates: str | None = None
    trials: Annotated[list[TrialEntry], Field(min_length=1)]


class Lab(_Strict):
    """Only what both `label` and `align` need is required here. Each asks for the rest itself."""

    version: Literal[1] = 1
    origin: Origin = "recorded"
    layout: str | None = None
    columns: str | None = None
    rate_hz: Annotated[float, Field(gt=0)] | None = None
    plate_rate_hz: Annotated[float, Field(gt=0)] | None = None
    plate_delay_s: Annotated[float, Field(ge=-MAX_DELAY_S, le=MAX_DELAY_S)] = 0.0
    started_together: bool = False  # by a trigger, so the files' first samples coincide
    trigger: str | None = None
    up: str | None = None
    train_tasks: Annotated[list[Name], Field(min_length=1)] | None = None
    plate_cutoff_hz: Annotated[float, Field(ge=1)] = 15.0
    active_kpa: Annotated[float, Field(ge=0, le=1000)] = ACTIVE_KPA
    markers: dict[Side, ShoeMarkers] = Field(default_factory=dict)
    participants: Annotated[list[Participant], Field(min_length=1)]

    @property
    def files(self) -> list[str]:
        """All that the lab names, once `read_lab` has placed them."""
        names = []
        for person in self.participants:
            names += [person.static, person.empty_plates]
            names += [person.layout] if _is_file_name(person.layout) else []
            for trial in person.trials:
                names += [*(trial.insole or ()), trial.markers, trial.plates]
        return list(filter(None, names))

    @property
    def tasks(self) -> dict[str, str]:
        """The first spelling of each task, by its name in any letter case."""
        spellings: dict[str, str] = {}
        for trial in (trial for person in self.participants for trial in person.trials):
            spellings.setdefault(trial.task.casefold(), trial.task)
        return spellings

    @property
    def training_tasks(self) -> list[str]:
        """Those that are named, or else all."""
        tasks = self.tasks
        return [tasks[task.casefold()] for task in self.train_tasks or tasks]

    def numbered_trials(self, participant: Participant) -> list[tuple[str, int, TrialEntry]]:
        """Each trial with its task, in the lab's one spelling, and its repetition."""
        tasks, seen = self.tasks, Counter[str]()
        numbered = []
        for trial in participant.trials:
            seen[task := tasks[trial.task.casefold()]] += 1
            numbered.append((task, trial.repetition or seen[task], trial))
        return numbered

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for task in self.train_tasks or ():
            if task.casefold() not in self.tasks:
                raise ValueError(f"train_tasks names '{task}', which no trial has as its task")
        names = Counter(file_stem(person.name).casefold() for person in self.participants)
        for person in self.participants:
            if names[file_stem(person.name).casefold()] > 1:
                raise ValueError(f"two participants are named like '{person.name}'. Rename one")
        named = Counter(t.name.casefold() for p in self.participants for t in p.trials if t.name)
        for name in (name for name, uses in named.items() if uses > 1):
            raise ValueError(f"two trials are named '{name}'. Rename one")
        return self


def is_lab(path: str | Path) -> bool:
    """Whether a path is meant as a lab, and not as a recording."""
    return Path(path).is_dir() or _is_file_name(str(path))


def manifest_file(path: str | Path) -> Path:
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)


def read_lab(path: str | Path) -> Lab:
    """Read a lab folder's `lab.toml`, or such a file itself.

    Its paths become absolute, each `insole` a list, and each participant gets the lab's layout.
    """
    if not (file := manifest_file(path)).is_file():
        example = "`solekit simulate lab` writes an example."
        raise SolekitError(f"There is no {file}, which lists a lab's trials.", example)
    lab = read_toml(file, Lab)

    def placed(name: str) -> str:
        return str(file.parent.absolute() / name.strip().replace("\\", "/"))

    for person in lab.participants:
        layout = person.layout or lab.layout
        person.layout = placed(layout) if layout and _is_file_name(layout) else layout
        person.static = placed(person.static) if person.static else None
        person.empty_plates = person.empty_plates and placed(person.empty_plates)
        for trial in person.trials:
            insoles = [trial.insole] if isinstance(trial.insole, str) else trial.insole or []
            trial.insole = [placed(name) for name in insoles if name] or None
            trial.markers = placed(trial.markers)
            trial.plates = placed(trial.plates) if trial.plates else None
    return lab


def _is_file_name(name: str | None) -> bool:
    return (name or "").lower().endswith(".toml")


def file_stem(participant: str) -> str:
    """A participant's name, made fit for the name of a file."""
    return "".join(letter if letter.isalnum() or letter == "-" else "_" for letter in participant)
