"""A foot strike angle model, and what its file says about it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from solekit.layouts import Layout
from solekit.model_file import StoredModel, read_model
from solekit.recordings import Origin
from solekit_device.features import FEATURE_SETS

# The angle, half the width of its 90% interval, and a score that is above 1 for a step unlike
# the training data.
OUTPUTS = ("fsa_deg", "half_width_deg", "novelty")
STARTER_FILE = Path(__file__).with_name("starter.model")


class Validation(BaseModel):
    """Errors on runners that neither the fit nor the tuning saw."""

    model_config = ConfigDict(frozen=True)

    rmse_deg: float
    mae_deg: float
    class_accuracy: float
    full_rmse_deg: float  # of the model before it was shrunk for the board
    steps: int
    runners: int
    folds: int


class AboutStrike(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["strike"] = "strike"
    family: str
    settings: dict[str, float | int | str | list[int]]
    features: str
    feature_names: tuple[str, ...]
    input_ranges: tuple[tuple[float, float], ...]
    zones: tuple[str, ...] = ("heel", "fore")  # what any insole is reduced to
    layout: Layout | None  # of the training recordings; None for ready features
    rate_hz: float = Field(gt=0)
    origin: Origin
    data_hash: str
    seed: int
    validation: Validation

    @property
    def caveat(self) -> str | None:
        """What to say wherever this model's angles are shown."""
        if self.origin == "recorded":
            return None
        return f"Unvalidated on real insoles: the model was trained on {self.origin} ones."

    @model_validator(mode="after")
    def _the_firmware_can_serve_it(self) -> "AboutStrike":
        if self.zones != ("heel", "fore"):
            raise ValueError(f"it is for a sensor layout with the zones {', '.join(self.zones)}")
        known = FEATURE_SETS.get(self.features)
        if known is None or known.names != self.feature_names:
            raise ValueError(f"this solekit does not compute its features, '{self.features}'")
        return self


StrikeModel = StoredModel[AboutStrike]


def load_model(path: str | Path) -> StrikeModel:
    return read_model(path, AboutStrike)


def starter_model() -> StrikeModel:
    """The model that ships with solekit, for use until there are data to train or adapt on."""
    return load_model(STARTER_FILE)
