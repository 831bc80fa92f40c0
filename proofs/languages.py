"""Decision procedures for languages. A "yes" is checked by its witness, and a "no" against planted cases."""

from typing import Any

from netcat import (
    Homomorphism,
    Network,
    Refinement,
    ambiguity,
    combine,
    coproduct,
    excess,
    is_ambiguous,
    is_empty,
    is_included,
    useful_part,
    witness,
)
from netcat.laws import Bounds, Choices, law, suppose, validate_homomorphism
from netcat.strategies import generate_grammar, generate_parse

from ._definitions import find_components, is_accepted, is_homomorphism, list_homomorphisms

BRUTE_FORCE_BOUNDS = Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=6)


def assert_is_witness(p: Homomorphism | None, grammar: Network) -> Homomorphism:
    """Return ``p``, after asserting that it parses a connected pattern into ``grammar``."""
    assert p is not None, "there is no witness"
    assert p.cod == grammar and p.dom.is_pattern
    assert is_homomorphism(p.dom, grammar, p.nodes, p.hooks, p.edges)
    assert len(find_components(p.dom)) == 1
    return p


def generate_planted_parse(choose: Choices) -> Homomorphism:
    """Return a parse that is built from its pattern, and so without any analysis of the grammar."""
    return choose.out_of(choose.pattern(), fix_labels=True)


@law(
    "Useful part", over=generate_planted_parse, exhaustive=2, examples=60, bounds=Bounds(max_pattern_nodes=60)
)
def a_parse_stays_in_the_useful_part(p: Homomorphism) -> None:
    """Every node and edge that a finite pattern uses is in the useful part, so the language is not empty."""
    suppose(p.dom.is_pattern and p.dom.nodes)
    useful = useful_part(p.cod).dom
    assert set(p.nodes.values()) <= set(useful.nodes)
    assert set(p.edges.values()) <= set(useful.edges)
    assert not is_empty(p.cod)


@law("Useful part", over=lambda choose: choose.grammar(connected=True), examples=10)
def a_language_is_empty_or_has_a_witness(grammar: Network) -> None:
    """Unless ``is_empty`` says so, some finite pattern with a node has a parse."""
    if not is_empty(grammar):
        assert_is_witness(witness(grammar), grammar)


@law("Useful part", over=generate_grammar, exhaustive=2, examples=30)
def a_useful_edge_has_a_witness(grammar: Network) -> None:
    """Every edge and node of the useful part is used by some finite pattern. If none is, it is empty."""
    useful = useful_part(grammar).dom
    assert is_empty(grammar) == (not useful.nodes)
    used_nodes: set[Any] = set()
    used_edges: set[Any] = set()
    for edge in useful.edges:
        if edge not in used_edges:
            p = assert_is_witness(witness(grammar, edge=edge), grammar)
            used_nodes.update(p.nodes.values())
            used_edges.update(p.edges.values())
    for node in set(useful.nodes) - used_nodes:
        used_nodes.update(assert_is_witness(witness(grammar, node=node), grammar).nodes.values())
    assert (used_nodes, used_edges) == (set(useful.nodes), set(useful.edges))


@law("Ambiguity", over=generate_parse, exhaustive=2, examples=60, bounds=BRUTE_FORCE_BOUNDS)
def ambiguity_is_decided(p: Homomorphism) -> None:
    """Either two different parses of one pattern are shown, or brute force finds no second parse."""
    suppose(p.dom.is_pattern and p.dom.nodes)
    parses = ambiguity(p.cod)
    assert is_ambiguous(p.cod) == (parses is not None)
    if parses is None:
        assert len(list_homomorphisms(p.dom, p.cod, max_count=2)) == 1
    else:
        assert assert_is_witness(parses.first, p.cod) != assert_is_witness(parses.second, p.cod)
        assert parses.first.dom == parses.second.dom == parses.pattern


def generate_two_planted_parses(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two parses of one pattern into one grammar."""
    p = generate_planted_parse(choose)
    q = choose.out_of(p.dom, fix_labels=True)
    union = coproduct(p.cod, q.cod)
    quotient = choose.out_of(union.apex, fix_labels=True)
    return p >> union.left >> quotient, q >> union.right >> quotient


@law(
    "Ambiguity",
    over=generate_two_planted_parses,
    examples=30,
    bounds=Bounds(max_nodes=4, max_pattern_nodes=8),
)
def planted_ambiguity_is_found(p: Homomorphism, q: Homomorphism) -> None:
    """A grammar that was built to give one pattern two parses is ambiguous."""
    suppose(p.dom.is_pattern and p != q)
    assert is_ambiguous(p.cod)


def generate_refinement_chain(choose: Choices, base: Network) -> Refinement:
    """Return one or two prunings and node splits of ``base``."""
    chain = Refinement(base)
    for _ in range(1 + choose.below(2)):
        chain = chain.then(choose.refinement(chain.grammar))
    return chain


def generate_two_chains_and_patterns(choose: Choices) -> tuple[Refinement, Refinement, list[Network]]:
    """Return two refinements of one grammar, and patterns that the first accepts."""
    base = choose.grammar()
    left, right = generate_refinement_chain(choose, base), generate_refinement_chain(choose, base)
    return left, right, [choose.parse(left.grammar).dom for _ in range(3)]


@law(
    "Inclusion",
    over=generate_two_chains_and_patterns,
    examples=30,
    bounds=Bounds(max_nodes=3, max_hooks=3, max_pattern_nodes=6),
)
def inclusion_is_decided(left: Refinement, right: Refinement, patterns: list[Network]) -> None:
    """Either a pattern is shown that only the first accepts, or the second accepts the first's patterns."""
    suppose(any(pattern.nodes for pattern in patterns))
    pattern = excess(left, right)
    assert is_included(left, right) == (pattern is None)
    if pattern is None:
        assert all(is_accepted(member, right.grammar) for member in patterns)
    else:
        assert pattern.is_pattern
        assert is_accepted(pattern, left.grammar) and not is_accepted(pattern, right.grammar)


@law(
    "Intersection",
    over=generate_two_chains_and_patterns,
    examples=20,
    bounds=Bounds(max_nodes=3, max_hooks=3, max_pattern_nodes=6),
)
def combine_intersects_the_languages(left: Refinement, right: Refinement, patterns: list[Network]) -> None:
    """The combination maps to both grammars, and accepts whatever both accept."""
    span = combine(left, right)
    assert validate_homomorphism(span.left).cod == left.grammar
    assert validate_homomorphism(span.right).cod == right.grammar
    expected = [is_accepted(pattern, right.grammar) for pattern in patterns]
    assert [is_accepted(pattern, span.apex) for pattern in patterns] == expected
    suppose(any(is_common and pattern.nodes for is_common, pattern in zip(expected, patterns)))
