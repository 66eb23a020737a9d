"""The colours of pages and charts. The hues are Okabe and Ito's, for colour-blind readers."""

INK = "#1b2430"
MUTED = "#5b6675"
RULE = "#e1e5ea"
ACCENT = "#0072b2"
WARNING = "#d55e00"
GOOD = "#009e73"

SERIES = (ACCENT, "#e69f00", GOOD, WARNING, "#cc79a7", "#56b4e9", "#6b4c9a", "#8c6d31")
SIDE = {"left": ACCENT, "right": "#e69f00"}
STRIKE = {"forefoot": GOOD, "midfoot": "#cc79a7", "rearfoot": "#6b4c9a"}

CSS_VARIABLES = {
    "ink": INK,
    "muted": MUTED,
    "rule": RULE,
    "accent": ACCENT,
    "warning": WARNING,
    "good": GOOD,
    **SIDE,
    **STRIKE,
}
