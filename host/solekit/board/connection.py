"""An open MicroPython board: its raw REPL, or the firmware's frames."""

import base64
import errno
import hashlib
import io
import json
import re
import secrets
import struct
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from importlib.resources import files
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from solekit.errors import SolekitError
from solekit_device import messages
from solekit_device.framing import MAX_FRAME_BYTES, Decoder, Encoder

ACTIVE_PATH = "/solekit/active"  # names the slot that runs

VIRTUAL_PORT = "sim"
INSTALL_HELP = (
    "Install MicroPython 1.26 or later from https://micropython.org/download/: on a Pico, hold "
    "BOOTSEL while plugging it in, and copy the .uf2 file to its drive; on an ESP32, use esptool."
)
_CRASH = re.compile(rb"\n(\w+Error: [ -~]*)\r?\n")  # the last line of a traceback
_CHUNK_BYTES = 1024
_GREETINGS = 3
_READ_TIMEOUT_S = 0.05
_REPL_TIMEOUT_S = 2.0
_BOOT_TIMEOUT_S = 10.0


class SilentBoardError(SolekitError):
    """The board did not answer as it should."""


class BoardScriptError(SolekitError):
    """Code on the board raised an exception."""


class Board:
    """Made by `connect`. Files and code go through the raw REPL, which stops the firmware."""

    def __init__(self, transport: SerialTransport, port: str) -> None:
        self.port = port
        self._transport = transport
        self._serial: Any = transport.serial  # pyserial's, whose attributes mpremote hides
        self._serial.write_timeout = _BOOT_TIMEOUT_S
        self._encoder, self.decoder = Encoder(), Decoder()
        self._arrived: deque[tuple[int, bytes]] = deque()
        self._recent, self._crash = b"", ""

    def reset(self) -> None:
        """Stop whatever runs, and start an empty interpreter that has `maintenance` loaded."""
        for attempts_left in (2, 1, 0):
            try:
                with self._guarded(), redirect_stdout(io.StringIO()):
                    self._serial.timeout = _READ_TIMEOUT_S  # it gives up only between reads
                    self._transport.enter_raw_repl(timeout_overall=3)
                    self._serial.timeout = _REPL_TIMEOUT_S
                break
            except SilentBoardError:
                if not attempts_left:
                    raise SilentBoardError(
                        f"No MicroPython answers on {self.port}. Unplug the board and plug it in "
                        f"again. If it is new: {INSTALL_HELP}"
                    ) from None
        self.run((files("solekit_device") / "maintenance.py").read_text("utf-8"))

    def run(self, code: str) -> None:
        with self._repl() as transport:
            transport.exec(code)

    def evaluate(self, expression: str) -> Any:
        """The value of an expression on the board, by way of JSON."""
        with self._repl() as transport:
            return json.loads(transport.exec(f"print(json.dumps({expression}))"))

    def read_file(self, path: str) -> bytes | None:
        """A file's content, proven by its hash, or None if there is no such file."""
        if not (found := self.evaluate(f"describe({path!r})")):
            return None
        size, expected = found
        with self._repl() as transport:  # mpremote's own reading takes one byte at a time
            transport.exec_raw_no_follow(f"dump({path!r})")
            text = bytearray()
            while (left := 4 * -(-size // 3) - len(text)) and (
                chunk := self._serial.read(min(left, _CHUNK_BYTES))
            ):
                text += chunk
            transport.follow(_REPL_TIMEOUT_S)
            content = base64.b64decode(text)
        if sha256(content) != expected:
            raise SilentBoardError(f"{path} arrived damaged. Check the cable, and try again.")
        return content

    def write_file(self, path: str, content: bytes, *, same_as: str | None = None) -> None:
        """Write a file, and prove it. `same_as` is a copy that the board already has."""
        self.run(f"make_folder({path.rpartition('/')[0]!r})")
        if same_as:
            self.run(f"copy({same_as!r}, {path!r})")
        else:
            with self._repl() as transport:
                transport.fs_writefile(path, content, chunk_size=_CHUNK_BYTES)
        self.run(f"prove({path!r}, {sha256(content)!r})")

    def replace_file(self, path: str, content: bytes) -> None:
        """Write a file wholly or not at all, even if the power fails.

        It is staged in its own folder. A rename within a small folder is one littlefs commit;
        one between folders is two, and a cut around those has lost a whole folder in our tests.
        """
        self.write_file(f"{path}.new", content)
        self.run(f"os.rename({f'{path}.new'!r}, {path!r})")

    def start(self) -> dict[str, Any]:
        """Reboot into the firmware, and return its status."""
        if not self.evaluate(f"describe({ACTIVE_PATH!r})"):
            raise not_flashed(self)
        self.leave()
        return json.loads(self.expect(messages.STATUS, timeout_s=_BOOT_TIMEOUT_S))

    def leave(self) -> None:
        """If it is in the raw REPL, reboot it into whatever it runs at power-on."""
        if self._transport.in_raw_repl:
            with self._guarded():
                self._transport.exit_raw_repl()
                self._serial.write(b"\x04")
            self.decoder = Decoder()
            self._arrived.clear()

    def status(self) -> dict[str, Any]:
        """The status of the firmware, which is restarted only if it does not answer."""
        token = secrets.token_hex(2)  # the port's buffers may hold old answers
        for _ in range(0 if self._transport.in_raw_repl else _GREETINGS):
            self.send(messages.HELLO, token.encode())
            with suppress(SilentBoardError):
                while status := json.loads(self.expect(messages.STATUS, timeout_s=1)):
                    if status.get("token") == token:
                        return status
        return self.start()

    def send(self, kind: int, payload: bytes = b"", *, padded: bool = False) -> None:
        frame = self._encoder.encode(kind, payload)
        with self._guarded():
            self._serial.write(frame.rjust(MAX_FRAME_BYTES if padded else 0))

    def receive(self, timeout_s: float) -> tuple[int, bytes] | None:
        """The next frame's kind and payload, or None if none comes in time."""
        deadline = time.monotonic() + timeout_s
        with self._guarded():
            if self._serial.timeout != _READ_TIMEOUT_S:
                self._serial.timeout = _READ_TIMEOUT_S
            while not self._arrived and time.monotonic() < deadline:
                data = self._serial.read(self._serial.in_waiting or 1)
                self._arrived += self.decoder.feed(data)
                self._recent = (self._recent + data)[-_CHUNK_BYTES:]
                if crash := _CRASH.search(self._recent):
                    self._crash = crash[1].decode()
        return self._arrived.popleft() if self._arrived else None

    def expect(self, kind: int, *, timeout_s: float = _REPL_TIMEOUT_S) -> bytes:
        """The payload of the next frame of this kind. Those before it are passed over."""
        deadline = time.monotonic() + timeout_s
        while frame := self.receive(deadline - time.monotonic()):
            if frame[0] == kind:
                return frame[1]
        raise self.silence()

    def silence(self) -> SilentBoardError:
        if self._crash:
            return SilentBoardError(
                f"The firmware on {self.port} stopped with {self._crash}. Flash it again, with a "
                "smaller model if it ran out of memory."
            )
        return SilentBoardError(
            f"The board on {self.port} stopped answering. Check the cable, and try again."
        )

    @contextmanager
    def _repl(self) -> Iterator[SerialTransport]:
        if not self._transport.in_raw_repl:
            self.reset()
        with self._guarded(), redirect_stdout(io.StringIO()):  # mpremote prints what upsets it
            yield self._transport

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except TransportExecError as error:
            cause = error.error_output.strip().rpartition("\n")[2]
            raise BoardScriptError(f"The board on {self.port} reports {cause}") from None
        except (TransportError, OSError, ValueError, struct.error) as error:
            self._transport.in_raw_repl = False
            if isinstance(error, OSError) and error.errno == errno.ENOSPC:
                raise SolekitError(
                    "The board's disk is full. Make room with `solekit download --erase`."
                ) from None
            raise self.silence() from error


def not_flashed(board: Board) -> SolekitError:
    fresh = " It is new each time: `solekit board` runs one that lasts." * (
        board.port == VIRTUAL_PORT
    )
    return SolekitError(f"The board on {board.port} lacks solekit. Run `solekit flash`.{fresh}")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
