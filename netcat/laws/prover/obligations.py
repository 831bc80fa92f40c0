"""The proof of one step from the steps before it. Only the answer "unsat" counts."""

from collections.abc import Callable, Collection, Sequence

lazy import z3

from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.laws.prover.solver import format_smtlib, solve_smtlib
from netcat.laws.prover.symbolic import Step

QUICK_ATTEMPT_DIVISOR = 10  # A first attempt gets this fraction of the resource limit.


def discharge_obligation(
    steps: Sequence[Step],
    get_plain_steps: Callable[[], Sequence[Step]],
    index: int,
    without: Collection[str],
    resource_limit: int,
) -> tuple[str, bool]:
    """Return the SMT-LIB script of an obligation, and whether Z3 found it unsatisfiable.

    The attempts differ only in which premises they omit and in their triggers, so each is sound.

    Args:
        steps: The steps of a theorem, with suppressed triggers.
        get_plain_steps: Returns the same steps with Z3's own triggers.
        index: The index of the step to prove.
        without: The names of premises, or of their clauses, to leave out.
        resource_limit: Z3's rlimit for each attempt.
    """
    goal = steps[index]
    for hint in goal.using or ():
        if not any(hint in str(step) for step in steps[:index]):
            raise BadInput(
                f"using must name steps before {format_value(str(goal))}, got {format_value(hint)}"
            )
    available = [
        position
        for position, step in enumerate(steps[:index])
        if step.needs_proof or not (step.name in without or step.clause in without)
    ]
    flat = [position for position in available if not steps[position].is_nested]
    if goal.using is not None:
        hints = goal.using
        available = [i for i in available if i in flat or any(hint in str(steps[i]) for hint in hints)]

    quick_limit = resource_limit // QUICK_ATTEMPT_DIVISOR
    attempts = [(False, available, resource_limit), (True, available, resource_limit)]
    if goal.using is not None:
        attempts.insert(0, (True, available, quick_limit))
    elif flat != available:
        attempts.insert(0, (False, flat, quick_limit))
    scripts = []
    for is_plain, positions, limit in attempts:
        source = get_plain_steps() if is_plain else steps
        scripts.append(
            format_smtlib([*(source[i].formula for i in positions), z3.Not(source[index].formula)])
        )
        answer = solve_smtlib(scripts[-1], limit)
        if answer == "unsat" or (answer == "sat" and positions == available):
            return scripts[-1], answer == "unsat"
    return scripts[-1], False
