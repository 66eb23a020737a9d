"""The virtual board: real MicroPython with a Pico's heap and a littlefs disk, behind a pty."""


class VirtualBoardError(Exception):
    """The virtual board cannot run on this machine. The message says why."""
