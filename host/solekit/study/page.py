"""A study's report: Figure 1 and the two tables of Schranz et al. 2024, with intervals."""

from collections.abc import Sequence

import numpy as np

from solekit.pages import Headline, Section, Table, about, render_page
from solekit.strike.bootstrap import RESAMPLES, Estimate
from solekit.study.curves import curves
from solekit.study.findings import check_findings
from solekit.study.protocol import NONE
from solekit.study.results import Study
from solekit.study.wording import caveats, participants

_TERMS = {
    "RMSE": "The root of the mean squared error of the foot strike angle, on runners that the "
    "model has not seen.",
    "Augmenter": "A way to make up more training steps from the real ones. Names joined by + are "
    "used one after another, and none is the real steps alone.",
    "jit, pm, smote": "Jittering adds noise to a step's features. Pattern mixing blends two "
    "steps. SMOTE puts new steps between neighbouring ones.",
    "vae, gan": "Networks that learn to generate steps: a variational autoencoder, and a "
    "generative adversarial network.",
    "signal": "Perturbs a step's force curves, before its features are computed.",
    "SVM, RF, XGB, MLP": "The models: a support vector machine, a random forest, boosted trees, "
    "and a small neural network.",
    "Clearly lowered": "The whole 95% interval of the change is below zero. It is not adjusted "
    "for picking the lowest of several augmenters.",
}


def study_page(study: Study) -> str:
    design = study.design
    sections = [
        Section("Error by number of participants", curves(study)),
        Section(f"Table 1. Training on {participants(design.many)}", [_table(study, design.many)]),
        Section(f"Table 2. Training on {participants(design.few)}", [_table(study, design.few)]),
        Section("The findings of Schranz et al., on these data", [_findings(study)]),
        Section("Grouped and ungrouped validation", _forest(study)),
        Section("Method", _method(study)),
        *about(
            data=f"{study.examples.name}\n{study.examples.describe()} Hash {study.examples.hash}.",
            model=", ".join(study.protocol.models),
            function="run_study",
            terms=_TERMS,
        ),
    ]
    return render_page(
        "Augmentation study",
        sections,
        conclusion=_conclusion(study),
        subtitle=f"{len(study.examples.fsa_deg):,} steps of {len(study.steps)} runners, with the "
        f"{study.protocol.name} protocol. After Schranz, Kranzinger and Moore (2024).",
        headlines=_headlines(study),
        origin=study.examples.origin,
        caveats=[*study.examples.notes, *caveats(study.protocol)],
    )


def _conclusion(study: Study) -> str:
    clauses = []
    for counts in (study.design.many, study.design.few):
        clause = f"{study.rmse(counts, NONE).value:.2f}° from {participants(counts)}"
        if lowest := _lowest_change(study, counts):
            name, change = lowest
            helped = f", which {name} lowered by {-change.value:.2f}°"
            clause += helped if _helps(change) else ", which no augmenter clearly lowered"
        clauses.append(clause)
    return f"The error on unseen runners was {', and '.join(dict.fromkeys(clauses))}."


def _lowest_change(study: Study, counts: Sequence[int]) -> tuple[str, Estimate] | None:
    """The augmenter with the lowest error, and its change from none, which may be a rise."""
    plain = study.rmse(counts, NONE)
    changes = [(a, study.rmse(counts, a) - plain) for a in study.protocol.augmentations[1:]]
    return min(changes, key=lambda named: named[1].value, default=None)


def _helps(change: Estimate) -> bool:
    return change.value < 0 and change.interval[1] < 0


