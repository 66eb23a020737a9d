"""The plugin's options. pytest loads this module by itself wherever solekit is installed.

They cannot wait for a conftest.py: until pytest knows `--solekit-model`, it takes the path after it
for a test, and looks for the project's conftest.py there. The fixtures do wait, as they would
replace pytest-embedded's in other projects.
"""

from pathlib import Path

import pytest

_MODEL_OPTION = "--solekit-model"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("solekit").addoption
    add("--require-hardware", action="store_true", help="Fail unless --port is a real board.")
    add(_MODEL_OPTION, action="append", default=[], type=_absolute, help="A model to flash.")
    add("--solekit-backend", help="The back end to flash. By default, the fastest that works.")
    add("--update-stored", action="store_true", help="Rewrite stored results with the board's.")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """pytest picks its root and its settings before it loads any plugin, so by that path too.

    Start it again with `--solekit-model=PATH`, which misleads nobody.
    """
    arguments = [str(each) for each in config.invocation_params.args]
    if _MODEL_OPTION not in arguments[:-1]:
        return None
    while _MODEL_OPTION in arguments[:-1]:
        at = arguments.index(_MODEL_OPTION)
        arguments[at : at + 2] = [f"{_MODEL_OPTION}={arguments[at + 1]}"]
    return pytest.main(arguments, list(config.invocation_params.plugins or ()))


def _absolute(path: str) -> Path:
    """A test may change the working directory."""
    return Path(path).expanduser().absolute()
