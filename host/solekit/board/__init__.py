"""Boards: compiling for them, flashing, checking, calibrating, and reading their logs."""
