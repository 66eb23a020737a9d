"""From a lab session to training data: one clock for all devices, and an angle for each step."""
