"""The tuning values of the distribution learner."""

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value


def validate_positive_integer(_: object, attribute: attrs.Attribute[int], value: object) -> None:
    """Raise ``BadInput`` unless ``value``, of the attrs field ``attribute``, is a positive integer."""
    if not isinstance(value, int) or value < 1:
        raise BadInput(f"{attribute.name} must be a positive integer, got {format_value(value)}")


@attrs.frozen(kw_only=True)
class DistributionConfig:
    """Limits on the size of the grammar and on the EM search. Every value is a positive integer.

    Attributes:
        target_edge_count: The states are limited so that smoothing adds at most about this many edges.
        max_edge_count: ``TooLarge`` is raised if even one state needs more edges than this.
        max_em_state_count: The limit on the states of a nondeterministic automaton.
        initial_state_count: The states of the first random initialisation.
        max_restart_state_count: The limit on the states of the second random initialisation.
        batch_node_count: The nodes in the mini-batch of one EM step.
        max_segment_length: The search splits longer strings, so that it can process many at once.
        work_budget: The work after which the search stops, in units of about a nanosecond. Work is counted,
            not timed, so results do not depend on the machine.
        max_consecutive_failures: The rounds in a row that may fail to shorten the description.
    """

    target_edge_count: int = attrs.field(default=500_000, validator=validate_positive_integer)
    max_edge_count: int = attrs.field(default=4_000_000, validator=validate_positive_integer)
    max_em_state_count: int = attrs.field(default=128, validator=validate_positive_integer)
    initial_state_count: int = attrs.field(default=16, validator=validate_positive_integer)
    max_restart_state_count: int = attrs.field(default=64, validator=validate_positive_integer)
    batch_node_count: int = attrs.field(default=12_500, validator=validate_positive_integer)
    max_segment_length: int = attrs.field(default=200, validator=validate_positive_integer)
    work_budget: int = attrs.field(default=4_600_000_000, validator=validate_positive_integer)
    max_consecutive_failures: int = attrs.field(default=3, validator=validate_positive_integer)
