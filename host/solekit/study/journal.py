"""The errors of every finished fit, on disk, so that a study that was stopped loses nothing."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np

from solekit.errors import SolekitError
from solekit.strike.examples import Examples
from solekit.study.fit import Fit
from solekit.study.procedures import Errors


@dataclass(frozen=True)
class Journal:
    database: sqlite3.Connection
    context: str  # names the data and the software; fits of any other context are never used

    def find(self, fit: Fit) -> Errors | None:
        query = "SELECT errors FROM fits WHERE context = ? AND fit = ?"
        row = self.database.execute(query, (self.context, fit.key)).fetchone()
        return json.loads(row[0]) if row else None

    def add(self, fit: Fit, errors: Errors) -> None:
        row = (self.context, fit.key, json.dumps(errors))
        self.database.execute("INSERT OR REPLACE INTO fits VALUES (?, ?, ?)", row)


@contextmanager
def open_journal(path: Path, examples: Examples, bounds: np.ndarray) -> Iterator[Journal]:
    data = (examples.features, examples.fsa_deg, examples.runner, examples.copies, bounds)
    context = str(joblib.hash((data, _software())))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS fits (context, fit, errors, PRIMARY KEY (context, fit))"
            )
            yield Journal(database, context)
    except sqlite3.Error as error:
        raise SolekitError(
            f"{path}: {error}. Check that it can be written, or remove it to start afresh."
        ) from None


def _software() -> list[str]:
    """What a fit runs: our source, which a researcher may well edit, and the libraries."""
    package = Path(__file__).parents[1]
    patterns = ("augment/*.py", "strike/regressors.py", "study/fit.py")
    files = sorted(file for pattern in patterns for file in package.glob(pattern))
    sources = [file.read_text(encoding="utf-8") for file in files]
    return [*sources, version("scikit-learn"), version("numpy")]
