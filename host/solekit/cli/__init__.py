"""The `solekit` command. Its modules only parse and print, and import the work when it is due."""

import io
import sys
from importlib import import_module

import typer

from solekit.errors import SolekitError

# Each has a `commands = typer.Typer()`. `--help` lists them in this order.
COMMAND_MODULES = (
    "demo",
    "recordings",
    "strike",
    "study",
    "alignment",
    "simulate",
    "board",
    "live",
)

app = typer.Typer(
    help="From pressure-insole recordings to foot strike feedback on a MicroPython board.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in COMMAND_MODULES:
    app.add_typer(import_module(f"{__name__}.{module}").commands)


def main() -> None:
    """Run a command, and turn an error of the user's into one line and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot carry every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="solekit")
    except SolekitError as error:
        sys.exit(f"solekit: {error}")
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        sys.exit(f"solekit: {subject}{error.strerror or error}")
