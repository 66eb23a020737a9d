"""Proving that a board computes what the host does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solekit.align.saved import aligner_in
from solekit.align.table import to_centinewtons
from solekit.board.connection import Board
from solekit.board.flashing import flash
from solekit.board.identity import Identity, identify, installation_of, provenance
from solekit.board.ports import Port, connect
from solekit.board.replay import replay_cop, replay_steps
from solekit.board.roles import ANGLE_TOLERANCE_DEG, COP_TOLERANCE_MM, Models, load_models
from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.formats import read_insole
from solekit.gait.angles import firmware_angles
from solekit.gait.streams import serves_model
from solekit.layouts import Layout
from solekit.progress import Progress, silent
from solekit.recordings import SIDES, InsoleRecording
from solekit_device.installation import COP_ROLES, STRIKE_ROLE

Recording = InsoleRecording | str | Path

_STEP_KEY = ["side", "contact_time_s"]
_APPROXIMATE = ["fsa_deg", "fsa_low_deg", "fsa_high_deg", "novelty", "strike", "unfamiliar"]


@dataclass
class Parity:
    """Steps and features must be the same bits. Angles and positions may differ a little."""

    board: Identity
    manifest: Mapping[str, Any]
    host_hashes: Mapping[str, str]  # of the models that the board was compared with, by role
    steps: int = 0
    mismatched_steps: int = 0
    max_error_deg: float = 0.0
    imu_steps: int = 0  # with an angle from an IMU, which must be the same bits too
    cop_frames: int = 0
    mismatched_frames: int = 0
    max_error_mm: float = 0.0
    failed_recordings: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.failed_recordings

    def summary(self) -> dict[str, Any]:
        """The result, and what it is a result for, as plain values."""
        return {
            "passed": self.passed,
            "steps": self.steps,
            "mismatched_steps": self.mismatched_steps,
            "max_error_deg": self.max_error_deg,
            "imu_steps": self.imu_steps,
            "cop_frames": self.cop_frames,
            "mismatched_frames": self.mismatched_frames,
            "max_error_mm": self.max_error_mm,
            **provenance(self.board, self.manifest),
        }

    def describe(self) -> str:
        """The result, for a person."""
        verdict, backend = "passed" if self.passed else "FAILED", self.manifest["backend"]
        lines = [f"Parity {verdict} on {self.board.name}, with the {backend} back end."]
        if self.steps:
            lines.append(
                f"  {self.steps:,} steps, {self.mismatched_steps:,} mismatched; "
                f"angles within {self.max_error_deg:.4f} deg of the host's."
            )
        if self.imu_steps:
            lines.append(f"  {self.imu_steps:,} of them have an angle from the IMU too.")
        if self.cop_frames:
            lines.append(
                f"  {self.cop_frames:,} frames, {self.mismatched_frames:,} mismatched; "
                f"centre of pressure within {self.max_error_mm:.4f} mm of the host's."
            )
        return "\n".join(lines)

    def diagnosis(self) -> str:
        """Why it failed, as far as can be told."""
        for role, expected in self.host_hashes.items():
            if (held := self.manifest["models"][role]["hash"]) != expected:
                return f"The board holds the {role} model {held}, not {expected}. Flash it."
        return (
            f"The board and the host disagree on {listed(self.failed_recordings)}. The board's "
            "files may be damaged, or from another version of solekit. Flash it again."
        )


def check(
    recordings: Recording | Sequence[Recording],
    port: Port = None,
    *,
    model: Models = (),
    against: Models = (),
    backend: str | None = None,
    replace_main: bool = False,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> Parity:
    """Replay recordings through a board, and compare with the host's floating-point models.

    Args:
        recordings: Recordings, their files, or folders of them.
        port: A port's name, an open board, "sim", or None for the board that is attached.
        model: One or more models to flash first.
        against: Models to compare with. By default, those whose files the board holds.
        backend: Flash first, with this back end.
        replace_main: When flashing, replace a main.py that is not solekit's.
        layout: As for `read_insole`, and so are the next two.
        columns: The names of a file's columns, if it has none.
        rate_hz: The rate of a file without times.
        progress: Told of each recording.

    Returns:
        Whether it `passed`, with the counts and the largest differences.
    """
    recordings, flashed = _each_recording(recordings), load_models(model)
    expected = load_models(against) or flashed
    reader = partial(read_insole, layout=layout, columns=columns, rate_hz=rate_hz)
    with connect(port) as board:
        if flashed or backend:
            flash(
                list(flashed.values()),
                board,
                backend=backend,
                replace_main=replace_main,
                progress=progress,
            )
        identity, installation = identify(board), installation_of(board)
        held = installation.manifest["models"]
        if absent := expected.keys() - held.keys():
            raise SolekitError(f"The board holds no {absent.pop()} model. Flash one first.")
        models = {role: expected.get(role) or installation.model(role) for role in held}
        hashes = {role: model.hash for role, model in models.items()}
        parity = Parity(identity, installation.manifest, hashes)
        board.start()
        for done, given in enumerate(recordings):
            progress("Replaying", done, len(recordings))
            recording = given if isinstance(given, InsoleRecording) else reader(Path(given))
            failures = parity.mismatched_steps + parity.mismatched_frames
            _check_recording(board, recording, models, parity)
            if parity.mismatched_steps + parity.mismatched_frames > failures:
                parity.failed_recordings.append(recording.name)
    if expected.keys() - {STRIKE_ROLE} and not parity.cop_frames:
        raise SolekitError("No recording has the aligner's foot and layout, under load. Give one.")
    if not parity.steps and not parity.cop_frames:
        raise SolekitError("The recordings hold no steps, so they prove nothing. Give others.")
    return parity


def _each_recording(given: Recording | Sequence[Recording]) -> list[Recording]:
    """A folder stands for its files, or for those of its `recordings` folder."""
    found: list[Recording] = []
    for each in [given] if isinstance(given, InsoleRecording | str | Path) else given:
        if isinstance(each, InsoleRecording):
            found.append(each)
            continue
        if not (path := Path(each)).exists():
            raise SolekitError(f"There is no recording {path}.")
        folder = path / "recordings" if (path / "recordings").is_dir() else path
        found += sorted(folder.glob("[!.]*")) if folder.is_dir() else [path]
    return found


def compare_steps(host: pd.DataFrame, board: pd.DataFrame) -> tuple[int, int, float]:
    """The steps that either found, how many of them differ, and the angles' largest difference."""
    host, board = (table.set_index(_STEP_KEY) for table in (host, board))
    both = host.index.intersection(board.index)
    steps = len(host.index.union(board.index))
    if list(host.columns) != list(board.columns):
        return steps, steps, 0.0
    host, board = host.loc[both], board.loc[both]

    exact = host.columns.difference(_APPROXIMATE)
    same = (host[exact].eq(board[exact]) | host[exact].isna() & board[exact].isna()).all(axis=1)
    error_deg = (host["fsa_deg"] - board["fsa_deg"]).abs()
    close = np.isclose(host["fsa_high_deg"], board["fsa_high_deg"], 0, 2 * ANGLE_TOLERANCE_DEG)
    close &= np.isclose(host["novelty"], board["novelty"], rtol=0.05, atol=0.05)
    # Far outside its training range, the integer model answers NaN rather than guess.
    both_decline = board["fsa_deg"].isna() & host["unfamiliar"]
    agree = same & (close & (error_deg <= ANGLE_TOLERANCE_DEG) | both_decline)
    return steps, steps - int(agree.sum()), float(error_deg.fillna(0).to_numpy().max(initial=0))


