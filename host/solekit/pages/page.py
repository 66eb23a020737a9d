"""One self-contained HTML page from a title and sections. Every text is escaped."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.resources import files

from solekit.pages.palette import CSS_VARIABLES

CAVEATS = {
    "simulated": "Simulated data. Nobody wore an insole, so these figures say nothing certain "
    "about real runners or real hardware.",
    "virtual": "Virtual insole. The forces were derived from a force plate, so these figures say "
    "nothing certain about real hardware.",
}


@dataclass(frozen=True)
class Headline:
    """A large figure above a small label, such as `Headline("2.5°", "RMSE on unseen runners")`."""

    value: str
    label: str


@dataclass(frozen=True)
class Table:
    """Cells that are already formatted. What follows a line break in a cell is set small."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    bold: Collection[tuple[int, int]] = ()  # row, column
    text_columns: int = 1  # these are set flush left, and the numbers after them flush right


@dataclass(frozen=True)
class Chart:
    """A picture from `solekit.pages.charts.chart`."""

    data_url: str
    caption: str
    wide: bool  # has a row to itself; others pair up where the screen allows


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Table | Chart]  # a string is a paragraph


def render_page(
    title: str,
    sections: Sequence[Section],
    *,
    subtitle: str = "",
    headlines: Sequence[Headline] = (),
    origin: str = "recorded",
    caveats: Sequence[str] = (),
) -> str:
    """The page's HTML, to be saved as UTF-8. A simulated or virtual `origin` adds its caveat."""
    import jinja2  # not for those who need only the stylesheet

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    return environment.from_string(_resource("page.html")).render(
        title=title,
        subtitle=subtitle,
        headlines=headlines,
        caveats=[*([CAVEATS[origin]] if origin in CAVEATS else []), *caveats],
        sections=sections,
        stylesheet=stylesheet(),
    )


def stylesheet() -> str:
    """The CSS of every page, with the palette as variables such as `--left` and `--right`."""
    variables = "".join(f"  --{name}: {colour};\n" for name, colour in CSS_VARIABLES.items())
    return f":root {{\n{variables}}}\n{_resource('style.css')}"


def _resource(name: str) -> str:
    return (files("solekit.pages") / name).read_text(encoding="utf-8")
