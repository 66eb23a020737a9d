"""What every command shares: `--json`, `--force`, notes and a progress bar."""

import json
import math
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from solekit.cli.flags import with_flags
from solekit.progress import Progress

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
ForceFlag = Annotated[
    bool,
    typer.Option("--force", help="Replace files that solekit did not write, or that were edited."),
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seed of every random choice.")]


def arguments_of(context: typer.Context) -> dict[str, Any]:
    """A command's arguments, which have the names of its function's parameters."""
    return {name: value for name, value in context.params.items() if name != "as_json"}


def show(result: Mapping[str, object], text: str, *, as_json: bool) -> None:
    """Print a command's result, for a program or for a person. Missing numbers must be None."""
    print(json.dumps(result, allow_nan=False) if as_json else with_flags(text))


def tell(note: str) -> None:
    """Print a note on standard error, where it stays out of a result that is piped on."""
    print(with_flags(note), file=sys.stderr)


@contextmanager
def progress_bar(*, log_every_s: float = math.inf) -> Iterator[Progress]:
    """Yield a `Progress` for standard error: a bar on a terminal, and else a line now and then."""
    due_s = time.monotonic() + log_every_s

    def log(activity: str, done: int, total: int) -> None:
        nonlocal due_s
        if time.monotonic() >= due_s:
            due_s = time.monotonic() + log_every_s
            tell(f"{done:,} of {total:,}: {activity}")

    if not sys.stderr.isatty():
        yield log
        return

    import rich.console
    import rich.markup
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda activity, done, total: bar.update(
            task, description=rich.markup.escape(activity), completed=done, total=total
        )
