"""The procedure from steps to a model, repeated in folds to find its error on new runners."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from joblib import cpu_count
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from solekit.gait.feature_sets import feature_names
from solekit.model_file import StoredModel
from solekit.progress import Progress
from solekit.strike.assembly import with_confidence
from solekit.strike.augmentation import Augmentation
from solekit.strike.confidence import Confidence, Ranges, beyond_angles, swapped_zones
from solekit.strike.examples import Examples
from solekit.strike.model import OUTPUTS, AboutStrike, Validation, compiler_inputs
from solekit.strike.scores import interval_deg, rmse, score, scored
from solekit.strike.shrinking import Shrinker, board_bytes
from solekit.strike.trained import Fold, Training
from solekit.strike.tuning import Recipe, folds_by_runner, tune
from solekit_codegen import Model, tuned_size_bytes

DEFAULT_MAX_BYTES = 32_000
FOLDS = 10
# Independent differences of a quarter of the error add 3% to it.
_SHRINKING_TOLERANCE = 0.25


@dataclass(frozen=True, eq=False)
class Fit:
    recipe: Recipe
    confidence: Confidence
    full: Model
    small: Model


@dataclass(frozen=True)
class Plan:
    """The whole procedure from steps to a model for the board."""

    family: str
    augmentation: Augmentation
    max_bytes: int = DEFAULT_MAX_BYTES
    distil: bool = False

    def fit(self, examples: Examples, rows: np.ndarray) -> Fit:
        """Tune, calibrate, fit and shrink, on `rows` alone."""
        seed = self.augmentation.seed
        tuning = tune(examples, rows, self.family, self.augmentation)
        features, fsa_deg = self.augmentation.training_steps(examples, rows)
        full = tuning.recipe.fit(features, fsa_deg, seed)
        ramps = (
            *beyond_angles(features, full.predict(features)[:, 0], examples.fsa_deg[rows]),
            *swapped_zones(feature_names(self.augmentation.features)),
        )
        confidence = Confidence.calibrated(
            Ranges.of(features), tuning.errors_deg, tuning.excess, ramps
        )
        inputs = compiler_inputs(examples.features[rows], self.augmentation.features)
        small = Shrinker(full, tuning.recipe, confidence, features, fsa_deg, inputs, seed).shrink(
            max_bytes=self.max_bytes,
            tolerance_deg=_SHRINKING_TOLERANCE * tuning.rmse_deg,
            distil=self.distil,
        )
        models = (with_confidence(angle, confidence) for angle in (full, small))
        return Fit(tuning.recipe, confidence, *models)


def fit_and_validate(plan: Plan, examples: Examples, progress: Progress) -> Training:
    features = plan.augmentation.features
    everyone = np.arange(len(examples.fsa_deg))
    folds = folds_by_runner(examples, everyone, FOLDS)
    final, *fits = _fit_all(plan, examples, [everyone, *(fitted for fitted, _ in folds)], progress)
    held_out, full_held_out = np.empty((2, len(everyone), len(OUTPUTS)))
    for (_, rows), fit in zip(folds, fits, strict=True):
        held_out[rows] = fit.small.predict(examples.features[rows])
        full_held_out[rows] = fit.full.predict(examples.features[rows])

    counted, interval = scored(held_out), interval_deg(held_out, examples.features, features)
    about = AboutStrike(
        family=f"mlp distilled from {plan.family}" if plan.distil else plan.family,
        settings=dict(final.recipe.settings),
        augment=plan.augmentation.name,
        features=features,
        feature_names=tuple(feature_names(features)),
        confidence=final.confidence,
        layout=examples.layout,
        rate_hz=examples.rate_hz,
        origin=examples.origin,
        lightest_peak_n=examples.lightest_peak_n,
        data_hash=examples.hash,
        seed=plan.augmentation.seed,
        validation=Validation(
            **score(held_out, interval, examples.fsa_deg, examples.runner).model_dump(),
            full_rmse_deg=rmse(full_held_out[counted, 0], examples.fsa_deg[counted]),
            folds=len(folds),
        ),
    )
    stored = StoredModel(about, final.small, compiler_inputs(examples.features, features))
    kept = tuple(
        Fold(
            frozenset(examples.runner[rows]),
            replace(
                stored,
                about=about.model_copy(update={"confidence": fit.confidence}),
                regressor=fit.small,
            ),
        )
        for (_, rows), fit in zip(folds, fits, strict=True)
    )
    sizes = board_bytes(final.small, stored.typical_inputs), tuned_size_bytes(final.full)
    return Training(stored, examples, kept, held_out, *sizes)


def _fit_all(
    plan: Plan, examples: Examples, subsets: list[np.ndarray], progress: Progress
) -> list[Fit]:
    fits = []
    # One thread a fit, so that the sums, and with them the model, do not depend on the cores.
    # Warnings are also recorded and dropped, as a forest resets the filters of every thread.
    with warnings.catch_warnings(record=True), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early regularises
        with ThreadPoolExecutor(cpu_count()) as threads:  # after an error, none is left running
            for fit in threads.map(lambda rows: plan.fit(examples, rows), subsets):
                fits.append(fit)
                progress("Fitting and validating", len(fits), len(subsets))
    return fits
