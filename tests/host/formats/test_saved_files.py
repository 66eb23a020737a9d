"""Files as Excel saves them, and files past the limits."""

import gzip
import os
import subprocess
import sys

import openpyxl
import pytest

from solekit.datasets import read_dataset
from solekit.errors import SolekitError
from solekit.files.tables import read_table
from solekit.formats import read_file
from solekit.layouts import load_layout

RUN = "time_s,left_heel_n,left_fore_n\n0,1,2\n0.01,3,4\n"


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *((encoding, "Jürgen") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
        *(("cp1252", name) for name in ("Jürgen", "José", "Søren", "Zoë", "João", "Weiß")),
        ("cp1250", "Łukasz"),
        ("cp1251", "Ольга"),
    ],
)
def test_a_name_is_read_in_any_encoding_however_late_it_comes(tmp_path, encoding, name):
    text = "runner;note\r\n" + f"Ann;{'x' * 2000}\r\n" * 80 + f"{name};\r\n"
    (tmp_path / "runners.csv").write_bytes(text.encode(encoding))
    assert read_table(tmp_path / "runners.csv", text=["runner"])["runner"].iloc[-1] == name


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_vendors_export_is_read_after_excel_has_saved_it(cases, tmp_path, encoding):
    original = cases / "vendors/moticon_saved_as_csv.csv"
    (tmp_path / "walk.txt").write_bytes(original.read_text("utf-8").encode(encoding))
    saved, whole = (
        read_file(path).insole.feet["left"] for path in (tmp_path / "walk.txt", original)
    )
    assert saved.total_n.tolist() == whole.total_n.tolist()


def test_labels_may_be_a_workbook_with_a_title_notes_and_a_total(tmp_path):
    (tmp_path / "recordings").mkdir()
    (tmp_path / "recordings/007.csv").write_text(RUN)
    header = ["Runner", "Recording", "Side", "Contact time (s)", "FSA (deg)"]
    rows = [
        ["Spring study"],
        [],
        header,
        ["Jürgen", "007", "L", 0.35, -2],
        ["Mean", *[None] * 3, -2],
    ]
    workbook(tmp_path / "labels.xlsx", Notes=[["Ask Ann about the shoes"]], Labels=rows)
    assert read_dataset(tmp_path).labels.to_numpy().tolist() == [
        ["Jürgen", "007", "left", 0.35, -2]
    ]


def test_a_workbook_with_two_tables_is_refused(tmp_path):
    rows = [["runner", "body_mass_kg"], ["Ann", 60]]
    path = workbook(tmp_path / "runners.xlsx", Monday=rows, Friday=rows)
    with pytest.raises(SolekitError, match="several sheets: Monday, Friday"):
        read_table(path, text=["runner"])
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(SolekitError, match="damaged"):
        read_table(path, text=["runner"])


def test_too_many_columns_are_refused(tmp_path):
    names = ",".join(["time_s", "runner", *(f"c{index}" for index in range(6000))])
    (tmp_path / "wide.csv").write_text(names + "\n" + ("1," * 6001 + "1\n") * 3)
    for read in (read_file, lambda path: read_table(path, text=["runner"])):
        with pytest.raises(SolekitError, match="6,002 columns, and the limit is 5,000"):
            read(tmp_path / "wide.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("a = " + "{b = " * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("[" + "a." * 200_000 + "a]", "nested too deeply"),
        ("a = 1\n" * 400_000, "over 2 MB"),
        ("a = " + "1" * 5000, "not valid TOML"),
    ],
    ids=["arrays", "tables", "keys", "size", "digits"],
)
def test_toml_past_the_limits_is_refused(tmp_path, text, cause):
    (tmp_path / "shoe.toml").write_text(text)
    with pytest.raises(SolekitError, match=cause):
        load_layout(tmp_path / "shoe.toml")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize(("megabytes", "cause"), [(10_000, "over 8 GB"), (2000, "250 times")])
def test_a_small_gzip_of_gigabytes_is_refused_under_a_cap_on_memory(tmp_path, megabytes, cause):
    ten_megabytes = gzip.compress(b"0.0,0,0.0\n" * 10**6)
    packed = gzip.compress(RUN.encode()) + ten_megabytes * (megabytes // 10)
    (tmp_path / "run.csv.gz").write_bytes(packed)
    capped = 'ulimit -v 1500000 && exec "$0" -m solekit steps run.csv.gz'
    done = subprocess.run(
        ["sh", "-c", capped, sys.executable],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
