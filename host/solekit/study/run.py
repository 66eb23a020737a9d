"""A whole study: from a data set to `results.csv` and a report."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from solekit.augment import MAX_RATIO
from solekit.datasets import AnyDataset, read_dataset
from solekit.errors import SolekitError
from solekit.files.tables import write_table
from solekit.gait.feature_sets import feature_bounds, feature_names
from solekit.layouts import Layout
from solekit.outputs import staged_folder
from solekit.progress import Progress, silent
from solekit.strike.examples import gather_examples
from solekit.study.design import Design, design_study
from solekit.study.duration import Countdown, forecast_s
from solekit.study.journal import open_journal
from solekit.study.page import study_page
from solekit.study.procedures import tune_and_test, validate_forest
from solekit.study.protocol import DEFAULT, Protocol
from solekit.study.results import Study
from solekit.study.schedule import run_procedures
from solekit.study.workers import cluster_workers, local_workers

_FILES = ("results.csv", "settings.csv", "report.html")


def run_study(
    dataset: AnyDataset,
    output: str | Path,
    protocol: Protocol = DEFAULT,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    announce: Callable[[int, int, float], None] | None = None,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Study:
    """Compare ways to augment training steps, by model and by number of participants.

    Args:
        dataset: A data set's folder, a CSV of ready features, or what `read_dataset` gave.
        output: The folder to write. Fits that an earlier run left there are not done again.
        protocol: `DEFAULT`, `QUICK` or `PAPER` from `solekit.study.protocol`, or a `changed` one.
        jobs: The cores to use. By default all.
        scheduler: The address of a Dask cluster to use instead.
        announce: Called before the work starts, with the number of fits, the cores, and the
            seconds that it should all take.
        layout, columns, rate_hz: Given to `read_insole` for each recording.
        force: Replace files that solekit did not write, or that were edited since.
        progress: Told how far the work has come.

    Returns:
        Every error, as `results()` and as `rmse(...)` with intervals.
    """
    protocol, output = protocol.checked(), Path(output)
    bounds, names = feature_bounds(protocol.features), feature_names(protocol.features)
    dataset = read_dataset(dataset, features=names, layout=layout, columns=columns, rate_hz=rate_hz)
    result = staged_folder(output, "study", names=_FILES, inputs=dataset.sources, force=force)
    examples = gather_examples(
        dataset,
        features=protocol.features,
        signal_copies=MAX_RATIO * any("signal" in pair.stages for pair in protocol.pairs),
        seed=protocol.seed,
        progress=progress,
    )
    if np.ptp(examples.fsa_deg) == 0:
        raise SolekitError("Every step has the same fsa_deg, so there is nothing to study.")
    design = design_study(examples.runner, protocol)

    # Within an experiment all pairs share a seed, so luck favours none of them.
    seeds = np.random.SeedSequence(protocol.seed).generate_state(len(design.experiments)).tolist()
    procedures = [
        validate_forest(design.by_runner, seeds[0]),
        validate_forest(design.by_step, seeds[0]),
        *(
            tune_and_test(pair, experiment, protocol, seed)
            for experiment, seed in zip(design.experiments, seeds, strict=True)
            for pair in protocol.pairs
        ),
    ]
    countdown = Countdown(_count_fits(design, protocol), progress)
    with (
        cluster_workers(scheduler) if scheduler else local_workers(jobs) as workers,
        open_journal(output / "fits.sqlite", examples, bounds) as journal,
    ):
        if announce:
            duration_s = forecast_s(examples, bounds, design, protocol, cores=workers.cores)
            announce(countdown.total, workers.cores, duration_s)
        by_runner, by_step, *outcomes = run_procedures(
            procedures, examples, bounds, workers=workers, journal=journal, on_fit=countdown.count
        )

    study = Study(protocol, examples, design, outcomes, by_runner, by_step)
    with result as folder:
        write_table(folder / "results.csv", study.results().round(6))
        write_table(folder / "settings.csv", study.settings())
        (folder / "report.html").write_text(study_page(study), encoding="utf-8")
    return study


def _count_fits(design: Design, protocol: Protocol) -> int:
    each_pair = len(design.splits(protocol.trials))
    return each_pair * len(protocol.pairs) + len(design.by_runner) + len(design.by_step)
