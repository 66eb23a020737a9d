"""`demo`."""

from pathlib import Path
from typing import Annotated

import typer

from solekit.cli.output import ForceFlag, JsonFlag, SeedOption, progress_bar, show
from solekit.errors import SolekitError

commands = typer.Typer()


@commands.command()
def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")] = Path(
        "solekit-demo"
    ),
    seed: SeedOption = 0,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Try everything on simulated people: train, align, flash a virtual board, and check it.

    Example: solekit demo
    """
    from solekit.cli.strike import training_text
    from solekit.demo import run_demo

    with progress_bar() as progress:
        done = run_demo(output, seed=seed, force=force, progress=progress)
    parity, report = done.parity, done.report.resolve()
    errors = ", ".join(f"{name} {mm:.1f} mm" for name, mm in done.alignment_rmse_mm.items())
    paragraphs = [
        "Everything here is simulated: the people, the sensors and the board.",
        training_text(done.training),
        f"Steps of a new runner:\n{done.steps.to_string(index=False)}",
        f"Centre of pressure against force plates, RMSE along the foot: {errors}",
        parity.describe() if parity else f"Parity was not checked. {done.no_board_reason}",
        f"Report: {report}",
    ]
    result = {
        "origin": "simulated",
        "caveat": done.training.model.about.caveat,
        "rmse_deg": done.training.model.about.validation.rmse_deg,
        "steps": done.steps.to_dict("records"),
        "rmse_ap_mm": done.alignment_rmse_mm,
        "parity": parity.summary() if parity else None,
        "report": str(report),
    }
    show(result, "\n\n".join(paragraphs), as_json=as_json)
    if parity and not parity.passed:
        raise SolekitError(parity.diagnosis())
