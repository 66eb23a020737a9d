"""`lab.toml`: who was measured, in which trials, and where the files are.

Users keep these files for good, so a new key needs a default that gives the old meaning.
"""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from solekit.errors import SolekitError
from solekit.files.toml import read_toml
from solekit.recordings import Origin, Side

FILE_NAME = "lab.toml"
ACTIVE_KPA = 10.0
PAPER_TRAINING_TASKS = ("LL_GROUND", "LL_KNUCKLE")

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class ShoeMarkers(_Strict):
    """The names of one shoe's markers. Without them, the usual names are looked for."""

    heel: Name | None = None
    mt1: Name | None = None
    mt5: Name | None = None
    cluster: Annotated[list[Name], Field(min_length=3)] | None = None

    @property
    def landmarks(self) -> list[str]:
        return [name for name in (self.heel, self.mt1, self.mt5) if name]

    @model_validator(mode="after")
    def _all_or_none(self) -> Self:
        if 0 < len(self.landmarks) < 3:
            raise ValueError("name all of heel, mt1 and mt5, or none of them")
        return self


class TrialEntry(_Strict):
    task: Name = "trial"
    repetition: Annotated[int, Field(ge=1)] | None = None  # by default, counted within its task
    insole: str | Annotated[list[str], Field(min_length=1, max_length=2)]  # or a file a foot
    markers: str
    plates: str | None = None  # by default, in the markers' file
    offset_s: float | None = None  # insole time minus lab time


class Participant(_Strict):
    name: Name
    body_mass_kg: Annotated[float, Field(ge=10, le=350)]
    insole_length_mm: Annotated[float, Field(ge=100, le=400)]
    insole_width_mm: Annotated[float, Field(ge=35, le=160)]
    layout: str | None = None
    static: str | None = None
    empty_plates: str | None = None
    trials: Annotated[list[TrialEntry], Field(min_length=1)]


class Lab(_Strict):
    version: Literal[1] = 1
    origin: Origin = "recorded"
    layout: str | None = None
    started_together: bool = False  # by a trigger, so the files' first samples coincide
    train_tasks: Annotated[list[Name], Field(min_length=1)] | None = None
    plate_cutoff_hz: Annotated[float, Field(ge=1)] = 15.0
    active_kpa: Annotated[float, Field(ge=0, le=1000)] = ACTIVE_KPA
    markers: dict[Side, ShoeMarkers] = Field(default_factory=dict)
    participants: Annotated[list[Participant], Field(min_length=1)]

    @property
    def tasks(self) -> dict[str, str]:
        """The first spelling of each task, by its name in any letter case."""
        spellings: dict[str, str] = {}
        for trial in (trial for person in self.participants for trial in person.trials):
            spellings.setdefault(trial.task.casefold(), trial.task)
        return spellings

    @property
    def training_tasks(self) -> list[str]:
        """Those that are named; or else the paper's two, if the lab has them; or else all."""
        tasks = self.tasks
        wanted = [task.casefold() for task in self.train_tasks or PAPER_TRAINING_TASKS]
        return [tasks[task] for task in wanted if task in tasks] or list(tasks.values())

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
            self._check_trials(person)
        return self

    def _check_trials(self, person: Participant) -> None:
        numbered = self.numbered_trials(person)
        if not {task for task, _, _ in numbered} & set(self.training_tasks):
            tasks = ", ".join(self.training_tasks)
            raise ValueError(f"{person.name} has no trial to train on ({tasks}). Set train_tasks")
        # One recording under two names would be tested on itself.
        uses = Counter((str(trial.insole), trial.markers) for trial in person.trials)
        (_, markers), count = uses.most_common(1)[0]
        if count > 1:
            raise ValueError(f"{person.name} has the trial {markers} twice. Remove one")


def read_lab(path: str | Path) -> Lab:
    """Read a lab folder's `lab.toml`, or such a file itself. Its paths become absolute."""
    path = Path(path)
    file = path / FILE_NAME if path.is_dir() else path
    if not file.is_file():
        example = "`solekit simulate lab` writes an example."
        raise SolekitError(f"There is no {file}, which lists a lab's trials.", example)
    lab = read_toml(file, Lab)

    def found(name: str) -> str:
        if not (place := file.parent.absolute() / name.replace("\\", "/")).is_file():
            raise SolekitError(f"{file}: {name} does not exist.", "Paths start from its folder.")
        return str(place)

    for person in lab.participants:
        layout = person.layout or lab.layout
        person.layout = found(layout) if layout and layout.lower().endswith(".toml") else layout
        person.static = person.static and found(person.static)
        person.empty_plates = person.empty_plates and found(person.empty_plates)
        for trial in person.trials:
            insoles = [trial.insole] if isinstance(trial.insole, str) else trial.insole
            trial.insole = list(map(found, insoles))
            trial.markers, trial.plates = found(trial.markers), trial.plates and found(trial.plates)
    return lab


def file_stem(participant: str) -> str:
    """A participant's name, made fit for the name of a file."""
    return "".join(letter if letter.isalnum() or letter == "-" else "_" for letter in participant)
