"""A foot strike angle model, and what its file says about it."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from solekit.errors import SolekitError
from solekit.gait.feature_sets import OUTPUTS, feature_bounds
from solekit.layouts import Layout
from solekit.model_file import StoredModel, read_model, typical_rows
from solekit.recordings import Origin
from solekit.strike.confidence import Confidence
from solekit.strike.scores import Score
from solekit_device.features import FEATURE_SETS, features_named

STARTER_FILE = Path(__file__).with_name("starter.model")

_WALKING_STANCE_S = 0.6
_SHOWN_MARGIN_DEG = 2.0  # about one style's spread from step to step
_LARGEST_RATIO = 4.0  # for a feature without a bound. Past the compiler's range, a board gives NaN


class Validation(Score):
    """On runners that neither the fit, the tuning nor the calibration saw."""

    full_rmse_deg: float  # of the model before it was shrunk for the board
    folds: int


class Adaptation(BaseModel):
    model_config = ConfigDict(frozen=True)

    origin: Origin
    data_hash: str
    steps: int
    rmse_before_deg: float
    rmse_deg: float  # on stretches of those steps that were held out in turn
    rmse_constant_deg: float | None = None  # of always giving the other stretches' mean label
    shown_deg: tuple[float, float] | None = None  # the range of the labels
    notes: tuple[str, ...] = ()  # on steps that were left out, or unfamiliar before


class AboutStrike(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["strike"] = "strike"
    family: str
    settings: dict[str, float | int | str | list[int]]
    augment: str
    features: str
    feature_names: tuple[str, ...]
    confidence: Confidence  # with the input ranges
    zones: tuple[str, ...] = ("heel", "fore")  # what any insole is reduced to
    layout: Layout | None  # of the training recordings; None for ready features
    rate_hz: float = Field(ge=1, le=2000)
    origin: Origin
    credit: str = ""  # for the training data
    data_hash: str
    seed: int
    validation: Validation  # before any adaptation
    adaptations: tuple[Adaptation, ...] = ()
    lightest_peak_n: float | None = None  # the lowest peak force of a training recording, if known

    @property
    def knows_walking(self) -> bool:
        """Whether it was fitted to stances as long as a walker's."""
        usual = zip(self.feature_names, self.confidence.ranges.high, strict=True)
        return any(name.endswith("stance_s") and high > _WALKING_STANCE_S for name, high in usual)

    @property
    def caveat(self) -> str | None:
        """What to say wherever this model's angles are shown."""
        return self.caveat_for(None)

    def caveat_for(self, fsa_deg: np.ndarray | None) -> str | None:
        """The caveat as far as it concerns these angles, or with None any angle."""
        latest = self.adaptations[-1] if self.adaptations else self
        if latest.origin == "recorded":
            shown_deg = None if self.origin == "recorded" else self.adaptations[-1].shown_deg
            return _outside_shown(fsa_deg, *shown_deg) if shown_deg else None
        return (
            f"Unvalidated: this model was fitted to {latest.origin} insoles. "
            "Run solekit adapt to fit it to a real one."
        )

    @model_validator(mode="after")
    def _the_firmware_can_serve_it(self) -> "AboutStrike":
        if self.zones != ("heel", "fore"):
            raise ValueError(f"it is for a sensor layout with the zones {', '.join(self.zones)}")
        known = self.features in FEATURE_SETS
        if not known or features_named(self.features).names != self.feature_names:
            raise ValueError(f"this solekit does not compute its features, '{self.features}'")
        return self


StrikeModel = StoredModel[AboutStrike]


def _outside_shown(fsa_deg: np.ndarray | None, low_deg: float, high_deg: float) -> str | None:
    caveat = (
        f"Unvalidated below {low_deg:.0f} and above {high_deg:.0f} deg: this model was adapted to "
        "a real insole only between them."
    )
    if fsa_deg is None:
        return caveat
    outside = (fsa_deg < low_deg - _SHOWN_MARGIN_DEG) | (fsa_deg > high_deg + _SHOWN_MARGIN_DEG)
    return f"{caveat} {outside.sum():,} of these steps lie outside." if outside.any() else None


def load_model(path: StrikeModel | str | Path) -> StrikeModel:
    """Open a model file.

    Args:
        path: The file, or "starter" for the model that is built in, unless there is such a file.
            A model that is open already is passed through.

    Returns:
        The model: its `regressor`, what its file says `about` it, and a way to `save` it.
    """
    if isinstance(path, StoredModel):
        return path
    if str(path) == "starter" and not Path(path).is_file():
        path = STARTER_FILE
    model = read_model(path, AboutStrike)
    shape = (model.regressor.n_inputs, model.regressor.n_outputs)
    if shape != (len(model.about.feature_names), len(OUTPUTS)):
        raise SolekitError(
            f"{path} is damaged (its regressor does not suit its features). "
            "Restore it from a copy, or make it again."
        )
    return model


def starter_model() -> StrikeModel:
    """The model that ships with solekit, for use until there are data to train or adapt on."""
    return load_model(STARTER_FILE)


def compiler_inputs(steps: np.ndarray, features: str) -> np.ndarray:
    """Typical rows of `steps`, and rows with each feature at each end of what it can be.

    A board meets walking and stumbling too, and must give the host's answer for them.
    """
    low, high = np.nan_to_num(feature_bounds(features), posinf=_LARGEST_RATIO).T
    median, one_feature = np.median(steps, axis=0), np.eye(len(low), dtype=bool)
    extremes = [np.where(one_feature, end, median) for end in (low, high)]
    return np.vstack([typical_rows(steps), *extremes]).astype(np.float32)
