import numpy as np
import pandas as pd
import pytest

from solekit.datasets import read_dataset, write_dataset
from solekit.errors import SolekitError
from solekit.layouts import Layout
from solekit.recordings import Foot, InsoleRecording

LAYOUT = Layout("pads", ("back", "ball"), (0.1, 0.7), (0.0, 0.1), ("heel", "forefoot"))
LABELS = "runner,recording,side,contact_time_s,fsa_deg\n007,a,left,0.5,12.5\n007,a,right,0.9,-3\n"


@pytest.fixture
def folder(tmp_path):
    foot = Foot(np.arange(3) / 100, np.ones((3, 2)), LAYOUT)
    labels = pd.DataFrame(
        {
            "runner": ["=cmd"],
            "recording": "a",
            "side": "left",
            "contact_time_s": 0.5,
            "fsa_deg": -1.0,
        }
    )
    write_dataset(tmp_path, labels, [InsoleRecording("a", 100, {"left": foot}, origin="simulated")])
    return tmp_path


def test_a_data_set_keeps_its_origin_layout_and_names(folder):
    dataset = read_dataset(folder)
    assert (dataset.origin, dataset.recording("a").origin) == ("simulated", "simulated")
    assert dataset.recording("a").feet["left"].layout == LAYOUT
    assert dataset.labels["runner"].tolist() == ["=cmd"]
    assert "\n'=cmd," in (folder / "labels.csv").read_text()  # text to a spreadsheet


@pytest.mark.parametrize(
    "text",
    [
        LABELS.replace(",", ";").replace(".", ","),
        "\ufeffLabels of May\r\n\r\n" + LABELS.replace("\n", "\r\n"),
        LABELS.replace("contact_time_s,fsa_deg", "Contact time (s),FSA [deg]").replace("left", "L"),
        LABELS.replace("12.5", "12.5°").replace("-3", "\u22123") + ",,,,\n007,a,left,1.3,\n",
    ],
)
def test_labels_as_people_type_them(folder, text):
    (folder / "labels.csv").write_bytes(text.encode())
    rows = read_dataset(folder).labels.to_numpy().tolist()
    assert rows == [["007", "a", "left", 0.5, 12.5], ["007", "a", "right", 0.9, -3]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fsa_deg", "angle", "the column fsa_deg is missing"),
        ("right", "both", "line 3: side should be"),
        ("-3", "-999", "line 3: fsa_deg is beyond"),
        ("-3", "steep", "line 3: 'steep' in column fsa_deg"),
        (",0.9,-3\n", "", "line 3: this row has 3 fields"),
        ("right,0.9", "left,0.5", "line 3: this step is labelled twice"),
        ("007,a,right", "008,a,right", "line 3: an earlier row gives this recording to another"),
        ("a,right", "b,right", "line 3: the recording 'b' has no file"),
    ],
)
def test_wrong_labels_name_their_line(folder, old, new, message):
    (folder / "labels.csv").write_text(LABELS.replace(old, new))
    with pytest.raises(SolekitError, match=message):
        read_dataset(folder)


def test_a_table_of_features_has_one_spelling_for_each_runner(tmp_path):
    (tmp_path / "steps.csv").write_text("runner,fsa_deg,ratio\nAnn,1,0.5\nann ,2,0.25\nBo,3,\n")
    rows = read_dataset(tmp_path / "steps.csv", features=["ratio"]).rows
    assert rows["runner"].tolist() == ["Ann", "Ann", "Bo"]
    np.testing.assert_equal(rows["ratio"].to_numpy(), [0.5, 0.25, np.nan])
    with pytest.raises(SolekitError, match="the column other is missing"):
        read_dataset(tmp_path / "steps.csv", features=["other"])


def test_the_public_running_data(shared_data):
    dataset = read_dataset(shared_data / "running")
    assert (len(dataset.labels), len(dataset.runners), len(dataset.files)) == (7172, 28, 84)
