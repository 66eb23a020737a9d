"""The firmware as pytest-embedded's `dut` sees it, on the bare serial line."""

import json

from solekit_device import messages
from solekit_device.framing import Decoder, Encoder


def next_status(dut):
    while True:
        line = dut.expect(rb"~[\w+/=]+\r?\n", timeout=15).group(0)
        for kind, payload in Decoder().feed(line):
            if kind == messages.STATUS:
                return json.loads(payload)


def test_the_firmware_answers_after_noise(flashed_board, dut):
    dut.write(b"\xff\xfe~junk\n" + Encoder().encode(messages.HELLO, b"me"))
    assert any(next_status(dut)["token"] == "me" for _ in range(2))


def test_ctrl_c_always_gives_a_prompt_and_a_reboot_starts_it_again(flashed_board, dut):
    dut.write(b"\x03")
    dut.expect_exact(">>> ")
    dut.write(b"print(6 * 7)\r")
    dut.expect(r"42\r?\n")
    dut.serial.proc.write(b"\x04")
    dut.expect_exact("soft reboot")
    assert next_status(dut)["state"] in {"ready", "uncalibrated", "replay_only"}
