from array import array
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import solekit_device
from solekit.align.table import InputTable, to_centinewtons
from solekit_device import pressure
from tests.codegen.running import run_script

REDUCE = """
import sys
sys.path.append({firmware!r})
import micropython
from array import array
from solekit_device.pressure import FrameReducer

reducer = FrameReducer(array("i", open("table", "rb").read()))
forces = array("i", open("forces", "rb").read())
with open("inputs", "wb") as inputs, open("totals", "wb") as totals:
    for first in range(0, len(forces), reducer.cells):
        micropython.heap_lock()
        total = reducer.reduce(forces, first)
        micropython.heap_unlock()
        inputs.write(reducer.inputs)
        totals.write(array("i", [total]))
"""


def case(cells, seed):
    """A table with weights up to the limit, and frames from nothing to far past the limit."""
    rng = np.random.default_rng(seed)
    weights = rng.integers(-pressure.WEIGHT_ONE, pressure.WEIGHT_ONE + 1, (7, cells))
    weights[2], weights[3], weights[4] = pressure.WEIGHT_ONE, -pressure.WEIGHT_ONE, 0
    weights[5:] = rng.integers(0, 2, (2, cells))
    forces_n = rng.uniform(-0.1, 1, (40, cells)) * np.geomspace(0.001, 3e4, 40)[:, None]
    forces_n[-1], forces_n[-2, 0] = 1e9, np.nan
    forces_n[:3] = np.outer([19.99, 20, 600], np.eye(cells)[0])
    return InputTable(weights, 5, rng.integers(0, 500, cells)), forces_n


@given(st.integers(2, 120), st.integers(0, 1000))
def test_numpy_and_the_firmware_give_the_same_bits(cells, seed):
    table, forces_n = case(cells, seed)
    reducer = pressure.FrameReducer(array("i", table.to_words().tolist()))
    for frame, expected in zip(to_centinewtons(forces_n), table.reduce(forces_n), strict=True):
        if reducer.reduce(array("i", frame.tolist()), 0) < pressure.MIN_TOTAL_CN:
            assert np.isnan(expected).all()
        else:
            assert list(reducer.inputs) == expected.astype(np.float32).tolist()


def test_the_rows_are_a_weighted_mean_a_sum_and_a_count():
    weights = np.array([[-6400, 6400], [0, 640], [pressure.WEIGHT_ONE, 0], [1, 1]])
    table = InputTable(weights, 3, np.array([100, 40_000]))
    assert table.reduce(np.array([[100.0, 300.0]])).tolist() == [[3200, 480, 10_000, 1]]


@pytest.mark.parametrize("cells", [16, 99, pressure.MAX_CELLS])
@pytest.mark.parametrize(
    "interpreter",
    [
        "micropython",
        pytest.param("micropython_x86", marks=pytest.mark.full),
        pytest.param("micropython_arm", marks=pytest.mark.full),
    ],
)
def test_micropython_gives_them_too_and_allocates_nothing(request, interpreter, cells, tmp_path):
    table, forces_n = case(cells, seed=0)
    table.to_words().tofile(tmp_path / "table")
    to_centinewtons(forces_n).tofile(tmp_path / "forces")
    firmware = str(Path(solekit_device.__file__).parent.parent)
    run_script(request.getfixturevalue(interpreter), tmp_path, REDUCE.format(firmware=firmware))
    expected = table.reduce(forces_n).astype(np.float32)
    loaded = np.fromfile(tmp_path / "totals", np.int32) >= pressure.MIN_TOTAL_CN
    inputs = np.fromfile(tmp_path / "inputs", np.float32).reshape(expected.shape)
    np.testing.assert_array_equal(np.where(loaded[:, None], inputs, np.nan), expected)
