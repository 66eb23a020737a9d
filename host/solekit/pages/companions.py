"""The tables and figures that go with a page, as files of their own."""

from collections.abc import Sequence
from pathlib import Path

from solekit.pages.page import Chart, Section


def folder_beside(page: str | Path) -> Path:
    """For `run.html`, `run_files`."""
    return Path(page).with_name(f"{Path(page).stem}_files")


def write_figures(sections: Sequence[Section], folder: Path) -> dict[str, str]:
    """Write each chart under its name. Returns the files' names, each with its caption."""
    blocks = (block for section in sections for block in section.blocks)
    figures = {f"{block.name}.svg": block for block in blocks if isinstance(block, Chart)}
    for name, figure in figures.items():
        (folder / name).write_bytes(figure.svg)
    return {name: figure.caption for name, figure in figures.items()}
