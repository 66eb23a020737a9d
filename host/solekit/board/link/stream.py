"""Bytes to and from a board. Another transport, such as a radio, needs only another stream."""

import os
from contextlib import suppress
from typing import Any, Protocol

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from solekit.errors import SolekitError

_READ_TIMEOUT_S = 0.05
_WRITE_TIMEOUT_S = 10.0


class SilentBoardError(SolekitError):
    """The board did not answer as it should."""


class ByteStream(Protocol):
    """`read` and `write` raise `SilentBoardError` if the connection is lost."""

    name: str

    def read(self) -> bytes:
        """Whatever has arrived. If nothing has, it waits for a moment only."""
        ...

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


def silence(stream: ByteStream, what_happened: str = "stopped answering") -> SilentBoardError:
    return SilentBoardError(
        f"The board on {stream.name} {what_happened}.", "Check the cable, and try again."
    )


class SerialStream:
    """Opened through mpremote, which knows how to do so without resetting an ESP32."""

    def __init__(self, device: str, name: str) -> None:
        """Raises `OSError` if the port cannot be opened."""
        self.name = name
        try:
            self._transport = SerialTransport(device, timeout=_READ_TIMEOUT_S)
        except (TransportError, ValueError) as error:
            raise OSError(str(error)) from None
        self._serial: Any = self._transport.serial
        self._serial.write_timeout = _WRITE_TIMEOUT_S

    def read(self) -> bytes:
        try:
            return self._serial.read(self._serial.in_waiting or 1)
        except OSError as error:
            raise silence(self) from error

    def write(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except OSError as error:
            raise silence(self) from error

    def close(self) -> None:
        """Always let go of the port, or an unplugged board would return under another name."""
        try:
            with suppress(OSError):
                if os.name == "posix":  # a child being started may share the lock for a moment
                    self._serial.exclusive = False
                self._transport.close()
        finally:
            self._serial.close()
