"""What a model file says about itself."""

from pathlib import Path
from typing import Any

from solekit.align.saved import AlignerAbout
from solekit.model_file import read_model
from solekit.strike.model import AboutStrike, load_model


def describe_model(path: str | Path) -> dict[str, Any]:
    """All of a strike model's or an aligner's record, with its hash. "starter" names that model."""
    model = read_model(path, AboutStrike, AlignerAbout) if Path(path).exists() else load_model(path)
    about = model.about
    if isinstance(about, AboutStrike):
        caveat = about.caveat
    else:
        unreal = about.origin != "recorded"
        caveat = f"This aligner was fitted to a {about.origin} insole." if unreal else None
    return {
        "format": "model",
        "hash": model.hash,
        **about.model_dump(mode="json"),
        "problems": [caveat] if caveat else [],
    }
