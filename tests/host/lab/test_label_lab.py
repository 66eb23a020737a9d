"""A whole lab in one command, and adding to a data set that somebody keeps by hand."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from solekit.cropping import cropped
from solekit.datasets import read_dataset
from solekit.errors import SolekitError
from solekit.formats import write_insole
from solekit.formats.write_opensim import write_mot, write_trc
from solekit.lab.collecting import add_recording
from solekit.lab.label import label
from tests.host.formats.command import run, run_json
from tests.host.lab.trials import RUNNERS, on_own_clock, trial

LABELS = pd.DataFrame({"side": ["left", "right"], "contact_time_s": [1.5, 1.9], "fsa_deg": 12.25})
HAND_KEPT = (
    "# Checked by Jürgen, 3 March\r\n"
    "Recording;Runner;Side;Contact time (s);FSA (deg);Remark\r\n"
    "old.csv;Jürgen;L;1,50;12,0;clean\r\n"
    "# second bout\r\n"
    'old.csv;Jürgen;R;1,90;7,5;"slipped; keep?"\r\n'
)


@pytest.fixture(scope="module")
def files(shared_data, tmp_path_factory):
    """A folder for each of two people, in which the files have the same names."""
    root = tmp_path_factory.mktemp("files")
    for person, runner in zip(("P1", "P2"), RUNNERS, strict=False):
        real, folder = trial(shared_data, runner), root / person
        folder.mkdir()
        write_trc(folder / "run.trc", cropped(real.markers, 0, 4))
        write_trc(folder / "stand.trc", cropped(real.standing, 0, 0.1))
        plates = cropped(real.plates, 0, 4)
        loads = {"left": (plates.plates[0].force_n, plates.plates[0].cop_mm)}
        write_mot(folder / "run.mot", plates.time_s, loads, title="belt")
        write_insole(folder / "run.csv", on_own_clock(cropped(real.insole, 0, 4), 7, 0))
    return root


def lab_of(files, folder, trials):
    shutil.copytree(files, folder)
    lines = []
    for person, entries in trials.items():
        lines += ["[[participants]]", f'name = "{person}"', f'static = "{person}/stand.trc"']
        for insole, of in entries:
            lines += ["[[participants.trials]]", f'insole = "{insole}"', "offset_s = 7"]
            lines += [f'markers = "{of}/run.trc"', f'plates = "{of}/run.mot"']
    (folder / "lab.toml").write_text("\n".join(lines))
    return folder


def test_a_lab_is_labelled_past_its_bad_trials_which_are_named(shared_data, files, tmp_path):
    trials = {
        "P1": [("P1/run.csv", "P1"), ("P1/lost.csv", "P1")],
        "P2": [("P1/run.csv", "P2"), ("P2/run.csv", "P2")],
    }
    lab, output = lab_of(files, tmp_path / "lab", trials), tmp_path / "set"
    assert run_json("label", lab, "-o", output)["refused"] == ["P1_lost", "P2_P1_run"]
    before = {file: file.read_bytes() for file in output.glob("*.csv")}
    assert "Not labelled: P1_lost. There is no file" in run("label", lab, "-o", output).stdout
    assert before == {file: file.read_bytes() for file in before}

    quality = pd.read_csv(output / "quality.csv").set_index("recording")
    assert quality["status"].tolist() == ["labelled", "refused", "refused", "labelled"]
    assert "of the same foot" in quality["notes"]["P2_P1_run"]
    dataset = read_dataset(output)
    for name, runner in zip(("P1_run", "P2_run"), RUNNERS, strict=False):
        own = dataset.labels[dataset.labels["recording"] == name]
        true_deg = trial(shared_data, runner).labels["fsa_deg"][: len(own)]
        assert own["fsa_deg"].tolist() == pytest.approx(true_deg.tolist(), abs=0.1)
        assert len(own) == quality["steps"][name] > 8


@pytest.mark.full
def test_trials_are_shared_among_workers(files, tmp_path):
    lab = lab_of(files, tmp_path / "lab", {"P1": [(f"P1/{n}.csv", "P1") for n in range(12)]})
    for number in set(range(12)) - {3, 7}:
        shutil.copy(lab / "P1/run.csv", lab / f"P1/{number}.csv")
    result = label(lab, tmp_path / "set")
    assert [each.recording for each in result.refused] == ["P1_3", "P1_7"]
    assert read_dataset(tmp_path / "set").labels["recording"].nunique() == 10


def test_a_lab_without_a_good_trial_writes_nothing(files, tmp_path):
    lab = lab_of(files, tmp_path / "lab", {"P1": [("P2/run.csv", "P1")]})
    with pytest.raises(SolekitError, match="No trial can be labelled"):
        label(lab, tmp_path / "set")
    with pytest.raises(SolekitError, match="`runner` is for one trial"):
        label(lab, tmp_path / "set", runner="a")
    assert not (tmp_path / "set").exists()


@pytest.fixture
def insole(shared_data):
    return replace(cropped(trial(shared_data).insole, 0, 3), name="run", origin="recorded")


def test_another_recording_is_not_replaced_in_a_folder_without_labels(insole, tmp_path):
    write_insole(theirs := tmp_path / "recordings/run.csv.gz", cropped(insole, 0, 2))
    before = theirs.read_bytes()
    with pytest.raises(SolekitError, match="another recording of the same name"):
        add_recording(tmp_path, insole, LABELS, runner="a")
    assert theirs.read_bytes() == before
    add_recording(tmp_path, insole, LABELS, runner="a", force=True)
    assert theirs.read_bytes() != before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_hand_kept_tables_keep_every_byte(insole, tmp_path, encoding):
    write_insole(tmp_path / "recordings/old.csv", insole)
    kept = {"labels.csv": HAND_KEPT, "runners.csv": "# Club\nRunner\tShoe\nJürgen\t044\n"}
    for name, text in kept.items():
        (tmp_path / name).write_bytes(text.encode(encoding))
    for runner, angle_deg in (("Zoe\u0308", 3.5), ("Zoë", 4.5)):
        add_recording(tmp_path, insole, LABELS.assign(fsa_deg=angle_deg), runner=runner)
    added = "run;Zoë;left;1,5;4,5;\r\nrun;Zoë;right;1,9;4,5;\r\n"
    assert (tmp_path / "labels.csv").read_bytes() == (HAND_KEPT + added).encode(encoding)
    assert (tmp_path / "runners.csv").read_text(encoding) == kept["runners.csv"] + "Zoë\t\n"

    add_recording(tmp_path, replace(insole, name="b"), LABELS, runner="jürgen", body_mass_kg=70.5)
    dataset = read_dataset(tmp_path)
    assert dataset.labels["fsa_deg"].tolist() == [12, 7.5, 4.5, 4.5, 12.25, 12.25]
    assert dataset.runners.iloc[0].tolist() == ["Jürgen", "044", 70.5]
    with pytest.raises(SolekitError, match="made or edited by hand"):
        add_recording(tmp_path, replace(insole, name="old"), LABELS, runner="Jürgen")


@pytest.mark.parametrize("edit", [("1.5,12.25", "1.5,11"), ("a,run,left,1.5,12.25\n", "")])
def test_labels_that_were_edited_are_replaced_only_by_force(insole, tmp_path, edit):
    add_recording(tmp_path, insole, LABELS, runner="a")
    written = (file := tmp_path / "labels.csv").read_text()
    file.write_text(written.replace(*edit))
    with pytest.raises(SolekitError, match="edited by hand"):
        add_recording(tmp_path, insole, LABELS, runner="a")
    add_recording(tmp_path, insole, LABELS, runner="a", force=True)
    assert file.read_text() == written
