"""Real numbers as terms, and the one fact about logarithms that proofs may use."""

from functools import cache
from typing import Any

import attrs
lazy import sympy

from netcat.laws.prover.formulas import Formula, all_of, iff, implies
from netcat.laws.prover.interpreter import StepKind, get_interpreter
from netcat.laws.prover.steps import record_step

type RealLike = RealTerm | int


def _get_raw(number: RealLike) -> Any:
    return number.value if isinstance(number, RealTerm) else number


@attrs.frozen(eq=False)
class RealTerm:
    """A real number in a theorem. In a test it is a float, and comparisons allow for rounding error."""

    value: Any

    def __add__(self, other: RealLike) -> RealTerm:
        return RealTerm(self.value + _get_raw(other))

    def __sub__(self, other: RealLike) -> RealTerm:
        return RealTerm(self.value - _get_raw(other))

    def __rsub__(self, other: RealLike) -> RealTerm:
        return RealTerm(_get_raw(other) - self.value)

    def __mul__(self, other: RealLike) -> RealTerm:
        return RealTerm(self.value * _get_raw(other))

    def __truediv__(self, divisor: int) -> RealTerm:
        return RealTerm(self.value / divisor)

    def __neg__(self) -> RealTerm:
        return RealTerm(-self.value)

    __radd__ = __add__
    __rmul__ = __mul__

    def __le__(self, other: RealLike) -> Formula:
        return Formula(get_interpreter().compare_reals(self.value, _get_raw(other)))

    def __ge__(self, other: RealLike) -> Formula:
        return Formula(get_interpreter().compare_reals(_get_raw(other), self.value))

    def __lt__(self, other: RealLike) -> Formula:
        return ~(self >= other)

    def __gt__(self, other: RealLike) -> Formula:
        return ~(self <= other)

    def __eq__(self, other: RealLike) -> Formula:  # type: ignore[override]
        return (self <= other) & (self >= other)

    def __ne__(self, other: RealLike) -> Formula:  # type: ignore[override]
        return ~(self == other)


def compute_logarithms(x: RealTerm, y: RealTerm) -> tuple[RealTerm, RealTerm]:
    """Return ln x and ln y, and give the proof the fact x (ln x - ln y) ≥ x - y, with equality iff x = y.

    The fact is for positive numbers, and SymPy checks it. The logarithm of any other number is unspecified,
    so that 0 ln 0 is 0.
    """
    assert _verify_logarithm_inequality()
    interpreter = get_interpreter()
    ln_x, ln_y = (RealTerm(interpreter.compute_logarithm(number.value)) for number in (x, y))
    excess = x * (ln_x - ln_y) - (x - y)
    inequality = implies((x > 0) & (y > 0), all_of(excess >= 0, iff(excess == 0, x == y)))
    record_step(StepKind.AXIOM, all_of(logarithm_inequality=inequality), "ln")
    return ln_x, ln_y


@cache
def _verify_logarithm_inequality() -> bool:
    """Return whether SymPy shows that x (ln x - ln y) - (x - y) is positive, except at x = y."""
    x, y, ratio = sympy.symbols("x y ratio", positive=True)
    excess = x * (sympy.log(x) - sympy.log(y)) - (x - y)
    scaled_excess = sympy.expand(sympy.expand_log(excess.subs(y, ratio * x)) / x)
    positive_reals = sympy.Interval.open(0, sympy.oo)
    # The minimum over an open interval can be attained only at a stationary point.
    stationary_points = sympy.stationary_points(scaled_excess, ratio, positive_reals)
    minimum = sympy.minimum(scaled_excess, ratio, positive_reals)
    return stationary_points == sympy.FiniteSet(1) and minimum == scaled_excess.subs(ratio, 1) == 0
