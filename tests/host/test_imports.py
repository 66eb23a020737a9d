"""No command loads a heavy library that it does not use."""

import subprocess
import sys

import pytest

from solekit.strike import starter_model

HEAVY = {
    *("dask", "ezc3d", "jax", "jinja2", "joblib", "m2cgen", "matplotlib", "mpremote", "numpy"),
    *("optuna", "pandas", "rattler", "rich", "scipy", "sklearn", "unicorn", "xgboost"),
}
TABLES = {"numpy", "pandas"}
BOARDS = {*TABLES, "mpremote"}


@pytest.mark.parametrize(
    ("line", "used"),
    [
        ("--help", set()),
        ("train --help", set()),
        ("inspect {run}", TABLES),
        ("steps {run}", TABLES),
        ("steps {run} --model starter", TABLES),
        ("evaluate starter {runners}", TABLES),
        ("simulate run -o out --runners 1", TABLES),
        ("flash --port sim", {"numpy", "mpremote", "jinja2"}),
        ("compile strike.model -o out", {"numpy", "jinja2", "unicorn"}),
        ("check {run} --port sim --model strike.model", {*BOARDS, "jinja2"}),
        ("download --port sim", BOARDS),
        ("report {run}", {*TABLES, "jinja2", "matplotlib"}),
    ],
)
def test_a_command_loads_only_what_it_uses(line, used, simulated_runners, tmp_path):
    run = simulated_runners.files["sim01_natural"]
    starter_model().save(tmp_path / "strike.model")
    arguments = [word.format(run=run, runners=run.parent.parent) for word in line.split()]
    command = [sys.executable, "-X", "importtime", "-m", "solekit", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "typer" in loaded
    assert loaded & HEAVY <= used
