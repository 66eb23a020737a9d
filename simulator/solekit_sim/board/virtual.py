"""A board that a host reaches through a serial port, like any other."""

import os
import tty
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Event, Thread

from solekit_sim.board import VirtualBoardError
from solekit_sim.board.interpreter import find_micropython
from solekit_sim.board.processor import Processor
from solekit_sim.board.relay import Relay
from solekit_sim.board.stage import Stage

FLASH_BYTES = 1408 * 1024  # the file system of a Pico; a folder's own flash.bin may have any size
_POWER_CUT_TIMEOUT_S = 30


class VirtualBoard:
    """Made by `virtual_board`. Open `port` with pyserial, mpremote or `solekit.board`.

    `stage` puts voltages on its pins, and tells what it did with its outputs.
    """

    def __init__(
        self, folder: Path, chip: str, micropython: Sequence[str], cleanup: ExitStack
    ) -> None:
        self.stage = Stage(folder)
        self._folder = folder
        relay_end, host_end = os.openpty()
        self._woken, self._wake = os.pipe()
        for descriptor in (host_end, self._woken, self._wake):
            cleanup.callback(os.close, descriptor)
        tty.setraw(host_end)
        os.set_blocking(relay_end, False)
        self.port = os.ttyname(host_end)

        processor = Processor(micropython, folder, chip)
        cleanup.callback(processor.close)
        self._relay, self._relay_end = Relay(relay_end, processor), relay_end
        self._power_cuts: SimpleQueue[Event] = SimpleQueue()
        thread = Thread(target=self._serve, daemon=True)
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(self.unplug)

    def cut_power(self) -> None:
        """Stop it wherever it is, and start it again. Its port stays open, as many ESP32s' do."""
        self._power_cuts.put(done := Event())
        os.write(self._wake, b"\0")
        if not done.wait(_POWER_CUT_TIMEOUT_S):
            raise VirtualBoardError("the virtual board is unplugged, so it has no power to cut.")

    def cut_power_after(self, flash_writes: int | None) -> None:
        """Cut the power halfway through a later write or erase. None takes that back."""
        fuse = self._folder / "fuse"
        if flash_writes is None:
            fuse.unlink(missing_ok=True)
        else:
            (staged := fuse.with_name("new")).write_text(f"{flash_writes:9d}")
            staged.replace(fuse)

    def writes_until_power_cut(self) -> int:
        """Counting the one that is cut. Zero once it has happened."""
        fuse = self._folder / "fuse"
        return 1 + int(fuse.read_text()) if fuse.exists() else 0

    def set_cable(self, cable: Callable[[bytes], bytes]) -> None:
        """Pass all traffic through `cable`, which may add noise to it or lose it."""
        self._relay.cable = cable

    def unplug(self) -> None:
        """Make the port vanish, for good."""
        os.write(self._wake, b"\0")

    def _serve(self) -> None:
        while True:
            while self._relay.step(self._woken):
                pass
            os.read(self._woken, 1)
            if self._power_cuts.empty():
                os.close(self._relay_end)
                return
            self._relay.power_cycle()
            self._power_cuts.get().set()


@contextmanager
def virtual_board(
    folder: Path | None = None, *, chip: str = "rp2040", micropython: Sequence[str] | None = None
) -> Iterator[VirtualBoard]:
    """Run a virtual board. Its flash memory lasts in `folder`, if one is given."""
    micropython = micropython or [str(find_micropython())]
    with ExitStack() as cleanup:
        folder = folder or Path(cleanup.enter_context(TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        flash = folder / "flash.bin"
        if not flash.exists():
            flash.write_bytes(b"\xff" * FLASH_BYTES)
        yield VirtualBoard(folder.resolve(), chip, micropython, cleanup)


def foreign_file(folder: Path) -> Path | None:
    """A file in `folder` that no board made, but whose name a board would take for its own."""
    flash, scenes = folder / "flash.bin", set(folder.glob("scene-*"))
    if not flash.exists():
        helpers = [folder / name for name in ("fuse", "next", "pins")]
        return min([*scenes, *filter(Path.exists, helpers)], default=None)
    with flash.open("rb") as file:
        superblocks = file.read(8192)
    if b"littlefs" not in superblocks and superblocks.strip(b"\xff"):  # nor erased
        return flash
    return min(scenes - set(folder.glob("scene-" + "[0-9]" * 8)), default=None)
