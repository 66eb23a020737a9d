"""Hardware-in-the-loop tests. Put `pytest_plugins = ["solekit.testing.plugin"]` in conftest.py."""
