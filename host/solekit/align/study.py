"""`solekit align`: fit and compare aligners for every foot in a lab folder."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from solekit.align.methods import method_names
from solekit.align.packing import pack
from solekit.align.prepare import FootData, prepare, sizes_of
from solekit.align.protocol import Comparison, Tested, cross_validate, halved, train
from solekit.align.saved import AlignerAbout
from solekit.align.statistics import anova, means, tukey
from solekit.errors import SolekitError
from solekit.files.tables import write_table
from solekit.lab.manifest import Lab, Participant, file_stem, manifest_file, read_lab
from solekit.model_file import StoredModel
from solekit.outputs import staged_folder
from solekit.progress import Progress, silent

PAPER_TRAINING_TASKS = ("LL_GROUND", "LL_KNUCKLE")

_TABLES = ("results", "means", "anova", "tukey")
_HALVED = (
    "Where a foot has one repetition to train on, each half of a trial is tested by training on "
    "the other halves. A second repetition would show more of the real error."
)


def align_lab(
    lab: str | Path,
    output: str | Path,
    *,
    methods: str | Sequence[str] = "auto",
    paper_split: bool = False,
    kinematics: bool = False,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
) -> Comparison:
    """Fit an aligner to each foot of a lab, and measure its error on trials that it has not seen.

    Args:
        lab: A folder with a `lab.toml`, or that file.
        output: The folder for the tables, `report.html` and `aligners/`. All of an earlier
            alignment there is replaced.
        methods: Names of `METHODS` or of their `GROUPS`, as a list or with commas.
        paper_split: Train only on two simple lifts, to reproduce the tables of Kim and Nussbaum.
            By default an aligner is fitted to every task, or to the lab's `train_tasks`.
        kinematics: Use the foot's tilt too. Such an aligner needs markers, so no board takes it.
        force: Replace files that solekit did not write, or that were edited.
        seed: Of every random choice.
        progress: Told how far the work has come.

    Returns:
        The tables, the aligners, and notes on what was left out.
    """
    from solekit.align.report import report_page  # loads matplotlib

    inputs = [manifest_file(lab), *read_lab(lab).files]
    names = [*(f"{name}.csv" for name in _TABLES), "report.html", "aligners/*.model"]
    result = staged_folder(output, "alignment", names=names, inputs=inputs, force=force)
    comparison = compare(
        lab,
        methods=methods,
        paper_split=paper_split,
        kinematics=kinematics,
        seed=seed,
        progress=progress,
    )
    progress("Writing the report", 0, 1)
    with result as folder:
        for name in _TABLES:
            table: pd.DataFrame = getattr(comparison, name)
            write_table(folder / f"{name}.csv", table.assign(origin=comparison.lab.origin))
        for name, aligner in comparison.aligners.items():
            aligner.save(folder / name)
        (folder / "report.html").write_text(
            report_page(comparison, manifest_file(lab)), encoding="utf-8"
        )
    return comparison


def compare(
    lab: str | Path,
    *,
    methods: str | Sequence[str] = "auto",
    paper_split: bool = False,
    kinematics: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> Comparison:
    """Cross-validate each method for each foot, then fit it to all the foot's training trials."""
    names = method_names(methods)
    settings = _checked_lab(lab, paper_split)
    people = settings.participants
    jobs = (
        delayed(_study)(settings, person, names, kinematics, seed, not index)
        for index, person in enumerate(people)
    )
    progress("Aligning participants", 0, len(people))
    parts: list[_Share] = []
    workers = min(cpu_count(), (len(people) + 1) // 2)  # starting one takes a participant's time
    for part in Parallel(workers, return_as="generator")(jobs):
        assert isinstance(part, _Share)
        parts.append(part)
        progress("Aligning participants", len(parts), len(people))

    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    results = pd.DataFrame([row for part in parts for row in part.rows])
    if results.empty:
        raise SolekitError(
            f"No foot can be aligned. {notes[0]}",
            "Check the insoles, that each foot has a plate to itself, that markers and plates "
            "share their axes, and the timing.",
        )
    results = results.round(4)
    return Comparison(
        lab=settings,
        results=results,
        means=means(results).round(4),
        overall=means(results, by=["method"]),
        anova=anova(results),
        tukey=tukey(results).round(4),
        aligners={name: model for part in parts for name, model in part.aligners.items()},
        examples=parts[0].examples,
        notes=notes,
    )


def _checked_lab(path: str | Path, paper_split: bool) -> Lab:
    """Refuse at once what would otherwise stop the work halfway."""
    lab, file = read_lab(path), manifest_file(path)
    for name in (name for name in lab.files if not Path(name).is_file()):
        raise SolekitError(f"{file}: {name} does not exist.", "Paths start from its folder.")
    if paper_split:
        lab.train_tasks = [task for task in PAPER_TRAINING_TASKS if task.casefold() in lab.tasks]
        if not lab.train_tasks:
            problem = (
                f"`paper_split` needs {' and '.join(PAPER_TRAINING_TASKS)}, which {file} lacks."
            )
            raise SolekitError(problem, "Leave out `paper_split=True`, and set train_tasks.")
    for person in lab.participants:
        sizes_of(person)
        if not {task for task, _, _ in lab.numbered_trials(person)} & set(lab.training_tasks):
            problem = f"{person.name} has no trial to train on ({', '.join(lab.training_tasks)})."
            raise SolekitError(problem, "Set train_tasks.")
        # One recording under two names would be tested on itself.
        uses = Counter((str(trial.insole), trial.markers) for trial in person.trials)
        for _, markers in (files for files, count in uses.items() if count > 1):
            raise SolekitError(f"{person.name} has the trial {markers} twice.", "Remove one.")
    return lab


@dataclass(frozen=True, eq=False)
class _Share:
    """One participant's share of a `Comparison`."""

    rows: list[dict[str, object]]
    aligners: dict[str, StoredModel[AlignerAbout]]
    examples: list[tuple[FootData, list[Tested]]]
    notes: list[str]


@threadpool_limits.wrap(limits=1)  # the matrices are too small to share out
def _study(
    lab: Lab,
    person: Participant,
    methods: list[str],
    kinematics: bool,
    seed: int,
    as_example: bool,
) -> _Share:
    feet, notes = prepare(lab, person)
    part = _Share([], {}, [], notes)
    for foot in feet:
        side, tasks = foot.shoe.side, lab.training_tasks
        training = [trial for trial in foot.trials if trial.task in tasks]
        if not training:
            notes.append(f"{person.name}: the {side} foot has no trial left to train on.")
            continue
        if halved(foot.trials, tasks):
            notes.append(_HALVED)
        all_tested = []
        for method in methods:
            tested = cross_validate(method, foot, tasks, kinematics=kinematics, seed=seed)
            aligner = train(method, foot, training, kinematics=kinematics, seed=seed)
            name = f"aligners/{file_stem(person.name)}_{side}_{method}.model"
            part.aligners[name] = pack(aligner, lab, foot, training, tested)
            all_tested += tested
        part.rows.extend(_row(foot, each) for each in all_tested)
        if as_example:
            part.examples.append((foot, all_tested))
    return part


def _row(foot: FootData, tested: Tested) -> dict[str, object]:
    return {
        "participant": foot.participant,
        "side": foot.shoe.side,
        "task": tested.trial.task,
        "method": tested.method,
        **tested.measures(),
        "repetition": tested.trial.repetition,
        "fold": tested.fold,
        "frames": len(tested.trial.time_s),
        "choice": tested.choice,
    }
