"""Accuracy on unseen runners and other sensors: `python benchmarks/strike_accuracy.py DATA`.

DATA is the folder of public data, with running/ and formats/. It prints the tables of
docs/results.md.
"""

import sys
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from strike_shifts import Plates, with_errors

from solekit.datasets import Dataset, read_dataset
from solekit.formats import read_insole
from solekit.simulation.running import simulate_runners
from solekit.strike import StrikeModel, predict_steps
from solekit.strike.adaptation import adapt
from solekit.strike.evaluation import evaluate
from solekit.strike.examples import gather_examples
from solekit.strike.scores import rmse
from solekit.strike.trained import Training
from solekit.strike.training import train

COMPARED: Mapping[str, Mapping[str, Any]] = {
    "Default": {},
    "`--early`": {"early": True},
    "`--augment none`": {"augment": "none"},
    "Ten, `linear`": {"model": "linear", "features": "moore"},
    "Ten, `svm`": {"model": "svm", "features": "moore"},
}
FURTHER = {
    f"Ten, `{family}`": {"model": family, "features": "moore"} for family in ("rf", "xgb", "mlp")
}
ADAPTING_STEPS = 20


def main(data: Path) -> None:
    running = read_dataset(data / "running")
    assert isinstance(running, Dataset)
    trained = validation_table(running, data / "formats")
    shift_table(running, data / "running", {name: trained[name] for name in COMPARED})
    adaptation_table(running, trained["Default"])


def validation_table(running: Dataset, formats: Path) -> dict[str, Training]:
    header = "RMSE", "Before shrinking", "Mean recall", "Forefoot recall", "In the interval"
    flagged = "Flagged", "Worst class", "RMSE with them"
    _header("Model", *header, *flagged, "Walking flagged", "CPU, s")
    files = [*formats.glob("moticon/walk*"), formats / "pedar" / "walk_size_y_100hz.asc"]
    walks = [read_insole(file) for file in files]
    trained = {}
    for name, options in {**COMPARED, **FURTHER}.items():
        start_s = time.process_time()
        trained[name] = training = train(running, **options)
        spent_s, found = time.process_time() - start_s, training.model.about.validation
        flags = np.concatenate(
            [predict_steps(walk, training.model, imu=False)["unfamiliar"] for walk in walks]
        )
        shares = found.mean_recall, found.recall["forefoot"], found.coverage, found.unfamiliar
        _row(
            name,
            f"{found.rmse_deg:.2f}",
            f"{found.full_rmse_deg:.2f}",
            *(f"{share:.1%}" for share in (*shares, max(found.unfamiliar_by_class.values()))),
            f"{found.rmse_with_unfamiliar_deg:.2f}",
            f"{flags.sum()} of {flags.size}",
            f"{spent_s:.0f}",
        )
    return trained


def shift_table(running: Dataset, folder: Path, trained: Mapping[str, Training]) -> None:
    _header("Test set", *trained, "Flagged by the default")
    plates = Plates(folder, running)
    shifted = {
        "10 N of noise, 10% gain error": with_errors(running, noise_n=10, gain_sd=0.1),
        "Forces x 0.65, as for 45 kg": with_errors(running, noise_n=0, gain_sd=0, gain=0.65),
        "Forces x 1.5, as for 105 kg": with_errors(running, noise_n=0, gain_sd=0, gain=1.5),
        "Sampled at 300 Hz": plates.insole(rate_hz=300),
        "Smoothed to 15 Hz": plates.insole(cutoff_hz=15),
        "Smoothed to 10 Hz": plates.insole(cutoff_hz=10),
        "Zones 4% of the foot further back": plates.insole(cop_shift=0.04),
        "Zones 4% of the foot further forward": plates.insole(cop_shift=-0.04),
    }
    for name, dataset in shifted.items():
        _scores_row(name, [_held_out(training, dataset) for training in trained.values()])

    with TemporaryDirectory() as simulated:
        simulate_runners(simulated)
        models = (training.model for training in trained.values())
        _scores_row("Simulated runners, -18 to 33°", [_on(model, simulated) for model in models])

    labels = running.labels
    steep_runner = labels.groupby("runner")["fsa_deg"].transform("mean") > 19
    gentle = _only(running, ~steep_runner & (labels["fsa_deg"] < 18))
    steep = _only(running, steep_runner & (labels["fsa_deg"] > 22))
    models = (train(gentle, **options).model for options in COMPARED.values())
    _scores_row("Trained below 18°, tested above 22°", [_on(model, steep) for model in models])


def adaptation_table(running: Dataset, trained: Training) -> None:
    """Each runner is unseen by the model, and is tested at speeds that adapting did not see."""
    _header("Insole", "Before", f"After {ADAPTING_STEPS} steps")
    labels = running.labels
    middle_speed = labels["recording"].str.endswith("_35")
    first_steps = labels.groupby("recording").cumcount() < ADAPTING_STEPS
    insoles = {
        "As trained": running,
        "Heel zone twice as sensitive": with_errors(running, noise_n=0, gain_sd=0, gain=(2, 1)),
    }
    for name, dataset in insoles.items():
        before, after = [], []
        for fold in trained.folds:
            for runner in sorted(fold.runners):
                own = labels["runner"] == runner
                adapted = adapt(fold.model, _only(dataset, own & middle_speed & first_steps))
                before.append(_on(fold.model, _only(dataset, own & ~middle_speed)))
                after.append(_on(adapted, _only(dataset, own & ~middle_speed)))
        _row(name, *(f"{rmse(np.vstack(parts)[:, 0], 0):.2f}" for parts in (before, after)))


def _held_out(trained: Training, dataset: Dataset) -> np.ndarray:
    """Each step's error and novelty, under the model that did not see its runner."""
    examples = gather_examples(dataset, features=trained.model.about.features)
    outputs = np.empty((len(examples.fsa_deg), 3))
    for fold in trained.folds:
        rows = np.isin(examples.runner, list(fold.runners))
        outputs[rows] = fold.model.regressor.predict(examples.features[rows])
    return np.c_[outputs[:, 0] - examples.fsa_deg, outputs[:, 2]]


def _on(model: StrikeModel, dataset: Dataset | str) -> np.ndarray:
    found = evaluate(model, dataset)
    return np.c_[found.outputs[:, 0] - found.examples.fsa_deg, found.outputs[:, 2]]


def _only(dataset: Dataset, chosen: Any) -> Dataset:
    return replace(dataset, labels=dataset.labels[chosen])


def _scores_row(name: str, results: list[np.ndarray]) -> None:
    errors = (f"{rmse(result[:, 0], 0):.2f}" for result in results)
    _row(name, *errors, f"{np.mean(results[0][:, 1] > 1):.1%}")


def _header(*cells: str) -> None:
    print()
    _row(*cells)
    _row(*("---" for _ in cells))


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
