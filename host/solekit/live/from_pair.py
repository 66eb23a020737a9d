"""Following two boards, one on each shoe, as if they were one."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from threading import Event, Lock
from typing import Any

from solekit.board.pairs import require_pair
from solekit.board.ports import Port
from solekit.errors import SolekitError
from solekit.live.from_board import BoardSource
from solekit.live.monitor import Health, Monitor, Setup
from solekit.recordings import SIDES, Floats, Side
from solekit.runs.band import Band

_CLOCK_READINGS = 30  # one a second: enough for a quick one, and too few for the clocks to drift


class PairSource:
    """While one board is away, the other's foot goes on."""

    def __init__(self, ports: Sequence[Port], monitor: Monitor) -> None:
        self._sources: list[BoardSource] = []
        pair = _Pair(monitor)
        with ExitStack() as opened:
            for port, shoe in zip(ports, pair.shoes, strict=True):
                self._sources.append(BoardSource(port, shoe, on_clock=shoe.note_clock))
                opened.callback(self._sources[-1].close)
            self._opened = opened.pop_all()

    def set_band(self, band: Band) -> None:
        for source in self._sources:
            source.require_fit_for(band)
        for source in self._sources:
            source.set_band(band)

    def follow(self, stop: Event) -> None:
        with ThreadPoolExecutor(len(self._sources)) as pool:
            following = [pool.submit(source.follow, stop) for source in self._sources]
            for each in following:
                each.add_done_callback(lambda _: stop.set())  # if one fails, both end
        for each in following:
            each.result()

    def close(self) -> None:
        self._opened.close()


class _Pair:
    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.lock = monitor, Lock()
        self.shoes = (_Shoe(self), _Shoe(self))
        self.force_n: dict[Side, Floats] = {}
        self.aligned_mm: dict[Side, Floats] = {}
        self.bands_deg: list[Sequence[float] | None] = [None, None]
        self.has_begun = False


class _Shoe:
    """Takes a `Monitor`'s place for one board, and passes on its news with the other's."""

    def __init__(self, pair: _Pair) -> None:
        self._pair = pair
        self._setup: Setup | None = None
        self._health = Health("live")
        self._target: tuple[Band | None, bool] | None = None
        self._starts_s: deque[float] = deque(maxlen=_CLOCK_READINGS)

    @property
    def _other(self) -> "_Shoe":
        return next(shoe for shoe in self._pair.shoes if shoe is not self)

    @property
    def _side(self) -> Side:
        assert self._setup
        return next(iter(self._setup.layouts))

    def note_clock(self, time_s: float) -> None:
        """When the board started, on this computer's clock. The link can only make that late."""
        with self._pair.lock:
            self._starts_s.append(time.monotonic() - time_s)

    def begin(self, setup: Setup) -> None:
        with self._pair.lock:
            if other := self._other._setup:
                _require_one_run(other, setup)
                layouts = dict(sorted({**other.layouts, **setup.layouts}.items()))
                source = " and ".join(sorted([other.source, setup.source]))
                self._pair.monitor.begin(replace(setup, source=source, layouts=layouts))
                self._pair.has_begun = True
            self._setup = setup
            self._starts_s.clear()

    def forces(self, force_n: Mapping[Side, Floats], aligned_mm: Mapping[Side, Floats]) -> None:
        with (pair := self._pair).lock:
            pair.force_n |= force_n
            pair.aligned_mm.pop(self._side, None)
            pair.aligned_mm |= aligned_mm
            if self._side == "left" or self._other._health.link == "lost":  # one frame for both
                pair.monitor.forces(pair.force_n, pair.aligned_mm)

    def step(self, step: Mapping[Any, Any]) -> None:
        """Its time counts from the start of the board that was switched on first."""
        with self._pair.lock:
            starts_s = [min(shoe._starts_s) for shoe in self._pair.shoes if shoe._starts_s]
            time_s = step["contact_time_s"] + min(self._starts_s) - min(starts_s)
            self._pair.monitor.step({**step, "contact_time_s": round(time_s, 4)})

    def bands(self, bands_deg: Sequence[Sequence[float] | None]) -> None:
        with (pair := self._pair).lock:
            pair.bands_deg[SIDES.index(self._side)] = bands_deg[SIDES.index(self._side)]
            pair.monitor.bands(pair.bands_deg)

    def target(self, band: Band | None, *, feedback: bool = True) -> None:
        with self._pair.lock:
            self._target = (band, feedback)
            others_band, others_feedback = self._other._target or self._target
            shared = band if band == others_band else None
            self._pair.monitor.target(shared, feedback=feedback and others_feedback)

    def health(self, health: Health) -> None:
        with (pair := self._pair).lock:
            self._health = health
            if health.link == "lost" and self._side in pair.force_n:
                pair.force_n[self._side] = pair.force_n[self._side] * float("nan")
            if pair.has_begun:
                pair.monitor.health(_joined({shoe._side: shoe._health for shoe in pair.shoes}))


def _require_one_run(first: Setup, second: Setup) -> None:
    require_pair([first.source, second.source], [list(first.layouts), list(second.layouts)])
    for label in ("runner", "phase", "model", "origin"):
        if (ours := getattr(first, label)) != (theirs := getattr(second, label)):
            raise SolekitError(
                f"The boards differ in their {label}: {first.source} has '{ours}', and "
                f"{second.source} '{theirs}'.",
                "Flash, calibrate and start them together, or name one with `port`.",
            )


def _joined(feet: Mapping[Side, Health]) -> Health:
    own = sorted(feet.items())
    return Health(
        "live" if any(health.link == "live" for _, health in own) else "lost",
        [f"{side.title()}: {problem}" for side, health in own for problem in health.problems],
        [f"{side}: {', '.join(health.details)}" for side, health in own if health.details],
        {side: cells for _, health in own for side, cells in health.faulty_cells.items()},
    )
