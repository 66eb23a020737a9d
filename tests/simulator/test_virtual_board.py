"""The virtual board, as an unmodified mpremote finds it."""

import subprocess
import sys

import pytest
import serial

virtual = pytest.importorskip("solekit_sim.board.virtual", reason="it needs a pty")


@pytest.fixture
def board():
    with virtual.virtual_board() as running:
        yield running


def mpremote(board, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", board.port, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout


def read_until(port, ending):
    received = port.read_until(ending)
    assert received.endswith(ending), received
    return received


def test_mpremote_copies_and_lists_files_that_outlast_the_power(board, tmp_path):
    (tmp_path / "notes.txt").write_text("twelve bytes")
    mpremote(board, "cp", tmp_path / "notes.txt", ":")
    board.cut_power()
    assert mpremote(board, "ls").split() == ["ls", ":", "12", "notes.txt"]


def test_it_has_the_heap_and_disk_of_a_pico(board):
    script = "import gc, os; print(gc.mem_free(), os.statvfs('/')[0] * os.statvfs('/')[2])"
    heap_bytes, disk_bytes = map(int, mpremote(board, "exec", script).split())
    assert 150_000 < heap_bytes < 240_000
    assert disk_bytes == 1408 * 1024


def test_main_runs_after_a_reset_and_can_be_interrupted(board, tmp_path):
    (tmp_path / "main.py").write_text("print('running')\nwhile True: pass")
    mpremote(board, "cp", tmp_path / "main.py", ":")
    with serial.Serial(board.port, timeout=10) as port:
        port.write(b"\x02\x04")
        assert b"soft reboot" in read_until(port, b"running")
        port.write(b"\x03import machine; machine.reset()\r")
        assert b"KeyboardInterrupt" in read_until(port, b"running")
    assert mpremote(board, "eval", "6 * 7").strip() == "42"


def test_code_under_the_raw_repl_can_be_interrupted(board):
    with serial.Serial(board.port, timeout=10) as port:
        port.write(b"\x01print('busy')\nwhile True: pass\x04")
        read_until(port, b"busy")
        port.write(b"\x03")
        read_until(port, b"KeyboardInterrupt")


def test_the_flash_memory_lasts_in_a_folder(tmp_path):
    with virtual.virtual_board(tmp_path) as board:
        mpremote(board, "mkdir", "kept")
    with virtual.virtual_board(tmp_path) as board:
        assert "kept/" in mpremote(board, "ls")
