"""Code and files, through MicroPython's raw REPL. Entering it stops the firmware."""

import base64
import binascii
import hashlib
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from solekit.board.link.stream import ByteStream, SilentBoardError, silence
from solekit.errors import SolekitError
from solekit_device.framing import Decoder

INSTALL_HELP = (
    "Install MicroPython 1.26.1 or later from https://micropython.org/download/: on a Pico, hold "
    "BOOTSEL while plugging it in, and copy the .uf2 file to its drive; on an ESP32, use esptool."
)
ENTERING_TIMEOUTS_S = (3.0, 4.0, 6.0)  # an ESP32 may be booting, and miss the first Ctrl-C
SILENCE_S = 10.0
COMMAND_TIMEOUT_S = 60.0  # and more for a large file
_SLOWEST_BYTES_PER_S = 4_000  # half of what a serial line of 115,200 baud carries in base64
_UPLOAD_CHUNK_BYTES = 3072
_PROMPT_BANNER = b'Type "help()" for more information.'
_DISK_FULL = re.compile(r"OSError: (28|\[Errno 28\].*)")


class BoardScriptError(SolekitError):
    """Code on the board raised an exception."""


class Repl:
    """Any call enters the raw REPL if need be. `solekit_device.maintenance` is loaded there."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._line = _Line(stream)
        self._transport = _Transport(self._line)

    @property
    def is_entered(self) -> bool:
        return self._transport.in_raw_repl

    def enter(self) -> None:
        """Stop whatever runs, and start an empty interpreter."""
        self._transport.in_raw_repl = False
        for timeout_s in ENTERING_TIMEOUTS_S:
            with suppress(SilentBoardError):
                self._line.begin(timeout_s, must_not_restart=False)
                self._transport.enter_raw_repl()
                break
        else:
            raise SilentBoardError(
                f"No MicroPython answers on {self._stream.name}.",
                f"Unplug the board and plug it in again. If it is new: {INSTALL_HELP}",
            )
        self.run((files("solekit_device") / "maintenance.py").read_text("utf-8"))

    def leave(self) -> None:
        """Reboot into whatever the board runs at power-on."""
        self._transport.exit_raw_repl()
        self._stream.write(b"\x04")

    def run(self, code: str, *, reads_bytes: int = 0) -> bytes:
        """What the code prints. It gets more time if it `reads_bytes` of files."""
        with self._command(reads_bytes):
            return self._transport.exec(code)

    def evaluate(self, expression: str) -> Any:
        """The value of an expression on the board, by way of JSON."""
        try:
            return json.loads(self.run(f"print(json.dumps({expression}))"))
        except ValueError:
            raise silence(self._stream, "gave a garbled answer") from None

    def read_file(self, path: str) -> bytes | None:
        """A file's content, proven by its hash, or None if there is no such file."""
        if (size := self.evaluate(f"size_of({path!r})")) is None:
            return None
        with self._command(size):  # mpremote's own reading takes one byte at a time
            self._transport.exec_raw_no_follow(f"print(' ' + hash_of({path!r}, True))")
            text = self._line.read_until(b" ")
            expected, complaint = self._transport.follow(SILENCE_S)
            if complaint:
                raise TransportExecError(text, complaint.decode(errors="replace"))
        with suppress(binascii.Error):
            if sha256(content := base64.b64decode(text)).encode() == expected.strip():
                return content
        raise silence(self._stream, f"sent {path} damaged")

    def write_file(self, path: str, content: bytes, *, same_as: str | None = None) -> None:
        """Write a file, and prove it. `same_as` is a copy that the board already has."""
        self.run(f"make_folder({path.rpartition('/')[0]!r})")
        if same_as:
            self.run(f"copy({same_as!r}, {path!r})", reads_bytes=len(content))
        else:
            self.run(f"upload = open({path!r}, 'wb')")
            for at in range(0, len(content), _UPLOAD_CHUNK_BYTES):
                text = base64.b64encode(content[at : at + _UPLOAD_CHUNK_BYTES])
                self.run(f"upload.write(binascii.a2b_base64({text!r}))")
            self.run("upload.close()")
        self.run(f"prove({path!r}, {sha256(content)!r})", reads_bytes=len(content))

    def replace_file(self, path: str, content: bytes) -> None:
        """Write a file wholly or not at all, even if the power fails.

        It is staged in its own folder. A rename within a small folder is one littlefs commit;
        one between folders is two, and a cut around those has lost a whole folder in our tests.
        """
        self.write_file(f"{path}.new", content)
        self.run(f"os.rename({f'{path}.new'!r}, {path!r})")

    @contextmanager
    def _command(self, file_bytes: int) -> Iterator[None]:
        if not self.is_entered:
            self.enter()
        self._line.begin(COMMAND_TIMEOUT_S + file_bytes / _SLOWEST_BYTES_PER_S)
        try:
            yield
        except TransportExecError as error:
            cause = error.error_output.strip().rpartition("\n")[2]
            if _DISK_FULL.fullmatch(cause):
                raise SolekitError(
                    "The board's disk is full.", "Make room with `solekit download --erase`."
                ) from None
            raise BoardScriptError(f"The board on {self._stream.name} reports {cause}") from None
        except (SilentBoardError, TransportError, UnicodeError) as error:
            self._transport.in_raw_repl = False
            raise error if isinstance(error, SilentBoardError) else silence(self._stream) from None


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class _Line:
    """A byte stream in the shape of a serial port, whose reads fail once a deadline has passed.

    mpremote limits only the time between bytes: a board that kept talking would hold it for ever.
    """

    def __init__(self, stream: ByteStream) -> None:
        self.write = stream.write
        self._stream, self._unread = stream, bytearray()
        self.begin(0)

    def begin(self, timeout_s: float, *, must_not_restart: bool = True) -> None:
        self._deadline = time.monotonic() + timeout_s
        self._must_not_restart = must_not_restart
        self._decoder, self._recent = Decoder(), b""

    def inWaiting(self) -> int:  # noqa: N802 - pyserial's name
        return len(self._unread)

    def read(self, count: int) -> bytes:
        while len(self._unread) < count:
            self._receive()
        taken = bytes(self._unread[:count])
        del self._unread[:count]
        return taken

    def read_until(self, mark: bytes) -> bytes:
        """All before the `mark`, or before the end of the command's output if that comes first."""
        ending, searched = re.compile(re.escape(mark) + b"|\x04"), 0
        while not (found := ending.search(self._unread, searched)):
            searched = len(self._unread)
            self._receive()
        return self.read(found.start())

    def _receive(self) -> None:
        deadline, data = min(self._deadline, time.monotonic() + SILENCE_S), b""
        while not data:
            if time.monotonic() > deadline:
                raise silence(self._stream)
            data = self._stream.read()
        self._unread += data
        self._recent = self._recent[-len(_PROMPT_BANNER) :] + data
        if self._must_not_restart and (self._decoder.feed(data) or _PROMPT_BANNER in self._recent):
            raise silence(self._stream, "restarted")


class _Transport(SerialTransport):
    """mpremote's raw REPL, on a line that is already open."""

    def __init__(self, line: Any) -> None:
        self.serial = line
        self.in_raw_repl, self.use_raw_paste, self.mounted = False, True, False
        self.is_pty = True  # so that it lets each read wait, rather than poll every 10 ms
