"""What a model learns from: the features of each detected step that has a label."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from solekit.datasets import AnyDataset, Dataset, FeatureTable, read_dataset
from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.gait.angles import peak_force_n, require_zones
from solekit.gait.body_mass import in_newtons
from solekit.gait.detection import detect_steps
from solekit.gait.feature_sets import feature_bounds, feature_names
from solekit.gait.gaits import BOUNCING, OTHER_GAITS, RUNNING
from solekit.gait.notes import abridged, recording_notes
from solekit.gait.streams import STANDARD_RATE_HZ, natural_rate_hz
from solekit.layouts import Layout
from solekit.progress import Progress, silent
from solekit.recordings import Origin
from solekit.strike.copies import Copies, copy_steps
from solekit.strike.matching import MATCH_WITHIN_S, UNMATCHED, match_labels

_PLACES = ("recording", "contact_time_s")


@dataclass(frozen=True, eq=False)
class Examples:
    """One row a step. From recordings, they come recording by recording, in time order."""

    features: np.ndarray  # steps x features
    fsa_deg: np.ndarray
    runner: np.ndarray
    side: np.ndarray  # empty where a table of features does not say
    feature_set: str
    copies: Copies
    rate_hz: float
    layout: Layout | None
    origin: Origin
    unmatched_labels: int  # no step with features lies there
    unlabelled_steps: int
    faulty_steps: int = 0  # labelled, but left out for a dead or saturated cell, or as no running
    notes: Sequence[str] = ()
    lightest_peak_n: float | None = None  # of any recording
    name: str = ""  # of the data set
    places: Mapping[str, np.ndarray] = field(default_factory=dict)  # `_PLACES`, where known

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.features.tobytes() + self.fsa_deg.tobytes()).hexdigest()[:16]

    def describe(self) -> str:
        runners = len(set(self.runner))
        source = "" if self.origin == "recorded" else f", from {self.origin} insoles"
        return (
            f"{len(self.fsa_deg):,} steps of {runners} runner{'s' * (runners != 1)}{source}. "
            f"Unmatched: {self.unmatched_labels} labels, {self.unlabelled_steps} steps."
        )


def gather_examples(
    dataset: AnyDataset,
    *,
    features: str,
    rate_hz: float | None = None,
    signal_copies: int = 0,
    steeper: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> Examples:
    """Detect the steps at `rate_hz` (by default as `detect_steps` does), and match the labels.

    Each step also gets up to `signal_copies` twins with perturbed force curves. With `steeper`,
    some of those land at a steeper angle than their step did, and some are of a jog or of another
    insole.
    """
    names = feature_names(features)
    dataset = read_dataset(dataset, features=names)
    if isinstance(dataset, FeatureTable):
        if signal_copies:
            raise SolekitError(
                f"{dataset.name} holds ready features, and `signal` perturbs force curves.",
                "Give a data set with recordings, or choose another augmenter.",
            )
        return _from_table(dataset, features, rate_hz or STANDARD_RATE_HZ)

    tables, copies, layout, gathered, unlabelled = [], [], None, 0, 0
    faults: list[tuple[str, str]] = []  # a reason and a recording for each step
    notes, peaks_n, origin = [], [], dataset.origin
    by_recording = dataset.labels.groupby("recording")
    for done, (name, labels) in enumerate(by_recording):
        progress("Finding steps", done, len(by_recording))
        recording = dataset.recording(str(name)).without_imu()
        if not recording.calibrated and (body_mass_kg := _body_mass_kg(dataset, labels)):
            recording = in_newtons(recording, body_mass_kg)
        require_zones(recording)
        peaks_n.append(peak_force_n(recording))
        origin = recording.origin if origin == "recorded" else origin
        rate_hz = rate_hz or natural_rate_hz(recording)
        layout = layout or next(iter(recording.feet.values())).layout
        steps = detect_steps(recording, rate_hz=rate_hz, features=features)
        labelled = _labelled(steps, labels)
        unlabelled += len(steps) - len(labelled)
        # A walk is there to be learnt. The walking around a run is not.
        is_run = 2 * (labelled["gait"] == RUNNING).sum() > len(labelled)
        off_gait = labelled["gait"].isin(OTHER_GAITS if is_run else BOUNCING)
        reasons = labelled["fault"].mask(off_gait, labelled["gait"])
        faults += [(reason, str(name)) for reason in reasons if reason]
        notes += [f"{name}: {note}" for note in recording_notes(recording)]
        whole = labelled[~off_gait].dropna(subset=names).assign(recording=name)
        tables.append(whole.set_axis(gathered + np.arange(len(whole))))
        gathered += len(whole)
        if signal_copies:
            copies += copy_steps(
                recording,
                tables[-1],
                features=features,
                rate_hz=rate_hz,
                count=signal_copies,
                steeper=steeper,
                rng=np.random.default_rng([seed, done]),
            )

    notes = [*_fault_notes(faults), *abridged(notes)]
    if not gathered or 2 * gathered < len(dataset.labels) - len(faults):
        found = f"only {gathered} of {len(dataset.labels)} labels have a whole step."
        remedy = "`solekit inspect` shows a recording's faults."
        if len(faults) < len(dataset.labels):
            remedy = (
                f"A label must lie within {MATCH_WITHIN_S} s of a contact. Check that "
                "contact_time_s is the instant of landing, on the insole's clock, and that the "
                "sides are not swapped."
            )
        raise SolekitError(" ".join([f"{dataset.name}: {found}", *notes]), remedy)
    return Examples(
        *_columns(pd.concat(tables), names),
        feature_set=features,
        copies=Copies.joined(copies, len(names)),
        rate_hz=rate_hz or STANDARD_RATE_HZ,
        layout=layout,
        origin=origin,
        unmatched_labels=len(dataset.labels) - gathered - len(faults),
        unlabelled_steps=unlabelled,
        faulty_steps=len(faults),
        notes=notes,
        lightest_peak_n=round(min(peaks_n)),
        name=dataset.name,
        places={key: np.concatenate([table[key] for table in tables]) for key in _PLACES},
    )


def _body_mass_kg(dataset: Dataset, labels: pd.DataFrame) -> float | None:
    """That of the runner of one recording's labels, if the data set gives it."""
    if (runners := dataset.runners) is None or "body_mass_kg" not in runners:
        return None
    own = runners.loc[runners["runner"] == labels["runner"].iloc[0], "body_mass_kg"]
    known = pd.to_numeric(own, errors="coerce").dropna()
    return float(known.iloc[0]) if len(known) else None


