"""A foot's baseline, as a board keeps and logs it."""

import datetime

from pydantic import BaseModel, ConfigDict


class FootBaseline(BaseModel):
    """The median angle of a foot's first steps."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    fsa_deg: float
    steps: int
    wanted_steps: int
    date: datetime.date
    measured_by: str  # a model's hash, or "imu"
    model: str | None = None  # the one that the board had
    imu_above_model_deg: float | None = None  # for steps in which that model has to stand in

    def __str__(self) -> str:
        short = self.steps < self.wanted_steps
        steps = f"only {self.steps} of {self.wanted_steps}" if short else self.steps
        return f"{self.fsa_deg:.1f} deg, from {steps} steps on {self.date}"


Feet = tuple[FootBaseline | None, FootBaseline | None]  # the left, and the right
