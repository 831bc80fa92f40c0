"""The tuning parameters of the parser."""

from typing import Any

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value


def _require_non_negative(_config: Any, field: Any, value: Any) -> None:
    if not (isinstance(value, int | float) and value >= 0):
        raise BadInput(f"{field.name} must be a non-negative number, got {format_value(value)}")


def _require_power_of_two(_config: Any, field: Any, value: Any) -> None:
    if not (isinstance(value, int) and value > 0 and value.bit_count() == 1):
        raise BadInput(f"{field.name} must be a power of two, got {format_value(value)}")


@attrs.frozen(cache_hash=True, kw_only=True)
class SolverConfig:
    """Tuning parameters of the parser. They affect time, memory and which parse is first, but no verdict.

    Attributes:
        max_undos_per_hook: The domain changes that backtracking may undo, per hook of the pattern, before
            the SAT solver takes over. With 0, the SAT solver makes every choice.
        initial_capacity: The initial size of the trail and of the grammar's tables; a power of two.
        max_memo_entries: The number of memoised node revisions at which the memo is cleared; a power of two.
        max_pool_size: The total size of a grammar's interned domains above which its index is rebuilt.
        max_pairwise_literals: The largest at-most-one constraint that is encoded as a clause per pair.
        max_minisat_slices: The slices, of up to 10,000 conflicts each, after which CaDiCaL replaces MiniSat.
        max_symmetric_nodes: The most nodes of a grammar whose automorphisms are used to shorten a hard parse.
    """

    max_undos_per_hook: float = attrs.field(default=1.0, validator=_require_non_negative)
    initial_capacity: int = attrs.field(default=2**10, validator=_require_power_of_two)
    max_memo_entries: int = attrs.field(default=2**19, validator=_require_power_of_two)
    max_pool_size: int = attrs.field(default=2**24, validator=_require_non_negative)
    max_pairwise_literals: int = attrs.field(default=8, validator=_require_non_negative)
    max_minisat_slices: int = attrs.field(default=3, validator=_require_non_negative)
    max_symmetric_nodes: int = attrs.field(default=2000, validator=_require_non_negative)


DEFAULT_SOLVER_CONFIG = SolverConfig()
