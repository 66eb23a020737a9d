"""Small helpers for tests that work on simulated lab folders."""

import shutil
from dataclasses import replace

import numpy as np

from solekit.align.prepare import prepare
from solekit.formats import read_file
from solekit.formats.write_c3d import write_c3d
from solekit.lab.manifest import read_lab


def prepared(folder, participant=0):
    lab = read_lab(folder)
    return prepare(lab, lab.participants[participant])[0]


def edited(folder, destination, *changes, trials=2):
    """A copy of the first participant's first `trials`, with text of lab.toml replaced."""
    shutil.copytree(folder / "P01", destination / "P01")
    head, _, rest = (folder / "lab.toml").read_text().partition("trials = [\n")
    text = f"{head}trials = [\n{''.join(rest.splitlines(keepends=True)[:trials])}]\n"
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (destination / "lab.toml").write_text(text)
    return destination


def rewrite_c3d(path, *, marker=lambda name, path_mm: path_mm, plate=lambda plate: plate):
    """Change each marker's path, or drop it by returning None; and change each plate."""
    contents = read_file(path)
    paths_mm = {name: marker(name, mm) for name, mm in contents.markers.positions_mm.items()}
    kept = {name: path_mm for name, path_mm in paths_mm.items() if path_mm is not None}
    plates = contents.plates
    plates = plates and replace(plates, plates=tuple(map(plate, plates.plates)))
    write_c3d(path, replace(contents.markers, positions_mm=kept), plates)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors), axis=0))
