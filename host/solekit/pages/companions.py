"""The tables and figures that go with a page, as files of their own."""

from collections.abc import Collection, Sequence
from pathlib import Path

from solekit.pages.page import CAVEATS, Chart, Section
from solekit.pages.palette import WARNING

_MARK = f'<text x="2" y="99%" font-family="sans-serif" font-size="7" fill="{WARNING}">{{}}</text>'


def folder_beside(page: str | Path) -> Path:
    """For `run.html`, `run_files`."""
    return Path(page).with_name(f"{Path(page).stem}_files")


def write_figures(
    sections: Sequence[Section], folder: Path, origins: Collection[str]
) -> dict[str, str]:
    """Write each chart under its name. Returns the files' names, each with what it shows.

    Away from its page, a figure must itself say if its data are simulated or virtual.
    """
    words = ". ".join(CAVEATS[origin].partition(".")[0] for origin in CAVEATS if origin in origins)
    end = f"{_MARK.format(words) if words else ''}</svg>".encode()
    blocks = (block for section in sections for block in section.blocks)
    figures = {f"{block.name}.svg": block for block in blocks if isinstance(block, Chart)}
    for name, figure in figures.items():
        (folder / name).write_bytes(figure.svg.replace(b"</svg>", end))
    return {name: figure.caption.partition(". ")[0] for name, figure in figures.items()}
