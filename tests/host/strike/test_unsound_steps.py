"""`train`, `evaluate` and `adapt` leave out faulty steps, and say what they left out."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

from solekit.errors import SolekitError
from solekit.strike.adaptation import adapt
from solekit.strike.evaluation import evaluate
from solekit.strike.report import training_report
from solekit.strike.training import train
from tests.host.formats.command import run, run_json


def altered(dataset, change, runners=("sim01",)):
    def reader(path):
        recording = dataset.reader(path)
        if not recording.name.startswith(runners):
            return recording
        feet = {side: replace(f, force_n=change(f.force_n)) for side, f in recording.feet.items()}
        return replace(recording, feet=feet)

    return replace(dataset, reader=reader)


def dead_forefoot(force_n):
    return np.c_[force_n.sum(axis=1), np.zeros(len(force_n))]


def test_faulty_steps_count_as_if_they_had_no_labels(runners):
    faulty = altered(runners, dead_forefoot)
    without = replace(runners, labels=runners.labels.query("runner != 'sim01'"))
    found = evaluate("starter", faulty)
    assert found.score == evaluate("starter", without).score
    assert found.examples.faulty_steps == (runners.labels["runner"] == "sim01").sum()
    assert found.examples.unmatched_labels == 0
    assert "left out (dead cell fore), in sim01_" in found.notes[0]

    adapted = adapt("starter", faulty)
    assert adapted.hash == adapt("starter", without).hash
    assert adapted.about.adaptations[0].notes[0] == found.notes[0]
    assert found.notes[0] in training_report(train(faulty, model="linear"))


def test_a_data_set_of_faulty_steps_is_refused_by_its_fault(runners):
    with pytest.raises(SolekitError, match="dead cell fore") as refusal:
        evaluate("starter", altered(runners, dead_forefoot, runners=("sim",)))
    assert "contact_time_s" not in refusal.value.remedy


def test_unfamiliar_angles_are_left_out_and_their_cost_is_told(runners):
    found = evaluate("starter", altered(runners, lambda force_n: force_n[:, ::-1]))
    angles = np.c_[found.examples.fsa_deg, found.outputs[:, 0]]
    familiar = found.outputs[:, 2] <= 1
    assert 0.05 < found.score.unfamiliar < 0.25
    assert found.score.rmse_deg == pytest.approx(root_mean_squared_error(*angles[familiar].T))
    told = f"With them, the RMSE is {root_mean_squared_error(*angles.T):.2f} deg"
    assert any(told in note for note in found.notes)


def test_the_caveat_goes_with_the_errors(runners_folder, trained):
    assert "Unvalidated" in run("evaluate", "starter", runners_folder).stdout
    assert "virtual" in run_json("evaluate", "starter", runners_folder)["caveat"]
    assert "Unvalidated" in training_report(trained)
