"""Numbers as the pages write them. What cannot be known is a dash."""

import math

NONE = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


def figure(form: str, value: float) -> str:
    return form.format(value).replace("-", MINUS) if math.isfinite(value) else NONE


def angle(angle_deg: float) -> str:
    return figure("{:z.1f}°", angle_deg)


def change(change_deg: float) -> str:
    return figure("{:+z.1f}°", change_deg)


def share(share_pct: float) -> str:
    return figure("{:.0f}%", share_pct)


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else figure("{:.3f}", p)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def milliseconds(time_s: float) -> str:
    return figure("{:.0f} ms", 1000 * time_s)


def duration(time_s: float) -> str:
    return f"{time_s:.0f} s" if time_s < 60 else f"{time_s / 60:,.1f} min"


def for_terminal(text: str) -> str:
    """With plain hyphens, as a pipe on Windows has no minus sign."""
    return text.replace(MINUS, "-").replace(NONE, "-")
