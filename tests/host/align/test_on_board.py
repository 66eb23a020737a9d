"""Aligners on the virtual board: replayed frames, and the stream from its own cells."""

import struct
from pathlib import Path

import numpy as np
import pytest

from solekit.align.saved import aligner_in
from solekit.align.study import compare
from solekit.board.calibration import calibrate
from solekit.board.flashing import flash
from solekit.board.parity import check
from solekit.board.ports import connect, new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.virtual_runner import VirtualRunner
from solekit.board.watching import watch
from solekit.formats import read_insole
from solekit.runs.logs import forces_n
from solekit.simulation.lab import simulate_lab
from solekit_codegen import BACKENDS
from solekit_device import messages

pytestmark = pytest.mark.full

SIXTEEN_CELLS = Path(__file__).parents[3] / "benchmarks" / "sixteen-cells.toml"
FILES = {
    "moticon16": ("LL_ASYM_1.csv", "moticon/walk_fast.txt"),
    "pedar99-v": ("LL_ASYM_1.asc", "pedar/walk_size_v_50hz.asc"),
}


@pytest.fixture(scope="module", params=FILES)
def fitted(request, tmp_path_factory, shared_data):
    """Left aligners from simulated lifting, with an unseen lift and some real walking."""
    folder = tmp_path_factory.mktemp("lab")
    simulate_lab(folder, participants=1, duration_s=6, layout=request.param)
    methods = ("rigid", "mfnn1", "auto")
    aligners = compare(folder, methods=methods).aligners
    lift, walk = FILES[request.param]
    recordings = [read_insole(folder / "P01" / lift), read_insole(shared_data / "formats" / walk)]
    return {name: aligners[f"aligners/P01_left_{name}.model"] for name in methods}, recordings


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_cop_is_within_a_tenth_of_a_millimetre(fitted, backend):
    aligners, recordings = fitted
    with connect("sim") as board:
        for aligner in aligners.values():
            flash([aligner], board, backend=backend)
            parity = check(recordings, board, against=[aligner])
            assert parity.cop_frames > 500
            assert parity.passed, parity.describe()
        assert not check(recordings[:1], board, against=[aligners["rigid"]]).passed


@pytest.mark.parametrize("fitted", ["moticon16"], indirect=True)
def test_the_board_streams_the_cop_of_the_aligners_own_runner(fitted):
    aligner, profile = fitted[0]["auto"], load_profile(SIXTEEN_CELLS)

    def streamed(name):
        calibrate(board, runner=name, body_mass_kg=70, take_pose=runner.take_pose)
        runner.play(np.full((10, 32), 25.0)).wait()
        board.status()
        frame = next(
            data for kind, data in watch(board, messages.FORCES) if kind == messages.FORCES
        )
        _, *forces, ap_mm, ml_mm, _, _ = struct.unpack("<I32H4f", frame)
        return forces_n(np.array([forces[:16]])), [ap_mm, ml_mm]

    with new_virtual_board() as virtual, connect(virtual.port) as board:
        runner = VirtualRunner(virtual, profile)
        flash([aligner], board, profile=profile)
        force_n, cop_mm = streamed("P01")
        on_host_mm = aligner_in(aligner, name="auto").predict(force_n)[0]
        assert cop_mm == pytest.approx(on_host_mm, abs=0.1)
        assert np.isnan(streamed("P02")[1]).all()
