"""Following the guides that use a pair of boards, with a simulated runner in the shoes."""

import io
import re
import shlex
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from solekit.board import finding, pairs
from solekit.board.calibration_fit import POSES
from solekit.board.ports import new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.virtual_runner import VirtualRunner
from solekit.layouts import load_layout
from solekit.recordings import SIDES, Foot, InsoleRecording
from solekit.simulation.cells import cells_of
from solekit.strike import predict_steps, starter_model
from solekit_sim.running import plan_bout, record_bout

DOCS = Path(__file__).parent.parent / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def commands_in(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    assert lines
    return [shlex.split(line.removeprefix("solekit ")) for line in lines]


def forces_at(runner, fsa_deg, duration_s, rng):
    """Each foot's clean forces, in which the starter model reads this mean angle.

    Like a runner who follows cues, this one adjusts until the model says so.
    """
    bout, layout = plan_bout(runner, "rearfoot", duration_s, rng), load_layout("two-zone")
    time_s = np.arange(100 * duration_s) / 100
    for attempt in range(40):
        forces_n = record_bout(bout, cells_of(layout), time_s, np.random.default_rng(0))
        feet = {side: Foot(time_s, forces_n[side], layout) for side in SIDES}
        steps = predict_steps(InsoleRecording("run", 100, feet, "simulated"), starter_model())
        misses_deg = fsa_deg - steps.groupby("side")["fsa_deg"].mean()
        if misses_deg.abs().max() < 0.3:
            return [forces_n[side] for side in SIDES]
        correction_deg = 0.95**attempt * misses_deg[bout.sides].to_numpy()
        bout = replace(bout, fsa_deg=bout.fsa_deg + correction_deg)
    raise AssertionError(f"The runner cannot land at {fsa_deg} degrees")


class Shoes:
    """Two virtual boards, which commands find as they would two on USB."""

    def __init__(self, boards, profile):
        self.boards, self._profile = boards, profile
        self.lace_up(seed=0)

    def lace_up(self, seed):
        """With one seed, both feet stand and sway as one body's."""
        self._feet = [
            VirtualRunner(board, load_profile(f"{self._profile}-{side}"), seed=seed)
            for board, side in zip(self.boards, SIDES, strict=True)
        ]

    def posing(self):
        """A keyboard whose every Enter is pressed once the runner stands in the next pose."""
        poses, feet = iter(POSES), self._feet

        class Keyboard(io.StringIO):
            def readline(self):
                pose = next(poses)
                for foot in feet:
                    foot.take_pose(pose)
                return "\n"

        return Keyboard()

    def rest(self):
        for foot in self._feet:
            foot.play(np.zeros((1, 2)))

    def run(self, runner, fsa_deg, duration_s, rng):
        """Switch each board on at a time of its own, run at this mean angle, and stand."""
        scenes, forces_n = [], forces_at(runner, fsa_deg, duration_s, rng)
        for board, foot, force_n in zip(self.boards, self._feet, forces_n, strict=True):
            foot.play(np.zeros((1, 2))).wait()
            board.cut_power()
            scenes.append(foot.play(np.pad(force_n, ((rng.integers(50, 400), 200), (0, 0)))))
        for scene in scenes:
            scene.wait()


@contextmanager
def attached_shoes(monkeypatch, profile="pico"):
    with ExitStack() as stack:
        boards = [stack.enter_context(new_virtual_board()) for _ in SIDES]
        attached = {board.port: side for board, side in zip(boards, SIDES, strict=True)}
        for module in (finding, pairs):
            monkeypatch.setattr(module, "usb_boards", attached.copy)
        yield Shoes(boards, profile)
