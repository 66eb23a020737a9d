"""What a test can do with a flashed board."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from solekit.board.connection import Board
from solekit.board.flashing import flash
from solekit.board.identity import find_installation, provenance
from solekit.board.parity import Parity, Recording, check
from solekit.board.ports import connect
from solekit.board.replay import replay_steps
from solekit.board.roles import ANGLE_TOLERANCE_DEG, AnyModel, Models
from solekit.formats import read_insole
from solekit.gait.angles import require_zones
from solekit.outputs import staged_file
from solekit.recordings import InsoleRecording
from solekit_device.installation import STRIKE_ROLE

_STORED_COLUMNS = ["side", "contact_time_s", "stance_duration_s", "quality", "fsa_deg"]


class FlashedBoard:
    """Nothing here writes to the board's logs or changes its calibration."""

    def __init__(self, port: str, *, update_stored: bool = False) -> None:
        self.port = port
        self.provenance: dict[str, Any] = {}
        self.borrow_port: Callable[[], AbstractContextManager[object]] = nullcontext
        self._update_stored = update_stored
        self._strike: dict[str, Any] = {}
        self._came_with: tuple[list[AnyModel], str | None] | None = None

    def flash(self, models: Models = (), *, backend: str | None = None) -> None:
        with self.connect() as board:
            if self._came_with is None:
                old = find_installation(board)
                held = [old.model(role) for role in old.manifest["models"]] if old else []
                self._came_with = (held, old.manifest["backend"] if old else None)
            flashed = flash(models or self._came_with[0], board, backend=backend, keep_models=False)
        self.provenance = provenance(flashed.board, flashed.bundle.manifest)
        self._strike = flashed.bundle.manifest["models"][STRIKE_ROLE]

    def restore(self) -> None:
        """Put back the models and the back end that the board had before the first `flash`."""
        if self._came_with and self._came_with[0]:
            self.flash(backend=self._came_with[1])

    def replay(self, recording: Recording) -> pd.DataFrame:
        """The board's steps and angles for a recording, as `firmware_angles` gives the host's."""
        recording = recording if isinstance(recording, InsoleRecording) else read_insole(recording)
        require_zones(recording)
        with self.connect() as board:
            board.status()
            return replay_steps(board, recording, self._strike)

    def check(self, *recordings: Recording, against: Models = ()) -> Parity:
        """Compare the board with the host, as `solekit check` does."""
        with self.connect() as board:
            return check(recordings, board, against=against)

    def assert_matches_stored(
        self, recording: Recording, stored: str | Path, *, within_deg: float = ANGLE_TOLERANCE_DEG
    ) -> None:
        """Replay a recording, and compare with the CSV `stored`. `--update-stored` writes that."""
        __tracebackhide__ = True
        steps = self.replay(recording)[_STORED_COLUMNS]
        if self._update_stored:
            with staged_file(stored, "stored result", force=True) as staged:
                steps.round({"fsa_deg": 3}).to_csv(staged, index=False, lineterminator="\n")
        if not Path(stored).exists():
            raise AssertionError(f"{stored} does not exist. Run once with --update-stored.")
        expected, angles = pd.read_csv(stored), ["fsa_deg"]
        if len(steps) != len(expected) or steps.empty:
            raise AssertionError(
                f"The board found {len(steps)} steps; {stored} has {len(expected)}."
            )
        for columns, tolerance in ((_STORED_COLUMNS[:-1], 1e-5), (angles, within_deg)):
            pd.testing.assert_frame_equal(
                steps[columns], expected[columns], check_dtype=False, rtol=0, atol=tolerance
            )

    @contextmanager
    def connect(self) -> Iterator[Board]:
        with self.borrow_port(), connect(self.port) as board:
            yield board
