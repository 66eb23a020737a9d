"""Following a running board, through unplugging and restarts, without ever disturbing its run."""

import json
import struct
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from threading import Event
from typing import Any, Protocol

import numpy as np

from solekit.board.connection import Board
from solekit.board.finding import Whereabouts
from solekit.board.link.stream import SilentBoardError
from solekit.board.ports import Port, connect
from solekit.board.watching import watch
from solekit.errors import SolekitError
from solekit.layouts import Layout
from solekit.live.monitor import Health, Setup
from solekit.recordings import SIDES, Floats, Side
from solekit.runs.band import Band
from solekit.runs.logs import forces_n, run_steps
from solekit_device import messages

_STATUS_EVERY_S = 1.0
_LONGEST_WITHOUT_STATUS_S = 10.0
_RETRY_EVERY_S = 0.5
_IMU_FOUND_WITHIN_MS = 1_000
_LOW_LOG_MINUTES = 10
_LOST = "The board does not answer. Check its cable: the view goes on when it is back."
_END_AND_RUN = "End this view with Ctrl-C, as it holds the port, and run"

Json = Mapping[str, Any]


class Listener(Protocol):
    """What a board needs of a `Monitor`."""

    def begin(self, setup: Setup) -> None: ...

    def forces(self, force_n: Mapping[Side, Floats], aligned_mm: Mapping[Side, Floats]) -> None: ...

    def step(self, step: Mapping[Any, Any]) -> None: ...

    def bands(self, bands_deg: Sequence[Sequence[float] | None]) -> None: ...

    def target(self, band: Band | None, *, feedback: bool = True) -> None: ...

    def health(self, health: Health) -> None: ...


