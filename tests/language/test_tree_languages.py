from collections import Counter
from functools import cache
from itertools import compress, product

import pytest
import sympy
from hypothesis import given, settings

from netcat import (
    Language,
    Network,
    accepts,
    build_tree_pattern,
    extract_tree,
    initial_grammar,
    minimise_grammar,
    string_pattern,
)
from netcat.core.errors import OutOfBudget
from tests.algebra.cases import remove_bare_hooks_by_brute_force, shuffle_network
from tests.language.cases import RANDOMS, count_outcomes

MAX_SIZE = 4
Z = sympy.Symbol("z")


@cache
def list_forests(size):
    if size == 0:
        return [[]]
    return [
        [(label, children), *siblings]
        for child_size in range(size)
        for label, children, siblings in product(
            "ab", list_forests(child_size), list_forests(size - 1 - child_size)
        )
    ]


TREES = [forest[0] for size in range(1, MAX_SIZE + 1) for forest in list_forests(size) if len(forest) == 1]
PATTERNS = list(map(build_tree_pattern, TREES))


def generate_tree_grammar(rng):
    """Return a random ambiguous grammar, in which a hook can serve for both children and siblings."""
    vertices = range(rng.randint(1, 3))
    nodes = {"start": ["start"], "end": ["end"], "root": ["in", "out"]}
    nodes |= {vertex: [(vertex, "in"), (vertex, "child"), (vertex, "sibling")] for vertex in vertices}
    edges = [("start", "in", ("root", label)) for label in rng.sample("ab", rng.randint(1, 2))]
    for hook, usual_role in [
        ("out", "child"),
        *(((v, role), role) for v in vertices for role in ("child", "sibling")),
    ]:
        for role, end_label in [("child", "leaf"), ("sibling", "last")]:
            density = 1 if role == usual_role else 0.1
            if rng.random() < 0.8 * density:
                edges.append((hook, "end", end_label))
            for vertex, label in product(vertices, "ab"):
                if rng.random() < 0.45 * density:
                    edges.append((hook, (vertex, "in"), (role, label)))
    return shuffle_network(rng, remove_bare_hooks_by_brute_force(nodes, dict(enumerate(edges))))


GRAMMARS = RANDOMS.map(generate_tree_grammar)


def list_members(grammar):
    return set(compress(PATTERNS, accepts(PATTERNS, grammar)))


def build_language_of_arities(arities):
    """Return the language of the trees in which the number of each vertex's children is in `arities`."""
    nodes = {"start": ["start"], "end": ["end"], "root": ["in", "out"]}
    edges = [("start", "in", ("root", "a"))]
    later_counts = range(max(arities))  # a vertex's number of later siblings
    for count in later_counts:
        nodes[count] = [(count, "in"), (count, "child"), (count, "sibling")]
        edges.append(
            ((count, "sibling"), *(((count - 1, "in"), ("sibling", "a")) if count else ("end", "last")))
        )
    for hook, arity in product(["out", *((count, "child") for count in later_counts)], arities):
        edges.append((hook, *(((arity - 1, "in"), ("child", "a")) if arity else ("end", "leaf"))))
    return Language(Network(nodes, dict(enumerate(edges))), "tree")


