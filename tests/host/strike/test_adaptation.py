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
    assert adapt(starter, replace(own, origin="recorded")).about.caveat is None


def test_the_starter_follows_runners_that_it_was_not_fitted_to(runners):
    found = evaluate(starter_model(), runners)
    assert np.corrcoef(found.outputs[:, 0], found.examples.fsa_deg)[0, 1] > 0.93
    assert found.score.unfamiliar < 0.1
