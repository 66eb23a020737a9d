"""What a board remembers between flashes: its calibration, and who runs next with what feedback.

Boards keep this file for good. A new field needs a default that gives the old meaning.
"""

import datetime
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

from solekit.board.connection import Board
from solekit.errors import SolekitError, explain_invalid
from solekit.runs.band import Band
from solekit_device.installation import SETTINGS_PATH

Name = Annotated[str, Field(min_length=1, max_length=60)]


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class CellCalibration(_Record):
    """force = scale_n * conductance ** (1 / exponent) - preload_n"""

    rising: bool  # whether the reading rises with the force
    scale_n: float
    exponent: float
    preload_n: float
    preloaded: bool  # if so, it rests well off its rail, and reaching that shows a cut wire
    bears_weight: bool  # if so, a step in which it gives no signal shows a cut wire


class Calibration(_Record):
    runner: Name
    date: datetime.date
    body_mass_kg: float
    circuit: str  # a hash of the wiring that it was made for
    cells: list[CellCalibration]


class Session(_Record):
    runner: Name
    phase: Name = "run"
    date: datetime.date = Field(default_factory=datetime.date.today)
    started: AwareDatetime | None = None  # set by `start`: a board has no clock to order logs by
    band_deg: tuple[float, float] = (Band.low_deg, Band.high_deg)
    relative: bool = Band.relative  # to each foot's baseline
    baseline_steps: Annotated[int, Field(ge=1, le=100)] = Band.baseline_steps
    cadence_spm: tuple[float, float] | None = None
    feedback: bool = True
    fade_min: Annotated[float, Field(ge=0)] = 0.0
    silent_min: Annotated[list[tuple[float, float]], Field(max_length=20)] = []
    raw: bool = False

    @model_validator(mode="after")
    def _ranges_ascend(self) -> Self:
        ranges = [("band", self.band_deg), ("cadence", self.cadence_spm or (0, 1))]
        for name, (low, high) in [*ranges, *(("silent block", block) for block in self.silent_min)]:
            if low >= high:
                raise ValueError(f"the {name} {low:g} to {high:g} is empty. Give its low end first")
        return self


class Settings(_Record):
    version: Literal[1] = 1
    calibration: Calibration | None = None
    session: Session | None = None


def new_session(**fields: object) -> Session:
    """A `Session`, or one message about what is wrong with it."""
    try:
        return Session.model_validate(fields)
    except ValidationError as error:
        raise explain_invalid(error, "The session") from None


def next_start(*earlier: Settings) -> datetime.datetime:
    """The time now, or just after these boards' last starts if a clock has been wrong."""
    starts = [each.session.started for each in earlier if each.session and each.session.started]
    now = datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    return max([now, *(started + datetime.timedelta(seconds=1) for started in starts)])


def read_settings(board: Board) -> Settings:
    content = board.repl.read_file(SETTINGS_PATH)
    try:
        return Settings.model_validate_json(content) if content else Settings()
    except ValidationError:
        raise SolekitError(
            f"{SETTINGS_PATH} on the board is damaged, or from a later solekit. Update solekit, "
            f"or remove the file with `mpremote rm :{SETTINGS_PATH}` and calibrate again."
        ) from None


def write_settings(board: Board, settings: Settings) -> None:
    board.repl.replace_file(SETTINGS_PATH, settings.model_dump_json().encode())
