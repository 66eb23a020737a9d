import pytest

from solekit.datasets import read_dataset
from solekit.simulation.running import simulate_runners
from solekit.strike.training import train


@pytest.fixture(scope="session")
def runners_folder(tmp_path_factory):
    """Five simulated runners, each in six strike conditions."""
    folder = tmp_path_factory.mktemp("runners")
    simulate_runners(folder, runners=5, duration_s=4)
    return folder


@pytest.fixture(scope="session")
def runners(runners_folder):
    return read_dataset(runners_folder)


@pytest.fixture(scope="session")
def trained(runners):
    return train(runners)
