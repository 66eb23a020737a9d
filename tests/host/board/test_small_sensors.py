"""The guide's build with half-inch sensors, one under each heel and one under each ball."""

import numpy as np
import pytest

from solekit.board.ports import new_virtual_board
from solekit.board.profile import load_profile
from solekit.board.virtual_runner import VirtualRunner
from solekit.formats import read_insole
from solekit.layouts.layout import FORE_X_FRAC, HEEL_X_FRAC
from solekit.strike.insoles import NAMED_INSOLES, Loading
from tests.host.board.conftest import Wearer
from tests.host.board.running import run


def under_half_inch_sensors(total_n, cop_frac):
    """A twelfth of the load, which calibration must scale up again."""
    loading = Loading(total_n / 700, cop_frac, np.zeros_like(total_n))
    shares = NAMED_INSOLES["two sensors"].shares(loading, np.random.default_rng(0))
    return total_n[:, None] * shares / 12


@pytest.mark.full
def test_rearfoot_midfoot_and_forefoot_runners_are_cued_alike(shared_data, tmp_path):
    with new_virtual_board() as virtual:
        runner = VirtualRunner(virtual, load_profile("pico-4"), spread=under_half_inch_sensors)
        wearer = Wearer(virtual, runner, tmp_path)
        runner.put_on()
        for name, band_deg, cue in (
            ("RBDS008_25", (-2, 8), "too_high"),
            ("RBDS028_25", (12, 20), "too_low"),
            ("RBDS021_25", (8, 16), "too_low"),
        ):
            feet = read_insole(shared_data / f"running/recordings/{name}.csv.gz").feet.values()
            cells_n = []
            for foot in feet:
                fore = foot.force_n[:, 1] / foot.total_n.clip(1)
                cop_frac = HEEL_X_FRAC + fore * (FORE_X_FRAC - HEEL_X_FRAC)
                cells_n.append(under_half_inch_sensors(foot.total_n, cop_frac))
            wearer.start(band_deg=band_deg, relative=False)
            steps = run(wearer, np.pad(np.hstack(cells_n)[:1500], ((0, 200), (0, 0))))[1].steps
            assert len(steps) > 30
            assert (steps["cue"] == cue).mean() > 0.9, name