def expand_generating_function(function, term_count):
    if isinstance(function, sympy.Tuple):
        ring, *generators = sympy.ring([Z, *(equation.lhs for equation in function)], sympy.ZZ)
        equations = [ring(equation.rhs) for equation in function]
        series = [ring.zero] * len(equations)
        for _ in range(term_count):
            substitution = list(zip(generators[1:], series))
            series = [equation.compose(substitution) % generators[0] ** term_count for equation in equations]
        return [series[0].coeff(generators[0] ** degree) for degree in range(term_count)]
    # At a small z, the coefficients are the digits of the value.
    digits = int(
        sympy.N(sympy.sympify(function).subs(Z, sympy.Rational(1, 10**8)) * 10 ** (8 * term_count), 200)
    )
    digits += 1  # in case of a rounding error below a finite sum
    return [digits // 10 ** (8 * (term_count - degree)) % 10**8 for degree in range(term_count)]


def test_operations_and_counterexamples_agree_with_brute_force():
    def check(left_grammar, right_grammar):
        left, right = Language(left_grammar, "tree"), Language(right_grammar, "tree")
        left_members, right_members = list_members(left_grammar), list_members(right_grammar)
        assert left.check_membership(TREES) == [pattern in left_members for pattern in PATTERNS]
        assert list_members((left & right).grammar) == left_members & right_members
        assert list_members((left | right).grammar) == left_members | right_members
        assert list_members((left - right).grammar) == left_members - right_members
        pattern = left.find_counterexample(right)
        assert (left <= right) == (pattern is None) == (not left - right)
        sizes = [member.node_count for member in left_members - right_members]
        if pattern is None:
            assert not sizes
            return None
        assert extract_tree(pattern) in left and extract_tree(pattern) not in right
        assert pattern.node_count == min(sizes, default=pattern.node_count)
        return pattern.node_count > 3

    outcomes = count_outcomes(check, GRAMMARS, GRAMMARS, example_count=30)
    assert all(outcomes[is_large] > 1 for is_large in (None, False, True))


@settings(max_examples=15)
@given(GRAMMARS)
def test_members_by_size_agree_with_brute_force(grammar):
    language = Language(grammar, "tree")
    members = list_members(grammar)
    assert Counter(
        member for size in range(MAX_SIZE + 1) for member in language.enumerate_members(size)
    ) == Counter(members)
    counts = [sum(member.edge_count == 2 * size for member in members) for size in range(MAX_SIZE + 1)]
    assert [language.count_members(size) for size in range(MAX_SIZE + 1)] == counts
    assert expand_generating_function(language.compute_generating_function(), MAX_SIZE + 1) == counts


@settings(max_examples=8)
@given(GRAMMARS)
def test_minimisation_keeps_the_trees(grammar):
    doubled = Language(grammar, "tree") | Language(grammar, "tree")
    minimised = minimise_grammar(doubled).checked({}).cod
    assert list_members(minimised) == list_members(grammar)
    assert (
        minimised.node_count <= (Language(grammar, "tree") | Language(Network(), "tree")).grammar.node_count
    )


def test_all_ordered_trees_are_counted_by_catalan_numbers():
    labels = [("root", "a"), ("child", "a"), ("sibling", "a"), "leaf", "last"]
    language = Language(initial_grammar([1, 2, 3], labels), "tree")
    assert language.count_members(200) == sympy.catalan(199)
    assert sympy.simplify(language.compute_generating_function() - (1 - sympy.sqrt(1 - 4 * Z)) / 2) == 0
    assert language.check_membership([string_pattern(["leaf"]), ("a", []), ("b", [])]) == [False, True, False]
    assert not language.is_finite()
    (sample,) = language.sample_members(300, 1)
    assert sample.edge_count == 600 and sample in language


@pytest.mark.parametrize(
    ("arities", "counts", "has_closed_form"),
    [
        ([0, 1], [0, 1, 1, 1, 1, 1, 1, 1], True),
        ([0, 2], [0, 1, 0, 1, 0, 2, 0, 5], True),
        ([0, 1, 2], [0, 1, 1, 2, 4, 9, 21, 51], True),
        ([0, 3], [0, 1, 0, 0, 1, 0, 0, 3], False),
    ],
)
def test_generating_function_of_trees_with_restricted_arity(arities, counts, has_closed_form):
    function = build_language_of_arities(arities).compute_generating_function()
    assert isinstance(function, sympy.Expr) == has_closed_form
    assert expand_generating_function(function, len(counts)) == counts


def test_samples_are_uniform():
    frequencies = Counter(build_language_of_arities([0, 1, 2]).sample_members(5, 900))
    assert len(frequencies) == 9 and all(65 < frequency < 135 for frequency in frequencies.values())


def test_finite_language_has_a_polynomial():
    trees = [("a", []), ("a", [("b", []), ("b", [])])]
    language = Language(build_tree_pattern(trees[0]), "tree") | Language(build_tree_pattern(trees[1]), "tree")
    assert language.is_finite() and extract_tree(language.find_smallest_member()) == trees[0]
    assert sympy.expand(language.compute_generating_function()) == Z + Z**3


def test_difference_raises_when_budget_is_exceeded():
    language = Language(build_language_of_arities([0, 1, 2]).grammar, "tree", budget=5)
    with pytest.raises(OutOfBudget, match="the difference exceeded its budget of 5 steps"):
        language - language
