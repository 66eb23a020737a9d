"""A fitted regressor in, code for a microcontroller out."""
