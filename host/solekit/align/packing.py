"""From a fitted aligner to what its model file holds."""

import hashlib
from collections.abc import Sequence

import numpy as np

from solekit.align.base import Aligner
from solekit.align.prepare import FootData, FootTrial
from solekit.align.protocol import Tested
from solekit.align.saved import AlignerAbout
from solekit.lab.manifest import Lab
from solekit.lab.sync.shoe_motion import TILTS, Tilt, tilt_correlations
from solekit.model_file import StoredModel, typical_rows
from solekit.recordings import GRAVITY_M_S2, Floats

_HEAVIEST_BODY_WEIGHTS = 4.0  # on one foot, as in fast running


def pack(
    aligner: Aligner,
    lab: Lab,
    foot: FootData,
    training: Sequence[FootTrial],
    tested: Sequence[Tested],
) -> StoredModel[AlignerAbout]:
    """`aligner` was fitted to `training`, and `tested` is how its method did on unseen trials."""
    frames = np.vstack([trial.frames(kinematics=aligner.kinematics) for trial in training])
    digest = hashlib.sha256(frames.tobytes() + np.vstack([t.cop_mm for t in training]).tobytes())
    scores = [each.measures() for each in tested]
    plate_n = sum(trial.plate_n.sum() for trial in training)
    about = AlignerAbout(
        method=tested[0].method,
        participant=foot.participant,
        side=foot.shoe.side,
        insole=foot.insole,
        origin=lab.origin,
        kinematics=aligner.kinematics,
        first_count_row=aligner.table_.first_count_row,
        force_scale=plate_n / sum(trial.forces_n.sum() for trial in training),
        floor_mm=foot.floor_mm,
        started_together=lab.started_together,
        landmarks_mm={name: tuple(place) for name, place in foot.shoe.landmarks_mm.items()},
        cluster_mm={name: tuple(place) for name, place in foot.shoe.cluster_mm.items()},
        rmse_ap_mm=float(np.mean([score["rmse_ap_mm"] for score in scores])),
        rmse_ml_mm=float(np.mean([score["rmse_ml_mm"] for score in scores])),
        data_hash=digest.hexdigest()[:12],
        tilt_correlations=_usual_tilt_correlations(foot),
    )
    extremes = _extreme_frames(foot)
    extremes = np.pad(extremes, ((0, 0), (0, frames.shape[1] - extremes.shape[1])))
    typical = [typical_rows(aligner.table_.model_inputs(rows)) for rows in (frames, extremes)]
    arrays = {"weights": aligner.table_.weights, "active_cn": aligner.table_.active_cn}
    return StoredModel(about, aligner.model_, np.vstack(typical), arrays)


def _usual_tilt_correlations(foot: FootData) -> dict[Tilt, float]:
    """What `cop` may expect of this shoe, when it checks that markers and insole are one trial."""
    places = np.column_stack([foot.insole.layout.x_frac, foot.insole.layout.y_frac])
    found = []
    for trial in foot.trials:
        total_n, rate_hz = trial.forces_n.sum(axis=1), 1 / np.median(np.diff(trial.time_s))
        cop_frac = trial.forces_n @ places / total_n[:, None]
        found.append(tilt_correlations(total_n, cop_frac, trial.tilt_deg, rate_hz=float(rate_hz)))
    by_tilt = {tilt: [each[tilt] for each in found if tilt in each] for tilt in TILTS}
    return {tilt: round(float(np.median(by_tilt[tilt])), 2) for tilt in TILTS if by_tilt[tilt]}


def _extreme_frames(foot: FootData) -> Floats:
    """Loads that lifting never shows and a board must still get right: on tiptoe, or landing."""
    insole = foot.insole
    cells = len(insole.layout.cells)
    outermost = np.eye(cells)[[*insole.positions_mm.argmin(0), *insole.positions_mm.argmax(0)]]
    patterns = np.vstack([outermost, insole.regions, np.ones(cells)])
    patterns /= patterns.sum(axis=1, keepdims=True)
    heaviest_n = _HEAVIEST_BODY_WEIGHTS * GRAVITY_M_S2 * insole.body_mass_kg
    return np.vstack([patterns * total_n for total_n in (30.0, heaviest_n / 4, heaviest_n)])
