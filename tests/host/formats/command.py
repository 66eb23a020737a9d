"""The command line, called in this process, which is many times faster than starting one."""

import json

from typer.testing import CliRunner

from solekit.cli import app


def run(*arguments):
    """The finished command. A `SolekitError` is raised, not printed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def run_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)
