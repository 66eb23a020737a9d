"""`solekit simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from solekit.cli.output import JsonFlag, SeedOption, progress_bar, show

simulate = typer.Typer(
    help="Write simulated recordings with known truth.\n\nExample: solekit simulate run -o runs",
    no_args_is_help=True,
)
commands = typer.Typer()
commands.add_typer(simulate, name="simulate")

Folder = Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")]
LayoutName = Annotated[str, typer.Option(help="The insole: a built-in layout, or a TOML file.")]


@simulate.command()
def run(
    output: Folder,
    seed: SeedOption = 0,
    runners: Annotated[int, typer.Option(min=1, max=1000, help="How many runners.")] = 30,
    duration_s: Annotated[float, typer.Option(min=2, max=600, help="Of each recording.")] = 8,
    rate_hz: Annotated[float, typer.Option(min=10, max=2000, help="The insole's rate.")] = 100,
    layout: LayoutName = "two-zone",
    as_json: JsonFlag = False,
) -> None:
    """Write a data set: each runner in six strike conditions, with every step's true angle.

    Example: solekit simulate run -o runs --runners 12 --seed 1
    """
    from solekit.simulation.running import simulate_runners

    with progress_bar() as progress:
        labels = simulate_runners(
            output,
            seed=seed,
            runners=runners,
            duration_s=duration_s,
            rate_hz=rate_hz,
            layout=layout,
            progress=progress,
        )
    result = {
        "dataset": str(output),
        "origin": "simulated",
        "runners": runners,
        "recordings": labels["recording"].nunique(),
        "steps": len(labels),
    }
    text = f"Wrote {len(labels)} simulated steps of {runners} runners to {output}."
    show(result, text, as_json=as_json)
