"""The one error that the compiler raises."""


class CodegenError(Exception):
    """A model cannot be read or compiled. The message names the cause and the cure."""
