"""Runs inside MicroPython's Unix port, and does what a board does when it starts.

Arguments: the board's folder on the host; its chip; and `main`, unless the raw REPL rebooted it.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def boot() -> None:
    import os
    import sys

    import vfs
    import virtual_console
    import virtual_machine
    import virtual_time
    from virtual_flash import Flash

    flash: Any = Flash()
    try:
        disk = vfs.VfsLfs2(flash, progsize=256)
    except OSError:
        vfs.VfsLfs2.mkfs(flash, progsize=256)
        disk = vfs.VfsLfs2(flash, progsize=256)
    vfs.umount("/")
    vfs.mount(disk, "/")
    sys.path[:] = ["", ".frozen", "/lib"]
    sys.modules["machine"] = virtual_machine
    sys.modules["time"] = virtual_time
    if sys.argv[3] == "main":
        sys.modules["sys"] = sys.modules["select"] = virtual_console

    for script in ("boot.py", "main.py") if sys.argv[3] == "main" else ("boot.py",):
        if script in os.listdir("/"):
            execfile(script, globals())  # noqa: F821 - built into MicroPython


boot()
