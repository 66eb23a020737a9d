"""`import solekit` reaches every command, and what was released still resolves."""

import ast
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import solekit
from solekit.formats import write_insole

ROOT = Path(__file__).parents[2]
FUNCTIONS = [name for name in dir(solekit) if name[0].islower()]
STORED_TYPES = r"Recording|StoredModel|StrikeModel|Aligner\b|Dataset|Layout|Profile|Contents"


def test_importing_it_loads_nothing_more():
    code = "import sys, solekit; dir(solekit); print(*(m for m in sys.modules if 'solekit' in m))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "solekit\n"


def test_type_checkers_see_the_same_functions():
    module = ast.parse(Path(solekit.__file__).read_text("utf-8"))
    for_checkers = next(node for node in module.body if isinstance(node, ast.If))
    exec(ast.unparse(for_checkers.body), seen := {})
    assert all(getattr(solekit, name) is seen[name] for name in dir(solekit))
    assert not hasattr(solekit, "trian")


def test_no_function_shares_its_name_with_a_module():
    """Importing that module would put it in the function's place."""
    assert not {module.name for module in pkgutil.iter_modules(solekit.__path__)} & {*dir(solekit)}


def test_the_reference_gives_every_command_a_function_here():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    rows = re.findall(r"^\| `\w+` \|.*", reference, re.M)
    assert len(rows) > 20
    assert all(re.search(r"`solekit\.\w+`", row) for row in rows)
    assert set(re.findall(r"`solekit\.(\w+)`", reference)) >= set(dir(solekit))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_parameters_and_result(name):
    function = getattr(solekit, name)
    described, _, result = re.split(r"(Returns|Yields):", f"{inspect.getdoc(function)}Returns:")[:3]
    entries = re.findall(r"^    (\w[\w, ]*):", described.partition("Args:")[2], re.M)
    documented = re.findall(r"\w+", " ".join(entries))
    assert sorted(documented) == sorted(inspect.signature(function).parameters)
    assert result.strip()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_a_path_wherever_it_takes_an_object(name):
    for parameter in inspect.signature(getattr(solekit, name)).parameters.values():
        annotation = str(parameter.annotation)
        if re.search(STORED_TYPES, annotation) and "Callable" not in annotation:
            assert re.search(r"\bstr\b.*\bPath\b", annotation), parameter


@pytest.mark.parametrize("spelt", [str, Path])
def test_paths_give_what_objects_give(spelt, simulated_runners, tmp_path):
    run, model = simulated_runners.recording("sim01_natural"), solekit.load_model("starter")
    write_insole(run_file := spelt(tmp_path / "run.csv"), run)
    model.save(model_file := spelt(tmp_path / "m.model"))
    expected = solekit.predict_steps(run, model)["fsa_deg"]
    assert solekit.predict_steps(run_file, model_file)["fsa_deg"].equals(expected)
    assert (
        solekit.steps(run_file, "starter")
        .table["fsa_deg"]
        .equals(solekit.steps(run, model).table["fsa_deg"])
    )
    folder = spelt(simulated_runners.files["sim01_natural"].parents[1])
    score = solekit.evaluate(model, simulated_runners).score
    assert solekit.evaluate("starter", folder).score == score
    assert solekit.adapt(model_file, folder).about.adaptations[0].steps == score.steps


def test_every_name_in_the_released_manual_still_resolves():
    names = (ROOT / "tests" / "stored" / "names-0.1.0.txt").read_text("utf-8").split()
    assert len(names) > 45
    assert all(map(pkgutil.resolve_name, names))
