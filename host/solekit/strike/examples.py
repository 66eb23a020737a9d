"""What a model learns from: the features of each detected step that has a label."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.datasets import Dataset, FeatureTable, read_dataset
from solekit.errors import SolekitError
from solekit.layouts import Layout
from solekit.progress import Progress, silent
from solekit.recordings import Origin
from solekit.strike.predict import require_zones
from solekit.strike.steps import detect_steps, feature_names
from solekit.strike.streams import STANDARD_RATE_HZ, natural_rate_hz

MATCH_WITHIN_S = 0.05  # wide enough for labels from markers, and far less than a stride


@dataclass(frozen=True, eq=False)
class Examples:
    features: np.ndarray  # steps x features
    fsa_deg: np.ndarray
    runner: np.ndarray
    rate_hz: float
    layout: Layout | None
    origin: Origin
    unmatched_labels: int  # no step with features lies there
    unlabelled_steps: int

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.features.tobytes() + self.fsa_deg.tobytes()).hexdigest()[:16]


def gather_examples(
    dataset: Dataset | FeatureTable | str | Path,
    *,
    features: str,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> Examples:
    """Detect the steps at `rate_hz` (by default as `detect_steps` does), and match the labels."""
    names = feature_names(features)
    if isinstance(dataset, str | Path):
        dataset = read_dataset(dataset, features=names)
    if isinstance(dataset, FeatureTable):
        labels, rows, layout, detected = dataset.rows, dataset.rows, None, 0
        rate_hz = rate_hz or STANDARD_RATE_HZ
    else:
        labels, tables, layout = dataset.labels, [], None
        for done, name in enumerate(dataset.files):
            progress("Finding steps", done, len(dataset.files))
            recording = dataset.recording(name)
            require_zones(recording)
            rate_hz = rate_hz or natural_rate_hz(recording)
            layout = layout or next(iter(recording.feet.values())).layout
            steps = detect_steps(recording, rate_hz=rate_hz, features=features)
            tables.append(steps.assign(recording=name))
        steps = pd.concat(tables, ignore_index=True)
        rows, detected = match_labels(labels, steps), len(steps)

    usable = rows[np.isfinite(rows[names].to_numpy(float)).all(axis=1)]
    if 2 * len(usable) < len(labels):
        raise SolekitError(
            f"{dataset.name}: only {len(usable)} of {len(labels)} labels have a whole step. "
            + (_FILL_IN if layout is None else _CHECK_CLOCKS)
        )
    return Examples(
        features=np.ascontiguousarray(usable[names].to_numpy(float)),
        fsa_deg=usable["fsa_deg"].to_numpy(float),
        runner=usable["runner"].to_numpy(str),
        rate_hz=rate_hz or STANDARD_RATE_HZ,
        layout=layout,
        origin=dataset.origin,
        unmatched_labels=len(labels) - len(usable),
        unlabelled_steps=max(0, detected - len(rows)),
    )


_FILL_IN = "Fill in the empty features."
_CHECK_CLOCKS = (
    f"A label must lie within {MATCH_WITHIN_S} s of a contact. Check that contact_time_s is the "
    "instant of landing, on the insole's clock, and that left and right are not swapped."
)


def match_labels(labels: pd.DataFrame, steps: pd.DataFrame) -> pd.DataFrame:
    """The steps that have a label, each with the `runner` and `fsa_deg` of its nearest one."""
    keys = {"recording": "str", "side": "str", "contact_time_s": float}
    labels = labels[[*keys, "runner", "fsa_deg"]].astype(keys)
    steps = steps.astype(keys).assign(step=np.arange(len(steps)), step_s=steps["contact_time_s"])
    pairs = pd.merge_asof(
        labels.sort_values("contact_time_s"),
        steps.sort_values("contact_time_s"),
        on="contact_time_s",
        by=["recording", "side"],
        direction="nearest",
        tolerance=MATCH_WITHIN_S,  # pyright: ignore[reportArgumentType] - floats are allowed
    ).dropna(subset="step")
    nearest_first = pairs.iloc[np.argsort((pairs["step_s"] - pairs["contact_time_s"]).abs())]
    matched = nearest_first.drop_duplicates("step").sort_values("step")
    return matched.assign(contact_time_s=matched["step_s"]).drop(columns=["step", "step_s"])
