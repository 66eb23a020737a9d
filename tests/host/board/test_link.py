"""The host's end of the link, on lines that misbehave."""

from contextlib import suppress
from types import SimpleNamespace

import pytest
import serial

from solekit.board import finding, watching
from solekit.board.connection import Board
from solekit.board.finding import Whereabouts
from solekit.board.link import repl
from solekit.board.link.stream import SilentBoardError
from solekit.board.ports import connect, new_virtual_board
from solekit.errors import SolekitError
from solekit_device import messages
from solekit_device.framing import Encoder


class Babbler:
    """A byte stream that sends one kind of frame for ever, whatever it is told."""

    name = "babbler"

    def __init__(self, kind, payload):
        self._encoder, self._frame = Encoder(), (kind, payload)

    def read(self):
        return self._encoder.encode(*self._frame)

    def write(self, data):
        pass


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(repl, "ENTERING_TIMEOUTS_S", (0.05,))
    monkeypatch.setattr("solekit.board.connection._GREETING_TIMEOUT_S", 0.05)
    monkeypatch.setattr(watching, "_SPARE_S", 0.05)


def test_a_board_that_never_stops_talking_holds_nothing_up(hasty, monkeypatch):
    with pytest.raises(SilentBoardError, match="No MicroPython answers"):
        Board(Babbler(messages.STATUS, b'{"token": ""}')).status()
    board = Board(Babbler(messages.RUN_STEP, bytes(22)))
    monkeypatch.setattr(board, "status", lambda: {"time_ms": 0})
    with pytest.raises(SilentBoardError, match="stopped answering"):
        list(watching.fresh_readings(board, 0.01))


def test_code_that_prints_for_ever_meets_the_deadline(blank, monkeypatch):
    with connect(blank.port) as board:
        board.repl.enter()
        monkeypatch.setattr(repl, "COMMAND_TIMEOUT_S", 0.3)
        with pytest.raises(SilentBoardError, match="stopped answering"):
            board.repl.run("import time\nwhile True: print(1); time.sleep_ms(10)")
        monkeypatch.undo()
        assert board.repl.evaluate("6 * 7") == 42


@pytest.mark.parametrize("flashed", [False, True])
def test_a_restart_during_a_command_is_seen_at_once(flashed, request):
    """The port stays open through a reset, as that of a board with a serial bridge does."""
    port = request.getfixturevalue("wearer" if flashed else "blank").port
    with connect(port) as board:
        with pytest.raises(SilentBoardError, match="restarted"):
            board.repl.run("machine.reset()")
        assert board.repl.evaluate("6 * 7") == 42


def test_a_large_file_may_take_longer_to_hash_than_a_silence_lasts(blank, monkeypatch):
    slow_hash = """
import time
class Slow:
    def __init__(self): self.real = real()
    def update(self, data): time.sleep_ms(4); self.real.update(data)
    def digest(self): return self.real.digest()
class hashlib: sha256 = Slow
"""
    with connect(blank.port) as board:
        board.repl.run("with open('/big', 'wb') as f:\n for _ in range(300): f.write(bytes(1024))")
        board.repl.run(f"real = hashlib.sha256{slow_hash}")
        monkeypatch.setattr(repl, "SILENCE_S", 1.0)
        monkeypatch.setattr(repl, "COMMAND_TIMEOUT_S", 1.0)
        board.repl.run(f"erase('/big', {repl.sha256(bytes(300 * 1024))!r})", reads_bytes=300 * 1024)
        assert board.repl.read_file("/big") is None


def test_a_full_disk_is_named(tmp_path):
    (tmp_path / "flash.bin").write_bytes(b"\xff" * 32 * 1024)
    with (
        new_virtual_board(tmp_path) as virtual,
        connect(virtual.port) as board,
        pytest.raises(SolekitError, match="disk is full"),
    ):
        board.repl.write_file("/big", bytes(40_000))


def test_closing_asks_nothing_of_a_port_that_windows_refuses(blank, monkeypatch):
    """As in pyserial's serialwin32.py, where every port is exclusive."""

    def set_exclusive(port, exclusive):
        if exclusive is not None and not exclusive:
            raise ValueError("win32 only supports exclusive access")
        port._exclusive = exclusive

    monkeypatch.setattr(serial.Serial, "exclusive", property(None, set_exclusive), raising=False)
    monkeypatch.setattr("solekit.board.link.stream.os", SimpleNamespace(name="nt"))
    for _ in range(2):
        with connect(blank.port) as board:
            assert board.repl.evaluate("6 * 7") == 42


def test_the_port_of_an_unplugged_board_is_let_go(blank):
    with suppress(SilentBoardError), connect(blank.port) as board:
        port = board._stream._serial
        blank.unplug()
        board.repl.evaluate("6 * 7")
    assert not port.is_open


def test_a_board_is_found_again_under_another_name_and_never_mistaken(monkeypatch):
    def attach(**serial_numbers):
        ports = [
            SimpleNamespace(device=device, vid=0x2E8A, pid=5, serial_number=number)
            for device, number in serial_numbers.items()
        ]
        monkeypatch.setattr(finding, "comports", lambda: ports)

    attach(COM3="A", COM4="B")
    whereabouts = Whereabouts("COM3")
    attach(COM3="B")
    assert whereabouts.find() is None
    attach(COM3="B", COM7="A")
    assert whereabouts.find() == "COM7"

    attach(COM3=None, COM4=None)  # cheap bridges have no serial number
    whereabouts = Whereabouts("COM3")
    attach(COM4=None)
    assert whereabouts.find() is None
    attach(COM4=None, COM5=None)
    assert whereabouts.find() == "COM5"
