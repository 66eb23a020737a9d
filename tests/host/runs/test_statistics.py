"""Against published answers: Student's sleep data, and the judges of Shrout and Fleiss (1979)."""

import numpy as np
import pytest

from solekit.runs.statistics import agreement_of_sessions, contrast, paired_change

FIRST_DRUG = np.array([0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0])
SECOND_DRUG = np.array([1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4])
JUDGES = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
)


def assert_gives(found, tolerance, **expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=tolerance)


def test_the_paired_change():
    found = paired_change(FIRST_DRUG - SECOND_DRUG)
    assert_gives(found, 1e-4, low_deg=-2.4599, high_deg=-0.7001, t=-4.0621, p=0.0028)
    assert_gives(found, 1e-4, cohens_dz=-4.0621 / np.sqrt(10))


def test_the_contrast():
    found = contrast(FIRST_DRUG, SECOND_DRUG)
    assert_gives(found, 1e-3, low_deg=-3.3655, high_deg=0.2055, df=17.776, p=0.0794)
    assert_gives(found, 1e-3, hedges_g=-1.8608 * np.sqrt(2 / 10) * (1 - 3 / (4 * 18 - 1)))


def test_the_agreement_of_sessions():
    found = agreement_of_sessions(JUDGES)
    assert_gives(found, 5e-3, icc=0.29, icc_low=0.019, icc_high=0.76)
    assert_gives(found, 5e-3, sem_deg=np.sqrt(6.26), sdc_deg=1.96 * np.sqrt(2 * 6.26))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_figures_stay_possible_with_two_runners_or_no_spread():
    wide = paired_change(np.array([-40.0, 30.0]))
    assert (wide["low_deg"], wide["high_deg"]) == (-180, 180)
    assert np.isnan(contrast(np.ones(2), np.zeros(2))["p"])
    opposed = agreement_of_sessions(np.array([[1.0, 5.0], [5.0, 1.1]]))
    assert opposed["icc"] == -1
    assert agreement_of_sessions(np.array([[1.0, 1.0], [5.0, 5.0]]))["icc"] == 1
