import pytest

from solekit.formats import read_insole
from solekit.live.view import view_board
from solekit.simulation.running import simulate_runners


@pytest.fixture(scope="session")
def recording_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    simulate_runners(folder, runners=1, duration_s=10)
    return folder / "recordings" / "sim01_natural.csv.gz"


@pytest.fixture(scope="session")
def recording(recording_path):
    return read_insole(recording_path)


@pytest.fixture
def board(tmp_path):
    from tests.host.live.scripted_board import ScriptedBoard  # which only POSIX can import

    board = ScriptedBoard(tmp_path / "port")
    board.plug_in()
    yield board
    board.unplug()


@pytest.fixture
def view(board, tmp_path):
    with view_board(board.port, folder=tmp_path / "steps") as view:
        yield view
