"""The commands about boards."""

import typer

from solekit.cli import flashing, wearing

commands = typer.Typer()
commands.add_typer(flashing.commands)
commands.add_typer(wearing.commands)
