"""The whole of solekit in one go, on simulated people and a virtual board."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from solekit.align.study import align_lab
from solekit.board.flashing import flash
from solekit.board.parity import Parity, check
from solekit.board.ports import NoVirtualBoardError, connect
from solekit.datasets import TABLE_FILES, Dataset, read_dataset
from solekit.outputs import staged_folder
from solekit.pages import Headline, Links, Section, Table, about, render_page
from solekit.progress import Progress, silent
from solekit.runs.band import Band
from solekit.runs.report import report_runs
from solekit.runs.sections import TERMS
from solekit.simulation.lab import simulate_lab
from solekit.simulation.running import simulate_runners
from solekit.strike import predict_steps
from solekit.strike.trained import Training
from solekit.strike.training import train

# A rearfoot striker is told to land flatter, and keeps some of it.
_PHASES = {"before": "extreme_rearfoot", "feedback": "midfoot", "after": "rearfoot"}
_SHOWN = ["condition", "strike", "fsa_deg", "true_deg"]
_FILES = [
    *(
        "report.html",
        "strike.model",
        "strike.html",
        "strike_files/predictions.csv",
        "lab/lab.toml",
        "lab/P01/*.c3d",
    ),
    *(f"{folder}/{name}" for folder in ("runners", "new-runner") for name in TABLE_FILES),
    *("aligned/report.html", "aligned/results.csv", "aligned/aligners/P01_*_auto.model"),
]
_PAGES = {
    "strike.html": "How well the angle's model does on runners that it has not seen.",
    "aligned/report.html": "How close the insoles' centre of pressure comes to the force plates'.",
}
_TERMS = {
    "RMSE": "The root of the mean squared error, on data that the model has not seen.",
    "Centre of pressure": "The point under the foot at which its load acts. rigid only shifts and "
    "turns the insole's own; auto is solekit's aligner.",
    "Virtual board": "Real MicroPython and the real firmware, on this computer.",
}
_BAND = Band(0, 10, relative=False)


@dataclass(frozen=True, eq=False)
class Demo:
    training: Training
    steps: pd.DataFrame  # a new runner's, one in each strike condition, with the true angle
    alignment_rmse_mm: dict[str, float]  # along the foot, by method
    parity: Parity | None
    no_board_reason: str | None
    report: Path


def run_demo(
    folder: str | Path = "solekit-demo",
    *,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
) -> Demo:
    """Simulate, train both kinds of model, flash a virtual board, check it, and write a report.

    Args:
        folder: Where the data, the models and the reports go.
        seed: Of every random choice.
        force: Replace files that solekit did not write, or that were edited since.
        progress: Told how far the work has come.

    Returns:
        The training, some steps of a new runner, the aligners' errors, the board's parity, and
        the path of the report.
    """
    with staged_folder(folder, "demo", names=_FILES, force=force) as staged:
        simulate_runners(staged / "runners", seed=seed, runners=12, progress=progress)
        model, page = staged / "strike.model", staged / "strike.html"
        training = train(staged / "runners", model, report=page, seed=seed, progress=progress)

        simulate_runners(staged / "new-runner", seed=seed + 1, runners=1, duration_s=30)
        new_runner = read_dataset(staged / "new-runner")
        assert isinstance(new_runner, Dataset)

        simulate_lab(staged / "lab", seed=seed, participants=1, duration_s=8, progress=progress)
        aligned = align_lab(
            staged / "lab", staged / "aligned", methods="rigid,auto", seed=seed, progress=progress
        )
        aligners = [model for name, model in aligned.aligners.items() if "auto" in name]

        parity = no_board_reason = None
        try:
            with connect("sim") as board:
                flash([training.model, *aligners], board, progress=progress)
                lift = next((staged / "lab").rglob("LL_ASYM_1.asc"))
                parity = check([*new_runner.files.values(), lift], board, progress=progress)
        except NoVirtualBoardError as error:
            no_board_reason = str(error)

        errors_mm = aligned.results.groupby("method", sort=False)["rmse_ap_mm"].mean()
        demo = Demo(
            training,
            _sample_steps(new_runner, training),
            {str(method): float(mean_mm) for method, mean_mm in errors_mm.items()},
            parity,
            no_board_reason,
            Path(folder) / "report.html",
        )
        progress("Writing the report", 0, 1)
        (staged / "report.html").write_text(_page(demo, new_runner), encoding="utf-8")
    return demo


def _sample_steps(new_runner: Dataset, training: Training) -> pd.DataFrame:
    rows = []
    for name, labels in new_runner.labels.groupby("recording", sort=False):
        label = labels.iloc[len(labels) // 2]
        steps = predict_steps(new_runner.recording(str(name)), training.model)
        step = steps.iloc[(steps["contact_time_s"] - label["contact_time_s"]).abs().argmin()]
        shown = step[["side", "contact_time_s", "stance_duration_s", "strike", "fsa_deg"]]
        rows.append({"condition": label["condition"], **shown, "true_deg": label["fsa_deg"]})
    return pd.DataFrame(rows).round(2)


def _page(demo: Demo, new_runner: Dataset) -> str:
    model, parity = demo.training.model, demo.parity
    phases = [
        replace(new_runner.recording(f"sim01_{condition}"), name=phase)
        for phase, condition in _PHASES.items()
    ]
    run = report_runs(phases, model=model, band=_BAND, runner="a new runner")
    headlines = [
        Headline(f"{model.about.validation.rmse_deg:.1f}°", "angle RMSE, on unseen runners"),
        *(
            Headline(f"{rmse_mm:.1f} mm", f"centre of pressure RMSE, {method}")
            for method, rmse_mm in demo.alignment_rmse_mm.items()
        ),
    ]
    if parity:
        headlines.insert(1, Headline(f"{parity.max_error_deg:.3f}°", "virtual board against host"))
    steps = Table(
        ["Condition", "Class", "Angle", "True angle"],
        [
            [name.replace("_", " "), strike, f"{fsa_deg:.1f}°", f"{true_deg:.1f}°"]
            for name, strike, fsa_deg, true_deg in demo.steps[_SHOWN].to_numpy()
        ],
        "One step in each strike condition, of a runner whom the model has not seen.",
        text_columns=2,
    )
    runners = model.about.validation.runners
    done = [
        f"1. It simulated {runners} runners, and trained a model of their foot strike angle.",
        "2. It simulated a person lifting on force plates, and aligned their insoles to those.",
        "3. It flashed both kinds of model to a virtual board, and compared that with this "
        f"computer. {' '.join(parity.describe().split())}"
        if parity
        else f"3. It could not flash a virtual board. {demo.no_board_reason}",
        "4. It measured a new runner. Below, three of their conditions stand in for the phases of "
        f"a feedback study. {run.conclusion}",
    ]
    ending = about(
        data="Simulated, in the folders runners, new-runner and lab",
        model=f"{model.hash} (strike.model)",
        function="run_demo",
        terms=_TERMS | TERMS,
    )
    board = "."
    if parity:
        gave = "gave" if parity.passed else "did not give"
        board = f", and a virtual board {gave} the same angles."
    return render_page(
        "Demo",
        [
            Section("What the demo did", [*done, steps]),
            Section("Its other pages", [Links(_PAGES)]),
            *run.sections,
            *ending,
        ],
        conclusion="On simulated runners, solekit trained a model that gives the foot strike angle "
        f"with an error of {model.about.validation.rmse_deg:.1f}°{board}",
        headlines=headlines,
        caveats=run.caveats,
    )
