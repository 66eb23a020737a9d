"""The aligners by name."""

from collections.abc import Callable, Sequence
from functools import partial

from solekit.align.affine import AffineAligner
from solekit.align.auto import AutoAligner
from solekit.align.base import Aligner
from solekit.align.insole import Insole
from solekit.align.mfnn import INPUT_SETS, MfnnAligner
from solekit.align.residual import ResidualAligner
from solekit.align.rigid import RigidAligner
from solekit.errors import SolekitError

METHODS: dict[str, Callable[[Insole], Aligner]] = {
    "rigid": RigidAligner,
    **{f"mfnn{number}": partial(MfnnAligner, input_set=number) for number in INPUT_SETS},
    "affine": AffineAligner,
    "residual": ResidualAligner,
    "auto": AutoAligner,
}
GROUPS = {"paper": tuple(METHODS)[:5], "all": tuple(METHODS)}


def method_names(methods: str | Sequence[str]) -> list[str]:
    """Names and groups, as a list or with commas, in the order of `METHODS`."""
    words = methods.split(",") if isinstance(methods, str) else methods
    keys = [word.strip().lower() for word in words]
    names = {name for key in keys for name in GROUPS.get(key, [key])}
    if not names or names - set(METHODS):
        raise SolekitError(
            f"There is no method '{min(names - set(METHODS), default='')}'.",
            f"Give one or more of: {', '.join([*METHODS, *GROUPS])}.",
        )
    return [name for name in METHODS if name in names]


def make_aligner(
    method: str, insole: Insole, *, kinematics: bool = False, seed: int = 0
) -> Aligner:
    """An unfitted aligner. RIGID has no use for either option."""
    aligner = METHODS[method](insole)
    options = {"kinematics": kinematics, "random_state": seed}
    return aligner.set_params(
        **{key: options[key] for key in options.keys() & aligner.get_params()}
    )


def describe_fit(aligner: Aligner) -> str:
    """What a fitted aligner chose for itself, if anything."""
    if isinstance(aligner, MfnnAligner):
        return f"{aligner.hidden_units_} units"
    if isinstance(aligner, AutoAligner):
        return next(name for name, kind in METHODS.items() if kind is type(aligner.best_))
    return ""
