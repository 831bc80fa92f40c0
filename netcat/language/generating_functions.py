"""Generating functions in SymPy: rational for strings, and algebraic for trees."""

from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter
from operator import mul
from typing import Any

import numpy as np
lazy import sympy

from netcat.algebra.components import label_graph_components
from netcat.core.budget import SearchBudget
from netcat.core.errors import OutOfBudget
from netcat.patterns.tree_automata import START, TreeAutomaton

MERSENNE_EXPONENTS = (61, 127, 521, 1279, 2281, 4423, 9689, 19937, 44497)  # 2**n - 1 is prime
MAX_ELIMINATED_COUNT = 12  # mutually recursive unknowns in a closed form
MAX_EQUATION_SIZE = 60  # operations in an equation that is solved
MAX_SOLUTION_SIZE = 400  # operations in a closed form


def build_rational_function(counts: Sequence[int], budget: SearchBudget) -> Any:
    """Return the rational function in z, in lowest terms, whose series begins with ``counts``.

    The sequence must satisfy a linear recurrence with integer coefficients, of order at most half its
    length. The shortest recurrence is found modulo a prime, and is then verified in exact integers.
    """
    for exponent in MERSENNE_EXPONENTS:
        prime = 2**exponent - 1
        residues, order = _find_shortest_recurrence([count % prime for count in counts], prime, budget)
        denominator = [residue - prime if 2 * residue > prime else residue for residue in residues]
        product = [sum(map(mul, denominator, counts[degree::-1])) for degree in range(len(counts))]
        if 2 * order <= len(counts) and not any(product[order:]):
            return _build_polynomial(product[:order]) / _build_polynomial(denominator)
    raise OutOfBudget(f"the generating function has coefficients of over {MERSENNE_EXPONENTS[-1]:,} bits")


