"""The baselines that a board keeps: reading and replacing them, and finding them in its logs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from solekit.board.connection import Board
from solekit.errors import SolekitError
from solekit.recordings import SIDES, Side
from solekit.runs.baselines import Feet, FootBaseline
from solekit_device.wearable.baseline import FOLDER, path_for

Baselines = Mapping[Side, FootBaseline]


class _File(BaseModel):
    version: Literal[1] = 1
    runner: str
    feet: Feet


def read_baselines(board: Board, runner: str) -> Baselines:
    content = board.repl.read_file(path_for(runner))  # empty if the power failed as it was made
    try:
        feet = _File.model_validate_json(content).feet if content else (None, None)
    except ValidationError:
        raise SolekitError(
            f"{runner}'s baseline on {board.port} is damaged, or from a later solekit.",
            "Restore it from their logs with `baseline_from`, or give `new_baseline=True`.",
        ) from None
    return {side: foot for side, foot in zip(SIDES, feet, strict=True) if foot}


def write_baselines(board: Board, runner: str, baselines: Baselines) -> None:
    content = _File(runner=runner, feet=(baselines.get("left"), baselines.get("right")))
    board.repl.run(f"make_folder({FOLDER!r})")
    board.repl.replace_file(path_for(runner), content.model_dump_json().encode())


def logged_baselines(path: Path, runner: str) -> Baselines:
    """Each foot's baseline in the runner's latest log there that has one."""
    from solekit.runs import reading  # pandas is slow to import, and most starts need none
    from solekit.runs.summary import in_order

    paths = [each for each in reading.files_in(path) if not reading.is_empty_log(each)]
    runs = [reading.logged_run(reading.read_log(each)) for each in paths]
    own = in_order([run for run in runs if run.runner.casefold() == runner.casefold()])
    return {side: foot for run in own for side, foot in run.baselines.items()}
