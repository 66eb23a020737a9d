"""From pressure-insole recordings to foot strike feedback on a MicroPython board."""
