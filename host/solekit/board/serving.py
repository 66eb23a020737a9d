"""A virtual board that lasts, for other programs to talk to."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from solekit import formats
from solekit.board.finding import listed_as_virtual
from solekit.board.ports import new_virtual_board
from solekit.board.profile import Profile, load_profile


def serve_virtual_board(
    announce: Callable[[str], object],
    *,
    folder: Path | None = None,
    profile: Profile | str | Path | None = None,
    recording: str | Path | None = None,
) -> NoReturn:
    """Give `announce` the port, and run until interrupted. The profile sets the chip.

    With a `recording`, the board is first flashed and calibrated, and then wears it in a loop.
    """
    profile = load_profile(profile or "pico-4")
    played = formats.read_insole(recording) if recording else None
    with new_virtual_board(folder, profile.chip) as board:
        runner = force_n = None
        if played:
            from solekit.board.virtual_runner import VirtualRunner

            runner = VirtualRunner(board, profile)
            force_n = runner.forces_n(played)
            runner.put_on()

        with listed_as_virtual(board.port, folder):
            announce(board.port)
            scenes = []
            while True:
                scenes = [scene for scene in scenes if not scene.is_over()]
                if runner and force_n is not None and len(scenes) < 2:
                    scenes.append(runner.play(force_n, speed=1))
                time.sleep(0.2)
