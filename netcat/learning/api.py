"""`learn`: the choice of a learner from keyword options."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import ceil
from numbers import Integral, Real
from typing import Any, Literal

from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.learning.protocol import Learner, LearningCallback
from netcat.learning.result import Learnt
from netcat.learning.time_limit import TimeLimitedLearner
from netcat.patterns.kinds import PatternKind
from netcat.runtime.parallel import map_in_parallel
lazy from netcat.learning.distribution.learner import DistributionLearner
lazy from netcat.learning.online.learner import OnlineLearner
lazy from netcat.learning.online.parameters import Parameters
lazy from netcat.learning.wake_dream.learner import WakeDreamLearner, check_outlier_fraction
lazy from netcat.rewriting.calls import OperationFunction


def learn(
    patterns: Iterable[Network],
    seed: int = 0,
    *,
    method: Literal["wake-dream", "online"] = "wake-dream",
    goal: Literal["language", "distribution"] = "language",
    kind: PatternKind | str | None = None,
    outliers: float = 0.0,
    start: GrammarLike | None = None,
    operations: Sequence[OperationFunction] = (),
    tries: int = 1,
    jobs: int = 1,
    watch: LearningCallback | None = None,
    time_limit: float | None = None,
    halting: Literal["dream", "paper"] | None = None,
    rounds: int | None = None,
    parameters: Parameters | None = None,
) -> Learnt:
    """Learn a grammar from positive examples. The result depends on the seed, and not on their order.

    Args:
        patterns: The examples.
        seed: The seed of every random choice.
        method: "wake-dream" is the default learner, and "online" is the paper's algorithm.
        goal: "distribution" learns the probabilities of strings or rooted trees.
        kind: "grid", "string", "tree" or "graph". By default it is detected from the examples.
        outliers: The largest fraction of the examples that may be excluded, from 0 to 0.5.
        start: A grammar to refine, or an earlier result to resume from, whose examples then count too.
        operations: Operations whose refinements and merges are further candidates. A function of the
            `Examples` that yields candidates is accepted too. See `Learnt.operation_report`.
        tries: The number of seeds to try, from `seed` upwards. The smallest grammar is returned.
        jobs: The number of processes that share the tries.
        watch: Called with the intermediate result after each step, if `tries` is 1.
        time_limit: Seconds after which the best grammar so far is returned, with `is_timed_out` set. The
            step in progress may overrun it, and the result then depends on the machine.
        halting: For the online method, as in `learn_online`.
        rounds: For the online method, as in `learn_online`.
        parameters: For the online method, as in `learn_online`.

    Raises:
        BadInput: If an option is invalid, or does not apply to the chosen method and goal.

    >>> from netcat import parse, sample
    >>> grammar = learn(sample("staircases", 100)).grammar
    >>> [parse(sample(name, 1, large=True)[0], grammar) is not None for name in ("staircases", "triangles")]
    [True, False]
    """
    _check_choice("method", method, ("wake-dream", "online"))
    _check_choice("goal", goal, ("language", "distribution"))
    if kind is not None:
        _check_choice("kind", kind, tuple(member.value for member in PatternKind))
        kind = PatternKind(kind)
    if not isinstance(tries, Integral) or tries < 1:
        raise BadInput(f"tries must be a positive integer, got {format_value(tries)}")
    if not isinstance(seed, Integral):
        raise BadInput(f"seed must be an integer, got {format_value(seed)}")
    if isinstance(patterns, Network):
        raise BadInput("patterns must be a list of patterns, got one Network")

    options = {
        "outliers": None if outliers == 0 else outliers,
        "start": start,
        "operations": operations or None,
    }
    options |= {"halting": halting, "rounds": rounds, "parameters": parameters}
    learner = _build_learner(
        method, goal, {name: value for name, value in options.items() if value is not None}
    )
    if time_limit is not None:
        if not isinstance(time_limit, Real) or not time_limit >= 0:
            raise BadInput(
                f"time_limit must be a non-negative number of seconds, got {format_value(time_limit)}"
            )
        seconds_per_try = time_limit / ceil(tries / max(jobs, 1))
        earlier_examples = start.examples if isinstance(start, Learnt) and method != "online" else ()
        learner = TimeLimitedLearner(
            learner, seconds_per_try, earlier_examples, reads_stream=method == "online"
        )
    if tries == 1:
        return learner.learn_grammar(patterns, seed=int(seed), kind=kind, callback=watch)
    if goal == "distribution":
        raise BadInput(f"the goal 'distribution' does not take the option 'tries', got {tries}")
    results = map_in_parallel(
        partial(_run_learner, learner, list(patterns), kind), range(seed, seed + tries), jobs
    )
    # An unfinished grammar is often small, so a finished one is preferred.
    return min(
        results,
        key=lambda result: (result.is_timed_out, result.grammar.node_count, result.grammar.edge_count),
    )


def _build_learner(method: str, goal: str, options: dict[str, Any]) -> Learner:
    """Construct the learner for `method` and `goal`, given the `options` that differ from their defaults."""
    start = options.get("start")
    start_grammar = None if start is None else convert_to_network(start, "start")
    if method == "online":
        if goal != "language":
            raise BadInput(f"the online method requires the goal 'language', got {format_value(goal)}")
        _check_options_apply("the online method", options, ("start", "halting", "rounds", "parameters"))
        fields = {"halting": "halting", "rounds": "max_rounds", "parameters": "parameters"}
        arguments = {field: options[option] for option, field in fields.items() if option in options}
        return OnlineLearner(initial=start_grammar, **arguments)
    if goal == "distribution":
        _check_options_apply("the goal 'distribution'", options, ())
        return DistributionLearner()
    _check_options_apply("the wake-dream method", options, ("outliers", "start", "operations"))
    outlier_fraction = options.get("outliers", 0.0)
    check_outlier_fraction(outlier_fraction, "outliers")
    return WakeDreamLearner(
        outlier_fraction=outlier_fraction,
        initial=start if isinstance(start, Learnt) else start_grammar,
        operations=options.get("operations", ()),
    )


def _check_choice(parameter: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise BadInput(
            f"{parameter} must be one of {', '.join(map(repr, choices))}, got {format_value(value)}"
        )


def _check_options_apply(learner_name: str, options: Iterable[str], allowed_options: tuple[str, ...]) -> None:
    for option in options:
        if option not in allowed_options:
            raise BadInput(f"{learner_name} does not take the option '{option}'")


def _run_learner(learner: Learner, patterns: list[Network], kind: PatternKind | None, seed: int) -> Learnt:
    return learner.learn_grammar(patterns, seed=seed, kind=kind)
