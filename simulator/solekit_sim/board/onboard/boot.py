"""Runs inside MicroPython's Unix port, and does what a Pico does when it starts.

Arguments: the folder with its flash memory, and `main` unless the raw REPL asked for the reboot.
"""

import sys


def boot(folder: str, run_main: bool) -> None:
    import os

    import vfs
    import virtual_machine
    from virtual_flash import Flash

    flash = Flash(folder + "/flash.bin")
    try:
        disk = vfs.VfsLfs2(flash, progsize=256)
    except OSError:
        vfs.VfsLfs2.mkfs(flash, progsize=256)
        disk = vfs.VfsLfs2(flash, progsize=256)
    vfs.umount("/")
    vfs.mount(disk, "/")
    sys.path[:] = ["", ".frozen", "/lib"]
    sys.modules["machine"] = virtual_machine

    for script in ("boot.py", "main.py") if run_main else ("boot.py",):
        if script in os.listdir("/"):
            execfile(script, globals())  # noqa: F821 - built into MicroPython


boot(sys.argv[1], sys.argv[2] == "main")
