"""Where a real chip is less kind than its data sheet suggests."""

import shutil

import numpy as np
import pytest
import serial

from solekit.board import flashing
from solekit.board.doctor import doctor
from solekit.board.flashing import flash
from solekit.board.identity import identify
from solekit.board.ports import connect, new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.settings import Session
from solekit.board.starting import start
from solekit.board.virtual_runner import NAME, VirtualRunner
from solekit.errors import SolekitError
from solekit.formats import read_insole
from solekit.live.view import view_board
from solekit_codegen.toolchain import zig
from solekit_device import messages
from solekit_device.framing import Encoder
from solekit_device.wearable.cells import Cells
from tests.host.board.conftest import Wearer
from tests.host.board.models import shifted_starter
from tests.host.board.running import EVERY_STEP_CUED, cues_heard, run, whole_steps
from tests.host.live.watching import latest


@pytest.mark.parametrize("profile", ["pico-4", "esp32-s3"])
def test_a_cut_and_a_short_are_seen_though_the_adc_stops_short_of_its_rails(profile):
    profile = load_profile(profile)
    wiring, sensors = profile.wiring(), VirtualRunner(None, profile).sensors
    cell = {"scale_n": 600, "exponent": 1, "preload_n": 30, "preloaded": True, "bears_weight": True}
    cells = Cells(wiring, [{**cell, "rising": rising} for rising in sensors.rising])
    for now_ms, force_n in enumerate([300, -np.inf, 300, np.inf] * 50):
        levels = sensors.levels(np.full((1, 4), force_n), 100, np.random.default_rng(now_ms))[0]
        readings = (levels.astype(int) * wiring["supply_reading"] // 0xFFFF).tolist()
        cells.convert([0, now_ms, 0, *readings], 0, 1, [0, 0, 0], [0, 0, 0])
        assert [cells.are_sound(at, 1, now_ms, 0) for at in range(4)] == [force_n == 300] * 4


def test_ticks_that_are_made_up_after_a_flash_write_are_no_samples(wearer, recording, tmp_path):
    wearer.start(raw=True)
    _, log = run(wearer, whole_steps(wearer, recording))
    intervals_s = np.diff(log.samples.feet["left"].time_s)
    assert intervals_s.max() > 0.04
    assert intervals_s.min() >= 0.005
    raw = read_insole(next(tmp_path.glob(f"logs/{log.name}/recordings/*.csv")))
    assert raw.rate_hz == pytest.approx(100, abs=0.01)


@pytest.mark.parametrize("profile", ["pico-4", pytest.param("esp32-c3", marks=pytest.mark.full)])
def test_a_host_that_stops_reading_delays_no_cue(profile, recording, request):
    on_a_pico = profile == "pico-4"
    wearer = (
        request.getfixturevalue("wearer") if on_a_pico else request.getfixturevalue("wear")(profile)
    )
    wearer.start(**EVERY_STEP_CUED)
    force_n, encoder = whole_steps(wearer, recording), Encoder()
    buzzer = load_profile(profile).pins.buzzer
    wearer.rest(1)
    unhindered = cues_heard(wearer.play(force_n), buzzer)["time_s"]
    with serial.Serial(wearer.port) as deaf:
        # A Pico can tell that its buffer is full, so it also withstands a host that goes on asking.
        watch = [encoder.encode(messages.WATCH, bytes([messages.FORCES])) for _ in range(900)]
        deaf.write(b"".join(watch if on_a_pico else watch[:1]))
        wearer.rest(5)
        heard = cues_heard(wearer.play(force_n), buzzer)["time_s"]
    late_s = np.abs(heard.to_numpy()[:, None] - unhindered.to_numpy()).min(axis=1)
    assert len(heard) >= len(unhindered) - 1  # a write to the log costs one
    assert (late_s > 0.03).sum() <= 1
    status = wearer.status()
    assert status["frames_dropped"] > 0
    assert status["steps"] == 2 * 79


def test_the_longest_names_reach_the_live_view_and_a_file_name(wearer, recording, tmp_path):
    name = "𠮷" * 60
    with connect(wearer.port) as board:
        settings = board.repl.read_file("/solekit/settings.json").replace(
            NAME.encode(), name.encode()
        )
        board.repl.write_file("/solekit/settings.json", settings)
    start(Session(runner=name, phase=name), wearer.port)
    with view_board(wearer.port) as view:
        assert latest(view, "setup")["runner"] == name
    _, log = run(wearer, whole_steps(wearer, recording))
    assert set(log.steps["phase"]) == {name}


@pytest.mark.parametrize("program", [shutil.which("false"), "no-such-zig"])
def test_a_failure_of_zig_costs_only_the_native_module(wearer, monkeypatch, program):
    monkeypatch.setattr(zig, "find_zig", lambda: program)
    flashed = flash([shifted_starter(1)], wearer.port)
    assert flashed.bundle.manifest["backend"] == "python"
    assert "zig could not build" in flashed.fallback_reason


@pytest.mark.parametrize("port_vanishes", [False, True])
def test_one_power_cut_in_the_self_test_is_not_blamed_on_the_module(
    wearer, monkeypatch, port_vanishes
):
    def cut_once(board, *rest):
        monkeypatch.undo()
        if port_vanishes:
            raise KeyboardInterrupt  # the command ends there, and its mark stays on the board
        board.repl.run("machine.reset()")

    monkeypatch.setattr(flashing, "run_self_test", cut_once)
    if port_vanishes:
        with pytest.raises(KeyboardInterrupt):
            flash([], wearer.port)
    assert flash([], wearer.port).bundle.manifest["backend"] == "c"


def test_micropython_1_26_0_is_refused_on_an_s3_alone(blank):
    with connect(blank.port) as board:
        board.repl.run("found = identity() | {'version': (1, 26, 0)}\nidentity = lambda: found")
        assert identify(board).micropython == "1.26.0"
        board.repl.run("found['virtual_chip'] = 'esp32s3'")
        with pytest.raises(SolekitError, match=r"loses bytes.*1\.26\.1"):
            identify(board)


def test_the_fourth_analogue_pin_of_small_rp2040_boards(tmp_path):
    wires = "heel = { pin = %d }\nfore = { pin = %d }\n"
    (tmp_path / "xiao.toml").write_text(
        f'chip = "rp2040"\n[left]\n{wires % (26, 27)}[right]\n{wires % (28, 29)}'
    )
    assert load_profile(tmp_path / "xiao.toml").wiring()["cells"][3]["pin"] == 29


@pytest.mark.full
def test_both_slots_and_over_an_hour_of_log_fit_a_pico_w(tmp_path):
    (tmp_path / "flash.bin").write_bytes(b"\xff" * 848 * 1024)
    with new_virtual_board(tmp_path) as virtual:
        wearer = Wearer(virtual, VirtualRunner(virtual, load_profile("pico-4")), tmp_path)
        wearer.runner.put_on()
        flash([shifted_starter(1)], wearer.port)
        assert wearer.start() > 60


@pytest.mark.full
def test_doctor_knows_that_a_pico_2s_trigger_can_latch_high(wear):
    wearer = wear("pico2")
    assert not doctor(wearer.port, duration_s=0.2).notes
    wearer.play(np.zeros((10, 2)), trigger=np.ones(10))
    assert "8.2 kOhm" in doctor(wearer.port, duration_s=0.2).notes[0]
