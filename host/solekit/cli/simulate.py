"""`solekit simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from solekit.cli.output import ForceFlag, JsonFlag, SeedOption, arguments_of, progress_bar, show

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
    context: typer.Context,
    folder: Folder,
    seed: SeedOption = 0,
    runners: Annotated[int, typer.Option(min=1, max=1000, help="How many runners.")] = 30,
    duration_s: Annotated[float, typer.Option(min=2, max=600, help="Of each recording.")] = 8,
    rate_hz: Annotated[float, typer.Option(min=10, max=2000, help="The insole's rate.")] = 100,
    layout: LayoutName = "two-zone",
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a data set: each runner in six strike conditions, with every step's true angle.

    Example: solekit simulate run -o runs --runners 12 --seed 1
    """
    from solekit.simulation.running import simulate_runners

    with progress_bar() as progress:
        labels = simulate_runners(**arguments_of(context), progress=progress)
    result = {
        "dataset": str(folder),
        "origin": "simulated",
        "runners": runners,
        "recordings": labels["recording"].nunique(),
        "steps": len(labels),
    }
    text = f"Wrote {len(labels)} simulated steps of {runners} runners to {folder}."
    show(result, text, as_json=as_json)


@simulate.command()
def lab(
    context: typer.Context,
    folder: Folder,
    seed: SeedOption = 0,
    participants: Annotated[int, typer.Option(min=1, max=200, help="How many people.")] = 10,
    duration_s: Annotated[float, typer.Option(min=3, max=300, help="Of each trial.")] = 15,
    layout: LayoutName = "pedar99",
    deformation: Annotated[bool, typer.Option(help="Soles that bend, feet that shift.")] = True,
    noise: Annotated[bool, typer.Option(help="Faults of cells, plates and cameras.")] = True,
    trigger: Annotated[bool, typer.Option(help="Start insoles and cameras together.")] = True,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a lab folder: four lifting tasks twice, with insoles, plates and markers.

    Example: solekit simulate lab -o lab --participants 3
    """
    from solekit.simulation.lab import simulate_lab

    with progress_bar() as progress:
        trials = simulate_lab(**arguments_of(context), progress=progress)
    result = {"lab": str(folder), "origin": "simulated", "participants": participants}
    text = f"Wrote {trials} simulated trials to {folder}. Next: solekit align {folder} -o aligned"
    show({**result, "trials": trials}, text, as_json=as_json)
