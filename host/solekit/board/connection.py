"""An open MicroPython board, which is either in its raw REPL or running the firmware."""

import json
import secrets
from typing import Any

from solekit.board.link.frames import Frames
from solekit.board.link.repl import Repl
from solekit.board.link.stream import ByteStream
from solekit.errors import SolekitError
from solekit_device import messages

ACTIVE_PATH = "/solekit/active"  # names the slot that runs
VIRTUAL_PORT = "sim"

_GREETINGS = 3
_GREETING_TIMEOUT_S = 1.0
_BOOT_TIMEOUT_S = 15.0


class Board:
    """Made by `connect`. Using `repl` stops the firmware, and `frames` need it running."""

    def __init__(self, stream: ByteStream) -> None:
        self.port = stream.name
        self.repl, self.frames = Repl(stream), Frames(stream)
        self._stream = stream

    def start(self) -> dict[str, Any]:
        """Reboot into the firmware, and return its status."""
        if not self.repl.evaluate(f"size_of({ACTIVE_PATH!r})"):
            raise not_flashed(self)
        self.leave_repl()
        return json.loads(self.frames.expect(messages.STATUS, timeout_s=_BOOT_TIMEOUT_S))

    def leave_repl(self) -> None:
        """If it is in the raw REPL, reboot it into whatever it runs at power-on."""
        if self.repl.is_entered:
            self.repl.leave()
            self.frames = Frames(self._stream)

    def status(self) -> dict[str, Any]:
        """The status of the firmware, which is restarted only if it does not answer."""
        return (not self.repl.is_entered and self.greet()) or self.start()

    def greet(self) -> dict[str, Any] | None:
        """The status of a firmware that is running, or None if it gives none."""
        token = secrets.token_hex(2)  # the port's buffers may hold old answers
        for _ in range(_GREETINGS):
            self.frames.send(messages.HELLO, token.encode())
            for kind, payload in self.frames.during(_GREETING_TIMEOUT_S):
                if kind == messages.STATUS and (status := json.loads(payload))["token"] == token:
                    return status
        return None


def not_flashed(board: Board) -> SolekitError:
    remedy = "Run `solekit flash`."
    if board.port == VIRTUAL_PORT:
        remedy += " It is new each time: `solekit board` runs one that lasts."
    return SolekitError(f"The board on {board.port} lacks solekit.", remedy)
