import json
from pathlib import Path

import pytest

from solekit.demo import run_demo
from solekit.simulation.lab import simulate_lab
from solekit.simulation.running import simulate_runners
from solekit_sim.board import VirtualBoardError


@pytest.mark.full
def test_the_demo_shows_steps_angles_parity_and_its_report(solekit, tmp_path):
    done = solekit("demo", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert all(abs(step["fsa_deg"] - step["true_deg"]) < 10 for step in result["steps"])
    assert result["rmse_ap_mm"]["auto"] < result["rmse_ap_mm"]["rigid"]
    assert result["parity"]["passed"]
    assert min(result["parity"]["steps"], result["parity"]["cop_frames"]) > 400
    assert "Simulated data" in Path(result["report"]).read_text("utf-8")


@pytest.mark.full
def test_the_demo_does_without_a_virtual_board(monkeypatch, tmp_path):
    def no_pty():
        raise VirtualBoardError("it needs a pty")

    def briefly(simulate):
        return lambda folder, **options: simulate(folder, **options | {"duration_s": 4})

    for simulate in (simulate_runners, simulate_lab):
        monkeypatch.setattr(f"solekit.demo.{simulate.__name__}", briefly(simulate))
    monkeypatch.setattr("solekit_sim.board.interpreter.find_micropython", no_pty)
    demo = run_demo(tmp_path)
    assert demo.parity is None
    assert "it needs a pty" in demo.report.read_text("utf-8")
