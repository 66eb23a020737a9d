"""From pressure-insole recordings to foot strike feedback on a MicroPython board.

Every command is a function here, which takes a path wherever it takes an object:

    import solekit

    solekit.train("my-runners", "strike.model")
    print(solekit.steps("run.csv", "strike.model").table)

Each is imported on first use, so `import solekit` itself takes no time.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from solekit.align.export import cop as cop
    from solekit.align.saved import load_aligner as load_aligner
    from solekit.align.study import align_lab as align_lab
    from solekit.board.calibration import calibrate as calibrate
    from solekit.board.compiling import compile_model as compile_model
    from solekit.board.doctor import doctor as doctor
    from solekit.board.download import download as download
    from solekit.board.flashing import flash as flash
    from solekit.board.pair_flashing import flash_pair as flash_pair
    from solekit.board.parity import check as check
    from solekit.board.ports import connect as connect
    from solekit.board.ports import new_virtual_board as new_virtual_board
    from solekit.board.profile import load_profile as load_profile
    from solekit.board.settings import Session as Session
    from solekit.board.starting import start as start
    from solekit.datasets import read_dataset as read_dataset
    from solekit.demo import run_demo as run_demo
    from solekit.errors import SolekitError as SolekitError
    from solekit.formats import read_insole as read_insole
    from solekit.formats import read_markers as read_markers
    from solekit.formats import read_plates as read_plates
    from solekit.inspection.findings import inspect as inspect
    from solekit.inspection.steps import list_steps
    from solekit.lab.label import label as label
    from solekit.lab.sync import synchronise
    from solekit.layouts import load_layout as load_layout
    from solekit.live.view import view_board as view_board
    from solekit.live.view import view_recording as view_recording
    from solekit.runs.band import Band as Band
    from solekit.runs.report import report_runs
    from solekit.simulation.lab import simulate_lab as simulate_lab
    from solekit.simulation.running import simulate_runners as simulate_runners
    from solekit.strike import predict_steps as predict_steps
    from solekit.strike.adaptation import adapt as adapt
    from solekit.strike.evaluation import evaluate as evaluate
    from solekit.strike.model import load_model as load_model
    from solekit.strike.training import train as train
    from solekit.study.run import run_study as run_study

    report = report_runs
    steps = list_steps
    sync = synchronise

_HOMES = {
    "Band": "runs.band:Band",
    "Session": "board.settings:Session",
    "SolekitError": "errors:SolekitError",
    "adapt": "strike.adaptation:adapt",
    "align_lab": "align.study:align_lab",
    "calibrate": "board.calibration:calibrate",
    "check": "board.parity:check",
    "compile_model": "board.compiling:compile_model",
    "connect": "board.ports:connect",
    "cop": "align.export:cop",
    "doctor": "board.doctor:doctor",
    "download": "board.download:download",
    "evaluate": "strike.evaluation:evaluate",
    "flash": "board.flashing:flash",
    "flash_pair": "board.pair_flashing:flash_pair",
    "inspect": "inspection.findings:inspect",
    "label": "lab.label:label",
    "load_aligner": "align.saved:load_aligner",
    "load_layout": "layouts:load_layout",
    "load_model": "strike.model:load_model",
    "load_profile": "board.profile:load_profile",
    "new_virtual_board": "board.ports:new_virtual_board",
    "predict_steps": "strike:predict_steps",
    "read_dataset": "datasets:read_dataset",
    "read_insole": "formats:read_insole",
    "read_markers": "formats:read_markers",
    "read_plates": "formats:read_plates",
    "report": "runs.report:report_runs",
    "run_demo": "demo:run_demo",
    "run_study": "study.run:run_study",
    "simulate_lab": "simulation.lab:simulate_lab",
    "simulate_runners": "simulation.running:simulate_runners",
    "start": "board.starting:start",
    "steps": "inspection.steps:list_steps",
    "sync": "lab.sync:synchronise",
    "train": "strike.training:train",
    "view_board": "live.view:view_board",
    "view_recording": "live.view:view_recording",
}


def __dir__() -> list[str]:
    return list(_HOMES)


if not TYPE_CHECKING:  # or a type checker would accept every misspelling
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'solekit' has no attribute {name!r}")
        return resolve_name(f"solekit.{_HOMES[name]}")
