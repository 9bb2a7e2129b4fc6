"""The one failure that the benchmark expects."""


class BenchError(Exception):
    """Ends the run. The message is for the user: the cause and, if there is one, the way out."""
