"""The one error that users are meant to see."""


class SolekitError(Exception):
    """Bad input, or a request that cannot be met. The message names the cause and the cure."""
