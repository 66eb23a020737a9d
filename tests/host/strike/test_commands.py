"""`train`, `evaluate` and `adapt`, as a user runs them."""

import json
import subprocess
import sys
import zipfile

import pytest
from typer.testing import CliRunner

from solekit.cli import app
from solekit.errors import SolekitError
from solekit.simulation.running import simulate_runners
from solekit.strike import load_model
from solekit.strike.model import STARTER_FILE
from tests.host.strike.made_up import feature_table

CSV = feature_table(runners=3, steps=30).rows.to_csv(index=False)


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_train_evaluate_and_adapt(runners_folder, tmp_path):
    model, adapted = tmp_path / "early.model", tmp_path / "adapted.model"
    options = "--early", "--model", "linear", "--augment", "signal+jit", "--json"
    trained = json.loads(run("train", runners_folder, "-o", model, *options))
    assert (trained["runners"], trained["features"], trained["origin"]) == (5, "early", "simulated")
    assert "limits of agreement" in (tmp_path / "early.model.html").read_text("utf-8")

    evaluated = json.loads(run("evaluate", model, runners_folder, "--json"))
    assert evaluated["steps"] == trained["steps"]
    assert evaluated["rmse_deg"] < trained["rmse_deg"]
    assert "fitted to these very steps" in run("evaluate", model, runners_folder)

    assert "simulated" in run("adapt", "starter", runners_folder, "-o", adapted)
    assert load_model(adapted).about.adaptations[0].steps == trained["steps"]


def test_a_table_of_the_ten_trains_without_options(solekit, tmp_path):
    (tmp_path / "steps.csv").write_text(CSV)
    process = solekit("train", "steps.csv", "-o", "m", cwd=tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    assert "90 steps of 3 runners" in process.stdout
    assert "features moore" in process.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (CSV[:-60], "cut short"),
        (CSV.replace("fsa_deg", "angle"), "fsa_deg is missing"),
        (CSV.replace("impulse_ratio_aft", "aft"), "impulse_ratio_aft is missing"),
        (CSV.replace("\n0.", "\nx0.", 1), "line 2"),
        (CSV.replace("runner 1", "runner 0").replace("runner 2", "Runner 0"), "only one runner"),
    ],
    ids=["empty", "cut", "no angle", "no feature", "text", "one runner"],
)
def test_a_bad_table_names_its_fault_and_leaves_nothing(text, message, tmp_path):
    (tmp_path / "steps.csv").write_text(text)
    with pytest.raises(SolekitError, match=message):
        run("train", tmp_path / "steps.csv", "-o", tmp_path / "out" / "m")
    assert [file.name for file in tmp_path.iterdir()] == ["steps.csv"]


def test_the_data_set_is_not_overwritten(tmp_path):
    (table := tmp_path / "steps.csv").write_text(CSV)
    with pytest.raises(SolekitError, match="among the inputs"):
        run("train", table, "-o", table)
    assert table.read_text() == CSV


@pytest.mark.parametrize(
    ("simulated", "command", "message"),
    [
        ({"rate_hz": 40}, ["evaluate", "starter"], "too slowly for a model of 100 Hz"),
        ({"layout": "one-zone"}, ["evaluate", "starter"], "another sensor layout"),
        ({"rate_hz": 30}, ["train", "--early", "-o", "m"], "needs 50 Hz or more"),
    ],
)
def test_unsuitable_recordings_are_refused(simulated, command, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate_runners("data", runners=2, duration_s=2, **simulated)
    with pytest.raises(SolekitError, match=message):
        run(*command, "data")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"zones": ["medial", "lateral"]}, "sensor layout with the zones medial, lateral"),
        ({"features": "future"}, "does not compute its features"),
        ({"rate_hz": 0}, "rate_hz"),
    ],
)
def test_a_model_that_the_firmware_cannot_serve_is_refused(change, message, tmp_path):
    with zipfile.ZipFile(STARTER_FILE) as old, zipfile.ZipFile(tmp_path / "m", "w") as new:
        header = json.loads(old.read("model.json"))
        header["about"] |= change
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "model.json" else old.read(name))
    with pytest.raises(SolekitError, match=message):
        load_model(tmp_path / "m")


def test_a_cut_model_is_refused(tmp_path):
    (tmp_path / "m").write_bytes(STARTER_FILE.read_bytes()[:3000])
    with pytest.raises(SolekitError, match="damaged"):
        load_model(tmp_path / "m")


def test_using_a_model_loads_no_library_for_training():
    code = (
        "import sys, solekit.strike.adaptation, solekit.strike.evaluation\n"
        "solekit.strike.starter_model()\n"
        "print(*{'sklearn', 'scipy', 'matplotlib', 'xgboost'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
