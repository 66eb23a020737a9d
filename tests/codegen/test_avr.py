"""The C on an ATmega328P, an Arduino Uno's chip, as simavr simulates it. Its int has 16 bits."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

from solekit_codegen import CodegenError, describe, export
from tests.codegen.estimators import fitted
from tests.codegen.random_forests import named_forest
from tests.codegen.random_models import Example, every_stage
from tests.codegen.running import assert_same_bits, awkward_rows, reference

pytestmark = pytest.mark.full

SKETCH = Path(__file__).parents[2] / "examples" / "arduino" / "classify" / "classify.ino"
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]

# simavr prints what the UART sends, and stops at a sleep that nothing can end.
MAIN = """
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include "model.h"

static const uint8_t rows[] PROGMEM = {ROWS};

static void send(int character)
{
    while (!(UCSR0A & 1 << UDRE0)) {}
    UDR0 = (uint8_t)character;
}

int main(void)
{
    float x[MODEL_INPUTS], y[MODEL_OUTPUTS];
    UCSR0B = 1 << TXEN0;
    for (unsigned at = 0; at < sizeof rows; at += sizeof x) {
        memcpy_P(x, rows + at, sizeof x);
        model_predict(x, y);
        for (unsigned i = 0; i < 2 * sizeof y; i++) {
            const int digit = ((const uint8_t *)y)[i / 2] >> (i % 2 ? 0 : 4) & 15;
            send(digit + (digit < 10 ? '0' : 'a' - 10));
        }
        send('\\n');
    }
    cli();
    sleep_mode();
    return 0;
}
"""
# The sketch itself, reading lines from a string, as simavr types nothing.
TYPING = """
#include <Arduino.h>
#include <avr/sleep.h>

struct Typed : Stream {
    const char *next = TYPED;
    void begin(long baud) { Serial.begin(baud); }
    int available() { return *next != 0; }
    int peek() { return *next; }
    int read() { return *next++; }
    size_t write(uint8_t character) { return Serial.write(character); }
} typed;

#define Serial typed
#include "classify.ino"
#undef Serial

int main()
{
    init();
    setup();
    while (typed.available()) loop();
    Serial.flush();
    cli();
    sleep_mode();
}
"""


@pytest.fixture(autouse=True)
def tools(unavailable):
    if not (shutil.which("avr-gcc") and shutil.which("simavr") and ARDUINO.is_dir()):
        unavailable("gcc-avr, avr-libc, simavr or arduino-core-avr is not installed")


def lines_sent(folder, *arguments):
    """Build the program for an Uno, and run it."""
    build = ["avr-gcc", "-mmcu=atmega328p", "-Os", *arguments, "-o", "program"]
    done = subprocess.run(build, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    simulate = ["simavr", "-m", "atmega328p", "-f", "16000000", "program"]
    done = subprocess.run(simulate, cwd=folder, capture_output=True, check=True, timeout=120)
    return re.findall(r"\x1b\[32m(.*?)\.+\n", done.stderr.decode())


def example_of(name):
    if name.startswith("every stage"):
        return Example(*every_stage(), 1e-4 if "wide" in name else None)
    if name.startswith("ragged"):
        return named_forest(name)
    return Example(describe(fitted(name)[0]), fitted(name)[1], None)


@pytest.mark.parametrize(
    ("name", "language"),
    [
        ("every stage", "-std=c99"),
        ("every stage, wide", "-xc++ -std=c++11"),
        ("ragged, whole floats", "-std=gnu11"),
        ("ragged, wide leaves", "-xc++ -std=c++11"),
        ("svr-pca", "-std=c99"),
        ("lgbm-zero-is-missing-gaps", "-std=c99"),
        ("votes-3-gaps", "-xc++ -std=c++11"),
        ("votes-6", "-std=c99"),
        ("whole-votes-12", "-std=c99"),
        ("mlp-4", "-std=gnu11"),
    ],
)
def test_an_avr_gives_the_same_bits_with_its_tables_in_flash(name, language, tmp_path):
    model, X, max_error = example = example_of(name)
    report = export(model, X, tmp_path, target="avr", max_error=max_error)
    rows = awkward_rows(X[np.isfinite(X).all(axis=1)], count=5)
    (tmp_path / "main.c").write_text(
        MAIN.replace("ROWS", str(list(rows.astype("<f4").tobytes()))[1:-1])
    )
    sent = "".join(lines_sent(tmp_path, *language.split(), *STRICT, "main.c", "model.c"))
    predicted = np.frombuffer(bytes.fromhex(sent), "<f4").reshape(len(rows), -1)
    assert_same_bits(predicted, reference(example, rows))
    with (tmp_path / "program").open("rb") as stream:
        sizes = {section.name: section["sh_size"] for section in ELFFile(stream).iter_sections()}
    assert sizes.get(".data", 0) + sizes.get(".bss", 0) == 0
    assert report.bytes == pytest.approx(sizes[".text"] - 4 * rows.size, abs=700)


def test_the_arduino_sketch(tmp_path):
    estimator, X = fitted("mlp-4")
    export(estimator, X, tmp_path, target="avr", max_bytes=24_000)
    shutil.copy(SKETCH, tmp_path)
    typed = [", ".join(f"{value:.7g}" for value in row) for row in X[:4]] + ["1 2", "1e9 0 0 0 0"]
    (tmp_path / "main.cpp").write_text(TYPING.replace("TYPED", '"' + "\\n".join(typed) + '\\n"'))
    core = ARDUINO / "cores" / "arduino"
    parts = ["HardwareSerial", "HardwareSerial0", "Print", "Stream", "WString", "abi"]
    sources = [*(core / f"{part}.cpp" for part in parts), core / "wiring.c", core / "hooks.c"]
    flags = ["-std=gnu++11", "-DF_CPU=16000000L", "-DDECIMAL_DIG=9", "-ffunction-sections"]
    flags += ["-Wl,--gc-sections", f"-I{core}", f"-I{ARDUINO}/variants/standard"]
    *answers, short, far = lines_sent(tmp_path, *flags, *sources, "main.cpp", "model.c")
    labels, probabilities = np.loadtxt(answers).T
    assert labels.tolist() == estimator.predict(X[:4]).tolist()
    assert probabilities == pytest.approx(estimator.predict_proba(X[:4]).max(axis=1), abs=0.005)
    assert (short, far[:9]) == ("Send this many numbers: 5", "No answer")


def test_tables_beyond_an_avrs_reach_are_refused(tmp_path):
    with pytest.raises(CodegenError, match="Train a smaller model"):
        export(*named_forest("far links")[:2], tmp_path, target="avr")