def _check_recording(
    board: Board, recording: InsoleRecording, models: Mapping[str, Any], parity: Parity
) -> None:
    aligned = False
    for side, role in enumerate(COP_ROLES):
        aligner = aligner_in(models[role], name=role) if role in models else None
        foot = recording.feet.get(SIDES[side])
        if aligner and foot and foot.layout.cells == aligner.about.insole.layout.cells:
            aligned = True
            on_host = aligner.predict(aligner.foot_in(recording).force_n)
            _add_positions(parity, on_host, replay_cop(board, side, to_centinewtons(foot.force_n)))

    # A recording made for alignment is often too slow for an angle, and need not give one.
    strike = models[STRIKE_ROLE]
    if not aligned or serves_model(recording, strike.about.rate_hz):
        on_host = firmware_angles(recording, strike)
        on_board = replay_steps(board, recording, parity.manifest["models"][STRIKE_ROLE])
        steps, mismatched, error_deg = compare_steps(on_host, on_board)
        parity.steps += steps
        parity.imu_steps += int(on_board.filter(["fsa_imu_deg"]).notna().to_numpy().sum())
        parity.mismatched_steps += mismatched
        parity.max_error_deg = max(parity.max_error_deg, error_deg)


def _add_positions(parity: Parity, on_host: np.ndarray, on_board: np.ndarray) -> None:
    either = ~(np.isnan(on_host) & np.isnan(on_board)).all(axis=1)
    error_mm = np.abs(on_host - on_board)[either].max(axis=1)
    parity.cop_frames += int(either.sum())
    parity.mismatched_frames += int((~(error_mm <= COP_TOLERANCE_MM)).sum())
    parity.max_error_mm = max(parity.max_error_mm, float(np.nan_to_num(error_mm).max(initial=0)))