def _fault_notes(faults: list[tuple[str, str]]) -> list[str]:
    if not faults:
        return []
    reasons, recordings = (
        listed(dict.fromkeys(each), most=4) for each in zip(*faults, strict=True)
    )
    return [f"{len(faults):,} labelled steps are left out ({reasons}), in {recordings}."]


def _labelled(steps: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    matched = match_labels(labels, steps)
    labels, matched = labels[matched != UNMATCHED], matched[matched != UNMATCHED]
    known = {column: labels[column].to_numpy() for column in ("runner", "fsa_deg")}
    return steps.iloc[matched].assign(**known).sort_index()


def _from_table(table: FeatureTable, features: str, rate_hz: float) -> Examples:
    rows, names = table.rows, feature_names(features)
    if missing := [name for name in names if name not in rows]:
        raise SolekitError(
            f"{table.name} lacks the feature {missing[0]}.",
            f"Give a data set with recordings, or a table with the columns {', '.join(names)}.",
        )
    whole = rows.iloc[np.flatnonzero(np.isfinite(rows[names].to_numpy(float)).all(axis=1))]
    if 2 * len(whole) < len(rows):
        raise SolekitError(
            f"{table.name}: only {len(whole)} of {len(rows)} rows have every feature.",
            "Fill in the empty ones.",
        )
    # A model of features on another scale, such as percent, would validate, and fail on a board.
    for name, (low, high) in zip(names, feature_bounds(features).clip(max=64), strict=True):
        if len(wild := whole[name][~whole[name].between(low - 0.5, high + 0.5)]):
            raise SolekitError(
                f"{table.name}: {name} has the value {wild.iloc[0]:g}, and a board's lies between "
                f"{low:.3g} and {high:.3g}. Compute it as docs/features.md defines it."
            )
    return Examples(
        *_columns(whole, names),
        feature_set=features,
        copies=Copies.joined([], len(names)),
        rate_hz=rate_hz,
        layout=None,
        origin=table.origin,
        unmatched_labels=len(rows) - len(whole),
        unlabelled_steps=0,
        name=table.name,
        places={key: whole[key].to_numpy() for key in _PLACES if key in whole},
    )


def _columns(
    rows: pd.DataFrame, names: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    return (
        np.ascontiguousarray(rows[names].to_numpy(float)),
        rows["fsa_deg"].to_numpy(float),
        rows["runner"].to_numpy(str),
        rows["side"].to_numpy(str) if "side" in rows else np.full(len(rows), ""),
    )
