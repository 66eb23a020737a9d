"""Carries bytes between the host's port and MicroPython, and makes the pair act like a board.

The Unix port differs from a board in three ways that a host would notice. It exits instead of
rebooting. It cannot come up in the raw REPL. And it ignores Ctrl-C while raw-REPL code runs.
"""

import os
import select
from collections.abc import Callable
from contextlib import suppress

from solekit_sim.board.processor import Processor

_RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n"
_FRIENDLY_BANNER = b'Type "help()" for more information.'
_RESET_REQUEST = b"MPY: hard reset\r\n"  # printed by the simulated hardware
_CTRL_A, _CTRL_C = b"\x01", b"\x03"
_CHUNK_BYTES = 4096


class Relay:
    """`cable` sees every chunk that passes, either way, and returns what arrives of it."""

    def __init__(self, port: int, processor: Processor) -> None:
        self.cable: Callable[[bytes], bytes] = bytes
        self._port = port
        self._processor = processor
        self._to_board = self._to_host = b""
        self._recent = b""  # the end of the board's output, in which banners are sought
        self._in_raw_repl = False
        self._reentering_raw_repl = False

    def step(self, wake: int) -> bool:
        """Wait for something to carry, and carry it. False when `wake` is readable instead.

        A side is not read while its last bytes are undelivered, so a host that stops reading
        stalls the board's output, as it does over USB.
        """
        terminal, halted = self._processor.terminal, self._processor.halted
        readers = [wake] if self._to_host else [wake, terminal, halted]
        readers += [] if self._to_board else [self._port]
        writers = [terminal] * bool(self._to_board) + [self._port] * bool(self._to_host)
        readable, writable, _ = select.select(readers, writers, [])
        if wake in readable:
            return False

        if terminal in writable:
            self._to_board = _write_some(terminal, self._to_board)
        if self._port in writable:
            self._to_host = _write_some(self._port, self._to_host)
        if self._port in readable:
            self._take_from_host(self.cable(os.read(self._port, _CHUNK_BYTES)))
        if terminal in readable:
            self._take_from_board(os.read(terminal, _CHUNK_BYTES))
        elif halted in readable and not select.select([terminal], [], [], 0)[0]:  # nor last words
            self._soft_reboot()
        return True

    def power_cycle(self) -> None:
        self._recent = self._to_board = b""
        self._in_raw_repl = self._reentering_raw_repl = False
        self._processor.restart(run_main=True)

    def _take_from_host(self, data: bytes) -> None:
        running_raw_code = self._in_raw_repl and not self._recent.endswith(b">")
        running_raw_code &= not self._reentering_raw_repl
        if _CTRL_C in data and (running_raw_code or self._processor.is_running_a_program()):
            self._processor.interrupt()
            data = data.replace(_CTRL_C, b"")
        self._to_board = data

    def _take_from_board(self, data: bytes) -> None:
        seen = self._recent + data
        self._recent = seen[-len(_FRIENDLY_BANNER) :]
        raw_at, friendly_at = seen.rfind(_RAW_BANNER), seen.rfind(_FRIENDLY_BANNER)
        if self._reentering_raw_repl:
            self._reentering_raw_repl = raw_at < 0
            self._to_host += seen[raw_at:] if raw_at >= 0 else b""
            return

        self._to_host += self.cable(data)
        if raw_at != friendly_at:
            self._in_raw_repl = raw_at > friendly_at
        if _RESET_REQUEST in seen:
            self.power_cycle()

    def _soft_reboot(self) -> None:
        interrupted = self._processor.was_interrupted()
        self._processor.restart(run_main=not (self._in_raw_repl or interrupted))
        self._recent = b""
        if not interrupted:
            self._to_host += b"MPY: soft reboot\r\n"
        if self._in_raw_repl:
            self._to_board = _CTRL_A + self._to_board
            self._reentering_raw_repl = True


def _write_some(descriptor: int, data: bytes) -> bytes:
    """Write what fits, and return the rest."""
    with suppress(BlockingIOError):
        return data[os.write(descriptor, data) :]
    return data