class BoardSource:
    """Raises `SolekitError` at once if there is no board to follow. Later, it waits for one."""

    def __init__(
        self, port: Port, monitor: Listener, on_clock: Callable[[float], object] = float
    ) -> None:
        """`on_clock` hears the board's time, in seconds, with each status."""
        self._port, self._monitor, self._on_clock = port, monitor, on_clock
        self._band: bytes | None = None  # as the view last set it
        self._band_is_due = Event()
        self._description: Json = {}
        self._attached = False
        with ExitStack() as opened:
            self._board = opened.enter_context(connect(port))
            self._whereabouts = Whereabouts(self._board.port)
            self._begin(self._board.status())
            self._opened = opened.pop_all()

    def require_fit_for(self, band: Band) -> None:
        if not self._attached:
            raise SolekitError("The board is not connected, so its band stays as it was.")
        if self._status["state"] != "ready":
            raise SolekitError(f"The board is not calibrated. {_END_AND_RUN} `solekit calibrate`.")
        if band.relative and "relative" not in self._status:
            raise SolekitError(f"This firmware keeps no baseline. {_END_AND_RUN} `solekit flash`.")

    def set_band(self, band: Band) -> None:
        self.require_fit_for(band)
        self._band = struct.pack("<2fB", band.low_deg, band.high_deg, band.relative)
        self._band_is_due.set()

    def follow(self, stop: Event) -> None:
        while not stop.is_set():
            with suppress(SolekitError):
                if not self._attached:
                    self._board = self._opened.enter_context(connect(self._present_port()))
                while not stop.is_set():
                    if not self._attached:
                        self._begin(_status_of(self._board))
                    # A board that is not calibrated has no forces. Its readings show it is there.
                    ready = self._status["state"] == "ready"
                    watched = messages.FORCES if ready else messages.READINGS
                    with closing(watch(self._board, watched)) as arriving:
                        self._stream(arriving, stop)
                    self._attached = False
            self.close()
            if not stop.is_set():
                self._monitor.health(Health("lost", [_LOST]))
                stop.wait(_RETRY_EVERY_S)

    def close(self) -> None:
        self._attached = False
        self._opened.close()

    def _present_port(self) -> Port:
        if isinstance(self._port, Board):
            return self._port
        if not (port := self._whereabouts.find()) and self._port:
            raise SolekitError(_LOST)
        return port  # None, where no port was named, takes any other board that is attached

    def _begin(self, status: Json) -> None:
        if status["state"] == "replay_only":
            raise SolekitError("The board has no sensors. Run `solekit flash --profile FILE`.")
        description = _description_of(self._board)
        if description != self._description:
            self._band = None
        elif self._band:  # a restart forgets it
            self._band_is_due.set()
        self._description = description
        self._layout = Layout.from_json(description["layout"])
        self._sides: list[Side] = [SIDES[side] for side in description["sides"]]
        setup = Setup(
            source=self._board.port,
            runner=description["runner"] or "",
            phase=description["phase"] or "",
            layouts=dict.fromkeys(self._sides, self._layout),
            origin="simulated" if description["virtual"] else "recorded",
            model=description["strike"]["hash"],
            caveat=description["strike"]["caveat"],
        )
        self._monitor.begin(setup)
        self._show_status(status)
        self._attached = True

    def _stream(self, arriving: Iterable[tuple[int, bytes]], stop: Event) -> None:
        """Pass on the board's frames, until `stop` is set or the board has started anew.

        It leaves only on the answer to a last HELLO, so that no step is still on its way.
        """
        board, leaving = self._board, False
        status_due = time.monotonic() + _STATUS_EVERY_S
        deadline = time.monotonic() + _LONGEST_WITHOUT_STATUS_S
        for kind, payload in arriving:
            if time.monotonic() > deadline:
                raise board.frames.silence()
            if kind == messages.RUN_STEP:
                (step,) = run_steps(
                    payload,
                    self._description["strike"]["period_us"],
                    self._description.get("log_version", 1),
                ).to_dict("records")
                self._monitor.step(step)
            elif kind == messages.FORCES:
                self._show_forces(payload)
            elif kind == messages.STATUS:
                status = json.loads(payload)
                if status.get("time_ms", -1) < self._status["time_ms"]:
                    return
                self._show_status(status)
                deadline = time.monotonic() + _LONGEST_WITHOUT_STATUS_S
                if leaving:
                    return
            if self._band and self._band_is_due.is_set():
                self._band_is_due.clear()
                board.frames.send(messages.SET_BAND, self._band)
            if time.monotonic() >= status_due or (stop.is_set() and not leaving):
                status_due, leaving = time.monotonic() + _STATUS_EVERY_S, stop.is_set()
                board.frames.send(messages.HELLO)

    def _show_forces(self, payload: bytes) -> None:
        feet, cells = len(self._sides), len(self._layout.cells)
        frame = np.dtype(
            [("ms", "<u4"), ("force", "<u2", (feet, cells)), ("cop", "<f4", (feet, 2))]
        )
        (sample,) = np.frombuffer(payload, frame)
        aligned = zip(self._sides, sample["cop"], strict=True)
        self._monitor.forces(
            dict(zip(self._sides, forces_n(sample["force"]), strict=True)),
            {side: cop_mm for side, cop_mm in aligned if not np.isnan(cop_mm[0])},
        )

    def _show_status(self, status: Json) -> None:
        self._status = status
        self._on_clock(status["time_ms"] / 1000)
        faulty: dict[Side, list[str]] = {side: [] for side in self._sides}
        for index in status.get("faulty_cells", []):
            foot, cell = divmod(index, len(self._layout.cells))
            faulty[self._sides[foot]].append(self._layout.cells[cell])
        problems = [
            f"Cut, shorted or saturated under the {side} foot: {', '.join(cells)}."
            for side, cells in faulty.items()
            if cells
        ]
        problems += [
            f"The {SIDES[imu['side']]} IMU does not answer, so that foot's angles are by pressure."
            for imu in status.get("imus", [])
            if not imu["chip"] and status["time_ms"] > _IMU_FOUND_WITHIN_MS
        ]
        if status.get("foreign_baseline") and status["relative"]:
            problems.append(
                "The baseline was taken with another model or sensor, so there is no band. "
                f"{_END_AND_RUN} `solekit start --new-baseline`."
            )
        details = [
            f"{self._description['rate_hz']} Hz",
            f"{status['gaps']:,} gaps",
            f"{status['overruns']:,} overruns",
            f"{self._board.frames.lost:,} frames lost",
        ]
        if status["state"] != "ready":
            problems.append(f"The board is not calibrated. {_END_AND_RUN} `solekit calibrate`.")
        else:
            details.append(f"{status['log_minutes_left']:,} min of log left")
            if status["log_minutes_left"] < _LOW_LOG_MINUTES:
                state = "full" if status["log_full"] else "nearly full"
                problems.append(
                    f"The board's log is {state}. {_END_AND_RUN} `solekit download --erase`."
                )
        self._monitor.bands(status.get("bands_deg", [None, None]))
        self._monitor.target(_band_in(status), feedback=status.get("cueing", True))
        self._monitor.health(Health("live", problems, details, faulty))


def _band_in(status: Json) -> Band | None:
    if "band_deg" not in status:
        return None
    low_deg, high_deg = (round(end_deg, 4) for end_deg in status["band_deg"])  # from float32
    return Band(low_deg, high_deg, status["relative"])


def _status_of(board: Board) -> Json:
    """Unlike `Board.status`, this never restarts a board that is slow to answer."""
    if not (status := board.greet()):
        raise board.frames.silence()
    return status


def _description_of(board: Board) -> Json:
    board.frames.send(messages.DESCRIBE)
    with suppress(SilentBoardError):
        return json.loads(board.frames.expect(messages.DESCRIPTION))
    board.frames.send(messages.DESCRIBE)  # the link drops frames for which it has no room
    return json.loads(board.frames.expect(messages.DESCRIPTION))
