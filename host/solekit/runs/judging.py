"""Which band a runner's steps are judged by. The target stays where their first run put it."""

from collections.abc import Iterator, Sequence

import pandas as pd

from solekit.recordings import SIDES, Side
from solekit.runs.band import BAND_COLUMNS, VERDICT_COLUMNS, Band, judge
from solekit.runs.reading import Run
from solekit_device.wearable.baseline import BY_IMU
from solekit_device.wearable.coach import Coach

JUDGED_BY = ["side", "quality", "fsa_deg", "novelty"]


def with_verdicts(
    runs: Sequence[Run], tables: Sequence[pd.DataFrame], band: Band | None
) -> list[pd.DataFrame]:
    """The tables of one runner's runs, which are in order, each with `VERDICT_COLUMNS`.

    They also get `band_note`, which says why a step's band is in doubt, and is mostly empty.
    """
    judged: list[list[pd.DataFrame]] = [[] for _ in runs]
    for side in SIDES:
        # No band is carried from one model's angles to another's.
        alike: dict[str, list[int]] = {}
        sources = [run.measured_by.get(side, "") for run in runs]  # a table may not say
        for index, source in enumerate(sources):
            if (tables[index]["side"] == side).any():
                alike.setdefault(source or next(filter(None, sources), ""), []).append(index)
        for number, indices in enumerate(alike.values()):
            own = [runs[index] for index in indices]
            feet = [tables[index][tables[index]["side"] == side] for index in indices]
            feet = list(_judged_in_turn(own, feet, side, band))
            feet = feet if band else _held_to_one_band(own, feet, side)
            if number:
                feet[0] = feet[0].assign(band_note=_other_angles(own[0]))
            for index, foot in zip(indices, feet, strict=True):
                judged[index].append(foot)
    return [pd.concat(feet).sort_index() for feet in judged]


def _judged_in_turn(
    runs: Sequence[Run], feet: Sequence[pd.DataFrame], side: Side, band: Band | None
) -> Iterator[pd.DataFrame]:
    """With a board's own verdicts, unless there are none or the user gives a `band`."""
    wanted, number = band or Band(), SIDES.index(side)
    coach = wanted.coach()
    baseline, had_band = coach.baseline, False
    for run, foot in zip(runs, feet, strict=True):
        kept, note = run.baselines.get(side), ""
        if kept and kept.wanted_steps == wanted.baseline_steps and baseline.is_open[number]:
            baseline.settle(number, kept.fsa_deg)
            coach.place_bands()
        anew, stand_ins = None, _stand_ins(run, foot, side) & wanted.relative
        if band or "verdict" not in foot:
            anew = _judged(foot, coach, pd.Series(0.0, foot.index).mask(stand_ins))
            note = _unjudged(run, side) if stand_ins.any() else ""
        elif baseline.is_open[number]:
            _judged(foot[~stand_ins], coach)  # for the recordings that may follow
        if baseline.is_open[number] and (steps := len(baseline.angles_deg[number])):
            # The next run may be the very change that is sought, so it cannot make up the rest.
            baseline.settle(number, baseline.median_deg(number))
            coach.place_bands()
            if wanted.relative and (anew is not None or not kept):
                note = _too_short(run, side, steps, wanted.baseline_steps)
        if anew is None:
            if foot[BAND_COLUMNS[0]].notna().any():
                note = ""  # the board had all the steps that it was told to take
            if kept and kept.steps < kept.wanted_steps and not had_band:
                note = _too_short(run, side, kept.steps, kept.wanted_steps)
            moved = had_band and (foot["verdict"] == "baseline").any()
            if moved and (run.feedback or kept):
                note = _taken_anew(run)
            had_band = had_band or bool(kept) or foot[BAND_COLUMNS[0]].notna().any()
        yield (foot if anew is None else anew).assign(band_note=note)


def _held_to_one_band(
    runs: Sequence[Run], feet: Sequence[pd.DataFrame], side: Side
) -> list[pd.DataFrame]:
    """Judge each run without feedback by the band on which feedback last ended, or first began.

    If there was no feedback, a run keeps its own band, unless its board kept no baselines and so
    placed that band anew.
    """
    stand_ins = [_stand_ins(run, foot, side) for run, foot in zip(runs, feet, strict=True)]
    bands = [
        foot.loc[~others, BAND_COLUMNS].dropna()
        for foot, others in zip(feet, stand_ins, strict=True)
    ]
    banded = [index for index, own in enumerate(bands) if len(own)]
    taught = [index for index in banded if runs[index].feedback]
    held = list(feet)
    for index, (run, foot) in enumerate(zip(runs, feet, strict=True)):
        placed_anew = not run.baselines and (foot["verdict"] == "baseline").any()
        if taught and not run.feedback:
            earlier = [other for other in taught if other < index]
            ends_deg = bands[earlier[-1]].iloc[-1] if earlier else bands[taught[0]].iloc[0]
        elif not taught and placed_anew and banded and banded[0] < index:
            ends_deg = bands[banded[0]].iloc[0]
        else:
            continue
        coach = Band().coach()
        coach.set_band(*ends_deg)
        # The board shifted its own band for the model's steps, if it had to, and so must this be.
        shifts_deg = foot[BAND_COLUMNS[0]] - bands[index][BAND_COLUMNS[0]].median()
        held[index] = _judged(foot, coach, shifts_deg.where(stand_ins[index], 0.0))
    return held


def _stand_ins(run: Run, foot: pd.DataFrame, side: Side) -> pd.Series:
    """The steps whose angle is not from the source that gave the foot most of them."""
    by_imu = foot.get("fsa_source", pd.Series("", foot.index)) == BY_IMU
    return foot["fsa_deg"].notna() & (by_imu != (run.measured_by.get(side) == BY_IMU))


def _judged(steps: pd.DataFrame, coach: Coach, shifts_deg: pd.Series | float = 0.0) -> pd.DataFrame:
    """Each step's band is the coach's, shifted. With a shift of NaN it has none, and is no miss."""
    shifted = steps[JUDGED_BY].assign(fsa_deg=steps["fsa_deg"] - shifts_deg)
    rows = [judge(coach, step) for step in shifted.to_dict("records")]
    verdicts = pd.DataFrame(rows, steps.index, VERDICT_COLUMNS)
    for end in BAND_COLUMNS:
        verdicts[end] += shifts_deg
    sound = steps["fsa_deg"].notna() & (steps["quality"] == "ok") & (steps["novelty"] <= 1)
    verdicts.loc[sound & shifted["fsa_deg"].isna(), "verdict"] = "baseline"
    return steps.assign(**{name: verdicts[name] for name in VERDICT_COLUMNS})


def _too_short(run: Run, side: Side, steps: int, wanted_steps: int) -> str:
    return (
        f"{run.runner}'s baseline is too short: the {side} foot has {steps} of {wanted_steps} "
        "steps, so its band is uncertain."
    )


def _unjudged(run: Run, side: Side) -> str:
    return (
        f"Some of {run.runner}'s {side} angles are by pressure and some by an IMU. A baseline is "
        "from one of those alone, so the other's steps are not judged against the band."
    )


def _taken_anew(run: Run) -> str:
    return (
        f"{run.runner}'s board took a new baseline in the phase {run.phase}, so the target moved. "
        "To judge all phases from the first baseline, give the band."
    )


def _other_angles(run: Run) -> str:
    return (
        f"{run.runner}'s angles in the phase {run.phase} come from another model or sensor than "
        "those before, so they are judged from a baseline of their own."
    )
