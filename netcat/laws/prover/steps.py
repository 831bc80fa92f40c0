"""The steps of a theorem. Each is proved from the steps before it, or is one of three kinds of premise."""

from collections.abc import Callable, Sequence

from netcat.core.errors import BadInput
from netcat.laws.prover.formulas import Formula, FormulaLike, convert_to_formula
from netcat.laws.prover.interpreter import StepKind, get_interpreter
from netcat.laws.prover.structures import (
    Domain,
    Element,
    ElementFunction,
    exists,
    forall,
    unwrap_predicate,
    wrap_function,
    wrap_predicate,
)


def record_step(kind: StepKind, formula: FormulaLike, name: str, using: Sequence[str] | None = None) -> None:
    """Pass each clause of ``formula`` to the active interpreter."""
    interpreter = get_interpreter()
    if interpreter.depth:
        raise BadInput(f"a {kind} cannot be stated inside forall or exists")
    formula = convert_to_formula(formula)
    for clause, value in (formula.clauses or {"": formula.value}).items():
        interpreter.record_step(kind, name, clause, value, using)


def assume_hypothesis(formula: FormulaLike, name: str = "") -> None:
    """State a hypothesis. A test skips a case in which it is false.

    Args:
        formula: The hypothesis.
        name: What to call it.
    """
    record_step(StepKind.HYPOTHESIS, formula, name)


def state_definition(formula: FormulaLike, name: str = "") -> None:
    """State the definition of a parameter that a constructor builds. A test fails if it is false.

    Args:
        formula: The definition, from which the proof reasons.
        name: What to call it.
    """
    record_step(StepKind.DEFINITION, formula, name)


def assume_principle(description: str, formula: FormulaLike = True) -> None:
    """State an instance of induction or coinduction. The verdict lists it, and a test fails if it is false.

    Args:
        description: The instance in words.
        formula: The instance. Omit it if the theorem's conclusions are the base case and the step.
    """
    record_step(StepKind.PRINCIPLE, formula, description)


def prove_lemma(formula: FormulaLike, name: str = "", using: Sequence[str] | None = None) -> None:
    """State a lemma, which is proved and may then be used.

    Args:
        formula: The lemma.
        name: What to call it.
        using: A hint for a hard proof. Of the earlier steps with nested quantifiers, it then uses only those
            whose name contains one of these, such as "P is a network" or "is surjective".
    """
    record_step(StepKind.LEMMA, formula, name, using)


def prove_conclusion(formula: FormulaLike, name: str = "", using: Sequence[str] | None = None) -> None:
    """State a conclusion, which is proved and may then be used.

    Args:
        formula: The conclusion.
        name: What to call it.
        using: As for ``prove_lemma``.
    """
    record_step(StepKind.CONCLUSION, formula, name, using)


def choose_function(
    domain: Domain,
    codomain: Domain,
    relation: Callable[[Element, Element], FormulaLike],
    name: str = "function",
    using: Sequence[str] | None = None,
) -> ElementFunction:
    """Prove that each x has a y with ``relation(x, y)``, and return a function that gives one.

    Args:
        domain: The elements x.
        codomain: The elements y.
        relation: What the function must satisfy.
        name: What to call the function.
        using: As for ``prove_lemma``.
    """
    prove_lemma(forall(domain, lambda x: exists(codomain, lambda y: relation(x, y))), f"{name} exists", using)

    raw_relation = unwrap_predicate(relation, [domain, codomain])
    function = get_interpreter().choose_function(name, domain.raw, codomain.raw, raw_relation)
    return wrap_function(function, domain, codomain)


def abbreviate_predicate(
    domains: Sequence[Domain], predicate: Callable[..., FormulaLike], name: str
) -> Callable[..., Formula]:
    """Return a new symbol for a predicate. A step with ``using`` expands it only if it mentions ``name``.

    Args:
        domains: The domain of each argument.
        predicate: The predicate, which should contain a quantifier.
        name: What to call its definition.
    """
    interpreter = get_interpreter()
    if interpreter.depth:
        raise BadInput("abbreviate_predicate cannot be called inside forall or exists")
    symbol = interpreter.name_predicate(
        name, [domain.raw for domain in domains], unwrap_predicate(predicate, domains)
    )
    return wrap_predicate(symbol, domains, name)
