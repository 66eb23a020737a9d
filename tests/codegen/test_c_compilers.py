"""The generated C under the compilers that users have."""

import shutil
import subprocess

import numpy as np
import pytest

from solekit_codegen import TARGETS, export
from solekit_codegen.backends.tuned_c import write_c
from solekit_codegen.budget import make_budget
from solekit_codegen.files import write_files
from solekit_codegen.integer.widths import quantise
from solekit_codegen.toolchain.emulator import emulate
from solekit_codegen.toolchain.zig import BASE_ADDRESS, HERE, read_image
from tests.codegen.estimators import fitted
from tests.codegen.random_forests import FORESTS, named_forest
from tests.codegen.random_models import every_stage
from tests.codegen.running import assert_same_bits, awkward_rows, in_cpython

pytestmark = pytest.mark.full

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wcast-align"]
WARNINGS += ["-Wdouble-promotion", "-Wundef", "-Werror"]
M0 = ["-mthumb", "-mcpu=cortex-m0plus"]
M4 = ["-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
MODELS = {"narrow": ("c", None), "wide": ("c", 1e-4), "doubles": ("m2cgen-c", None)}

MAIN = """
#include <stdio.h>
#include "narrow.h"
#include "wide.h"
#include "doubles.h"

int main(void)
{
    float x[NARROW_INPUTS], y[3][NARROW_OUTPUTS];
    while (fread(x, sizeof x, 1, stdin)) {
        narrow_predict(x, y[0]);
        wide_predict(x, y[1]);
        doubles_predict(x, y[2]);
        fwrite(y, sizeof y, 1, stdout);
    }
    return 0;
}
"""
ONE_MODEL = """
#include <stdio.h>
#include "model.h"

int main(void)
{
    float x[MODEL_INPUTS], y[MODEL_OUTPUTS];
    while (fread(x, sizeof x, 1, stdin)) {
        model_predict(x, y);
        fwrite(y, sizeof y, 1, stdout);
    }
    return 0;
}
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A folder with three models' C, the rows to try, and what the python back end gives."""
    folder, (model, X) = tmp_path_factory.mktemp("sources"), every_stage()
    rows, expected = awkward_rows(X, count=30), {}
    for name, (backend, max_error) in MODELS.items():
        export(model, X, folder, backend, "x64", name=name, max_error=max_error, emulate=False)
        twin = "python" if backend == "c" else "m2cgen-python"
        export(model, X, folder, twin, "x64", name=name, max_error=max_error)
        expected[name] = in_cpython(folder / f"{name}.py", rows, model.n_outputs)
    (folder / "main.c").write_text(MAIN)
    return folder, rows, expected


@pytest.fixture
def compile_in(sources, unavailable):
    def run(compiler, *arguments):
        if not shutil.which(compiler):
            unavailable(f"{compiler} is not installed")
        command = [compiler, *WARNINGS, *map(str, arguments)]
        done = subprocess.run(command, cwd=sources[0], capture_output=True, text=True, check=False)
        assert (done.returncode, done.stderr) == (0, "")

    return run


@pytest.fixture
def built_by_gcc(compile_in, tmp_path):
    script = tmp_path / "image.ld"
    script.write_text((HERE / "image.ld").read_text().replace("BASE_ADDRESS", hex(BASE_ADDRESS)))

    def build(source, name, *flags):
        linking = ["-ffreestanding", "-nostdlib", f"-T{script}", f"-Wl,-e,{name}_predict", "-lgcc"]
        compile_in("arm-none-eabi-gcc", "-std=c99", *flags, source, *linking, "-o", tmp_path / name)
        return read_image(tmp_path / name)

    return build


NO_HIGH_REGISTERS = "-ffixed-r8 -ffixed-r9 -ffixed-r10 -ffixed-r11"
UBSAN = "-fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error"


@pytest.mark.parametrize(
    "command",
    [
        "gcc -std=c99 -O2",
        "gcc -xc++ -std=c++11 -O2",
        "clang -std=c99 -O2",
        "clang -xc++ -std=c++17 -Os",
        f"gcc -std=c99 -O0 {UBSAN}",
        f"clang -std=c99 -O1 {UBSAN}",
        f"gcc -std=c99 -O1 -U__SSE2__ {UBSAN}",  # as on a processor without an FPU
    ],
)
def test_three_models_in_one_program(command, sources, compile_in, tmp_path):
    _, rows, expected = sources
    files = ["main.c", *(f"{name}.c" for name in MODELS)]
    compile_in(*command.split(), *files, "-lm", "-o", tmp_path / "program")
    output = subprocess.check_output(tmp_path / "program", input=rows.astype(np.float32).tobytes())
    narrow, wide, doubles = (
        np.frombuffer(output, np.float32).reshape(len(rows), 3, -1).swapaxes(0, 1)
    )
    assert_same_bits(narrow, expected["narrow"])
    assert_same_bits(wide, expected["wide"])
    np.testing.assert_allclose(doubles, expected["doubles"], rtol=1e-6)


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize(("target", "flags"), [("cortex-m0plus", M0), ("cortex-m4f", M4)])
def test_gcc_for_cortex_m_with_no_c_library(target, flags, level, sources, built_by_gcc):
    _, rows, expected = sources
    for name in ("narrow", "wide"):
        image = built_by_gcc(f"{name}.c", name, *flags, level)
        run = emulate(image, TARGETS[target], rows, expected[name].shape[1])
        assert_same_bits(run.outputs, expected[name])


CLASSIFYING = """
#include <stdio.h>
#include "model.h"

int main(void)
{
    const char *labels[] = MODEL_CLASSES;
    float x[MODEL_INPUTS];
    while (fread(x, sizeof x, 1, stdin)) {
        const int place = model_classify(x);
        puts(place < 0 ? "none" : labels[place]);
    }
    return 0;
}
"""


@pytest.mark.parametrize("backend", ["c", "m2cgen-c"])
@pytest.mark.parametrize("name", ["votes-3-gaps", "hist-3-gaps"])
def test_a_classifier_that_takes_missing_values(name, backend, compile_in, tmp_path):
    estimator, X = fitted(name)
    export(estimator, X, tmp_path, backend, "x64", emulate=False)
    second, first = np.sort(estimator.predict_proba(X))[:, -2:].T
    clear = X[first - second > 0.01]
    rows = np.vstack([clear, np.full(5, np.inf)]).astype("f4").tobytes()
    (tmp_path / "main.c").write_text(CLASSIFYING)
    for command in (f"gcc -std=c99 -O1 {UBSAN}", "clang -xc++ -O2"):
        sources = tmp_path / "main.c", tmp_path / "model.c"
        compile_in(*command.split(), *sources, "-lm", "-o", tmp_path / "program")
        output = subprocess.check_output(tmp_path / "program", input=rows).decode()
        assert output.split() == [*map(str, estimator.predict(clear)), "none"]


@pytest.mark.parametrize("name", FORESTS)
def test_every_layout_of_trees(name, compile_in, built_by_gcc, tmp_path):
    model, _, _ = example = named_forest(name)
    program, errors = quantise(model, make_budget(*example))
    write_files(write_c(program, errors, "model").named("model"), tmp_path)
    source, rows = tmp_path / "model.c", awkward_rows(example.X, count=20)
    expected = program.predict(rows)
    for options in ("-O0", "-O2 -fno-omit-frame-pointer", f"-Os {NO_HIGH_REGISTERS}"):
        image = built_by_gcc(source, "model", *M0, *options.split())
        run = emulate(image, TARGETS["cortex-m0plus"], rows, model.n_outputs)
        assert_same_bits(run.outputs, expected)

    (tmp_path / "main.c").write_text(ONE_MODEL)
    for command in (f"gcc -std=c99 -O1 {UBSAN} -fsanitize=address", "clang -xc++ -O2"):
        compile_in(*command.split(), tmp_path / "main.c", source, "-o", tmp_path / "program")
        output = subprocess.check_output(tmp_path / "program", input=rows.astype("f4").tobytes())
        assert_same_bits(np.frombuffer(output, np.float32).reshape(expected.shape), expected)
