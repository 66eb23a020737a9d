import json

import numpy as np
import pandas as pd
import pytest

from solekit.errors import SolekitError
from solekit.formats import read_insole
from solekit.layouts import BUILT_IN, Layout, built_in_layout, load_layout, region_at

MINE = """name = "three pads"
[[cells]]
name = "Heel"
x_frac = 0.1
area_mm2 = 1000
[[cells]]
name = "arch"
x_frac = 0.33
y_frac = -0.3
area_mm2 = 500
[[cells]]
name = "big toe"
x_frac = 0.9
region = "toes"
area_mm2 = 200
"""


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_layout_survives_json(name):
    layout = built_in_layout(name)
    assert Layout.from_json(json.loads(json.dumps(layout.to_json()))) == layout


@pytest.mark.parametrize("name", BUILT_IN[1:])
def test_zones_keep_the_whole_force(name):
    weights = built_in_layout(name).zone_weights
    assert weights.sum(axis=1) == pytest.approx(1)
    assert weights[[0, -1]].tolist() == [[1, 0], [0, 1]]


def test_one_zone_says_why_it_gives_no_angle():
    with pytest.raises(SolekitError, match="one force for the whole foot"):
        _ = built_in_layout("one-zone").zone_weights


def test_pedar_matches_the_published_table(shared_data):
    table = pd.read_csv(shared_data / "layouts" / "pedar99_cells.csv")
    layout = built_in_layout("pedar99-xw")
    assert list(layout.area_mm2) == table["area_mm2_xw"].tolist()
    assert list(layout.regions) == table["region"].tolist()
    assert list(map(region_at, layout.x_frac, layout.y_frac)) == list(layout.regions)


def test_the_users_layout_reads_the_users_pressures(tmp_path):
    (tmp_path / "mine.toml").write_text(MINE)
    header = "time_s,right_big_toe_kPa,right_heel_kPa,right_arch_kPa\n"
    (tmp_path / "log.csv").write_text(header + "0,100,200,80\n0.01,0,0,0\n")
    foot = read_insole(tmp_path / "log.csv", layout=tmp_path / "mine.toml").feet["right"]
    assert foot.layout.regions == ("heel_medial", "midfoot_lateral", "toes")
    np.testing.assert_allclose(foot.zones_n[0], [200 + 30, 10 + 20])  # the arch is a quarter fore


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("x_frac = 0.33", "xfrac = 0.33", r"cells\[2\].xfrac is not a known key"),
        ("x_frac = 0.33", "x_frac = 33", r"cells\[2\].x_frac = 33: should be less than or equal"),
        ("x_frac = 0.33", "x_frac = 0,33", "not valid TOML.*line 8"),
        ('"toes"', '"tip"', "should be one of heel_medial"),
        ('"arch"', '"heel"', "cell 2 needs a name of its own"),
        ("area_mm2 = 500", "", "only some cells have area_mm2"),
    ],
)
def test_a_wrong_key_is_named(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(MINE.replace(old, new))
    with pytest.raises(SolekitError, match=message):
        load_layout(tmp_path / "mine.toml")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(SolekitError, match="two-zone, three-zone"):
        load_layout("pedar")
