"""The `solekit` command. Its modules only parse and print, and import the work when it is due."""

import io
import logging
import os
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer

from solekit.cli.flags import learn_flags, with_flags
from solekit.errors import SolekitError
from solekit.pages.provenance import typed_arguments

# Each has a `commands = typer.Typer()`. `--help` lists them in this order.
COMMAND_MODULES = (
    "demo",
    "recordings",
    "strike",
    "study",
    "alignment",
    "simulate",
    "flashing",
    "wearing",
    "live",
    "report",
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


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"solekit {version('solekit')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    root: Any = context.command
    learn_flags(root, root.commands[context.invoked_subcommand])


def main() -> None:
    """Run a command, and turn an error of the user's into one line and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot carry every name
        sys.stdout.reconfigure(errors="backslashreplace")
    _silence_libraries()
    typed_arguments.set(sys.argv[1:])
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so as to clean up
    try:
        app(prog_name="solekit")
    except SolekitError as error:
        sys.exit(f"solekit: {with_flags(str(error))}")
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        sys.exit(f"solekit: {subject}{error.strerror or error}")


def _silence_libraries() -> None:
    """Keep libraries' warnings off the terminal, unless PYTHONWARNINGS or -W asks for them."""
    if not sys.warnoptions:
        os.environ["PYTHONWARNINGS"] = "ignore"  # for worker processes
        logging.captureWarnings(True)  # even those that a library's own filter turns back on
        logging.disable(logging.WARNING)
