"""Running a law's check on single cases, and counting the outcomes."""

import copy
import inspect
import traceback
from collections import Counter
from collections.abc import Callable, Hashable
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

from netcat.algebra.splitting import Portion
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.laws.counterexample import Counterexample
from netcat.laws.results import CaseSizes, Method, Tally
from netcat.laws.skipping import SkipReason, find_skip_reason
from netcat.stochastic.multiplicities import Multiplicities
from netcat.strategies.inspection import iterate_values

MAX_REASON_LENGTH = 500
IMMUTABLE_TYPES = Network, Homomorphism, Multiplicities, Portion

type Outcome = SkipReason | Counterexample | None  # None: the case meets the hypothesis, and the law holds.


def call_check(check: Callable[..., object], /, *arguments: Any, **keywords: Any) -> None:
    """Call ``check``, and raise ``AssertionError`` if it returns a false value other than ``None``."""
    result = check(*arguments, **keywords)
    assert result is None or result, "the check returned a false value"


class CaseEvaluator:
    """Runs ``check`` on one case at a time."""

    def __init__(self, check: Callable[..., object]) -> None:
        self.check = check
        self.signature = inspect.signature(check)
        kinds = [parameter.kind for parameter in self.signature.parameters.values()]
        self.has_one_parameter = kinds == [inspect.Parameter.POSITIONAL_OR_KEYWORD]
        self.bound_argument_counts: set[int] = set()  # those that the signature is known to accept

    def evaluate_case(self, case: Any) -> Outcome:
        """Return the outcome of a case: a tuple of arguments, or the argument if there is only one."""
        try:
            arguments = (case,) if self.has_one_parameter else tuple(case)
            if len(arguments) not in self.bound_argument_counts:
                self.signature.bind(*arguments)
                self.bound_argument_counts.add(len(arguments))
        except TypeError:
            parameters = ", ".join(self.signature.parameters)
            message = f"{self.check.__name__} takes ({parameters}), but a case is {format_value(case)}"
            raise BadInput(message) from None
        originals = arguments if _are_immutable(arguments) else _copy_arguments(arguments)
        try:
            call_check(self.check, *arguments)
        except Exception as error:
            return find_skip_reason(error) or Counterexample(
                self.signature.bind(*originals).arguments, _format_reason(error)
            )
        return None


def _are_immutable(values: tuple[Any, ...]) -> bool:
    return all(map(isinstance, values, repeat(IMMUTABLE_TYPES)))


def _copy_arguments(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return a copy of ``arguments`` that a check cannot mutate. Immutable values are shared."""
    memo = {id(value): value for value in iterate_values(arguments) if isinstance(value, IMMUTABLE_TYPES)}
    copies = []
    for value in arguments:
        try:
            copies.append(copy.deepcopy(value, memo))
        except TypeError, copy.Error:  # Generators, locks and open files cannot be copied.
            copies.append(value)
    return tuple(copies)


def _format_reason(error: Exception) -> str:
    message = str(error)[:MAX_REASON_LENGTH]
    if type(error) is AssertionError and message:
        return message
    frame = traceback.extract_tb(error.__traceback__)[-1]
    summary = f"{type(error).__name__}: {message}".rstrip(": ")
    return f"{summary}\nat {Path(frame.filename).name}:{frame.lineno}: {frame.line}"


class Trial:
    """The counts of one search method, and the counterexample that ended it, if any."""

    def __init__(self, evaluator: CaseEvaluator, method: Method) -> None:
        self.evaluator = evaluator
        self.method = method
        self.met_count = 0
        self.tried_count = 0
        self.skip_counts = Counter[SkipReason]()
        self.sizes = CaseSizes()
        self.counterexample: Counterexample | None = None
        self.seen_keys: set[Hashable] = set()
        self.evaluate_with_cache = lru_cache(1024)(evaluator.evaluate_case)

    def try_case(self, case: Any) -> bool:
        """Evaluate and count ``case``. Return whether it meets the hypothesis and the law holds."""
        self.tried_count += 1
        outcome = self._get_outcome(case)
        if isinstance(outcome, Counterexample):
            self.counterexample = outcome
        elif outcome is None:
            self.met_count += 1
        else:
            self.skip_counts[outcome] += 1
        return outcome is None

    def _get_outcome(self, case: Any) -> Outcome:
        """Evaluate ``case``, unless an exhaustive search has just built it by other choices."""
        if self.method == "exhaustive" and _are_immutable(case if type(case) is tuple else (case,)):
            return self.evaluate_with_cache(case)
        return self.evaluator.evaluate_case(case)

    def try_random_case(self, case: Any) -> bool:
        """Like ``try_case``, but skip a case that has been tried, and record the sizes of one that counts."""
        key_count = len(self.seen_keys)
        self.seen_keys.add(_build_key(case))
        if len(self.seen_keys) == key_count:
            self.skip_counts[SkipReason.DUPLICATE] += 1
            return False
        is_met = self.try_case(case)
        if is_met:
            self.sizes = self.sizes.include_case(case)
        return is_met

    def build_tally(self, **fields: Any) -> Tally:
        """Return the counts as a ``Tally`` that also has ``fields``."""
        skip_counts = frozendict(
            {str(reason): self.skip_counts[reason] for reason in sorted(self.skip_counts)}
        )
        return Tally(self.method, self.met_count, self.tried_count, skip_counts, self.sizes, **fields)


def _build_key(case: Any) -> Hashable:
    """Return a hashable value that is equal for equal cases."""
    if isinstance(case, (Network, Homomorphism)):
        return case
    if type(case) in (tuple, list):
        return type(case), *map(_build_key, case)
    try:
        hash(case)
    except TypeError:
        return repr(type(case)), repr(case)
    return case
