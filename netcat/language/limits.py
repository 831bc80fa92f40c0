"""The default budget of a question about languages, and the error for one that has no exact method."""

from netcat.core.errors import NetcatError

DEFAULT_MAX_STEPS = 20_000_000
STEPS_PER_CONFLICT = 1000  # of a SAT solver


class Undecided(NetcatError):
    """The question lies outside the cases that have an exact method."""
