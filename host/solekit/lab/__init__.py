"""A motion lab: its trials, plates, markers and clocks, and the angle of each step in them."""
