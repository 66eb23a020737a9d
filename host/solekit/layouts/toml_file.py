"""The user's own layout, as a TOML file."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from solekit.errors import SolekitError
from solekit.files.names import plain_name
from solekit.files.toml import read_toml
from solekit.layouts.layout import REGIONS, Layout, region_at


class _Cell(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str | int
    x_frac: Annotated[float, Field(ge=0, le=1)]
    y_frac: Annotated[float, Field(ge=-0.5, le=0.5)] = 0.0
    area_mm2: Annotated[float, Field(gt=0)] | None = None
    region: str | None = None

    @field_validator("region")
    @classmethod
    def _known_region(cls, region: str) -> str:
        if plain_name(region) not in REGIONS:
            raise ValueError(f"should be one of {', '.join(REGIONS)}")
        return plain_name(region)


class _LayoutFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    cells: Annotated[list[_Cell], Field(min_length=1)]


def read_layout(path: str | Path) -> Layout:
    """Read and validate a layout file."""
    stored = read_toml(path, _LayoutFile)
    names = [plain_name(str(cell.name)) for cell in stored.cells]
    for number, name in enumerate(names, start=1):
        if not name or name in names[: number - 1]:
            raise SolekitError(f"{path}: cell {number} needs a name of its own, not '{name}'.")
    areas = tuple(cell.area_mm2 for cell in stored.cells if cell.area_mm2)
    if 0 < len(areas) < len(names):
        raise SolekitError(f"{path}: only some cells have area_mm2. Give it for all, or for none.")
    return Layout(
        name=stored.name or Path(path).stem,
        cells=tuple(names),
        x_frac=tuple(cell.x_frac for cell in stored.cells),
        y_frac=tuple(cell.y_frac for cell in stored.cells),
        regions=tuple(cell.region or region_at(cell.x_frac, cell.y_frac) for cell in stored.cells),
        area_mm2=areas or None,
    )


def layout_as_toml(layout: Layout) -> str:
    """The text of a file from which `read_layout` gives this layout back."""
    lines = [f"name = {_quoted(layout.name)}"]
    for index, cell in enumerate(layout.cells):
        lines += [
            "",
            "[[cells]]",
            f"name = {_quoted(cell)}",
            f"x_frac = {layout.x_frac[index]}",
            f"y_frac = {layout.y_frac[index]}",
            f"region = {_quoted(layout.regions[index])}",
        ]
        if layout.area_mm2:
            lines.append(f"area_mm2 = {layout.area_mm2[index]}")
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON's escapes are TOML's too
