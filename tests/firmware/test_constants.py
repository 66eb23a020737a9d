"""Viper is slow to fetch an imported constant, so some are repeated. They must not drift apart."""

import re
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import MagicMock, patch

import solekit_device

ROOT = Path(solekit_device.__file__).parent
MODULES = {
    path.stem: ".".join(path.relative_to(ROOT.parent).with_suffix("").parts)
    for path in ROOT.rglob("*.py")
}


def test_each_copy_equals_its_original():
    copies = [
        (path.stem, *found)
        for path in ROOT.rglob("*.py")
        for found in re.findall(r"^(\w+) = .*# copied from (\w+)$", path.read_text("utf-8"), re.M)
    ]
    assert len(copies) > 8
    with patch.dict(sys.modules, machine=MagicMock(), time=MagicMock()):
        for module, name, source in copies:
            original = vars(import_module(MODULES[source]))
            expected = original[name] if name in original else original[name.lstrip("_")]
            assert getattr(import_module(MODULES[module]), name) == expected, (module, name)
