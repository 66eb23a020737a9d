"""Running many procedures side by side, a fit at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from solekit.strike.examples import Examples
from solekit.study.fit import Fit
from solekit.study.journal import Journal
from solekit.study.procedures import Errors, Procedure
from solekit.study.workers import Workers


@dataclass(eq=False)
class _Job:
    procedure: Procedure[Any]
    errors: dict[Fit, Errors | None] = field(default_factory=dict)  # of the fits last asked for
    result: Any = None


def run_procedures(
    procedures: Sequence[Procedure[Any]],
    examples: Examples,
    bounds: np.ndarray,
    *,
    workers: Workers,
    journal: Journal,
    on_fit: Callable[[bool], None],
) -> list[Any]:
    """Each procedure's result. `on_fit` is told of every fit whether the journal had it.

    The procedures take turns, so slow and quick fits stay mixed and the time left can be told.
    """
    waiting: deque[tuple[_Job, Fit]] = deque()
    running: dict[Future[np.ndarray], tuple[_Job, Fit]] = {}

    def advance(job: _Job) -> None:
        while None not in job.errors.values():
            answers: Any = list(job.errors.values()) or None  # None starts a generator
            try:
                job.errors = {fit: journal.find(fit) for fit in job.procedure.send(answers)}
            except StopIteration as stop:
                job.result = stop.value
                return
            for fit, errors in job.errors.items():
                if errors is None:
                    waiting.append((job, fit))
                else:
                    on_fit(True)

    jobs = [_Job(procedure) for procedure in procedures]
    for job in jobs:
        advance(job)
    while waiting or running:
        while waiting and len(running) < workers.queue:
            job, fit = waiting.popleft()
            running[workers.executor.submit(fit.task(examples, bounds))] = job, fit
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, fit = running.pop(future)
            job.errors[fit] = errors = fit.squared_errors(future.result(), examples)
            journal.add(fit, errors)
            on_fit(False)
            advance(job)
    return [job.result for job in jobs]
