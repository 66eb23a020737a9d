"""Adjusting a model to one runner or one insole, from a few labelled steps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from solekit.datasets import AnyDataset, read_dataset
from solekit.errors import SolekitError
from solekit.layouts import Layout
from solekit.model_file import StoredModel, typical_rows
from solekit.outputs import staged_file
from solekit.progress import Progress, silent
from solekit.strike.assembly import corrected_angle, with_confidence
from solekit.strike.confidence import covering_deg
from solekit.strike.examples import Examples, gather_examples
from solekit.strike.model import STARTER_FILE, Adaptation, StrikeModel, load_model
from solekit.strike.scores import rmse
from solekit_codegen.description import Affine

FEWEST_STEPS = 5
_STRETCHES = 5
# Slopes change as far as the labelled angles spread beyond those of one style. Steps in one style
# thus move little but the offset, and the model still follows the runner into another.
_ONE_STYLE_SD_DEG = 2.0
_PRIOR_STEPS = 20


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
        The adapted model. The last of its `about.adaptations` has the error before and after.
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
    missed_deg = examples.fsa_deg - predicted_deg
    sd = np.array(about.confidence.ranges.sd)

    errors_deg = np.empty(len(features))
    for stretch in np.array_split(np.arange(len(features)), _STRETCHES):
        others = np.delete(features, stretch, axis=0), np.delete(missed_deg, stretch)
        correction = _correction(*others, sd, np.delete(examples.fsa_deg, stretch).std())
        errors_deg[stretch] = correction(features[stretch])[:, 0] - missed_deg[stretch]
    correction = _correction(features, missed_deg, sd, examples.fsa_deg.std())

    # One session cannot show how the next will differ, so the interval never narrows.
    confidence = about.confidence.model_copy(
        update={
            "ranges": about.confidence.ranges.including(features),
            "half_width_deg": max(about.confidence.half_width_deg, covering_deg(errors_deg)),
        }
    )
    notes = list(examples.notes)
    if unfamiliar := (novelty > 1).sum():  # they are what there is to learn from
        notes.append(
            f"{unfamiliar:,} of these steps were unfamiliar to the model. They count in both "
            "errors, as it now takes such steps for running."
        )
    adaptation = Adaptation(
        origin=examples.origin,
        data_hash=examples.hash,
        steps=len(features),
        rmse_before_deg=rmse(missed_deg, 0),
        rmse_deg=rmse(errors_deg, 0),
        notes=tuple(notes),
    )
    changes = {"confidence": confidence, "adaptations": (*about.adaptations, adaptation)}
    return StoredModel(
        about.model_copy(update=changes),
        with_confidence(corrected_angle(model.regressor, correction), confidence),
        np.vstack([model.typical_inputs, typical_rows(features)]),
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
