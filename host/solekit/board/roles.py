"""The kinds of model that a board takes: one for the strike angle, and an aligner for each foot."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from solekit.align.saved import AlignerAbout, aligner_in
from solekit.errors import SolekitError
from solekit.gait.streams import period_us
from solekit.model_file import StoredModel, parse_model, read_model
from solekit.recordings import SIDES
from solekit.strike.model import AboutStrike, load_model
from solekit_device.installation import COP_ROLES, STRIKE_ROLE

AnyModel = StoredModel[AboutStrike | AlignerAbout]
Models = AnyModel | str | Path | Sequence[AnyModel | str | Path]

# How far the board may be from the host's floating-point model.
ANGLE_TOLERANCE_DEG = 0.05
COP_TOLERANCE_MM = 0.1


def load_any_model(model: AnyModel | str | Path) -> AnyModel:
    """Open a model file of either kind, and refuse a model that no board can run."""
    name = str(model) if isinstance(model, str | Path) else "The aligner"
    loaded = _open(Path(model)) if isinstance(model, str | Path) else model
    if isinstance(loaded.about, AlignerAbout) and loaded.about.kinematics:
        raise SolekitError(f"{name} needs markers, which a board lacks. Align without kinematics.")
    return loaded


def parse_any_model(content: bytes, name: str) -> AnyModel:
    return parse_model(content, AboutStrike, AlignerAbout, name=name)


def load_models(models: Models) -> dict[str, AnyModel]:
    """The models by role."""
    by_role = {}
    for model in map(
        load_any_model, [models] if isinstance(models, StoredModel | str | Path) else models
    ):
        if (role := role_of(model)) in by_role:
            raise SolekitError(f"Two models are for the role '{role}', and a board holds one.")
        by_role[role] = model
    return by_role


def role_of(model: AnyModel) -> str:
    about = model.about
    return STRIKE_ROLE if isinstance(about, AboutStrike) else COP_ROLES[SIDES.index(about.side)]


def tolerance(model: AnyModel) -> float:
    return ANGLE_TOLERANCE_DEG if isinstance(model.about, AboutStrike) else COP_TOLERANCE_MM


def manifest_entry(model: AnyModel) -> dict[str, Any]:
    """What the firmware, and the readers of its log, need to know about a model."""
    about = model.about
    if isinstance(about, AlignerAbout):
        return {"hash": model.hash, "participant": about.participant, "method": about.method}
    return {
        "hash": model.hash,
        "period_us": period_us(about.rate_hz),
        "features": about.features,
        "early": about.features == "early",
        "outputs": model.regressor.n_outputs,
        "caveat": about.caveat,
    }


def companion_files(model: AnyModel) -> dict[str, bytes]:
    """What the firmware needs beside the compiled model, by extension."""
    if isinstance(model.about, AboutStrike):
        return {}
    aligner = cast("StoredModel[AlignerAbout]", model)
    return {"table": aligner_in(aligner, name="The aligner").table.to_words().tobytes()}


def _open(path: Path) -> AnyModel:
    """`load_model` also knows the name `starter`, and checks a strike model further."""
    if path.exists():
        model = read_model(path, AboutStrike, AlignerAbout)
        if isinstance(model.about, AlignerAbout):
            return model
    return load_model(path)
