"""The options of one run of a law, and the order in which its random search uses the bounds."""

from math import ceil, inf
from numbers import Real

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.strategies.bounds import Bounds, require_integer
from netcat.strategies.exhaustive import MAX_EDGE_COUNT

# Small cases come first. Each stage has the percentage of the examples that are complete when it ends, and
# the limits that it puts on the bounds. Only the last has the largest patterns.
STAGES: tuple[tuple[int, dict[str, int]], ...] = (
    (40, {"max_nodes": 3, "max_hooks": 3, "max_labels": 2, "max_pattern_nodes": 3}),
    (65, {"max_nodes": 5, "max_hooks": 4, "max_labels": 3, "max_pattern_nodes": 12}),
    (90, {"max_pattern_nodes": 24}),
    (100, {}),
)


def validate_time_limit(time_limit: object) -> None:
    """Raise ``BadInput`` unless ``time_limit`` is ``None`` or a positive, finite number."""
    if time_limit is not None and not (isinstance(time_limit, Real) and 0 < float(time_limit) < inf):
        raise BadInput(f"time_limit must be a positive number of seconds, got {format_value(time_limit)}")


@attrs.frozen(kw_only=True)
class SearchOptions:
    """The arguments of ``Law.run``, with the law's defaults filled in."""

    examples: int
    exhaustive: int | None
    bounds: Bounds
    seed: int
    grammar: Network | None
    time_limit: float | None
    shrink_attempts: int

    def __attrs_post_init__(self) -> None:
        require_integer("examples", self.examples, 0)
        require_integer("shrink_attempts", self.shrink_attempts, 0)
        if self.exhaustive is not None:
            require_integer("exhaustive", self.exhaustive, 0)
            if self.exhaustive > MAX_EDGE_COUNT:
                raise BadInput(f"exhaustive must be at most {MAX_EDGE_COUNT}, got {self.exhaustive}")
        validate_time_limit(self.time_limit)

    def list_stages(self) -> list[tuple[Bounds, int]]:
        """Return the bounds of each stage of the random search, and its share of ``examples``."""
        stages = []
        assigned_count = 0
        for percentage, limits in STAGES:
            quota = ceil(self.examples * percentage / 100) - assigned_count
            assigned_count += quota
            stages.append((self.bounds.limit_to(**limits), quota))
        return stages
