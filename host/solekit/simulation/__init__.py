"""Writing what the simulator makes, as the files that users would bring."""
