"""A pytest plugin, on pytest-embedded: the same tests run on a virtual board or on `--port`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from solekit.testing.bench import FlashedBoard
    from solekit.testing.estimators import EstimatorParity

pytest_plugins = ["solekit.testing.options"]


@pytest.fixture(scope="session")
def board_port(pytestconfig: pytest.Config) -> Iterator[str]:
    """The board on `--port`, or else a virtual one that lasts for the session."""
    from solekit.board.connection import VIRTUAL_PORT
    from solekit.board.identity import identify
    from solekit.board.ports import connect, new_virtual_board

    named = pytestconfig.getoption("port")
    named = None if named == VIRTUAL_PORT else named
    if pytestconfig.getoption("require_hardware"):
        if not named:
            pytest.fail("--require-hardware: no board was named with --port.", pytrace=False)
        with connect(named) as board:
            if identify(board).virtual:
                pytest.fail(f"--require-hardware: {named} is a virtual board.", pytrace=False)
    if named:
        yield named
    else:
        with new_virtual_board() as virtual:
            yield virtual.port


@pytest.fixture
def port(board_port: str) -> str:
    """Points pytest-embedded's `dut` at the same board."""
    return board_port


@pytest.fixture
def embedded_services() -> str:
    return "serial"


@pytest.fixture(scope="session")
def solekit_models(pytestconfig: pytest.Config) -> list[Path]:
    """The models that `flashed_board` holds. Override this, or pass `--solekit-model`."""
    return pytestconfig.option.solekit_model


@pytest.fixture(scope="session")
def session_board(board_port: str, pytestconfig: pytest.Config) -> Iterator["FlashedBoard"]:
    """The board as the last test left it. At the end, it gets back the models that it came with."""
    from solekit.testing.bench import FlashedBoard

    board = FlashedBoard(board_port, update_stored=pytestconfig.option.update_stored)
    yield board
    board.restore()


@pytest.fixture
def flashed_board(
    session_board: "FlashedBoard", solekit_models: list[Path], request: pytest.FixtureRequest
) -> Iterator["FlashedBoard"]:
    """The board, holding `solekit_models`. Its name, back end and hashes go into the JUnit file."""
    with _shared_with_dut(session_board, request):
        session_board.flash(solekit_models, backend=request.config.getoption("solekit_backend"))
        yield session_board
        request.node.user_properties.extend(session_board.provenance.items())


@pytest.fixture
def assert_board_matches(
    session_board: "FlashedBoard", request: pytest.FixtureRequest
) -> Iterator[Callable[..., "EstimatorParity"]]:
    """Call with any estimator and its inputs. It takes the options of `check_estimator`."""
    from solekit.testing.estimators import check_estimator

    def check(estimator: Any, inputs: Any, **options: Any) -> "EstimatorParity":
        __tracebackhide__ = True
        options.setdefault("backend", request.config.getoption("solekit_backend"))
        with session_board.connect() as board:
            parity = check_estimator(estimator, inputs, board, **options)
        request.node.user_properties.extend(parity.provenance.items())
        if not parity.passed:
            raise AssertionError(parity.diagnosis())
        return parity

    with _shared_with_dut(session_board, request):
        yield check


@contextmanager
def _shared_with_dut(board: "FlashedBoard", request: pytest.FixtureRequest) -> Iterator[None]:
    if "dut" in request.fixturenames:
        board.borrow_port = partial(_borrowed_from, request.getfixturevalue("dut").serial)
    try:
        yield
    finally:
        board.borrow_port = nullcontext


@contextmanager
def _borrowed_from(serial: Any) -> Iterator[None]:
    """pytest-embedded reads the port all the time, and Windows lets only one program open it."""
    with serial.disable_redirect_thread():
        serial.proc.close()
        try:
            yield
        finally:
            serial.proc.open()
