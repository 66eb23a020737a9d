import json
from pathlib import Path

import ezc3d
import numpy as np
import pandas as pd
import pytest

from solekit.datasets import read_dataset
from solekit.errors import SolekitError
from solekit.formats import read_insole
from solekit.gait.feature_sets import feature_names
from solekit.simulation.lab import simulate_lab
from solekit.simulation.running import simulate_runners
from solekit.strike.examples import gather_examples


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_firmware_finds_every_simulated_step(solekit, tmp_path):
    done = solekit("simulate", "run", "-o", tmp_path, "--runners", 3, "--json")
    dataset = read_dataset(tmp_path)
    assert dataset.origin == "simulated"
    assert dataset.labels["condition"].nunique() == 6
    assert (
        len(gather_examples(dataset, features="moore").fsa_deg) == json.loads(done.stdout)["steps"]
    )


def test_a_seed_gives_the_same_files_and_the_same_steps_for_any_insole(tmp_path):
    small = {"runners": 2, "duration_s": 2}
    labels = [simulate_runners(tmp_path / name, seed=1, **small) for name in "ab"]
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert simulate_runners(tmp_path / "c", seed=1, layout="moticon16", **small).equals(labels[0])
    assert not simulate_runners(tmp_path / "d", seed=2, **small).equals(labels[0])


def test_simulated_features_change_with_the_angle_as_real_ones_do(shared_data, tmp_path):
    simulate_runners(tmp_path, runners=12, duration_s=5)
    examples = gather_examples(read_dataset(tmp_path), features="moore")
    names, bands = list(feature_names("moore")), [-9, -1.6, 8, 18, 31]
    simulated = pd.DataFrame(examples.features, columns=names)
    real = pd.read_csv(shared_data / "running" / "steps.csv")
    simulated_means = simulated.groupby(pd.cut(examples.fsa_deg, bands)).mean().to_numpy()
    real_means = real[names].groupby(pd.cut(real["fsa_deg"], bands)).mean().to_numpy()
    gaps = np.abs(simulated_means - real_means) / real[names].std().to_numpy()
    assert gaps.mean() < 0.5
    assert gaps.max() < 1.6


def test_a_lab_is_seeded_and_its_files_hold_the_truth(solekit, tmp_path):
    ideal = ["--no-noise", "--no-deformation", "--participants", 1, "--duration-s", 3]
    assert solekit("simulate", "lab", "-o", tmp_path / "a", *ideal).returncode == 0
    simulate_lab(tmp_path / "b", participants=1, duration_s=3, noise=False, deformation=False)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")

    # ezc3d's own reading of the plates is independent of ours.
    files = tmp_path / "a" / "P01" / "LL_ASYM_1"
    plates = ezc3d.c3d(f"{files}.c3d", extract_forceplat_data=True)["data"]["platform"]
    truth = pd.read_csv(tmp_path / "a" / "truth" / "P01_LL_ASYM_1.csv")
    for side, foot in read_insole(f"{files}.asc").feet.items():
        true_mm = truth[[f"{side}_cop_x_mm", f"{side}_cop_y_mm"]].to_numpy().T
        plate = min(plates, key=lambda p: np.abs(p["center_of_pressure"][:2, ::16] - true_mm).max())
        assert plate["center_of_pressure"][:2, ::16] == pytest.approx(true_mm, abs=0.01)
        assert plate["force"][2, ::16] == pytest.approx(foot.total_n, abs=0.02)


@pytest.mark.parametrize(
    ("simulate", "name"), [(simulate_runners, "labels.csv"), (simulate_lab, "lab.toml")]
)
def test_real_data_are_never_overwritten(simulate, name, tmp_path):
    (tmp_path / name).write_text("measured")
    with pytest.raises(SolekitError, match="simulated"):
        simulate(tmp_path)
    assert contents(tmp_path) == {Path(name): b"measured"}
