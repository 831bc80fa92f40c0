"""The codes that the compiled search shares with its callers, which can import them without loading numba."""

# The indices into `registers`, the scalar state that a search keeps between calls.
PATTERN = 0  # the index of the current pattern in the batch
HAS_STARTED = 1  # whether its nodes have been queued
QUEUE_HEAD = 2  # the number of nodes that have left the queue
QUEUE_TAIL = 3  # the number of nodes that have entered it
DEPTH = 4  # the number of open choice points
TRAIL_LENGTH = 5  # the number of domain changes since the first choice point
UNDO_COUNT = 6  # the number of domain changes undone
FIRST_UNDECIDED_HOOK = 7
HAS_CONFLICT = 8  # whether some domain is empty
CONFLICT_NODE = 9  # the node at which a domain last became empty
REGISTER_COUNT = 10

# The verdicts.
REJECTED = 0
ACCEPTED = 1
BACKTRACK_LIMIT_REACHED = 2
