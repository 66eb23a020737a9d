"""What a report's reader must be told about its runs, besides the figures."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import pandas as pd

from solekit.files.names import listed
from solekit.gait.notes import abridged, step_notes
from solekit.pages.page import CAVEATS
from solekit.recordings import SIDES
from solekit.runs.reading import Run
from solekit.runs.statistics import Statistics
from solekit.runs.summary import in_order


def run_caveats(runs: Sequence[Run], steps: pd.DataFrame, phases: pd.DataFrame) -> Iterator[str]:
    yield from (CAVEATS[run.origin] for run in runs if run.origin in CAVEATS)
    yield from (caveat for run in runs for caveat in run.caveats)
    yield from abridged([note for run in runs for note in run.notes])
    yield from step_notes(steps)
    yield from filter(None, steps["band_note"].unique())
    if len(phases) > 1 and len(faulty := phases[phases["faulty_steps"] > 0]):
        yield f"The faults are in {_named(faulty)}."

    measured = steps.dropna(subset="fsa_deg")
    compared = measured[measured.groupby("runner")["phase"].transform("nunique") > 1]
    if mixed := _runners_with_several(compared, "fsa_source"):
        yield (
            f"The angles of {mixed} come partly from an IMU and partly from pressure. A change "
            "compares only angles from the same source, and is empty if two phases share none."
        )
    modelled = compared[(compared["fsa_source"] == "pressure") & (compared["model"] != "")]
    if mixed := _runners_with_several(modelled, "model"):
        yield f"The angles of {mixed} come from several models, which may itself show as a change."
    for side in SIDES:
        lost = phases[f"{side}_fsa_deg"].isna() & phases["fsa_deg"].notna()
        lost &= phases.groupby("runner")[f"{side}_fsa_deg"].transform("count") > 0
        if lost.any():
            yield (
                f"The {side} foot has no angle in {_named(phases[lost])}. Changes to or from there "
                "are the other foot's alone."
            )


def design_caveats(steps: pd.DataFrame, statistics: Statistics) -> Iterator[str]:
    """Who is missing from the statistics, and why a column of the plan has given none."""
    if len(statistics.changes):
        wanted = statistics.changes[["group", "phase"]].drop_duplicates()
        wanted = wanted.merge(steps[["group", "runner"]].drop_duplicates())
        found = wanted.merge(statistics.by_runner, how="left")
        if len(unpaired := found[found["fsa_change_deg"].isna()]):
            yield (
                "Left out of the statistics, for want of a like angle in that phase or in the "
                f"first: {_named(unpaired)}."
            )
    if steps["group"].nunique() > 1 and statistics.contrasts.empty:
        yield (
            "The groups are not compared. That takes two runners in each, who share the first "
            "phase and a later one."
        )
    if (steps["session"] != "").any() and statistics.reliability.empty:
        yield "There is no ICC. That takes two runners who each repeat a phase in two sessions."


def order_caveats(runs: Sequence[Run]) -> Iterator[str]:
    """Where the order of phases rests on their names, against their logs' numbers."""
    by_runner: dict[str, list[Run]] = {}
    for run in runs:
        by_runner.setdefault(run.runner.casefold(), []).append(run)
    guessed = [
        first.runner
        for own in by_runner.values()
        if not all(run.started for run in own)
        for first, second in pairwise(in_order(own))
        if first.number >= second.number > 0
        and first.date == second.date
        and first.phase != second.phase
    ]
    if guessed:
        yield (
            f"The logs of {listed(dict.fromkeys(guessed))} do not tell the order of running, "
            "so it is guessed from the phases' names. List them in a plan to be sure."
        )


def _runners_with_several(steps: pd.DataFrame, column: str) -> str:
    counts = steps.groupby(["runner", "side"], sort=False)[column].nunique()
    return listed(counts[counts > 1].index.unique("runner"))


def _named(phases: pd.DataFrame) -> str:
    return listed(phases["runner"] + " (" + phases["phase"] + ")")
