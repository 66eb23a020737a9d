"""mpy-cross 1.29 miscompiles large constant indices for Xtensa. None may reach a board."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.linear_model import LinearRegression

import solekit_device
from solekit_codegen import CodegenError, build_module
from solekit_codegen.backends import tuned_python
from solekit_codegen.toolchain import mpy
from solekit_codegen.toolchain.xtensa import far_indices
from tests.codegen.random_forests import named_forest
from tests.codegen.random_models import classifiers, examples

FIRMWARE = sorted(Path(solekit_device.__file__).parent.rglob("*.py"))
# The first arguments get the registers, so a pointer that follows three lies on the stack.
VIPER = """
@micropython.viper
def f({before}p: ptr{bits}):
    {line}
"""


def wide_model():
    X = np.random.default_rng(0).normal(size=(400, 140))
    return LinearRegression().fit(X, X[:, :2]), X


def for_xtensa(source):
    return mpy.precompiled("code.py", source, "xtensawin")


@pytest.fixture
def unguarded(monkeypatch):
    monkeypatch.setattr(mpy, "far_indices", lambda module: 0)


@pytest.mark.parametrize("bits", [8, 16, 32])
@pytest.mark.parametrize("line", ["p[0] = p[{}]", "p[{}] = int(p)", "p[{}] = 7", "p[{}] = p[0]"])
@pytest.mark.parametrize("before", ["", "a, b, c, "])
def test_every_kind_of_far_access_is_refused_and_no_other(bits, line, before):
    def source(index):
        return VIPER.format(before=before, bits=bits, line=line.format(index))

    for_xtensa("".join(map(source, (0, 15, 16, 255, "int(0) + 256", "int(0) + 70000"))))
    for index in (256, 512, 2048, 70_000, "200 + 56", -1, -100):
        with pytest.raises(SyntaxError, match="constant index"):
            for_xtensa(source(index))


@pytest.mark.parametrize("source", FIRMWARE, ids=lambda source: source.stem)
def test_the_firmware_has_none(source):
    assert far_indices(for_xtensa(source.read_text("utf-8"))) == 0


@settings(max_examples=18)
@given(examples | classifiers)
def test_no_random_model_has_one(example):
    module, _ = build_module(*example[:2], "python", "xtensawin", max_error=example.max_error)
    assert far_indices(module) == 0


@pytest.mark.parametrize("large", [lambda: named_forest("ragged, many inputs")[:2], wide_model])
def test_a_large_model_needs_the_remedy_and_has_it(large, monkeypatch):
    assert far_indices(build_module(*large(), "python", "xtensawin")[0]) == 0
    monkeypatch.setattr(tuned_python, "_compute_far_indices", str)
    with pytest.raises(CodegenError, match="constant index"):
        build_module(*large(), "python", "xtensawin")


def test_too_many_outputs_for_the_stack_are_refused():
    X = np.random.default_rng(0).normal(size=(50, 3))
    with pytest.raises(CodegenError, match="300 outputs"):
        build_module(LinearRegression().fit(X, X[:, [0, 1, 2] * 100]), X, "python", "xtensawin")


@pytest.mark.full
def test_a_disassembler_sees_the_fault_where_the_guard_does(unguarded, unavailable, tmp_path):
    if not (objdump := shutil.which("xtensa-lx106-elf-objdump")):
        unavailable("binutils-xtensa-lx106 is not installed")

    def faults(index):
        module = for_xtensa(
            VIPER.format(before="a, b, c, ", bits=32, line=f"p[{index}] = p[{index}] + 1")
        )
        (tmp_path / "code").write_bytes(module[module.index(b"\x09\x01") :])  # after its ENTRY
        command = [objdump, "-D", "-b", "binary", "-m", "xtensa", tmp_path / "code"]
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        lost_pointers = re.findall(r"movi\s+a10, .*\n.*add.n\s+a10, a10, a10", listing)
        return len(lost_pointers) + len(re.findall(r"movi\s+a6,", listing)), far_indices(module)

    assert faults(300) == (2, 2)
    assert faults(255) == faults("int(0) + 300") == (0, 0)
