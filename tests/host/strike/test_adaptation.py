"""Adapting, and the starter model that most users adapt."""

from dataclasses import replace

import numpy as np
import pytest

from solekit.errors import SolekitError
from solekit.strike import starter_model
from solekit.strike.adaptation import adapt
from solekit.strike.evaluation import evaluate
from tests.host.strike.made_up import only, with_forces


def test_steps_in_one_style_move_the_offset_and_keep_the_slope(runners, trained):
    own = only(runners, "runner == 'sim01'")
    own = replace(own, labels=own.labels.assign(fsa_deg=own.labels["fsa_deg"] + 6))
    adapted = adapt(trained.model, only(own, "condition == 'rearfoot'"))
    before, after = (evaluate(model, own) for model in (trained.model, adapted))
    assert after.score.rmse_deg < 0.5 * before.score.rmse_deg
    assert np.polyfit(before.outputs[:, 0], after.outputs[:, 0], 1)[0] == pytest.approx(1, abs=0.06)


def test_another_insole_is_learnt_for_other_runners_too(runners, trained):
    insole = with_forces(runners, lambda name, force_n: force_n @ [[0.75, 0.25], [0.2, 0.8]])
    adapted = adapt(trained.model, only(insole, "runner < 'sim03'"))
    others = only(insole, "runner >= 'sim03'")
    before, after = (evaluate(model, others).score for model in (trained.model, adapted))
    assert after.rmse_deg < 0.6 * before.rmse_deg


def test_an_insole_is_familiar_once_it_is_adapted_to(runners, trained):
    insole = with_forces(runners, lambda name, force_n: force_n * [3, 0.5])
    adapted = adapt(trained.model, only(insole, "runner < 'sim03'"))
    others = only(insole, "runner >= 'sim03'")
    before, after = (evaluate(model, others).score for model in (trained.model, adapted))
    assert after.unfamiliar < 0.1 < before.unfamiliar


def test_adapting_again_does_not_grow_the_model(runners, trained):
    own = only(runners, "runner == 'sim01'")
    twice = adapt(adapt(trained.model, own), own)
    assert [t.width for t in twice.regressor.terms] == [
        t.width for t in trained.model.regressor.terms
    ]
    assert len(twice.about.adaptations) == 2
    assert evaluate(twice, own).is_training_data


def test_too_few_steps_are_refused(runners):
    with pytest.raises(SolekitError, match="only 4 labelled steps"):
        adapt(starter_model(), only(runners, "index < 4"))


def test_the_starter_is_unvalidated_until_it_is_adapted_to_a_real_insole(runners):
    starter, own = starter_model(), only(runners, "runner == 'sim01'")
    assert "Fukuchi" in starter.about.credit
    assert "Unvalidated" in starter.about.caveat
    assert "simulated" in adapt(starter, own).about.caveat


def test_only_the_angles_that_were_shown_are_validated_and_narrower(runners):
    def as_recorded(path):
        return replace(runners.reader(path), origin="recorded")

    own = replace(only(runners, "runner == 'sim01'"), origin="recorded", reader=as_recorded)
    shown, unshown = (only(own, f"condition == '{name}'") for name in ("rearfoot", "forefoot"))
    adapted = adapt("starter", shown)
    assert "Unvalidated below" in adapted.about.caveat
    for steps, validated in ((shown, True), (unshown, False)):
        before, after = (evaluate(model, steps) for model in ("starter", adapted))
        assert ("Unvalidated" not in " ".join(after.notes)) == validated
        narrower_deg = np.median(before.outputs[:, 1] - after.outputs[:, 1])
        assert narrower_deg == pytest.approx(1.0 if validated else 0.0, abs=0.3)


def test_the_error_of_a_constant_is_given_too(runners):
    own = only(runners, "runner == 'sim01'")
    found = adapt("starter", own).about.adaptations[-1]
    assert found.rmse_constant_deg >= own.labels["fsa_deg"].std(ddof=0) > 2 * found.rmse_deg


@pytest.mark.parametrize("chosen", ["runner == 'sim01'", "recording == 'sim01_rearfoot'"])
def test_flipped_labels_and_swapped_wires_are_refused(runners, chosen):
    own = only(runners, chosen)
    flipped = replace(own, labels=own.labels.assign(fsa_deg=-own.labels["fsa_deg"]))
    for wrong in (flipped, with_forces(own, lambda name, force_n: force_n[:, ::-1])):
        with pytest.raises(SolekitError, match="upside down"):
            adapt("starter", wrong)


def test_the_starter_follows_runners_that_it_was_not_fitted_to(runners):
    found = evaluate(starter_model(), runners)
    assert np.corrcoef(found.outputs[:, 0], found.examples.fsa_deg)[0, 1] > 0.93
    assert found.score.unfamiliar < 0.1
