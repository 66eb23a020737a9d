"""From generated source to machine code: cross-compilers, MicroPython modules, and an emulator."""
