"""One self-contained HTML page from a title and sections. Every text is escaped."""

import base64
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files

from solekit.pages.palette import CSS_VARIABLES
from solekit.pages.provenance import made_by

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

    svg: bytes = field(repr=False)
    caption: str
    wide: bool  # has a row to itself; others pair up where the screen allows
    name: str = ""  # of its file, where a command writes its figures

    @property
    def data_url(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Definitions:
    """Terms and what they mean, or facts under their names. What follows a line break is small."""

    entries: Mapping[str, str]


@dataclass(frozen=True)
class Links:
    """Files beside the page: each one's relative path, and what it holds."""

    entries: Mapping[str, str]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Table | Chart | Definitions | Links]  # a string is a paragraph


def render_page(
    title: str,
    sections: Sequence[Section],
    *,
    conclusion: str = "",
    subtitle: str = "",
    headlines: Sequence[Headline] = (),
    origin: str = "recorded",
    caveats: Sequence[str] = (),
) -> str:
    """The page's HTML, to be saved as UTF-8. A simulated or virtual `origin` adds its caveat.

    It opens with the `conclusion`, which is one sentence. End its `sections` with `about`.
    """
    import jinja2  # not for those who need only the stylesheet

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.tests["chart"] = lambda block: isinstance(block, Chart)
    environment.tests["definitions"] = lambda block: isinstance(block, Definitions)
    environment.tests["links"] = lambda block: isinstance(block, Links)
    caveats = [*([CAVEATS[origin]] if origin in CAVEATS else []), *caveats]
    return environment.from_string(_resource("page.html")).render(
        title=title,
        tags=[caveat.partition(".")[0] for caveat in CAVEATS.values() if caveat in caveats],
        conclusion=conclusion,
        subtitle=subtitle,
        headlines=headlines,
        caveats=caveats,
        sections=sections,
        stylesheet=stylesheet(),
    )


def about(*, data: str, model: str, function: str, terms: Mapping[str, str]) -> list[Section]:
    """How every page ends. `function` is the name in `solekit` of what makes it."""
    facts = {"Data": data, "Model": model, "Command": made_by(function)}
    return [
        Section("Terms and methods", [Definitions(terms)]),
        Section("How this page was made", [Definitions(facts)]),
    ]


def stylesheet() -> str:
    """The CSS of every page, with the palette as variables such as `--left` and `--right`."""
    variables = "".join(f"  --{name}: {colour};\n" for name, colour in CSS_VARIABLES.items())
    return f":root {{\n{variables}}}\n{_resource('style.css')}"


def _resource(name: str) -> str:
    return (files("solekit.pages") / name).read_text(encoding="utf-8")
