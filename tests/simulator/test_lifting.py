import numpy as np
import pytest

from solekit_sim.lifting import TASKS, draw_lifter, perform
from solekit_sim.shoe import draw_shoe, load_soft_shoe, read_cells
from solekit_sim.sole import Cells

TIME_S = np.arange(1800) / 60
CELLS = Cells(np.array([0.15, 0.4, 0.7, 0.9]), np.zeros(4), np.full(4, 4000.0))


@pytest.mark.parametrize("task", TASKS)
def test_the_feet_carry_the_body_and_at_times_the_box(task):
    rng = np.random.default_rng(1)
    lifter = draw_lifter(rng)
    feet = perform(lifter, task, TIME_S, rng).values()
    carried_kg = sum(foot.vertical_n for foot in feet).mean() / 9.81 - lifter.body_mass_kg
    share = 0 if task == "PushPull" else 0.5
    assert carried_kg / lifter.box_mass_kg == pytest.approx(share, abs=0.12)


@pytest.mark.parametrize("seed", range(4))
def test_the_floor_pushes_only_where_the_shoe_is(seed):
    rng = np.random.default_rng(seed)
    shoe = draw_shoe(rng, CELLS, length_mm=260, width_mm=86)
    motion = perform(draw_lifter(rng), "LL_ASYM", TIME_S[:600], rng)["left"]
    cop_mm = load_soft_shoe(shoe, motion, rng).floor_cop_mm
    assert motion.heel_lift_deg.max() > 10
    assert (np.abs(cop_mm - (130, 0)) <= (140, 53)).all()


def test_cells_read_in_steps_and_nothing_under_their_threshold():
    rng = np.random.default_rng(0)
    shoe = draw_shoe(rng, CELLS, length_mm=260, width_mm=86)
    ramp_n = np.linspace(0, 200, 500)[:, None] * np.ones(4)
    pressure_kpa = read_cells(shoe, ramp_n, rng, rate_hz=60, threshold_kpa=15) / 4
    assert np.unique(pressure_kpa)[:4] == pytest.approx([0, 15, 17.5, 20])
