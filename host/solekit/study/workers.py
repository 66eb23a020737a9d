"""Where fits run: a process for each core, or a Dask cluster."""

import logging
import signal
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from solekit.errors import SolekitError

_RESUME = "Run the same command again, and the study goes on from where it stopped."
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
_IDLE_S = 30  # after which a process leaves, so that a killed study leaves none behind
_CONNECT_S, _FIRST_WORKER_S = 10, 60
_CLUSTER_QUEUE = 1000  # enough to keep workers busy that join later


@dataclass(frozen=True)
class Workers:
    executor: Executor
    cores: int
    queue: int  # the most fits to hand over at once


@contextmanager
def local_workers(jobs: int | None = None) -> Iterator[Workers]:
    cores = jobs or cpu_count()
    executor = ProcessPoolExecutor(
        cores,
        timeout=_IDLE_S,
        initializer=_prepare_process,
        env=_ONE_THREAD | {"JAX_PLATFORMS": "cpu"},
    )
    try:
        yield Workers(executor, cores, 2 * cores)
    except BrokenExecutor:
        raise SolekitError(
            "A worker was killed.", f"If memory ran out, lower `jobs`. {_RESUME}"
        ) from None
    finally:
        executor.shutdown(kill_workers=True)


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent alone
    # Loky replaces a process that has grown by 300 MB, and loading JAX alone takes more than that.
    process_executor._MAX_MEMORY_LEAK_SIZE = 4 * 10**9


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    if not find_spec("distributed"):
        raise SolekitError(
            "`scheduler` needs Dask.", 'Run `pip install ".[cluster]"` in the solekit checkout.'
        )
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.utils import silence_logging_cmgr

    try:
        client: Any = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise SolekitError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786."
        ) from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # it logs a traceback for a lost cluster
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
            versions = set(client.run(version, "solekit").values())
        except (TimeoutError, PackageNotFoundError):
            versions = set()
        if versions != {version("solekit")}:
            raise SolekitError(
                f"The cluster at {address} needs workers that all have solekit "
                f"{version('solekit')}. Install it, and start them with `dask worker {address}`."
            )
        try:
            cores = sum(client.nthreads().values())
            yield Workers(client.get_executor(pure=False), cores, _CLUSTER_QUEUE)
        except (CancelledError, ClosedClientError, KilledWorker):
            raise SolekitError(f"The cluster at {address} dropped a fit. {_RESUME}") from None
