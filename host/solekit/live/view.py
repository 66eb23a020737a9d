"""Starting and ending a live view."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Protocol

from solekit.errors import SolekitError
from solekit.formats import read_insole
from solekit.live.monitor import Monitor
from solekit.live.server import LiveServer
from solekit.recordings import InsoleRecording
from solekit.runs.band import Band
from solekit.strike import StrikeModel, load_model

if TYPE_CHECKING:
    from solekit.board.pairs import Ports

SPEEDS = (0.01, 1000)
_POLL_S = 0.1


class Source(Protocol):
    def set_band(self, band: Band) -> None: ...

    def follow(self, stop: Event) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class LiveView:
    url: str
    phone_urls: list[str]  # one for each of this computer's networks, the likeliest first
    monitor: Monitor  # its `feed` has the news, and `record` starts and ends a file
    set_band: Callable[[Band], None]
    _following: Future[None]

    def is_running(self) -> bool:
        return not self._following.done()

    def wait(self) -> None:
        """Until a replay without a loop ends, or else until Ctrl-C."""
        while self.is_running():
            wait([self._following], _POLL_S)  # on Windows, a long wait is deaf to Ctrl-C


def view_board(
    port: "Ports" = None,
    *,
    band: Band | None = None,
    folder: str | Path = ".",
    record: bool = False,
    http_port: int = 0,
    phone: bool = False,
) -> AbstractContextManager[LiveView]:
    """Serve the page for a running board or pair, for the length of a `with` block.

    Args:
        port: A port's name, an open board, "sim", a pair of those, or None for what is attached.
        band: Replaces the board's own, until its next start without this view.
        folder: Where recordings of the steps go.
        record: Start one at once.
        http_port: The page's port on this computer; by default any that is free.
        phone: Serve the local network too, to whoever has the secret in `phone_urls`.

    Returns:
        What the `with` enters. It gives the view, with its `url`.
    """
    from solekit.board.pairs import ports_of
    from solekit.live.from_board import BoardSource
    from solekit.live.from_pair import PairSource

    if band and band.baseline_steps != Band.baseline_steps:
        raise SolekitError(
            "A board keeps its own baseline, so `baseline_steps` is for a recording.",
            "Give it to `solekit start`.",
        )
    ports = ports_of(port)

    def follow(monitor: Monitor) -> Source:
        return PairSource(ports, monitor) if len(ports) == 2 else BoardSource(ports[0], monitor)

    return _view(follow, band, Path(folder), record, http_port, phone)


def view_recording(
    recording: InsoleRecording | str | Path,
    *,
    model: StrikeModel | str | Path | None = None,
    imu: bool = True,
    band: Band | None = None,
    speed: float = 1.0,
    loop: bool = True,
    folder: str | Path = ".",
    record: bool = False,
    http_port: int = 0,
    phone: bool = False,
) -> AbstractContextManager[LiveView]:
    """Serve the page for a recording, as if a board were measuring it.

    Args:
        recording: A recording, or its file.
        model: The model for its angles, or its file; by default the starter.
        imu: Whether the recording's IMU gives the angle wherever it can, in place of the model.
        band: The target band; by default around the runner's first steps.
        speed: As a multiple of real time.
        loop: Start again at the end.
        folder: Where recordings of the steps go.
        record: Start one at once.
        http_port: The page's port on this computer; by default any that is free.
        phone: Serve the local network too, to whoever has the secret in `phone_urls`.

    Returns:
        What the `with` enters. It gives the view, with its `url`.
    """
    from solekit.live.from_recording import ReplaySource

    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise SolekitError(f"The speed must be from {SPEEDS[0]} to {SPEEDS[1]}, not {speed:g}.")
    played = recording if isinstance(recording, InsoleRecording) else read_insole(recording)
    played = played if imu else played.without_imu()
    loaded = load_model(model) if isinstance(model, str | Path) else model

    def replay(monitor: Monitor) -> Source:
        start = band or Band()
        return ReplaySource(played, monitor, model=loaded, band=start, speed=speed, loop=loop)

    return _view(replay, None, Path(folder), record, http_port, phone)


@contextmanager
def _view(
    open_source: Callable[[Monitor], Source],
    band: Band | None,
    folder: Path,
    record: bool,
    http_port: int,
    phone: bool,
) -> Iterator[LiveView]:
    """It ends in reverse: the source stops, the file closes, the page hears the last news."""
    monitor, stop = Monitor(folder), Event()
    with ExitStack() as ending:
        source = open_source(monitor)
        ending.callback(source.close)
        server = ending.enter_context(LiveServer(http_port, monitor, source.set_band, phone=phone))
        Thread(target=server.serve_forever, args=[_POLL_S], daemon=True).start()
        ending.callback(server.shutdown)
        ending.callback(monitor.feed.close)
        ending.callback(monitor.record, on=False)
        if band:
            source.set_band(band)
        monitor.record(record)
        following = ending.enter_context(ThreadPoolExecutor(1)).submit(source.follow, stop)
        ending.callback(following.result)
        ending.callback(stop.set)
        yield LiveView(server.url, server.phone_urls, monitor, source.set_band, following)
