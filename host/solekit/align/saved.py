"""A fitted aligner as a model file holds it. Using one needs no scikit-learn."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from solekit.align.insole import Insole
from solekit.align.table import InputTable
from solekit.errors import SolekitError
from solekit.lab.shoe_frame import ShoeGeometry
from solekit.model_file import StoredModel, read_model
from solekit.recordings import Floats, Foot, InsoleRecording, Origin, Side

Point = tuple[float, float, float]


class AlignerAbout(BaseModel):
    """Whose foot an aligner is for, and how well it did."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    kind: Literal["aligner"] = "aligner"
    method: str
    participant: str
    side: Side
    insole: Insole
    origin: Origin
    kinematics: bool  # whether the foot's tilts follow the table's inputs
    first_count_row: int  # of the table, whose arrays are stored beside this record
    force_scale: float = Field(gt=0)  # the plates' vertical force over the insole's
    floor_mm: float
    started_together: bool  # whether a trigger started the lab's insoles and cameras
    landmarks_mm: dict[str, Point] = Field(min_length=3, max_length=3)
    cluster_mm: dict[str, Point]
    rmse_ap_mm: float  # the mean over test trials, which the fits that were scored had not seen
    rmse_ml_mm: float
    data_hash: str
    # How well this shoe's tilts followed the load in training. The first release did not say.
    tilt_correlations: dict[Literal["pitch", "roll"], float] = Field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SavedAligner:
    """One person's foot and insole: `table` reduces a frame, and `stored.regressor` maps it."""

    stored: StoredModel[AlignerAbout]
    table: InputTable

    @property
    def about(self) -> AlignerAbout:
        return self.stored.about

    @property
    def shoe(self) -> ShoeGeometry:
        landmarks, cluster = (
            {name: np.array(place) for name, place in places.items()}
            for places in (self.about.landmarks_mm, self.about.cluster_mm)
        )
        return ShoeGeometry(self.about.side, landmarks, cluster)

    def foot_in(self, recording: InsoleRecording) -> Foot:
        """The aligner's foot in a recording, which must be from the same kind of insole."""
        side, layout = self.about.side, self.about.insole.layout
        if side not in recording.feet:
            raise SolekitError(
                f"The aligner is for a {side} foot, which {recording.name} does not have.",
                "Give the other foot's aligner.",
            )
        foot = recording.feet[side]
        if not layout_matches(foot, self.about.insole):
            raise SolekitError(
                f"The aligner is for the layout '{layout.name}', and {recording.name} has "
                f"'{foot.layout.name}'.",
                "Align the insole that was worn.",
            )
        check_calibrated(recording)
        return foot

    def predict(self, frames: Floats) -> Floats:
        """Cell forces, then any tilts, to (ap, ml). NaN for a frame missing or under 20 N."""
        return self.stored.regressor.predict(self.table.model_inputs(frames))


def load_aligner(path: str | Path) -> SavedAligner:
    """Open an aligner.

    Args:
        path: One of the model files that `align` wrote.

    Returns:
        The aligner of one person's foot.
    """
    return aligner_in(read_model(path, AlignerAbout), name=str(path))


def aligner_in(stored: StoredModel[AlignerAbout], *, name: str) -> SavedAligner:
    """The aligner in a model file that has been read. Messages call the file `name`."""
    about = stored.about
    try:
        table = InputTable(
            stored.arrays["weights"], about.first_count_row, stored.arrays["active_cn"]
        )
        rows = stored.regressor.n_inputs - 2 * about.kinematics
        if table.weights.shape != (rows, len(about.insole.layout.cells)):
            raise ValueError("its table does not fit its model")
    except (KeyError, ValueError) as error:
        raise SolekitError(f"{name} is damaged ({error}).", "Restore it, or align again.") from None
    return SavedAligner(stored, table)


def layout_matches(foot: Foot, insole: Insole) -> bool:
    """Whether the cells and their sizes are the same. A later layout may refine their places."""
    worn, aligned = foot.layout, insole.layout
    sized = worn.area_mm2 and aligned.area_mm2
    return worn.cells == aligned.cells and not (sized and worn.area_mm2 != aligned.area_mm2)


def check_calibrated(recording: InsoleRecording) -> None:
    if not recording.calibrated:
        raise SolekitError(
            f"{recording.name} holds raw counts, and a centre of pressure needs forces.",
            "Calibrate the insole, and record again.",
        )
