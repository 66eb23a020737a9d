"""A shoe between foot and floor: why an insole and a force plate disagree.

The insole lies on top of a midsole that compresses, shears and bends. The side walls and the
upper take some load past it, and the laces add some that never reaches the floor. Its cells have
faults of their own. Points are (forward, medial, up) from the floor under the insole's heel edge.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from solekit_sim.lifting import FootMotion
from solekit_sim.sole import Cells, Sole, catchment, cell_positions_mm, draw_sole, edges, press

CREASE_X_FRAC = 0.68  # where a shoe bends, just behind the metatarsal heads
_RIM_MM = 10.0  # by which the outsole is larger than the insole
_PRESSURE_STEP_KPA = 2.5
_CELL_NOISE_KPA = 1.5
_CELL_LAG_FRAC, _CELL_LAG_S = 0.1, 1.5  # the part of a cell's response that is slow


@dataclass(frozen=True)
class Shoe:
    """One foot in one shoe, with an insole inside and markers outside."""

    sole: Sole
    cells: Cells
    cell_gains: np.ndarray
    thickness_mm: float
    shear_stiffness_n_mm: float
    lace_force_n: float
    crease_force_n_deg: float  # with which a bent shoe pinches the insole
    bend_stiffness_nmm_deg: float
    upper_stiffness_nmm_deg: np.ndarray  # with which the upper resists lean, and eversion
    wall_share: float  # of the load at the very edge, which the side wall carries
    markers_mm: dict[str, np.ndarray]

    @property
    def true_transform(self) -> tuple[float, float, float]:
        """The turn in degrees, then the shift in mm, from the insole's axes to the markers'."""
        heel, mt1, mt5 = (complex(*self.markers_mm[name][:2]) for name in ("HEEL", "MT1", "MT5"))
        turn = np.exp(-1j * np.angle((mt1 + mt5) / 2 - heel))
        shift_mm = -heel * turn
        return float(np.angle(turn, deg=True)), shift_mm.real, shift_mm.imag


@dataclass(frozen=True)
class Loading:
    """What a shoe does with a foot's load."""

    cell_forces_n: np.ndarray  # (frames, cells), as a perfect sensor would read them
    floor_cop_mm: np.ndarray  # (frames, 2), forward and medial on the flat shoe
    sink_mm: np.ndarray


def draw_shoe(rng: np.random.Generator, cells: Cells, *, length_mm: float, width_mm: float) -> Shoe:
    """An athletic shoe. Its markers sit only roughly where they should."""
    markers = {
        "HEEL": (-0.06, -0.13, 45),
        "MT1": (0.73, 0.60, 38),
        "MT5": (0.64, -0.60, 30),
        "SHOE1": (0.16, -0.66, 42),
        "SHOE2": (0.48, -0.70, 36),
        "SHOE3": (0.32, -0.52, 92),
    }
    wear = rng.normal(0, 0.2) * (cells.x_frac - 0.5) + rng.normal(0, 0.15) * cells.y_frac
    return Shoe(
        sole=draw_sole(
            rng,
            length_mm=length_mm,
            width_mm=width_mm,
            stiffness_n_mm=150 * rng.lognormal(0, 0.15),
            rows=42,
        ),
        cells=cells,
        cell_gains=rng.lognormal(wear, 0.08),
        thickness_mm=rng.uniform(20, 32),
        shear_stiffness_n_mm=rng.uniform(20, 40),
        lace_force_n=rng.uniform(20, 70),
        crease_force_n_deg=rng.uniform(1.5, 3.5),
        bend_stiffness_nmm_deg=rng.uniform(100, 300),
        upper_stiffness_nmm_deg=rng.uniform((4000, 550), (9000, 1150)),
        wall_share=rng.uniform(0.3, 0.7),
        markers_mm={
            name: np.multiply(place, (length_mm, width_mm, 1)) + rng.normal(0, 4, 3)
            for name, place in markers.items()
        },
    )


def load_stiff_shoe(shoe: Shoe, motion: FootMotion) -> Loading:
    """A shoe without thickness or give, whose cells carry the whole load."""
    cell_forces_n = _foot_load_n(shoe.sole, motion) @ catchment(shoe.sole, shoe.cells)
    cop_mm = _centre(cell_forces_n, cell_positions_mm(shoe.sole, shoe.cells))
    return Loading(cell_forces_n, cop_mm, np.zeros(len(cop_mm)))