def _headlines(study: Study) -> list[Headline]:
    headlines = []
    for counts in (study.design.many, study.design.few):
        plain = study.rmse(counts, NONE)
        label = f"mean RMSE from {participants(counts)}, without augmentation"
        headlines.append(Headline(f"{plain.value:.2f}°", label))
        if lowest := _lowest_change(study, counts):
            name, change = lowest
            value, interval = _signed(change).split("\n")
            if change.value < 0:
                doubt = "" if _helps(change) else ", which chance may explain"
                label = (
                    f"change with {name}, the augmenter with the lowest error ({interval}){doubt}"
                )
                headlines.append(Headline(f"{value}°", label))
            else:
                headlines.append(Headline("None", "of the augmenters lowered that error"))
    return headlines


def _table(study: Study, counts: Sequence[int]) -> Table:
    names, models = study.protocol.augmentations, study.protocol.models
    cells = [[study.rmse(counts, name, model) for model in (*models, None)] for name in names]
    best = np.argmin([[cell.value for cell in row] for row in cells], axis=0)
    rows = [
        [name, *map(_plain, row), "" if name == NONE else _signed(row[-1] - cells[0][-1])]
        for name, row in zip(names, cells, strict=True)
    ]
    return Table(
        ["Method", *(model.upper() for model in models), "Mean", "Change from none"],
        rows,
        "RMSE in degrees, above its 95% interval; each column's lowest is bold. Judge a method by "
        "the last column: it compares the same runners, so its interval is much narrower.",
        bold={(int(row), 1 + column) for column, row in enumerate(best)},
    )


def _findings(study: Study) -> Table:
    rows = [
        [
            found.claim.text,
            found.verdict,
            f"{found.claim.published_deg:+.2f}",
            _signed(found.change),
        ]
        for found in check_findings(study)
    ]
    return Table(
        ["Finding", "Verdict", "Published", "Here"],
        rows,
        "Changes of RMSE in degrees, averaged over the models unless one is named. The published "
        "ones are from other runners and insoles. A finding is unclear if its interval includes "
        "both zero and the published figure, and not found if it includes only zero.",
        text_columns=2,
    )


def _forest(study: Study) -> list[str | Table]:
    grouped = study.pooled_rmse(study.forest_by_runner)
    ungrouped = study.pooled_rmse(study.forest_by_step)
    rows = [
        ["By runner (grouped)", _plain(grouped)],
        ["By step (ungrouped)", _plain(ungrouped)],
        ["Difference", _signed(ungrouped - grouped)],
    ]
    return [
        "Moore et al. (2020) validated a random forest on shuffled steps, so it was tested on "
        "runners it had trained on. Here is one untuned forest, validated both ways. Only the "
        "grouped figure says what to expect for a new runner.",
        Table(["Folds", "RMSE, degrees"], rows),
    ]


def _method(study: Study) -> list[str]:
    protocol, each = study.protocol, study.protocol.steps_per_runner
    tuning = (
        f"in each fold, by {protocol.inner_folds} inner folds of its training runners"
        if protocol.inner_folds
        else "once, on those same folds"
    )
    return [
        f"The runners were dealt into {study.design.folds} folds, with seed {protocol.seed}. "
        f"Models learnt from {f'up to {each}' if each else 'all'} steps of each training runner, "
        f"by the feature set '{protocol.features}', and were tested on every real step of the "
        "fold's own runners. Each pair of augmenter and model was tuned by "
        f"{protocol.trials} trials of Optuna's TPE, {tuning}. Those settings served for every "
        "number of participants.",
        "An RMSE pools the test steps of all folds and, with fewer than all participants, "
        f"{protocol.draws} random draw{'s' * (protocol.draws > 1)} of training runners in each. "
        f"Its interval comes from {RESAMPLES:,} resamples of the test runners. It leaves out the "
        "luck of those draws, which matters most with few runners: try another seed to see it.",
    ]


def _plain(estimate: Estimate) -> str:
    return "{:.2f}\n{:.2f} to {:.2f}".format(estimate.value, *estimate.interval)


def _signed(estimate: Estimate) -> str:
    return "{:+z.2f}\n{:+z.2f} to {:+z.2f}".format(estimate.value, *estimate.interval)
