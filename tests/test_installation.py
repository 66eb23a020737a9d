"""The wheel holds all that the checkout runs with."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.full
def test_the_wheel_has_every_file_of_the_four_packages(tmp_path):
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("solekit-*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
    sources = {
        file.relative_to(ROOT / folder).as_posix()
        for folder in ("codegen", "firmware", "host", "simulator")
        for file in (ROOT / folder).glob("solekit*/**/*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert packed == sources
