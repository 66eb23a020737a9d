"""How the starter model is made: one network for the whole family of insoles."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from solekit.gait.feature_sets import feature_names
from solekit.gait.streams import STANDARD_RATE_HZ
from solekit.layouts import load_layout
from solekit.model_file import StoredModel
from solekit.strike.assembly import with_confidence
from solekit.strike.confidence import (
    LOWEST_FELT_DEG,
    Confidence,
    Ramp,
    Ranges,
    beyond_angles,
    fitted_line,
    swapped_zones,
)
from solekit.strike.family import FEATURES
from solekit.strike.model import AboutStrike, StrikeModel, Validation, compiler_inputs
from solekit.strike.scores import Score, interval_deg, score
from solekit.strike.trend import fit_trend
from solekit_codegen import Model

CREDIT = (
    "Fitted to virtual insoles derived from Fukuchi RK, Fukuchi CA, Duarte M (2017), A public "
    "dataset of running biomechanics and the effects of running speed on lower extremity "
    "kinematics and kinetics, PeerJ 5:e3298; doi 10.6084/m9.figshare.4543435, CC BY 4.0."
)
FOLDS = 4

_NAMES = feature_names(FEATURES)
_UNITS, _PENALTY, _ITERATIONS = (16, 8), 5e-4, 250
_BIN_DEG = 3.0
# The family has lighter runners, but no feature shows them, and their heel strikes read low.
_LIGHTEST_PEAK_N = 850.0
_TOLERATED_EXCESS = 2.0  # twice `train`'s least, as a real insole is in no family
_UNKNOWN_INSOLE_DEG = 1.0  # by which this interval exceeds that of a model for one insole
# Only stretched copies stand for stances longer than the measured ones.
_JOGGING_STANCES_S, _JOGGING_WIDENS_DEG = (0.26, 0.32), 1.6
# Small sensors miss the arch, and so put far more of the stance on the forefoot.
_SMALL_SENSOR_SHARES, _SMALL_SENSOR_WIDENS_DEG = (0.83, 0.93), 2.4
_HALF_WIDTH_PER_ERROR = 1.72  # of the mean absolute error on the steps that were fitted


@dataclass(frozen=True, eq=False)
class Fold:
    runners: Sequence[str]
    regressor: Model  # fitted without them


def fit_starter(family: pd.DataFrame, measured_deg: np.ndarray) -> tuple[Model, Confidence]:
    """From `family_steps`, and the angles that the lab really measured."""
    features, fsa_deg = family[_NAMES].to_numpy(), family["fsa_deg"].to_numpy()
    fsa_deg = fsa_deg.clip(LOWEST_FELT_DEG)
    rows = _evened_out(fsa_deg)
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        angle = fit_trend(
            features[rows],
            fsa_deg[rows],
            penalty=_PENALTY,
            seed=0,
            units=_UNITS,
            iterations=_ITERATIONS,
            most_steps=len(family),
        )
    predicted_deg = angle.predict(features)[:, 0]

    # Sharp zones and small sensors say less, and the features show which a step came from.
    width = fitted_line(features, _HALF_WIDTH_PER_ERROR * np.abs(predicted_deg - fsa_deg))
    least_deg, most_deg = np.quantile(features @ width[:-1] + width[-1], (0.1, 0.99))
    lines = dict(zip(_NAMES, np.eye(len(_NAMES) + 1), strict=False))
    stance, share = lines["stance_s"], lines["fore_share_stance"]
    confidence = Confidence(
        ranges=Ranges.of(features),
        tolerated_excess=_TOLERATED_EXCESS,
        half_width_deg=least_deg,
        unknown_insole_deg=_UNKNOWN_INSOLE_DEG,
        ramps=(
            Ramp.along(width, least_deg, most_deg, half_width_deg=most_deg - least_deg),
            Ramp.along(stance, *_JOGGING_STANCES_S, half_width_deg=_JOGGING_WIDENS_DEG),
            Ramp.along(share, *_SMALL_SENSOR_SHARES, half_width_deg=_SMALL_SENSOR_WIDENS_DEG),
            beyond_angles(features, predicted_deg, measured_deg)[1],
            *swapped_zones(_NAMES),
        ),
    )
    return with_confidence(angle, confidence), confidence


def _evened_out(fsa_deg: np.ndarray) -> np.ndarray:
    """Rows that favour rare angles, which a fit would otherwise pull towards the common ones."""
    bins = ((fsa_deg - fsa_deg.min()) // _BIN_DEG).astype(int)
    weights = np.bincount(bins).clip(len(bins) / 100)[bins] ** -0.5
    marks = (np.arange(len(bins)) + 0.5) * weights.mean()
    return np.searchsorted(weights.cumsum(), marks)


def fit_folds(family: pd.DataFrame, measured_deg: np.ndarray, folds: int = FOLDS) -> list[Fold]:
    runners = sorted(set(family["runner"]))
    return [
        Fold(held_out, fit_starter(family[~family["runner"].isin(held_out)], measured_deg)[0])
        for held_out in (runners[first::folds] for first in range(folds))
    ]


def score_unseen(folds: Sequence[Fold], steps: pd.DataFrame) -> Score:
    """Each step is predicted by the fold that did not see its runner."""
    features, outputs = steps[_NAMES].to_numpy(), np.full((len(steps), 3), np.nan)
    for fold in folds:
        rows = steps["runner"].isin(fold.runners).to_numpy()
        outputs[rows] = fold.regressor.predict(features[rows])
    interval = interval_deg(outputs, features, FEATURES)
    return score(outputs, interval, steps["fsa_deg"].to_numpy(), steps["runner"].to_numpy())


def make_starter(
    family: pd.DataFrame, measured_deg: np.ndarray, typical_features: np.ndarray
) -> StrikeModel:
    """The file keeps no step of the family: the compiler measures it on `typical_features`."""
    regressor, confidence = fit_starter(family, measured_deg)
    unseen = score_unseen(fit_folds(family, measured_deg), family)
    steps = family[[*_NAMES, "fsa_deg"]].to_numpy()
    about = AboutStrike(
        family="auto",
        settings={"penalty": _PENALTY, "units": list(_UNITS)},
        augment="a family of insoles",
        features=FEATURES,
        feature_names=tuple(_NAMES),
        confidence=confidence,
        layout=load_layout("two-zone"),
        rate_hz=STANDARD_RATE_HZ,
        origin="virtual",
        credit=CREDIT,
        data_hash=hashlib.sha256(steps.tobytes()).hexdigest()[:16],
        seed=0,
        validation=Validation(**unseen.model_dump(), full_rmse_deg=unseen.rmse_deg, folds=FOLDS),
        lightest_peak_n=_LIGHTEST_PEAK_N,
    )
    return StoredModel(about, regressor, compiler_inputs(typical_features, FEATURES))
