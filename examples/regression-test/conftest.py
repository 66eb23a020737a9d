pytest_plugins = ["solekit.testing.plugin"]
