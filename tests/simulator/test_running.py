import numpy as np
import pytest

from solekit_sim.running import STRIKE_CONDITIONS_DEG, draw_runner, plan_bout, record_bout
from solekit_sim.sole import Cells, catchment, draw_sole, press

TWO_ZONES = Cells(np.array([0.2, 0.72]), np.zeros(2))
TIME_S = np.arange(6000) / 1000


def run(condition, seed=0):
    rng = np.random.default_rng(seed)
    bout = plan_bout(draw_runner(rng), condition, 6, rng)
    return bout, record_bout(bout, TWO_ZONES, TIME_S, rng)


@pytest.fixture
def sole():
    rng = np.random.default_rng(0)
    return draw_sole(rng, length_mm=260, width_mm=86, stiffness_n_mm=200, rows=40)


def test_springs_that_touch_all_sink_to_one_depth(sole):
    gap_mm = np.outer([0.0, 0.02, -0.3], sole.points_mm[:, 0])
    load_n = press(sole, gap_mm, np.array([400.0, 900.0, 60.0]))
    assert load_n.sum(axis=1) == pytest.approx([400, 900, 60])
    for load, gap in zip(load_n, gap_mm, strict=True):
        depth_mm = (load / sole.stiffness_n_mm + gap)[load > 0]
        assert np.ptp(depth_mm) < 0.02
        assert (gap[load == 0] > depth_mm.min() - 0.02).all()


def test_zones_share_all_the_load_and_small_sensors_feel_their_own_area(sole):
    assert catchment(sole, TWO_ZONES).sum(axis=1) == pytest.approx(1)
    small = Cells(TWO_ZONES.x_frac, TWO_ZONES.y_frac, np.array([120.0, 250.0]))
    one_newton_per_mm2 = np.full(len(sole.points_mm), sole.point_area_mm2)
    assert one_newton_per_mm2 @ catchment(sole, small) == pytest.approx([120, 250])


@pytest.mark.parametrize("condition", STRIKE_CONDITIONS_DEG)
def test_the_feet_carry_the_body_weight(condition):
    bout, forces_n = run(condition)
    impulse_n_s = sum(force.sum() for force in forces_n.values()) / 1000
    weight_n = 9.81 * bout.runner.body_mass_kg
    assert impulse_n_s / bout.period_s.sum() == pytest.approx(weight_n, rel=0.005)


def test_contact_is_when_the_force_passes_50_n():
    bout, forces_n = run("natural")
    for side, force_n in forces_n.items():
        rises_s = TIME_S[1:][np.diff((force_n.sum(axis=1) > 50) * 1) == 1]
        assert rises_s == pytest.approx(bout.contact_time_s[bout.sides == side], abs=0.0015)


def test_the_steeper_the_angle_the_more_the_heel_takes_at_landing():
    angles_deg, heel_shares = [], []
    for condition in list(STRIKE_CONDITIONS_DEG)[:4]:
        bout, forces_n = run(condition)
        early = np.searchsorted(TIME_S, bout.contact_time_s[::2] + 0.01)
        angles_deg.append(bout.fsa_deg.mean())
        heel_shares.append(forces_n["left"][early, 0].sum() / forces_n["left"][early].sum())
    assert angles_deg == sorted(angles_deg)
    assert heel_shares == sorted(heel_shares)
    assert heel_shares[0] < 0.05
    assert heel_shares[-1] > 0.95
