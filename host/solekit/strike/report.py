"""The page about a training. Every step on it was predicted without its runner."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from solekit.files.tables import write_table
from solekit.gait.strike_classes import (
    CLASSES,
    FOREFOOT_BELOW_DEG,
    REARFOOT_ABOVE_DEG,
    strike_class,
)
from solekit.pages import Chart, Headline, Links, Section, Table, about, render_page
from solekit.pages.charts import chart
from solekit.pages.companions import folder_beside, write_figures
from solekit.pages.labels import short_labels
from solekit.pages.palette import ACCENT, INK, MUTED, WARNING
from solekit.pages.wording import angle, change
from solekit.strike.agreement import Agreement
from solekit.strike.bootstrap import RESAMPLES, pooled_rmse, resample_runners
from solekit.strike.scores import Score, rmse, scored
from solekit.strike.tracking import tracking
from solekit.strike.trained import Training

_MOST_NAMED_RUNNERS = 60
_LONGEST_NAME = 16
_TERMS = {
    "Foot strike angle": "The angle of the sole to the ground at landing, from standing, and "
    "positive with the toes up. The measured one is the data set's label.",
    "Folds": "The runners are dealt into folds. Each fold's are predicted by a model that was "
    "tuned, fitted and shrunk without them, so the errors are those to expect for a new runner.",
    "RMSE": "The root of the mean squared error. Its 95% interval, like the others here, comes "
    f"from {RESAMPLES:,} resamples of whole runners, and is too narrow if there are only a few.",
    "Limits of agreement": "Where 95% of single steps' errors lie. They add the variance between "
    "runners to that within them, as one runner's steps err together (Bland and Altman 2007).",
    "Recall": "The share of a class's steps that were given that class.",
    "90% interval": "The range that the model gives with each angle. It should hold the measured "
    "angle in 90% of steps.",
    "Unfamiliar": "A step unlike those that the model learnt from. It is flagged, and its angle "
    "is neither used nor counted in the errors.",
}


def write_report(trained: Training, page: Path, folder: Path) -> None:
    """The page, and in `folder` what belongs in the `folder_beside` it."""
    sections = _sections(trained)
    write_table(folder / "predictions.csv", trained.predictions)
    files = {"predictions.csv": "Every step, as predicted without its runner."}
    files |= write_figures(sections, folder, [trained.examples.origin])
    links = Links({f"{folder_beside(page).name}/{name}": files[name] for name in files})
    page.write_text(_page(trained, sections, Section("Tables and figures", [links])), "utf-8")


def training_report(trained: Training) -> str:
    """One self-contained HTML page."""
    return _page(trained, _sections(trained))


def _sections(trained: Training) -> list[Section]:
    examples, counted = trained.examples, scored(trained.held_out)
    measured, predicted = examples.fsa_deg[counted], trained.held_out[counted, 0]
    runner = examples.runner[counted]
    foot = np.char.add(runner, np.char.add("/", examples.side[counted]))
    limits = _bland_altman(measured, predicted, trained.agreement)
    return [
        Section("Agreement", [_scatter(measured, predicted), limits]),
        Section("Between runners", [_bias_by_runner(predicted - measured, runner)]),
        Section("Within a runner", [_tracking(measured, predicted, foot)]),
        Section(
            "Strike classes", [_confusion(measured, predicted, trained.model.about.validation)]
        ),
        Section("The model", [_facts(trained)]),
    ]


def _page(trained: Training, sections: list[Section], *last: Section) -> str:
    model, examples, limits = trained.model, trained.examples, trained.agreement
    validation, counted = model.about.validation, scored(trained.held_out)
    errors_deg = (trained.held_out[:, 0] - examples.fsa_deg)[counted]
    low, high = rmse_interval_deg(errors_deg, examples.runner[counted])
    ending = about(
        data=f"{examples.name}\n{examples.describe()} Hash {examples.hash}.",
        model=f"{model.hash} ({model.about.family})",
        function="train",
        terms=_TERMS,
    )
    return render_page(
        "Foot strike angle model",
        [*sections, *ending, *last],
        conclusion=f"On runners that it has not seen, the model errs by {validation.rmse_deg:.1f}° "
        f"(RMSE), and 95% of its errors lie between {change(limits.low_deg)} and "
        f"{change(limits.high_deg)}.",
        subtitle=f"{validation.steps:,} steps of {validation.runners} runners. Each was predicted "
        f"by the one of {validation.folds} folds that did not see its runner.",
        headlines=[
            Headline(f"{validation.rmse_deg:.2f}°", f"RMSE (95%: {low:.2f} to {high:.2f})"),
            Headline(f"{validation.mean_recall:.0%}", "mean recall of the classes"),
            Headline(f"{validation.coverage:.1%}", "inside the 90% interval"),
            Headline(f"{validation.unfamiliar:.1%}", "flagged as unfamiliar"),
        ],
        origin=model.about.origin,
        caveats=trained.notes,
    )


def rmse_interval_deg(errors_deg: np.ndarray, runner: np.ndarray) -> tuple[float, float]:
    sums = pd.Series(errors_deg**2).groupby(runner).agg(["sum", "size"])
    return pooled_rmse(resample_runners(len(sums), seed=0), *sums.to_numpy().T).interval


def _scatter(measured: np.ndarray, predicted: np.ndarray) -> Chart:
    def draw(axes: Axes) -> None:
        _dots(axes, measured, predicted)
        axes.axline((measured.mean(), measured.mean()), slope=1, color=INK, linewidth=1)
        for boundary in (FOREFOOT_BELOW_DEG, REARFOOT_ABOVE_DEG):
            axes.axvline(boundary, color=MUTED, linewidth=0.8, linestyle=":")
            axes.axhline(boundary, color=MUTED, linewidth=0.8, linestyle=":")
        axes.set(title="Predicted against measured", xlabel="Measured, °", ylabel="Predicted, °")

    return chart(
        draw,
        "Each step's predicted angle against its measured one. The solid line is agreement, and "
        "the dotted ones divide the classes.",
        name="agreement",
    )


def _bland_altman(measured: np.ndarray, predicted: np.ndarray, limits: Agreement) -> Chart:
    errors = predicted - measured
    low, bias, high = limits.low_deg, limits.bias_deg, limits.high_deg
    intervals = [limits.low_interval_deg, limits.bias_interval_deg, limits.high_interval_deg]

    def draw(axes: Axes) -> None:
        _dots(axes, (measured + predicted) / 2, errors)
        for level, style in ((low, "--"), (bias, "-"), (high, "--")):
            axes.axhline(level, color=INK, linewidth=1, linestyle=style)
        for interval in filter(None, intervals):
            axes.axhspan(*interval, color=MUTED, alpha=0.15, linewidth=0)
        axes.set(title="Bland-Altman", xlabel="Mean of both, °", ylabel="Predicted - measured, °")

    caption = (
        f"Bias {change(bias)}, with 95% limits of agreement {change(low)} to {change(high)}, each "
        f"shaded with its own interval. The SD is {angle(limits.within_runner_sd_deg)} within "
        f"runners, and {angle(limits.between_runner_sd_deg)} between them."
    )
    return chart(draw, caption, name="bland_altman")


def _bias_by_runner(errors: np.ndarray, runner: np.ndarray) -> Chart:
    by_runner = pd.Series(errors).groupby(runner).agg(["mean", "std"]).sort_values("mean")

    def draw(axes: Axes) -> None:
        places = np.arange(len(by_runner))
        axes.axhline(0, color=INK, linewidth=1)
        axes.errorbar(places, by_runner["mean"], by_runner["std"], fmt="o", elinewidth=1)
        named = len(by_runner) <= _MOST_NAMED_RUNNERS
        names = list(short_labels(by_runner.index, _LONGEST_NAME).values())
        upright = {"rotation": 90, "rotation_mode": "anchor", "ha": "right", "va": "center"}
        axes.set_xticks(places if named else [], names if named else [], **upright)
        axes.set(title="Bias by runner", ylabel="Predicted - measured, °")

    bias = rmse(by_runner["mean"].to_numpy(), 0)
    caption = (
        f"Each runner's mean error and its SD. The means are {bias:.2f}° "
        "RMS, which is the part of the error that adapting to a runner removes."
    )
    return chart(draw, caption, wide=True, name="bias_by_runner")


def _tracking(measured: np.ndarray, predicted: np.ndarray, foot: np.ndarray) -> Chart | str:
    changes = tracking(predicted, measured, foot)
    if (slope := changes.slope) is None:
        return "No runner's angle changes in these data."

    def draw(axes: Axes) -> None:
        _dots(axes, changes.measured_deg, changes.predicted_deg)
        axes.axline((0, 0), slope=1, color=INK, linewidth=1, label="Agreement")
        axes.axline((0, 0), slope=slope, color=WARNING, label="Fit")
        axes.legend(loc="upper left")
        axes.set(
            title="Change from each foot's own mean",
            xlabel="Measured change, °",
            ylabel="Predicted change, °",
        )

    caption = (
        f"A change of 1° reads as {slope:.2f}°. Without each foot's bias, the RMSE is "
        f"{rmse(changes.predicted_deg, changes.measured_deg):.2f}°. Feedback relative to a "
        "runner's own steps depends on these two."
    )
    return chart(draw, caption, wide=True, name="within_a_runner")


def _confusion(measured_deg: np.ndarray, predicted_deg: np.ndarray, validation: Score) -> Table:
    measured, predicted = strike_class(measured_deg), strike_class(predicted_deg)
    rows = [
        [
            name.capitalize(),
            *(f"{np.sum((measured == name) & (predicted == other)):,}" for other in CLASSES),
            f"{recall:.0%}",
            f"{validation.unfamiliar_by_class[name]:.1%}",
        ]
        for name, recall in validation.recall.items()
    ]
    return Table(
        ["Measured", *(f"As {name}" for name in CLASSES), "Recall", "Flagged"],
        rows,
        f"Forefoot is below {FOREFOOT_BELOW_DEG}°, and rearfoot above {REARFOOT_ABOVE_DEG}° "
        "(Altman and Davis 2012).",
        bold={(row, 1 + CLASSES.index(name)) for row, name in enumerate(validation.recall)},
    )


def _facts(trained: Training) -> Table:
    about, validation = trained.model.about, trained.model.about.validation
    settings = ", ".join(f"{name} {value}" for name, value in about.settings.items())
    rows = [
        ["Model", f"{about.family} ({settings})"],
        ["Features", f"{about.features}, at {about.rate_hz:.4g} Hz"],
        ["Augmentation", about.augment],
        [
            "Full model",
            f"RMSE {validation.full_rmse_deg:.2f}°, at most {trained.full_bytes:,} bytes",
        ],
        ["For the board", f"RMSE {validation.rmse_deg:.2f}°, at most {trained.bytes:,} bytes"],
        ["90% interval", f"±{about.confidence.half_width_deg:.1f}°, and wider for a novel step"],
        ["Hash", f"{trained.model.hash}, from seed {about.seed}"],
    ]
    return Table(["Property", "Value"], rows, text_columns=2)


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    alpha = float(np.clip(20 / np.sqrt(len(x)), 0.05, 0.8))
    axes.plot(x, y, ".", color=ACCENT, alpha=alpha, markeredgewidth=0, rasterized=True)
