"""The command, with real worker processes."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pandas as pd
import pytest

from tests.host.study.miniature import runners

pytestmark = pytest.mark.full

OPTIONS = ["--quick", "--folds=2", "--augment", "pm,jit+vae", "--model", "svm", "--model", "mlp"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "steps.csv"
    runners().rows.to_csv(path, index=False)
    return path


def fits_in(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(folder / "fits.sqlite")) as database:
        return database.execute("SELECT count(*) FROM fits").fetchone()[0]
    return 0


def test_a_study_killed_and_resumed_equals_one_on_a_cluster(solekit, table, tmp_path):
    import psutil
    from distributed import LocalCluster

    local, remote = tmp_path / "local", tmp_path / "remote"
    command = [sys.executable, "-m", "solekit", "study", table, "-o", local, *OPTIONS, "--jobs=1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while fits_in(local) < 12 and process.poll() is None:
            time.sleep(0.05)
        for victim in [process, *psutil.Process(process.pid).children()]:
            victim.kill()
    assert fits_in(local) >= 12
    assert not (local / "results.csv").exists()
    resumed = solekit("study", table, "-o", local, *OPTIONS, "--jobs=2")
    assert resumed.returncode == 0, resumed.stderr

    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        finished = solekit("study", table, "-o", remote, *OPTIONS, "--scheduler", address)
        assert finished.returncode == 0, finished.stderr
        assert cluster.scheduler.n_tasks >= fits_in(remote) == fits_in(local)
    for name in ("results.csv", "settings.csv", "report.html"):
        assert (local / name).read_bytes() == (remote / name).read_bytes()


def test_every_pair_runs_under_the_papers_protocol(solekit, table, tmp_path):
    options = ["--paper", "--trials=1", "--folds=2", "--jobs=1", "--json"]
    finished = solekit("study", table, "-o", tmp_path, *options)
    assert finished.returncode == 0, finished.stderr
    first, *others = finished.stderr.splitlines()
    assert "196 fits, and will take roughly" in first
    assert all(" of 196: Fitting" in line for line in others)

    summary = json.loads(finished.stdout)
    assert summary["tuning_sees_test_folds"]
    results = pd.read_csv(summary["results"])
    assert len(results.groupby(["augmentation", "model"])) == 24
    guessing_deg = runners().rows["fsa_deg"].std()
    assert results.query("participants == 3")["rmse_deg"].max() < guessing_deg / 2
