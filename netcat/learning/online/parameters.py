"""The numeric parameters of the online learner."""

from math import inf
from numbers import Integral, Real
from typing import Any

import attrs

from netcat.core.errors import BadInput
from netcat.core.messages import format_value


def _define_numeric_field(default: float, minimum: float = -inf, maximum: float = inf) -> Any:
    """Return an attrs field with inclusive bounds. It takes only integers if `default` is an integer."""
    number_type = Integral if isinstance(default, int) else Real
    constraint = "an integer" if isinstance(default, int) else "a number"
    if maximum < inf:
        constraint += f" between {minimum:g} and {maximum:g}"
    elif minimum > -inf:
        constraint += f" of at least {minimum:g}"

    def validate_value(_instance: object, field: Any, value: Any) -> None:
        if not isinstance(value, number_type) or not minimum <= float(value) <= maximum:
            raise BadInput(f"{field.name} must be {constraint}, got {format_value(value)}")

    return attrs.field(default=default, validator=validate_value)


@attrs.frozen(kw_only=True)
class Parameters:
    """The parameters of sections 6.9 and 8. The defaults are the paper's.

    Attributes:
        epsilon: ε, the decay rate of the mean multiplicities.
        theta: Θ. A transparent edge that adds less than this to U becomes opaque.
        num_patterns: The number of patterns in one run of Choose-Split.
        max_age: The number of patterns for which a portion must survive before its fissility counts.
        check_interval: The number of patterns between checks that recycle portions of low fissility.
        mu: μ0. Two nodes are merged if their immiscibility is below this.
        sigma: σ0. If there is no merge, a portion is split if its fissility is above this.
    """

    epsilon: float = _define_numeric_field(0.001, minimum=1e-12, maximum=1)
    theta: float = _define_numeric_field(0.1)
    num_patterns: int = _define_numeric_field(1000, minimum=1)
    max_age: int = _define_numeric_field(150, minimum=1)
    check_interval: int = _define_numeric_field(10, minimum=1)
    mu: float = _define_numeric_field(0.05)
    sigma: float = _define_numeric_field(0.07)

    def __attrs_post_init__(self) -> None:
        if self.max_age > self.num_patterns:
            raise BadInput(f"max_age must be at most num_patterns ({self.num_patterns}), got {self.max_age}")


PAPER_PARAMETERS = Parameters()


def require_parameters(parameters: object) -> None:
    """Raise `BadInput` unless `parameters` is a `Parameters`."""
    if not isinstance(parameters, Parameters):
        raise BadInput(f"parameters must be a Parameters, got {type(parameters).__name__}")
