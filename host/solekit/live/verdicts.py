"""What the views show of a step: its angle, verdict and advice, or why it has none."""

import math
from collections.abc import Mapping
from typing import Any

JUDGED = ("below", "in_band", "above")

_WORDS = {"in_band": "In the band", "above": "Too high", "below": "Too low"}
_QUALITY_REASONS = {
    "bridged": "A sample was lost",
    "gap": "Samples were lost",
    "long": "Standing, not running",
    "fault": "A cell is faulty",
}
_NO_ANGLE = dict.fromkeys(["fsa_deg", "fsa_low_deg", "fsa_high_deg", "shown_deg"]) | {"strike": ""}

Step = Mapping[Any, Any]


def is_running(step: Step) -> bool:
    return step.get("gait", "") in ("", "running")


def shown(step: Step, *, feedback: bool) -> dict[str, Any]:
    """The step with `words`, `advice`, and `shown_deg` to so many `digits`."""
    verdict = step["verdict"]
    if verdict not in (*JUDGED, "baseline", "uncertain") or not is_running(step):
        verdict = "unfamiliar" if verdict == "unfamiliar" else "unmeasured"
        words = {"words": "Not judged", "advice": _reason(step)}
        return {**step, **_NO_ANGLE, "verdict": verdict, **words}
    plain = {**step, "shown_deg": step["fsa_deg"], "digits": 0, "advice": ""}
    if verdict == "baseline":
        return plain | {"words": "Placing the band", "advice": "Run as usual"}
    if not feedback:
        hidden = {"verdict": "hidden", "band_low_deg": None, "band_high_deg": None}
        return plain | hidden | {"words": "Feedback is off"}
    if verdict == "uncertain":
        advice = "Your heel stays up, so pressure cannot tell the angle"
        return plain | {"words": "On the forefoot", "advice": advice}
    shown_deg, digits = number_for(
        step["fsa_deg"], step["band_low_deg"], step["band_high_deg"], verdict
    )
    words = {"words": _WORDS[verdict], "advice": _advice(step)}
    return plain | words | {"shown_deg": shown_deg, "digits": digits}


def number_for(fsa_deg: float, low_deg: float, high_deg: float, verdict: str) -> tuple[float, int]:
    """The angle to a tenth, and how many decimals to show, so that it bears its verdict out.

    A band is shown to a tenth. Whole degrees are easier to read, and do unless they cross its edge.
    """
    low, high, tenths = (_rounded(10 * value) for value in (low_deg, high_deg, fsa_deg))
    ranges = {"below": (-math.inf, low - 1), "in_band": (low, high), "above": (high + 1, math.inf)}
    least, most = ranges[verdict]
    tenths = min(max(tenths, least), most)
    return tenths / 10, 0 if least <= 10 * _rounded(tenths / 10) <= most else 1


def _rounded(value: float) -> int:
    """Halves go away from zero, as on the page."""
    return int(math.copysign(math.floor(abs(value) + 0.5), value))


def _advice(step: Step) -> str:
    """Flat is zero, so the words depend on which end of the foot lands first."""
    if step["verdict"] == "above":
        return "Land flatter" if step["fsa_deg"] > 0 else "Land more on the forefoot"
    if step["verdict"] == "below":
        return "Lower your heel" if step["fsa_deg"] < 0 else "Land more on the heel"
    return "Keep going"


def _reason(step: Step) -> str:
    if step["quality"] in _QUALITY_REASONS:
        return _QUALITY_REASONS[step["quality"]]
    if not is_running(step):
        return f"{step['gait'].capitalize()}, not running"
    if step["verdict"] == "unfamiliar":
        return "Unlike the model's steps"
    return "It gave no angle"
