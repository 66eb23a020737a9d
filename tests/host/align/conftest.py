import pytest

from solekit.align.study import compare
from solekit.simulation.lab import simulate_lab
from tests.host.align.labs import prepared


@pytest.fixture(scope="session")
def ideal_lab(tmp_path_factory):
    """Two people in stiff shoes with perfect instruments, who stand and face anywhere."""
    folder = tmp_path_factory.mktemp("ideal")
    simulate_lab(folder, seed=3, participants=2, duration_s=6, deformation=False, noise=False)
    return folder


@pytest.fixture(scope="session")
def ideal_aligners(ideal_lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rigid")
    for name, aligner in compare(ideal_lab, methods="rigid").aligners.items():
        aligner.save(folder / name)
    return folder / "aligners"


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    simulate_lab(folder, seed=4, participants=2, duration_s=7)
    return folder


@pytest.fixture(scope="session")
def foot(lab):
    return prepared(lab)[0]
