"""Frames through the firmware's table and a compiled aligner, inside MicroPython."""

from pathlib import Path

import numpy as np
import pytest

import solekit_device
from solekit.align.saved import aligner_in
from solekit.align.study import compare
from solekit.align.table import to_centinewtons
from solekit.formats import read_insole
from solekit.simulation.lab import simulate_lab
from solekit_codegen import BACKENDS, build_module
from tests.codegen.running import run_script

pytestmark = pytest.mark.full

STREAM = """
import sys
sys.path.append({firmware!r})
from array import array
from aligner import predict
from solekit_device.pressure import MIN_TOTAL_CN, FrameReducer

reducer = FrameReducer(array("i", open("table", "rb").read()))
frame, cop = array("i", bytes(4 * reducer.cells)), array("f", [0, 0])
with open("forces", "rb") as frames, open("cop", "wb") as results:
    while frames.readinto(frame):
        if reducer.reduce(frame, 0) >= MIN_TOTAL_CN:
            predict(reducer.inputs, cop)
            results.write(cop)
"""


@pytest.fixture(scope="module", params=["moticon16", "pedar99-v"])
def fitted(request, tmp_path_factory, shared_data):
    """Aligners from simulated lifting, with frames of an unseen lift and of real walking."""
    folder = tmp_path_factory.mktemp("lab")
    simulate_lab(folder, participants=1, duration_s=6, layout=request.param)
    aligners = compare(folder, methods="rigid,mfnn4,auto").aligners
    lift, walk = {
        "moticon16": ("LL_ASYM_1.csv", "moticon/walk_fast.txt"),
        "pedar99-v": ("LL_ASYM_1.asc", "pedar/walk_size_v_50hz.asc"),
    }[request.param]
    files = (folder / "P01" / lift, shared_data / "formats" / walk)
    return aligners, np.vstack([read_insole(file).feet["left"].force_n for file in files])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("method", ["rigid", "mfnn4", "auto"])
def test_the_cop_is_within_a_tenth_of_a_millimetre(fitted, method, backend, micropython, tmp_path):
    aligners, forces_n = fitted
    aligner = aligner_in(aligners[f"aligners/P01_left_{method}.model"], name=method)
    stored = aligner.stored
    module, _ = build_module(stored.regressor, stored.typical_inputs, backend, "x64", max_error=0.1)
    (tmp_path / "aligner.mpy").write_bytes(module)
    aligner.table.to_words().tofile(tmp_path / "table")
    to_centinewtons(forces_n).tofile(tmp_path / "forces")
    firmware = str(Path(solekit_device.__file__).parent.parent)
    run_script(micropython, tmp_path, STREAM.format(firmware=firmware))

    host_mm = aligner.predict(forces_n)
    host_mm = host_mm[np.isfinite(host_mm[:, 0])]
    board_mm = np.fromfile(tmp_path / "cop", np.float32).reshape(-1, 2)
    assert len(host_mm) > 500
    assert np.linalg.norm(board_mm - host_mm, axis=1).max() < 0.1
