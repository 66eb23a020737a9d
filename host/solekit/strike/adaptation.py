"""Adjusting a model to one runner or one insole, from a few labelled steps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from solekit.datasets import AnyDataset, read_dataset
from solekit.errors import SolekitError
from solekit.gait.feature_sets import feature_names
from solekit.layouts import Layout
from solekit.model_file import StoredModel, typical_rows
from solekit.outputs import staged_file
from solekit.progress import Progress, silent
from solekit.strike.assembly import corrected_angle, with_confidence
from solekit.strike.confidence import (
    LOWEST_FELT_DEG,
    Confidence,
    beyond_angles,
    covering_deg,
    swapped_zones,
)
from solekit.strike.examples import Examples, gather_examples
from solekit.strike.model import STARTER_FILE, Adaptation, StrikeModel, load_model
from solekit.strike.scores import rmse
from solekit_codegen.description import Affine, Model

FEWEST_STEPS = 5
_STRETCHES = 5
# Slopes change as far as the labelled angles spread beyond those of one style. Steps in one style
# thus move little but the offset, and the model still follows the runner into another.
_ONE_STYLE_SD_DEG = 2.0
_PRIOR_STEPS = 20

# No insole that we can make puts the mean angle this far off. Flipped labels or wires do.
_LARGEST_OFFSET_DEG = 25.0
_LARGEST_SUSPECT_OFFSET_DEG = 11.0  # across zero, or with a load that rolls towards the heel
_REVERSED_CORRELATION = -0.5


def adapt(
    model: StrikeModel | str | Path,
    dataset: AnyDataset,
    output: str | Path | None = None,
    *,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> StrikeModel:
    """Adjust a model to one runner or one insole, by a linear correction.

    Args:
        model: A model, its file, or "starter".
        dataset: Five or more labelled steps: a data set's folder, a CSV of ready features, or
            what `read_dataset` gave.
        output: The model file to write, if any.
        layout, columns, rate_hz: Given to `read_insole` for each recording.
        force: Replace a file that solekit did not write, or that was edited since.
        progress: Told how far the work has come.

    Returns:
        The adapted model. The last of its `about.adaptations` has the error before and after,
        and that of a constant.
    """
    inputs = [model, STARTER_FILE]
    model = load_model(model)
    about = model.about
    dataset = read_dataset(
        dataset, features=about.feature_names, layout=layout, columns=columns, rate_hz=rate_hz
    )
    inputs += dataset.sources
    result = output and staged_file(output, "strike model", inputs=inputs, force=force)
    examples = gather_examples(
        dataset, features=about.features, rate_hz=about.rate_hz, progress=progress
    )
    adapted = adapt_to(model, examples)
    if result:
        with result as path:
            adapted.save(path)
    return adapted


def adapt_to(model: StrikeModel, examples: Examples) -> StrikeModel:
    """Like `adapt`, from steps that are already gathered."""
    about, features = model.about, examples.features
    if len(features) < FEWEST_STEPS:
        raise SolekitError(
            f"The data set has only {len(features)} labelled steps. "
            f"Adapting needs at least {FEWEST_STEPS}, and 20 or more are better."
        )
    predicted_deg, _, novelty = model.regressor.predict(features).T
    _refuse_upside_down(predicted_deg, examples)
    missed_deg = examples.fsa_deg - predicted_deg
    sd = np.array(about.confidence.ranges.sd)

    errors_deg, constant_deg = np.empty((2, len(features)))
    for stretch in np.array_split(np.arange(len(features)), _STRETCHES):
        others = np.delete(features, stretch, axis=0), np.delete(missed_deg, stretch)
        correction = _correction(*others, sd, np.delete(examples.fsa_deg, stretch).std())
        errors_deg[stretch] = correction(features[stretch])[:, 0] - missed_deg[stretch]
        constant_deg[stretch] = np.delete(examples.fsa_deg, stretch).mean()
    correction = _correction(features, missed_deg, sd, examples.fsa_deg.std())

    angle = corrected_angle(model.regressor, correction)
    typical_inputs = np.vstack([model.typical_inputs, typical_rows(features)])
    confidence = _confidence(model, angle, examples, errors_deg)
    notes = list(examples.notes)
    if unfamiliar := (novelty > 1).sum():  # they are what there is to learn from
        notes.append(
            f"{unfamiliar:,} of these steps were unfamiliar to the model. They count in both "
            "errors, as it now takes such steps for running."
        )
    if rmse(errors_deg, 0) >= rmse(constant_deg, examples.fsa_deg):
        notes.append(
            "The adapted model does no better than a constant, so these steps do not show that it "
            "follows a change of angle. Label forefoot, midfoot and rearfoot strikes."
        )
    adaptation = Adaptation(
        origin=examples.origin,
        data_hash=examples.hash,
        steps=len(features),
        rmse_before_deg=rmse(missed_deg, 0),
        rmse_deg=rmse(errors_deg, 0),
        rmse_constant_deg=rmse(constant_deg, examples.fsa_deg),
        shown_deg=tuple(np.quantile(examples.fsa_deg, (0.01, 0.99)).round(1)),
        notes=tuple(notes),
    )
    changes = {"confidence": confidence, "adaptations": (*about.adaptations, adaptation)}
    return StoredModel(
        about.model_copy(update=changes),
        with_confidence(angle, confidence),
        typical_inputs,
    )


def _refuse_upside_down(predicted_deg: np.ndarray, examples: Examples) -> None:
    fsa_deg = examples.fsa_deg.clip(LOWEST_FELT_DEG)
    predicted, labelled = predicted_deg.mean(), fsa_deg.mean()
    swapped = swapped_zones(feature_names(examples.feature_set))
    backwards = any(np.median(ramp.level(examples.features)) > 0.5 for ramp in swapped)
    suspect = backwards or predicted * labelled < 0
    allowed = _LARGEST_SUSPECT_OFFSET_DEG if suspect else _LARGEST_OFFSET_DEG
    spread = min(fsa_deg.std(), predicted_deg.std()) > _ONE_STYLE_SD_DEG
    if spread and np.corrcoef(predicted_deg, fsa_deg)[0, 1] < _REVERSED_CORRELATION:
        found = "The labels fall where the model's angles rise"
    elif abs(predicted - labelled) > allowed:
        side = "above" if labelled > predicted else "below"
        found = f"The labels lie far {side} the model's angles, which average {predicted:.0f} deg"
    else:
        return
    raise SolekitError(
        f"{found}, so adapting would turn the model upside down.",
        "Check that fsa_deg is positive with the toes up, and that the heel's and the forefoot's "
        "wires or columns are not swapped.",
    )


def _confidence(
    model: StrikeModel, angle: Model, examples: Examples, errors_deg: np.ndarray
) -> Confidence:
    """One session cannot show how the next will differ. So the interval loses only what it had
    for an unknown insole, and only within the angles that were shown."""
    before = model.about.confidence
    spare_deg = before.unknown_insole_deg
    least_deg = before.half_width_deg - (0 if model.about.adaptations else spare_deg)
    inputs = np.vstack([model.typical_inputs, *[typical_rows(examples.features)] * 3])
    unshown = beyond_angles(
        inputs, angle.predict(inputs)[:, 0], examples.fsa_deg, widens_deg=spare_deg, over_deg=4
    )
    ramped_deg = sum(ramp.half_width_deg * ramp.level(examples.features) for ramp in before.ramps)
    needed_deg = covering_deg((np.abs(errors_deg) - ramped_deg).clip(0))
    return before.model_copy(
        update={
            "ranges": before.ranges.including(examples.features),
            "half_width_deg": max(least_deg, needed_deg),
            "unshown": unshown if spare_deg else (),
        }
    )


def _correction(
    features: np.ndarray, missed_deg: np.ndarray, sd: np.ndarray, spread_deg: float
) -> Affine:
    """A ridge regression of what the model missed, in which the offset is free."""
    standardising = Affine.standardising(features.mean(axis=0), sd)
    x = standardising(features)
    penalty = (len(x) + _PRIOR_STEPS) * (_ONE_STYLE_SD_DEG / max(spread_deg, 0.01)) ** 2
    slopes = np.linalg.solve(x.T @ x + penalty * np.eye(len(sd)), x.T @ missed_deg)
    return standardising.then(Affine(slopes[:, None], np.array([missed_deg.mean()])))
