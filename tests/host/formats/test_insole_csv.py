"""Our own CSV and home-made logs: as people save them, and as they go wrong."""

import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from solekit.errors import SolekitError
from solekit.files import source
from solekit.formats import read_file, read_insole, write_insole
from solekit.layouts import built_in_layout
from solekit.recordings import Channel, Foot, InsoleRecording

HEADER = "time_s,left_heel_n,left_fore_n\n"
CLEAN = HEADER + "0.00,0.50,1200.25\n0.01,10.00,30.00\n0.02,20.00,40.00\n0.03,5.00,6.00\n"
FORCES_N = [[0.5, 1200.25], [10, 30], [20, 40], [5, 6]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "crlf and a mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("1200", "1.200"),
    "quoted decimal commas": re.sub(r"([^;\n]+)", r'"\1"', GERMAN).replace(";", ","),
    "title": "Run 3, 12 May\nsep=,\n\n" + CLEAN,
    "comments": "# board 7\n" + CLEAN.replace("0.02", "# lap\n0.02"),
    "empty rows": CLEAN.replace("0.01", ",,\n\n0.01") + "\n \n",
    "no last line end": CLEAN.rstrip(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "typed names": CLEAN.replace(HEADER, "Time (s),Left Heel [N],L forefoot N\n"),
    "units below names": CLEAN.replace(HEADER, "time,heel_left,fore_left\ns,N,N\n"),
    "a note column": CLEAN.replace("\n", ",ok\n"),
    "a repeated row": CLEAN.replace("0.02,", "0.01,10.00,30.00\n0.02,"),
    "milliseconds": re.sub(r"\n0\.0(\d),", r"\n\g<1>0,", CLEAN.replace("time_s", "millis")),
}

WRONG = {
    "is empty": "\n",
    "no rows of numbers": HEADER,
    "line 5: the file is cut short": CLEAN[:-7],
    "line 3: this row has 2 of 3": CLEAN.replace("10.00,", ""),
    "line 3: this row has 4 fields": CLEAN.replace("10.00", "10,00"),
    "left_fore_n is missing": re.sub(r",[^,\n]*\n", "\n", CLEAN),
    "line 4: time runs backwards": CLEAN.replace("0.02", "0.005"),
    "line 3: this row has values but no time": CLEAN.replace("0.01", ""),
    "line 3: 'ovf' in column 2 is not a number": CLEAN.replace("10.00", "ovf"),
    "line 3: '3-' in column 4": "time_s,left_heel_n,left_fore_n,a,b\n0,0,1-,2-,3-\n1,0,0,3-,0\n"
    + "2,0,0,0,0\n",
    "line 3: 'inf'": CLEAN.replace("10.00", "inf"),
    "two columns are named": CLEAN.replace("fore", "heel"),
    "cell fore has no values": re.sub(r",[\d.]+\n", ",\n", CLEAN),
    "decimal comma or a thousands separator": "time_ms;left_n\n0;1,200\n10;1,300\n",
    "only one instant": HEADER + "0,1,2\n",
    "span over 7 days": CLEAN.replace("0.03", "1e9"),
    "names no unit": "time,left_n\n0,1\n10,2\n20,3\n",
    "only some cells have a unit": CLEAN.replace("fore_n", "fore"),
    "no built-in layout has the cells ball, heel": CLEAN.replace("fore", "ball"),
    "not plain text": "PK\x03\x04\0\0",
}


def written(folder, text):
    (folder / "run.csv").write_bytes(text.encode())
    return folder / "run.csv"


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    insole = read_insole(written(tmp_path, SAME[form]))
    assert (insole.name, insole.rate_hz, insole.calibrated) == ("run", 100, True)
    assert insole.feet["left"].time_s.tolist() == [0, 0.01, 0.02, 0.03]
    assert insole.feet["left"].force_n.tolist() == FORCES_N


@pytest.mark.parametrize("cause", WRONG)
def test_bad_input_gets_one_message_with_its_cause(tmp_path, cause):
    with pytest.raises(SolekitError, match=cause):
        read_insole(written(tmp_path, WRONG[cause]))


def test_a_cut_gzip_is_refused(tmp_path):
    (tmp_path / "run.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(SolekitError, match="cut short"):
        read_insole(tmp_path / "run.csv.gz")


def test_lines_are_counted_across_blocks_and_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_CHARACTERS", 20)
    assert read_insole(written(tmp_path, CLEAN)).feet["left"].force_n.tolist() == FORCES_N
    with pytest.raises(SolekitError, match="line 5: 'x'"):
        read_insole(written(tmp_path, CLEAN.replace("6.00", "x")))
    monkeypatch.setattr(source, "MAX_BYTES", 50)
    with pytest.raises(SolekitError, match="Export it in parts"):
        read_insole(written(tmp_path, CLEAN))


def test_a_log_without_header_or_time_needs_names_and_a_rate(tmp_path):
    path = written(tmp_path, "1,2,9\r3,4,9\r")
    with pytest.raises(SolekitError, match=r"`columns`.*`rate_hz`"):
        read_insole(path)
    insole = read_insole(path, columns="right_fore,right_heel,-", rate_hz=30)
    assert not insole.calibrated
    assert insole.feet["right"].force_n.tolist() == [[2, 1], [4, 3]]
    assert insole.feet["right"].time_s == pytest.approx([0, 1 / 30])


def test_rows_that_share_whole_seconds_are_spread_over_them(tmp_path):
    stamps = ["23:59:58"] * 2 + ["23:59:59"] * 4 + ["00:00:00"] * 4 + ["00:00:01"]
    text = "Timestamp,A\n" + "".join(f"2025-03-20 {t},{i}\n" for i, t in enumerate(stamps))
    insole = read_insole(written(tmp_path, text), columns="A=left_n")
    assert insole.feet["left"].time_s == pytest.approx(0.5 + np.arange(11) / 3 * 0.75)


def test_a_rate_that_contradicts_the_times_is_refused(tmp_path):
    with pytest.raises(SolekitError, match="own times say 100 Hz"):
        read_insole(written(tmp_path, CLEAN), rate_hz=200)


def test_kilograms_become_newtons(tmp_path):
    insole = read_insole(written(tmp_path, CLEAN.replace("_n", "_kg")))
    assert insole.feet["left"].force_n[1] == pytest.approx([98.0665, 294.1995])


@given(
    centinewtons=arrays(int, (6, 3), elements=st.integers(-100, 500_000)),
    rate_hz=st.sampled_from([30, 100, 150, 2000]),
)
def test_what_is_written_reads_back(tmp_path_factory, centinewtons, rate_hz):
    time_s, force_n = np.arange(6) / rate_hz, centinewtons / 100
    layout = built_in_layout("three-zone")
    feet = {"left": Foot(time_s[1:], force_n[1:], layout), "right": Foot(time_s, force_n, layout)}
    path = tmp_path_factory.mktemp("csv") / "run.csv.gz"
    write_insole(
        path, InsoleRecording("run", rate_hz, feet, channels={"sync": Channel(time_s, time_s > 0)})
    )
    back = read_insole(path)
    assert back.rate_hz == rate_hz
    np.testing.assert_equal(back.feet["right"].force_n, force_n)
    np.testing.assert_equal(back.feet["left"].force_n, [[np.nan] * 3, *force_n[1:]])
    assert back.channels["sync"].values.tolist() == [0, 1, 1, 1, 1, 1]


@given(
    at=st.integers(0, len(CLEAN)),
    cut=st.integers(0, 9),
    junk=st.text('019,;.-e"\t\n #x:', max_size=5),
)
def test_no_edit_gives_a_traceback(tmp_path_factory, at, cut, junk):
    path = written(tmp_path_factory.mktemp("csv"), CLEAN[:at] + junk + CLEAN[at + cut :])
    try:
        contents = read_file(path)
    except SolekitError as error:
        contents, message = None, str(error)
    if contents is None:
        assert message.startswith(str(path))
    elif contents.insole:
        assert all(np.all(np.diff(foot.time_s) > 0) for foot in contents.insole.feet.values())
