"""Stands in for the `machine` module of a board."""

import sys
import time

from machine import idle, soft_reset  # noqa: F401 - the Unix port's own serve


def reset() -> None:
    sys.stdout.write("MPY: hard reset\r\n")  # the relay sees this, and cuts the power
    time.sleep(10)