def _find_shortest_recurrence(terms: list[int], prime: int, budget: SearchBudget) -> tuple[list[int], int]:
    """Return the connection polynomial of ``terms`` modulo ``prime``, and its order (Berlekamp-Massey)."""
    polynomial, previous = [1], [1]
    order = 0
    shift = 1
    previous_inverse = 1  # of the discrepancy at the last change of order
    for index in range(len(terms)):
        budget.spend_steps(1 + len(polynomial) * (1 + prime.bit_length() // 500) ** 2 // 4)
        discrepancy = sum(map(mul, polynomial, terms[index::-1])) % prime
        if discrepancy:
            factor = discrepancy * previous_inverse % prime
            updated = polynomial + [0] * (len(previous) + shift - len(polynomial))
            for degree, coefficient in enumerate(previous, shift):
                updated[degree] = (updated[degree] - factor * coefficient) % prime
            if 2 * order <= index:
                order = index + 1 - order
                previous = polynomial
                previous_inverse = pow(discrepancy, -1, prime)
                shift = 0
            polynomial = updated
        shift += 1
    return polynomial, order


def _build_polynomial(coefficients: Sequence[int]) -> Any:
    z = sympy.Symbol("z")
    return sympy.Add(*(coefficient * z**degree for degree, coefficient in enumerate(coefficients)))


def build_algebraic_system(automaton: TreeAutomaton) -> dict[Any, Any]:
    """Return the right-hand side of each unknown for the unambiguous ``automaton``, starting with ``F``.

    States whose equations are equal up to renaming share one unknown.
    """
    classes = [0 if state == START else 1 for state in range(len(automaton.rules))]
    while True:
        products = [
            Counter(tuple(sorted((classes[child], classes[sibling]))) for _, child, sibling in rules)
            for rules in automaton.rules
        ]
        signatures = zip(classes, automaton.is_nullable, (frozenset(counts.items()) for counts in products))
        class_by_signature: dict[Any, int] = {}
        refined = [
            class_by_signature.setdefault(signature, len(class_by_signature)) for signature in signatures
        ]
        if refined == classes:
            break
        classes = refined
    # A state without rules has a constant series.
    unknowns = {classes[START]: sympy.Symbol("F")}
    constants = {}
    for state, state_class in enumerate(classes):
        if state != START and not automaton.rules[state]:
            constants[state_class] = int(automaton.is_nullable[state])
        elif state_class not in unknowns:
            unknowns[state_class] = sympy.Symbol(f"F{len(unknowns)}")
    series = unknowns | constants
    z = sympy.Symbol("z")
    system = {}
    for state, state_class in enumerate(classes):
        if state_class in unknowns and unknowns[state_class] not in system:
            terms = [
                count * z * series[left] * series[right] for (left, right), count in products[state].items()
            ]
            system[unknowns[state_class]] = sympy.Add(int(automaton.is_nullable[state]), *terms)
    return system


def solve_algebraic_system(system: dict[Any, Any]) -> Any:
    """Return the power series of the first unknown in closed form, or None if square roots do not give one.

    Each right-hand side of ``system`` must be a constant plus z times a polynomial in the unknowns.
    """
    unknowns = list(system)
    index_by_unknown = {unknown: index for index, unknown in enumerate(unknowns)}
    dependencies = [
        (index, index_by_unknown[symbol])
        for index, unknown in enumerate(unknowns)
        for symbol in system[unknown].free_symbols & system.keys()
    ]
    sources, targets = np.array(dependencies, int).reshape(-1, 2).T
    components = label_graph_components(len(unknowns), sources, targets, strong=True).tolist()
    members: dict[int, list[Any]] = {}
    for unknown, component in zip(unknowns, components):
        members.setdefault(component, []).append(unknown)
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(members, ()))
    for source, target in sorted(dependencies):
        if components[source] != components[target]:
            sorter.add(components[source], components[target])

    z = sympy.Symbol("z")
    origin = {z: sympy.Integer(0)} | {
        unknown: expression.subs(z, 0) for unknown, expression in system.items()
    }
    solutions: dict[Any, Any] = {}
    for component in sorter.static_order():
        # Rational solutions are substituted first. The others remain symbols until the component is solved.
        rational = {unknown: value for unknown, value in solutions.items() if value.is_rational_function(z)}
        equations = {unknown: system[unknown].xreplace(rational) for unknown in members[component]}
        solved = _solve_component(equations, origin)
        if solved is None:
            return None
        solutions |= {unknown: value.xreplace(solutions) for unknown, value in solved.items()}
        if any(sympy.count_ops(solutions[unknown]) > MAX_SOLUTION_SIZE for unknown in solved):
            return None
    closed_form = solutions[unknowns[0]]
    return min(sympy.cancel(closed_form), closed_form, key=sympy.count_ops)


def _build_square_root(polynomial: Any, origin: dict[Any, Any]) -> Any:
    """Return the square root of a multiple of ``polynomial``, as the series that is 1 at ``origin``."""
    outside = inside = sympy.Integer(1)
    for factor, exponent in sympy.factor_list(sympy.expand(polynomial))[1]:
        normalised = sympy.expand(factor / factor.xreplace(origin))
        outside *= normalised ** (exponent // 2)
        inside *= normalised ** (exponent % 2)
    return outside * sympy.sqrt(sympy.expand(inside))


def _solve_component(equations: dict[Any, Any], origin: dict[Any, Any]) -> dict[Any, Any] | None:
    """Eliminate unknowns that occur linearly in their own equations, then solve for a last quadratic one."""
    if len(equations) > MAX_ELIMINATED_COUNT:
        return None
    eliminated = []
    while equations:
        sizes = [sympy.count_ops(expression) for expression in equations.values()]
        if max(sizes) > (MAX_EQUATION_SIZE if len(equations) > 1 else MAX_SOLUTION_SIZE // 2):
            return None
        polynomials = {
            unknown: sympy.Poly(sympy.numer(sympy.cancel(unknown - expression)), unknown)
            for unknown, expression in equations.items()
        }
        unknown = min(polynomials, key=lambda unknown: polynomials[unknown].degree())
        match polynomials[unknown].all_coeffs():
            case [linear, constant]:
                value = sympy.cancel(-constant / linear)
            case [quadratic, linear, constant] if len(equations) == 1:
                # At z = 0 the quadratic term vanishes and the linear one does not, which selects the root.
                root = _build_square_root(linear**2 - 4 * quadratic * constant, origin)
                value = (linear.xreplace(origin) * root - linear) / (2 * quadratic)
            case _:
                return None
        eliminated.append((unknown, value))
        equations = {
            other: expression.xreplace({unknown: value})
            for other, expression in equations.items()
            if other != unknown
        }
    solutions: dict[Any, Any] = {}
    for unknown, value in reversed(eliminated):
        solutions[unknown] = value.xreplace(solutions)
    return solutions
