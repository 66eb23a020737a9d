"""Where an insole's cells lie: the built-in layouts, and the user's own in TOML."""

from solekit.layouts.catalogue import BUILT_IN, built_in_layout, layout_with_cells, load_layout
from solekit.layouts.layout import REGIONS, Layout, fore_share, region_at

__all__ = [
    "BUILT_IN",
    "REGIONS",
    "Layout",
    "built_in_layout",
    "fore_share",
    "layout_with_cells",
    "load_layout",
    "region_at",
]
