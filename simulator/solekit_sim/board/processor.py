"""One run of MicroPython, from a reset to the next, on a terminal of its own."""

import os
import signal
import subprocess
import termios
import tty
from collections.abc import Sequence
from pathlib import Path

# The simulated hardware takes some, which leaves about a Pico's 230 KB. Objects are larger here.
HEAP_BYTES = 256 * 1024
# A new session that opens a terminal is controlled by it, and so ends if the host is killed.
_ON_TERMINAL = ("/bin/sh", "-c", 'exec "$@" <>"$0" >&0 2>&0')
_BOOT_SCRIPT = Path(__file__).parent / "onboard" / "boot.py"


class Processor:
    """`terminal` is its console. `halted` becomes readable when it has stopped."""

    def __init__(self, micropython: Sequence[str], folder: Path, chip: str) -> None:
        self._command = [*micropython, "-X", f"heapsize={HEAP_BYTES}", "-i", str(_BOOT_SCRIPT)]
        self._command += [str(folder), chip]
        self.terminal, self._console = os.openpty()
        os.set_blocking(self.terminal, False)
        self._start(run_main=True)

    def restart(self, *, run_main: bool) -> None:
        """Start again. Input that was not yet read is kept, as in a board's USB buffer."""
        self._stop()
        self._start(run_main=run_main)

    def is_running_a_program(self) -> bool:
        """Its REPL turns the terminal's signals off while it reads."""
        return bool(termios.tcgetattr(self._console)[tty.LFLAG] & termios.ISIG)

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def was_interrupted(self) -> bool:
        """Whether it halted on a Ctrl-C that came before it was ready for one."""
        return self._process.wait() == -signal.SIGINT

    def close(self) -> None:
        self._stop()
        os.close(self.terminal)
        os.close(self._console)

    def _start(self, *, run_main: bool) -> None:
        # Bytes pass unchanged, except that Ctrl-C interrupts, without discarding any.
        tty.setraw(self._console, termios.TCSANOW)
        mode = termios.tcgetattr(self._console)
        mode[tty.LFLAG] |= termios.ISIG | termios.NOFLSH
        mode[tty.CC][termios.VQUIT] = mode[tty.CC][termios.VSUSP] = b"\0"
        termios.tcsetattr(self._console, termios.TCSANOW, mode)

        self.halted, alive = os.pipe()
        self._process = subprocess.Popen(
            [
                *_ON_TERMINAL,
                os.ttyname(self._console),
                *self._command,
                "main" if run_main else "repl",
            ],
            start_new_session=True,
            pass_fds=(alive,),
            env={},  # with no HOME, it keeps no history
        )
        os.close(alive)

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self.halted)
