"""The look that every page shares. Charts are drawn with `solekit.pages.charts`."""

from solekit.pages.page import (
    Chart,
    Definitions,
    Headline,
    Links,
    Section,
    Table,
    about,
    render_page,
    stylesheet,
)

__all__ = [
    "Chart",
    "Definitions",
    "Headline",
    "Links",
    "Section",
    "Table",
    "about",
    "render_page",
    "stylesheet",
]
