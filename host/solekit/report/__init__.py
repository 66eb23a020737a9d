"""The look that every page shares. Charts are drawn with `solekit.report.charts`."""

from solekit.report.page import Chart, Headline, Section, Table, render_page, stylesheet

__all__ = ["Chart", "Headline", "Section", "Table", "render_page", "stylesheet"]
