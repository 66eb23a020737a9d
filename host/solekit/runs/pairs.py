"""One run from two boards, one on each shoe, which each have a clock and a log of their own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from solekit.files.names import listed
from solekit.recordings import Floats
from solekit.runs.pair_clock import FEWEST_STRIDES, Clock, match_landings
from solekit.runs.reading import Run

Together = dict[Run, Clock]
"""The parts of one run, each with the way from its own clock to the run's."""


def merge_pairs(runs: Sequence[Run]) -> list[Run]:
    """The runs in their order, with the parts of each pair's made one. Strays get a caveat."""
    merged_runs = []
    for together in group_pairs(runs):
        run = merged(together)
        others = [other for other in _opposites(run, runs) if len(other.steps) > FEWEST_STRIDES]
        if len(together) == 1 and len(run.steps) > FEWEST_STRIDES and others:
            files = listed(other.file for other in others)
            stray = (
                f"In {run.runner}'s phase {run.phase}, the {_only_side(run)} foot's steps in "
                f"{run.file} do not fit the other foot's in {files}. They count as a run of "
                "their own."
            )
            run = replace(run, notes=(*run.notes, stray))
        merged_runs.append(run)
    return merged_runs


def group_pairs(runs: Sequence[Run]) -> list[Together]:
    """Each run, alone or with those that share its labels and whose landings fit its own.

    There are more than two parts if a board restarted while the other ran on.
    """
    groups = {run: {run: Clock()} for run in runs}
    matches = [
        (match, left, right)
        for left in runs
        if _only_side(left) == "left"
        for right in _opposites(left, runs)
        if (left.date, left.feedback, left.origin) == (right.date, right.feedback, right.origin)
        and (match := match_landings(_landings_s(left), _landings_s(right)))
    ]
    for match, left, right in sorted(matches, key=lambda each: -each[0].score):
        ours, theirs = groups[left], groups[right]
        to_ours = theirs[right].inverse().then(match.clock).then(ours[left])
        joining = {run: clock.then(to_ours) for run, clock in theirs.items()}
        if ours is not theirs and not _has_a_foot_twice(ours, joining):
            ours |= joining
            groups |= dict.fromkeys(joining, ours)
    return list({id(groups[run]): groups[run] for run in runs}.values())


def merged(together: Together) -> Run:
    """Its times count from the start of the board that was switched on first."""
    first, *others = together
    if not others:
        return first
    zero_s = min(clock.offset_s for clock in together.values())
    tables = [
        run.steps.assign(contact_time_s=(clock(_times_s(run)) - zero_s).round(4))
        for run, clock in together.items()
    ]
    return replace(
        first,
        steps=pd.concat(tables).sort_values("contact_time_s", ignore_index=True),
        caveats=tuple(dict.fromkeys(caveat for run in together for caveat in run.caveats)),
        notes=tuple(note for run in together for note in run.notes),
        file=" + ".join(run.file for run in together),
        **{
            name: {
                side: value
                for run in together
                for side, value in getattr(run, name).items()
                if side == _only_side(run)
            }
            for name in ("measured_by", "baselines")
        },
    )


def _opposites(run: Run, runs: Sequence[Run]) -> list[Run]:
    """Those of the same runner and phase that have only the foot that this one lacks."""

    def labels(of: Run) -> tuple[object, ...]:
        names = (of.runner, of.phase, of.session)
        return (*(name.casefold() for name in names), "verdict" in of.steps)

    if not (side := _only_side(run)):
        return []
    alike = [other for other in runs if labels(other) == labels(run)]
    return [other for other in alike if _only_side(other) not in (side, None)]


def _only_side(run: Run) -> str | None:
    sides = run.steps["side"].unique()
    return sides[0] if len(sides) == 1 else None


def _times_s(run: Run) -> Floats:
    return run.steps["contact_time_s"].to_numpy()


def _landings_s(run: Run) -> Floats:
    return np.sort(_times_s(run))


def _has_a_foot_twice(ours: Together, theirs: Together) -> bool:
    """Whether two logs of one foot would overlap in time."""
    for (one, its_clock), (other, other_clock) in product(ours.items(), theirs.items()):
        one_s, other_s = its_clock(_times_s(one)), other_clock(_times_s(other))
        overlap_s = min(one_s.max(), other_s.max()) - max(one_s.min(), other_s.min())
        if _only_side(one) == _only_side(other) and overlap_s > 0:
            return True
    return False
