"""solekit's C and its peers', built alike and run on emulated Cortex-M cores."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import emlearn
import emlearn.net
import m2cgen
import numpy as np
from compiler_cases import Case
from elftools.elf.elffile import ELFFile

from solekit_codegen import TARGETS, export
from solekit_codegen.toolchain.emulator import emulate
from solekit_codegen.toolchain.zig import BASE_ADDRESS, Image

CORES = {
    "cortex-m0plus": ["-mcpu=cortex-m0plus", "-mthumb"],
    "cortex-m4f": ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
}
FLAGS = ["-O2", "-ffunction-sections", "-fdata-sections", "-w", f"-I{emlearn.includedir}"]
NEWLIB_HEADERS = "/usr/include/newlib"
LINKER_SCRIPT = f"""SECTIONS {{
    .text {BASE_ADDRESS} : {{ *(.text*) *(.rodata*) }}
    .data ALIGN(4096) : {{ *(.data*) }}
    .bss : {{ *(.bss*) *(COMMON) }}
    /DISCARD/ : {{ *(.ARM.exidx*) }}
}}"""
SIGNATURE = "void model_predict(const float *x, float *y)"


@dataclass(frozen=True)
class Cost:
    instructions: float
    flash_bytes: int
    error_share: float  # the largest error, over the output's standard deviation


def our_source(case: Case) -> str:
    with TemporaryDirectory() as folder:
        export(case.estimator, case.X, folder, emulate=False)
        return Path(folder, "model.c").read_text().replace('#include "model.h"', "")


def peer_sources(case: Case) -> dict[str, str]:
    n_inputs = case.X.shape[1]
    if case.family == "mlp":
        network = emlearn.net.c_generate_net_loadable(
            [case.estimator.activation, "identity"],
            case.estimator.coefs_,
            case.estimator.intercepts_,
            "peer",
        )
        call = f"peer_regress(x, {n_inputs}, y, {case.estimator.n_outputs_});"
        return {"emlearn": f"{network}\n{SIGNATURE} {{ {call} }}"}
    if case.family == "svr":
        widen = f"double d[{n_inputs}]; for (int i = 0; i < {n_inputs}; i++) d[i] = x[i];"
        code = m2cgen.export_to_c(case.estimator)
        return {"m2cgen": f"{code}\n{SIGNATURE} {{ {widen} y[0] = score(d); }}"}
    return {
        "inline float": _emlearn_forest(case, emlearn.trees.generate_c_inlined, "float"),
        "inline int16": _emlearn_forest(case, emlearn.trees.generate_c_inlined, "int16_t"),
        "loadable": _emlearn_forest(case, emlearn.trees.generate_c_loadable, "int16_t"),
    }


def _emlearn_forest(case: Case, generate: Callable[..., str], dtype: str) -> str:
    """What `emlearn.convert` writes, without the minutes that it takes to find equal leaves.

    Inputs become int16 in the cheapest way: one multiplication, no offset, and no clamping.
    """
    n_inputs, trees = case.X.shape[1], [member.tree_ for member in case.estimator.estimators_]
    nodes, roots, leaves = emlearn.trees.flatten_forest(trees, leaf="value", leaf_bits=32)
    distinct, number = np.unique(leaves, return_inverse=True)
    scales = np.ones(n_inputs) if dtype == "float" else 32767 / np.abs(case.X).max(axis=0)
    nodes = [
        [feature, threshold * scales[feature], *(c if c >= 0 else ~number[~c] for c in children)]
        for feature, threshold, *children in nodes
    ]
    forest = nodes, roots, list(distinct)
    code = generate(forest, "peer", n_inputs, dtype=dtype, classifier=False, leaf_bits=32)
    call = f"y[0] = peer_predict(x, {n_inputs});"
    if dtype != "float":
        inputs = ", ".join(f"(int16_t)(x[{i}] * {scale:.6f}f)" for i, scale in enumerate(scales))
        call = f"const int16_t q[] = {{{inputs}}}; y[0] = peer_predict(q, {n_inputs});"
    return f"#include <stdint.h>\n{code}\n{SIGNATURE} {{ {call} }}"


def measure(source: str, case: Case, core: str, compiler: str, n_rows: int) -> Cost:
    image, flash_bytes = _build(source, core, compiler)
    rows, expected = np.linspace(0, len(case.X) - 1, n_rows, dtype=int), case.expected
    run = emulate(image, TARGETS[core], case.X[rows], expected.shape[1])
    error = np.abs(run.outputs - expected[rows]) / expected.std(axis=0)
    return Cost(run.instructions, flash_bytes, error.max())


def _build(source: str, core: str, compiler: str) -> tuple[Image, int]:
    """Whichever compiler is used, the libraries are newlib-nano and libgcc."""
    gcc, processor = ["arm-none-eabi-gcc", *CORES[core]], TARGETS[core]
    clang = [sys.executable, "-m", "ziglang", "cc", f"--target={processor.zig_target}"]
    clang += [f"-mcpu={processor.zig_cpu}", "-fomit-frame-pointer", "-fno-stack-protector"]
    clang += ["-fbuiltin", "-fshort-enums", "-fno-unwind-tables", "-isystem", NEWLIB_HEADERS]
    linking = [
        "--specs=nano.specs",
        "-nostartfiles",
        "-Tlink.ld",
        "-Wl,--gc-sections,-z,noexecstack,-e,model_predict",
    ]
    with TemporaryDirectory() as folder:
        Path(folder, "model.c").write_text(source)
        Path(folder, "link.ld").write_text(LINKER_SCRIPT)
        compiling = gcc if compiler == "gcc" else clang
        subprocess.run(
            [*compiling, *FLAGS, "-c", "model.c", "-o", "model.o"], cwd=folder, check=True
        )
        subprocess.run([*gcc, *linking, "model.o", "-lm", "-o", "model"], cwd=folder, check=True)
        with Path(folder, "model").open("rb") as stream:
            elf, memory, flash_bytes = ELFFile(stream), b"", 0
            for section in elf.iter_sections():
                if section["sh_addr"]:
                    memory = memory.ljust(section["sh_addr"] - BASE_ADDRESS, b"\0") + section.data()
                    flash_bytes += section["sh_size"] if section.name != ".bss" else 0
            return Image(memory, elf["e_entry"]), flash_bytes
