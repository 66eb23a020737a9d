import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from solekit.board import bundle
from solekit.board.finding import find_port
from solekit.board.flashing import flash
from solekit.board.identity import identify, installation_of
from solekit.board.parity import check
from solekit.board.ports import connect
from solekit.errors import SolekitError
from solekit.strike import starter_model
from tests.host.board.models import shifted_starter


def on_board(virtual, action):
    with connect(virtual.port) as board:
        return action(board)


def held_hash(board):
    return installation_of(board).manifest["models"]["strike"]["hash"]


def test_only_what_changed_is_uploaded_and_the_rest_is_kept(wearer):
    other = shifted_starter(5)
    assert flash([], wearer.port).uploaded_bytes == 0
    flashed = flash([other], wearer.port)
    changed = ("solekit_strike.mpy", "strike.model", "manifest.json")
    assert flashed.uploaded_bytes == sum(len(flashed.bundle.files[name]) for name in changed)
    assert (flashed.state, flashed.bundle.profile.name) == ("ready", "pico-4")
    assert flash([], wearer.port).bundle.models["strike"].hash == other.hash


def test_a_damaged_installation_can_be_flashed_anew(wearer):
    with connect(wearer.port) as board:
        board.repl.write_file(f"{installation_of(board).slot}/manifest.json", b"{")
    assert flash([], wearer.port, profile="pico-4").state == "ready"


def test_aligners_stay_beside_the_strike_model_until_they_are_dropped(blank):
    aligner = Path(__file__).parents[2] / "stored" / "aligner-v1.model"
    assert len(flash([aligner], blank.port).bundle.models) == 2
    assert len(flash([shifted_starter(1)], blank.port).bundle.models) == 2
    assert list(flash([], blank.port, keep_models=False).bundle.models) == ["strike"]


def test_a_strangers_main_is_replaced_only_on_request_and_is_kept(blank):
    on_board(blank, lambda board: board.repl.write_file("/main.py", b"while True: pass"))
    with pytest.raises(SolekitError, match=r"main\.py that is not solekit's"):
        flash([], blank.port)
    assert on_board(blank, lambda board: board.repl.evaluate("os.listdir('/')")) == ["main.py"]

    assert flash([], blank.port, replace_main=True).state == "uncalibrated"
    names = on_board(blank, lambda board: board.repl.evaluate("os.listdir('/')"))
    kept = next(name for name in names if name.startswith("main-"))
    assert on_board(blank, lambda board: board.repl.read_file(kept)) == b"while True: pass"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda compile_, *_: b"M\x05 for another MicroPython",
        lambda compile_, _, *rest: compile_(shifted_starter(1), *rest),
        lambda compile_, *same: (
            compile_(*same)[:60] + b"\xf4" * (len(compile_(*same)) - 61) + b"\0"
        ),
    ],
    ids=["does not load", "answers wrongly", "crashes"],
)
@pytest.mark.full
def test_a_faulty_native_module_gives_way_unless_it_was_asked_for(wearer, monkeypatch, spoil):
    real, other = bundle.compile_module, shifted_starter(5)

    def faulty(model, backend, architecture):
        arguments = (model, backend, architecture)
        return spoil(real, *arguments) if backend == "c" else real(*arguments)

    monkeypatch.setattr(bundle, "compile_module", faulty)
    with pytest.raises(SolekitError):
        flash([other], wearer.port, backend="c")
    assert on_board(wearer.virtual, held_hash) == starter_model().hash

    flashed = flash([other], wearer.port)
    assert flashed.bundle.manifest["backend"] == "python"
    assert flashed.fallback_reason


def test_check_fails_when_the_board_runs_another_model_than_it_says(
    wearer, simulated_runners, solekit
):
    module = bundle.compile_module(shifted_starter(0.2), "c", "x64")
    on_board(
        wearer.virtual,
        lambda b: b.repl.write_file(f"{installation_of(b).slot}/solekit_strike.mpy", module),
    )
    recording = simulated_runners.files["sim01_rearfoot"]
    done = solekit("check", recording, "--port", wearer.port, "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 1
    assert result["mismatched_steps"] == result["steps"] > 20
    assert result["max_error_deg"] == pytest.approx(0.2, abs=0.03)
    assert "Flash it again" in done.stderr


def test_noise_on_the_line_gives_no_wrong_value(wearer, simulated_runners):
    spoilt = []

    def noisy(data):
        """Damage a frame of samples on its way to the board, and then a step on its way back."""
        start = b"~R" if spoilt else b"~A"
        if len(spoilt) < 2 and start in data and len(data) > 90:
            spoilt.append(at := data.index(start) + 20)
            return data[:at] + b"rst:0x1 (POWERON_RESET)" + data[at + 23 :]
        return data

    wearer.virtual.set_cable(noisy)
    assert check([simulated_runners.files["sim01_rearfoot"]], wearer.port).passed
    assert len(spoilt) == 2


def test_an_unplugged_cable_gives_one_message_and_no_hang(wearer, simulated_runners):
    def cable(data):
        if b"~R" in data:
            wearer.virtual.unplug()
        return data

    wearer.virtual.set_cable(cable)
    with pytest.raises(SolekitError, match="stopped answering"):
        check(list(simulated_runners.files.values()), wearer.port)


def test_a_profile_for_another_chip_is_refused(blank):
    with pytest.raises(SolekitError, match="is for an esp32, and the board is an rp2040"):
        flash([], blank.port, profile="esp32")


def test_an_old_micropython_is_told_how_to_be_replaced(blank):
    with connect(blank.port) as board:
        board.repl.run("old = identity() | {'version': (1, 25, 0)}\nidentity = lambda: old")
        with pytest.raises(SolekitError, match=r"1\.25\.0, which is too old.*BOOTSEL"):
            identify(board)


def test_the_port_may_be_left_out_only_for_one_board(monkeypatch):
    def attach(*ports):
        found = [
            SimpleNamespace(device=device, vid=vid, pid=5, serial_number=device)
            for device, vid in ports
        ]
        monkeypatch.setattr("solekit.board.finding.comports", lambda: found)

    attach(("COM1", None), ("COM4", 0x2E8A))
    assert find_port() == "COM4"
    attach(("COM4", 0x2E8A), ("COM5", 0x303A))
    with pytest.raises(SolekitError, match=r"Several boards are attached \(COM4, COM5\)"):
        find_port()
