"""The options of every command that takes a recording, for files that leave things unsaid."""

from typing import Annotated

import typer

LayoutOption = Annotated[
    str | None,
    typer.Option(
        "--layout",
        metavar="NAME|FILE",
        help="Where the cells lie: a built-in layout, such as two-zone, or a TOML file.",
    ),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="NAMES",
        help="Names for a home-made log's columns: each in turn (time_ms,left_heel_n,-,...), "
        "or some (Sensor1=left_heel_n,...).",
    ),
]
RateOption = Annotated[
    float | None,
    typer.Option("--rate", metavar="HZ", help="Samples a second, for a log without usable times."),
]
FromOption = Annotated[
    float | None,
    typer.Option("--from", metavar="S", help="Start at this time, on the recording's own clock."),
]
ToOption = Annotated[float | None, typer.Option("--to", metavar="S", help="End at this time.")]
ImuFlag = Annotated[
    bool,
    typer.Option(help="Take angles from a recording's IMU, or from its pressure alone."),
]
