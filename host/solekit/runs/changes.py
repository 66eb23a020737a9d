"""Each foot's change from one phase to another, measured like with like."""

import math
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import pandas as pd

from solekit.recordings import SIDES

FOOT_CHANGES = [f"{side}_fsa_change_deg" for side in SIDES]

_LEAST_SHARE = 0.25  # of a foot's angles in a phase, for their source to stand for that phase


def phase_order(phases: pd.DataFrame) -> list[str]:
    """One order for all runners, though some missed a phase. If they disagree, the first seen."""
    seen = list(phases["phase"].unique())
    sorter = TopologicalSorter(dict.fromkeys(seen, ()))
    for _, own in phases.groupby("runner", sort=False)["phase"]:
        for earlier, later in pairwise(own.unique()):
            sorter.add(later, earlier)
    try:
        return list(sorter.static_order())
    except CycleError:
        return seen


def first_phases(steps: pd.DataFrame) -> dict[str, str]:
    """Each runner's first phase that has an angle."""
    first = steps.dropna(subset="fsa_deg").drop_duplicates("runner")
    return dict(zip(first["runner"], first["phase"], strict=True))


def foot_changes(steps: pd.DataFrame, references: Mapping[str, str]) -> pd.DataFrame:
    """A row for each runner and phase, with its changes from that runner's reference phase.

    A foot has a change only if both phases have its angle from the same source, as an IMU and a
    model of the pressure differ by degrees. `fsa_change_deg` is the mean of the feet that have one.
    """
    measured = steps.dropna(subset="fsa_deg")
    keys = ["runner", "phase", "side"]
    means = measured.groupby([*keys, "fsa_source"], sort=False)["fsa_deg"].agg(["mean", "size"])
    means = means.reset_index()
    means["share"] = means["size"] / means.groupby(keys)["size"].transform("sum")
    means = means[means["share"] >= _LEAST_SHARE]
    before = means[means["phase"] == means["runner"].map(references)].drop(columns="phase")
    pairs = means.merge(before, on=["runner", "side", "fsa_source"], suffixes=("", "_before"))
    pairs = pairs.assign(
        weight=pairs["share"] * pairs["share_before"], change=pairs["mean"] - pairs["mean_before"]
    )
    changes_deg = pairs.sort_values("weight").groupby(keys)["change"].last().to_dict()

    table = steps[["runner", "phase"]].drop_duplicates(ignore_index=True)
    for side, column in zip(SIDES, FOOT_CHANGES, strict=True):
        labels = zip(table["runner"], table["phase"], strict=True)
        table[column] = [changes_deg.get((*label, side), math.nan) for label in labels]
    table.insert(2, "fsa_change_deg", table[FOOT_CHANGES].mean(axis=1))
    return table.assign(change_from=[references.get(runner, "") for runner in table["runner"]])
