"""The look that every page shares. Charts are drawn with `solekit.pages.charts`."""

from solekit.pages.page import Chart, Headline, Section, Table, render_page, stylesheet

__all__ = ["Chart", "Headline", "Section", "Table", "render_page", "stylesheet"]
