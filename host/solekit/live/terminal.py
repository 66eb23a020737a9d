"""The live view in a terminal: a panel, or a line for each step if the output is piped."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from solekit.live.feed import News
from solekit.live.view import LiveView

_REFRESH_S = 0.05
_FULL_BAR_N = 2500
_GAUGE_COLUMNS = 25
_COLOURS = {"in_band": "green", "above": "red", "below": "red"}

State = Mapping[str, Mapping[str, Any]]  # the latest news of each kind, and each foot's last step


def show_in_terminal(view: LiveView, console: Console) -> None:
    """Until the view ends, or Ctrl-C."""
    if not console.is_terminal:
        _print_steps(view, console)
        return
    state: dict[str, Mapping[str, Any]] = {}
    with Live(console=console, auto_refresh=False) as screen:
        for fresh in _news(view):
            for news in fresh:
                state[news.content["side"] if news.kind == "step" else news.kind] = news.content
            screen.update(_panel(state, view.url), refresh=True)


def _news(view: LiveView) -> Iterator[list[News]]:
    serial, running = 0, True
    while running:
        time.sleep(_REFRESH_S)
        running = view.is_running()
        if fresh := view.monitor.feed.since(serial, timeout_s=0):
            serial = fresh[-1].serial
            yield fresh


def _print_steps(view: LiveView, console: Console) -> None:
    problems = []
    for fresh in _news(view):
        for news in fresh:
            content, lines = news.content, []
            if news.kind == "step":
                lines = [
                    f"{content['contact_time_s']:9.2f} s  {content['side']:<5} "
                    f"{_figure('{:+z.1f} deg', content['shown_deg']):>10}  {content['strike']:<8}  "
                    f"{1000 * content['stance_duration_s']:4.0f} ms  "
                    + ". ".join(filter(None, [content["words"], content["advice"]]))
                ]
            elif news.kind == "health" and content["problems"] != problems:
                lines = problems = content["problems"]
            elif news.kind == "setup":
                lines = content["caveats"]
            for line in lines:
                console.out(line, highlight=False)


def _panel(state: State, url: str) -> Panel:
    setup, pace = state["setup"], state.get("pace", {})
    health, recording = state.get("health", {}), state["recording"]
    feet = Table.grid(expand=True, padding=(0, 3))
    for _ in setup["layouts"]:
        feet.add_column(ratio=1)
    feet.add_row(*(_foot(side, state) for side in setup["layouts"]))
    stance_s = pace.get("stance_duration_s")
    figures = (
        f"Cadence {_figure('{:.0f}', pace.get('cadence_steps_per_min'))} steps/min   "
        f"Contact {_figure('{:.0f}', stance_s and 1000 * stance_s)} ms   "
        f"Symmetry {_figure('{:+z.1f}%', pace.get('stance_symmetry_pct'))}   "
        f"In the band {_figure('{:.0f}%', state.get('share', {}).get('in_band_pct'))}"
    )
    status = [health.get("link", ""), *health.get("details", [])]
    if recording["on"]:
        status.append(f"{recording['steps']:,} steps recorded to {recording['file']}")
    problems = filter(None, [*health.get("problems", []), recording["problem"]])
    lines = [
        feet,
        Text(f"\n{figures}\n", "bold"),
        Text(", ".join(status), "dim"),
        *(Text(problem, "bold red") for problem in problems),
        *(Text(caveat, "yellow") for caveat in setup["caveats"]),
    ]
    title = Text(", ".join(filter(None, state.get("names", {}).values())))
    return Panel(Group(*lines), title=title, subtitle=Text(url), padding=(1, 2), width=90)


def _foot(side: str, state: State) -> Group:
    step, band = state.get(side, {}), state.get("bands", {}).get(side)
    force_n = state.get("forces", {}).get(side, {}).get("force_n", [])
    angle_deg, verdict = step.get("shown_deg"), step.get("verdict", "")
    style = f"bold {_COLOURS.get(verdict, '')}"
    return Group(
        Text(side.upper(), "bold"),
        Text(f"{_figure('{:+z.1f} deg', angle_deg)}  {step.get('strike', '')}", style),
        Text(step.get("words", "No step yet"), style),
        Text(step.get("advice", ""), style),
        Text(_gauge(angle_deg, *band) if band and verdict != "hidden" else ""),
        Text(f"Band {band[0]:+.1f} to {band[1]:+.1f} deg" if band else "No band yet", "dim"),
        ProgressBar(_FULL_BAR_N, sum(filter(None, force_n)), _GAUGE_COLUMNS, complete_style="blue"),
    )


def _gauge(angle_deg: float | None, low_deg: float, high_deg: float) -> str:
    """The band is the middle third."""
    third = _GAUGE_COLUMNS // 3
    marks = list(("=" * (third + 1)).center(_GAUGE_COLUMNS, "-"))
    if angle_deg is not None:
        column = round(third * (1 + (angle_deg - low_deg) / (high_deg - low_deg)))
        marks[min(max(column, 0), _GAUGE_COLUMNS - 1)] = "O"
    return "".join(marks)


def _figure(form: str, value: float | None) -> str:
    return "-" if value is None else form.format(value)
