"""A pytest plugin, on pytest-embedded: the same tests run on a virtual board or on `--port`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from solekit.testing.bench import FlashedBoard


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("solekit").addoption
    add("--require-hardware", action="store_true", help="Fail unless --port is a real board.")
    add("--solekit-model", action="append", default=[], type=Path, help="A model to flash.")
    add("--solekit-backend", help="The back end to flash. By default, the fastest that works.")
    add("--update-stored", action="store_true", help="Rewrite stored results with the board's.")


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
    board = session_board
    if "dut" in request.fixturenames:
        board.borrow_port = partial(_borrowed_from, request.getfixturevalue("dut").serial)
    try:
        board.flash(solekit_models, backend=request.config.getoption("solekit_backend"))
        yield board
        request.node.user_properties.extend(board.provenance.items())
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