def load_soft_shoe(shoe: Shoe, motion: FootMotion, rng: np.random.Generator) -> Loading:
    """A real shoe. Foot and insole sit a little differently in it in every trial."""
    sole = replace(shoe.sole, points_mm=shoe.sole.points_mm + rng.normal(0, (1.5, 0.7)))
    load_n = _foot_load_n(sole, motion)
    x_frac, y_frac = (shoe.sole.points_mm / (sole.length_mm, sole.width_mm)).T

    lateral, medial = edges(x_frac)
    from_side_mm = np.minimum(y_frac - lateral, medial - y_frac) * sole.width_mm
    from_wall_mm = np.minimum(from_side_mm, x_frac * sole.length_mm)
    on_insole_n = load_n * (1 - shoe.wall_share * np.exp(-from_wall_mm / 8))
    on_insole_n += shoe.lace_force_n * _band(x_frac, centre=0.42, spread=0.16)
    crease_n = shoe.crease_force_n_deg * motion.heel_lift_deg
    on_insole_n += np.outer(crease_n, _band(x_frac, centre=CREASE_X_FRAC - 0.06, spread=0.07))

    sink_mm = motion.vertical_n / sole.stiffness_n_mm.sum()
    # The force keeps its line of action through the midsole, so shear moves it on the floor.
    slant = motion.shear_n / motion.vertical_n[:, None]
    lever_mm = -slant * (shoe.thickness_mm - sink_mm)[:, None]
    slip_mm = rng.normal(0, (1.5, 0.8)) - motion.shear_n / shoe.shear_stiffness_n_mm
    # The insole is on the inside of the bend, so it creeps forward over the outsole.
    slip_mm[:, 0] += np.radians(motion.heel_lift_deg) * shoe.thickness_mm / 2
    # The upper and the bent sole pass moments to the floor that go around the insole.
    tilt_deg = np.column_stack([motion.lean_deg, motion.eversion_deg])
    around_nmm = shoe.upper_stiffness_nmm_deg * tilt_deg
    around_nmm[:, 0] += shoe.bend_stiffness_nmm_deg * motion.heel_lift_deg
    lever_mm += around_nmm / (motion.vertical_n + shoe.lace_force_n)[:, None]
    floor_cop_mm = _on_outsole(sole, _centre(load_n, sole.points_mm) + lever_mm + slip_mm)
    return Loading(on_insole_n @ catchment(sole, shoe.cells), floor_cop_mm, sink_mm)


def read_cells(
    shoe: Shoe,
    cell_forces_n: np.ndarray,
    rng: np.random.Generator,
    *,
    rate_hz: float,
    threshold_kpa: float,
) -> np.ndarray:
    """What capacitive cells report: with gain errors, lag, noise, steps, and a threshold."""
    area_mm2 = shoe.cells.area_mm2
    if area_mm2 is None:
        area_mm2 = catchment(shoe.sole, shoe.cells).sum(axis=0) * shoe.sole.point_area_mm2
    pressure_kpa = 1000 * cell_forces_n / area_mm2
    keep = np.exp(-1 / (rate_hz * _CELL_LAG_S))
    slow_kpa, _ = lfilter([1 - keep], [1, -keep], pressure_kpa, axis=0, zi=keep * pressure_kpa[:1])
    pressure_kpa = shoe.cell_gains * (pressure_kpa + _CELL_LAG_FRAC * (slow_kpa - pressure_kpa))
    pressure_kpa += rng.normal(0, _CELL_NOISE_KPA, pressure_kpa.shape)
    pressure_kpa = np.round(pressure_kpa / _PRESSURE_STEP_KPA) * _PRESSURE_STEP_KPA
    return np.where(pressure_kpa < threshold_kpa, 0, pressure_kpa) * area_mm2 / 1000


def _foot_load_n(sole: Sole, motion: FootMotion) -> np.ndarray:
    forward_mm, medial_mm = sole.points_mm.T
    behind_crease_mm = np.maximum(CREASE_X_FRAC * sole.length_mm - forward_mm, 0)
    gap_mm = (
        np.outer(np.sin(np.radians(motion.heel_lift_deg)), behind_crease_mm)
        - np.outer(np.radians(motion.lean_deg), forward_mm)
        - np.outer(np.radians(motion.eversion_deg), medial_mm)
    )
    return press(sole, gap_mm, motion.vertical_n)


def _on_outsole(sole: Sole, cop_mm: np.ndarray) -> np.ndarray:
    """The floor can only push where the shoe is. A greater moment would tip the shoe over."""
    forward_mm = cop_mm[:, 0].clip(-_RIM_MM, sole.length_mm + _RIM_MM)
    lateral, medial = np.multiply(edges(forward_mm / sole.length_mm), sole.width_mm)
    return np.column_stack([forward_mm, cop_mm[:, 1].clip(lateral - _RIM_MM, medial + _RIM_MM)])


def _centre(forces_n: np.ndarray, positions_mm: np.ndarray) -> np.ndarray:
    return forces_n @ positions_mm / forces_n.sum(axis=1, keepdims=True)


def _band(x_frac: np.ndarray, *, centre: float, spread: float) -> np.ndarray:
    """Shares, summing to 1, of a force that acts on a band across the sole."""
    weights = np.exp(-(((x_frac - centre) / spread) ** 2) / 2)
    return weights / weights.sum()
