"""The page about a comparison of aligners: Kim and Nussbaum's figures and tables, and CoP paths."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.align.figures import DRAWN_S, draw_means, draw_paths
from solekit.align.protocol import Comparison
from solekit.align.statistics import MEASURES
from solekit.pages import Headline, Section, Table, about, render_page
from solekit.pages.charts import chart
from solekit.pages.wording import counted

_LABELS = {
    "rmse_ap_mm": "RMSE along, mm",
    "rmse_ml_mm": "RMSE across, mm",
    "peak_ap_mm": "Peak error along, mm",
    "peak_ml_mm": "Peak error across, mm",
    "r2_ap": "r² along",
    "r2_ml": "r² across",
}
_WITHOUT_UNITS = [label.removesuffix(", mm") for label in _LABELS.values()]
_MOST_TASKS_DRAWN = 6
_TERMS = {
    "Centre of pressure (CoP)": "The point under the foot at which its load acts. A force plate "
    "gives the true one, and markers on the shoe put that into the shoe's own frame.",
    "Aligner": "A model that takes an insole's readings to the plate's CoP. Each foot of each "
    "participant has its own, by each method. rigid only shifts and turns the insole's own CoP.",
    "RMSE, peak error": "The root of the mean squared error in a trial, and its largest error, "
    "along the foot and across it.",
    "r²": "The squared correlation of the aligned CoP with the plate's. 1 is best.",
    "95% interval": "From Student's t, over participants. It is wide with few of them, and is "
    "cut at 0, and for r² at 1.",
    "Testing": "Each repetition is tested by an aligner that was trained on the others. Where "
    "there is only one, its two halves take their place.",
}


def report_page(comparison: Comparison, manifest: Path) -> str:
    results, lab = comparison.results, comparison.lab
    featured = _featured_method(comparison)
    errors = comparison.overall[comparison.overall["method"] == featured].set_index("measure")[
        "mean"
    ]
    sections = [_errors(comparison), _paths(comparison), _tests(comparison)]
    if comparison.notes:
        sections.append(Section("Notes", comparison.notes))
    participants = counted(results["participant"].nunique(), "participant")
    sections += about(
        data=f"{manifest}\n{participants}, {counted(results['task'].nunique(), 'task')}",
        model=f"Aligners by the methods {', '.join(results['method'].unique())}",
        function="align_lab",
        terms=_TERMS,
    )
    return render_page(
        "Centre-of-pressure alignment",
        [section for section in sections if section.blocks],
        conclusion=_conclusion(comparison),
        subtitle=f"Trained for each foot on {', '.join(lab.training_tasks)}, and tested on "
        "frames that neither the fit nor its tuning saw.",
        headlines=[
            Headline(f"{errors['rmse_ap_mm']:.1f} mm", f"RMSE along the foot, {featured}"),
            Headline(f"{errors['rmse_ml_mm']:.1f} mm", f"RMSE across the foot, {featured}"),
            Headline(str(results["participant"].nunique()), "participants"),
        ],
        origin=lab.origin,
    )


def _conclusion(comparison: Comparison) -> str:
    errors_mm = comparison.overall.set_index(["method", "measure"])["mean"]
    featured, simplest = _featured_method(comparison), comparison.results["method"].iloc[0]
    along_mm, across_mm = errors_mm[featured][["rmse_ap_mm", "rmse_ml_mm"]]
    words = (
        f"Aligned by the method {featured}, the insoles' centre of pressure is off by "
        f"{along_mm:.1f} mm along the foot and {across_mm:.1f} mm across it (RMSE)"
    )
    if simplest == featured:
        return f"{words}."
    along_mm, across_mm = errors_mm[simplest][["rmse_ap_mm", "rmse_ml_mm"]]
    return f"{words}, against {along_mm:.1f} and {across_mm:.1f} mm by {simplest}."


def _featured_method(comparison: Comparison) -> str:
    """The last, which is `auto` if that ran. The best would have been picked on the test trials."""
    return comparison.results["method"].unique()[-1]


def _errors(comparison: Comparison) -> Section:
    by_task = comparison.means
    charts = [
        chart(partial(draw_means, by_task[by_task["measure"] == name], label), f"{label}, by task.")
        for name, label in _LABELS.items()
    ]
    return Section(
        "Errors",
        [
            "Against the plates' CoP, in the shoe frame. Each figure is a mean over participants, "
            "with its 95% interval where there are several. r² is the squared correlation.",
            _means_table(
                comparison.overall,
                ["method"],
                "Over all tasks. Of several methods, the closest is in bold.",
            ),
            *charts,
            _means_table(by_task, ["task", "method"], "By task."),
        ],
    )


def _means_table(table: pd.DataFrame, keys: list[str], caption: str) -> Table:
    rows, bold = [], set()
    groups = table.groupby(keys[:-1], sort=False) if keys[1:] else [(None, table)]
    for _, group in groups:
        cells = [group[group["measure"] == measure] for measure in MEASURES]
        for column, (measure, cell) in enumerate(zip(MEASURES, cells, strict=True), len(keys)):
            badness = np.array(cell["mean"]) * (-1 if measure.startswith("r2") else 1)
            if len(badness) > 1 and np.isfinite(badness).any():
                bold.add((len(rows) + int(np.nanargmin(badness)), column))
        for records in zip(*(cell.to_dict("records") for cell in cells), strict=True):
            rows.append([*(records[0][key] for key in keys), *map(_with_interval, records)])
    header = [*(key.capitalize() for key in keys), *_LABELS.values()]
    return Table(header, rows, caption, bold, text_columns=len(keys))


def _with_interval(record: dict) -> str:
    digits = 2 if record["measure"].startswith("r2") else 1
    mean, low, high = (f"{record[key]:.{digits}f}" for key in ("mean", "low", "high"))
    if np.isnan(record["mean"]):
        return "n/a"
    return mean if np.isnan(record["low"]) else f"{mean}\n{low} to {high}"


def _paths(comparison: Comparison) -> Section:
    """One test trial of each task, by the simplest method and by the featured one."""
    results = comparison.results
    methods = [results["method"].iloc[0], _featured_method(comparison)]
    charts = []
    for task in list(results["task"].unique())[:_MOST_TASKS_DRAWN]:
        feet = []
        for foot, tested in comparison.examples:
            of_task = [each for each in tested if each.trial.task == task]
            first = {each.method: each for each in reversed(of_task)}
            if first:
                feet.append((foot, [first[method] for method in dict.fromkeys(methods)]))
        if feet:
            caption = f"{task}, {feet[0][0].participant}: the first {DRAWN_S} s of a test trial."
            charts.append(chart(partial(draw_paths, feet), caption, height_in=3.3))
    return Section("CoP paths", charts)


def _tests(comparison: Comparison) -> Section:
    anova, tukey = comparison.anova, comparison.tukey
    if anova.empty:
        return Section("Statistics", ["The ANOVA needs two participants who did every task."])
    rows, bold = [], set()
    for effect, group in anova.groupby("effect", sort=False):
        tests = {test["measure"]: test for test in group.to_dict("records")}
        first = next(iter(tests.values()))
        bold |= {
            (len(rows), i) for i, m in enumerate(MEASURES, 1) if m in tests and tests[m]["p"] < 0.05
        }
        cells = (_f_test(tests[m]) if m in tests else "n/a" for m in MEASURES)
        rows.append([f"{effect}\nF({first['df']}, {first['error_df']})", *cells])
    blocks: list[str | Table] = [
        "A repeated-measures ANOVA on the logarithms, with side as a factor between feet, as in "
        "Kim and Nussbaum 2014. Participants who lack a task or a side are left out.",
        Table(["Effect", *_WITHOUT_UNITS], rows, "F and p. Those with p < 0.05 are in bold.", bold),
    ]
    for factor, pairs in tukey[tukey["within_task"] == ""].groupby("factor", sort=False):
        blocks.append(_tukey_table(pairs, str(factor)))
    return Section("Statistics", blocks)


def _f_test(test: dict) -> str:
    return f"{test['f']:.2f}\n" + ("p < 0.0001" if test["p"] < 1e-4 else f"p = {test['p']:.2g}")


def _ratio(test: dict) -> str:
    return f"{test['ratio']:.2f}\n{test['low']:.2f} to {test['high']:.2f}"


def _tukey_table(pairs: pd.DataFrame, factor: str) -> Table:
    rows, bold = [], set()
    for _, group in pairs.groupby(["first", "second"], sort=False):
        tests = {test["measure"]: test for test in group.to_dict("records")}
        row = [f"{group['first'].iloc[0]} / {group['second'].iloc[0]}"]
        for test in map(tests.get, MEASURES):
            if test and test["significant"]:
                bold.add((len(rows), len(row)))
            row.append(_ratio(test) if test else "n/a")
        rows.append(row)
    caption = (
        f"Tukey's HSD between {factor}s: the ratio of geometric means, with its simultaneous 95% "
        "interval. Significant ones are in bold."
    )
    return Table([f"{factor.capitalize()}s", *_WITHOUT_UNITS], rows, caption, bold)
