"""The commands that work on recordings: `inspect`, `steps`, `sync` and `label`."""

import typer

from solekit.cli import inspection, lab, steps

commands = typer.Typer()
commands.command()(inspection.inspect)
commands.command()(steps.steps)
commands.command()(lab.sync)
commands.command()(lab.label)
