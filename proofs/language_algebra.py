"""The algebra of languages: the Boolean operations, counting and minimisation, on each domain."""

from itertools import islice

from netcat import (
    Language,
    Network,
    build_tree_pattern,
    compute_minimisation,
    coproduct,
    minimise_grammar,
    string_pattern,
)
from netcat.laws import Bounds, Choices, law, suppose

from ._cases import choose_tree
from ._definitions import is_accepted, is_homomorphism

DOMAINS = ("string", "tree", "acyclic", "all")
RANKED_DOMAINS = ("string", "tree")
MAX_SIZE = 4
MAX_MEMBERS_PER_SIZE = 3
BOUNDS = Bounds(max_nodes=3, max_hooks=3, max_pattern_nodes=4)


def generate_member(choose: Choices, domain: str) -> Network:
    """Return a string, a tree or any pattern. A string is also a valid acyclic pattern."""
    if domain == "tree":
        return build_tree_pattern(choose_tree(choose, 2))
    if domain == "all":
        return choose.pattern()
    if domain == "acyclic" and choose.below(2):
        return build_tree_pattern(choose_tree(choose, 1))
    return string_pattern([choose.one_of("ab") for _ in range(choose.below(6))])


def generate_languages(choose: Choices, domains: tuple[str, ...], count: int) -> tuple[Language, ...]:
    """Return languages whose grammars are merges of some members. They share a member, so they overlap."""
    domain = choose.one_of(domains)
    shared_member = generate_member(choose, domain)
    languages = []
    for _ in range(count):
        members = coproduct(shared_member, generate_member(choose, domain)).apex
        languages.append(Language(choose.out_of(members, fix_labels=True).cod, domain))
    return tuple(languages)


def list_members(language: Language) -> list[Network]:
    """Return the first few members of each small size."""
    max_size = MAX_SIZE - 1 if language.domain == "all" else MAX_SIZE
    enumerations = map(language.enumerate_members, range(max_size + 1))
    return [member for members in enumerations for member in islice(members, MAX_MEMBERS_PER_SIZE)]


@law(
    "Language operations",
    over=lambda choose: generate_languages(choose, DOMAINS, 2),
    examples=25,
    bounds=BOUNDS,
)
def operations_act_on_members(left: Language, right: Language) -> None:
    """A pattern is in an intersection, union or difference exactly as its two parses require."""
    patterns = list_members(left) + list_members(right)
    suppose(patterns)
    verdicts = [
        (is_accepted(pattern, left.grammar), is_accepted(pattern, right.grammar)) for pattern in patterns
    ]
    assert (left & right).check_membership(patterns) == list(map(all, verdicts))
    assert (left | right).check_membership(patterns) == list(map(any, verdicts))
    if left.domain in RANKED_DOMAINS:
        assert (left - right).check_membership(patterns) == [pair == (True, False) for pair in verdicts]


@law(
    "Language operations",
    over=lambda choose: generate_languages(choose, DOMAINS, 3),
    examples=15,
    bounds=BOUNDS,
)
def languages_form_a_distributive_lattice(a: Language, b: Language, c: Language) -> None:
    """Intersection and union are commutative, associative, absorptive and distributive."""
    assert a & b == b & a and a | b == b | a
    assert (a & b) & c == a & (b & c) and (a | b) | c == a | (b | c)
    assert a & (a | b) == a == a | (a & b)
    assert a & (b | c) == (a & b) | (a & c)
    assert a | (b & c) == (a | b) & (a | c)


@law("Language operations", over=lambda choose: generate_languages(choose, RANKED_DOMAINS, 3), examples=20)
def difference_is_a_relative_complement(a: Language, b: Language, c: Language) -> None:
    """For strings and trees, a difference complements an intersection, and De Morgan's laws hold."""
    assert (a - b) | (a & b) == a and not (a - b) & b
    assert a - (b | c) == (a - b) & (a - c)
    assert a - (b & c) == (a - b) | (a - c)
    assert (a <= b) == (not a - b) == (a & b == a)


@law("Language counts", over=lambda choose: generate_languages(choose, RANKED_DOMAINS, 2), examples=20)
def counts_satisfy_inclusion_and_exclusion(left: Language, right: Language) -> None:
    """The members of a union and of an intersection together are as many as those of the two operands."""
    union, intersection = left | right, left & right
    for size in (0, 1, 2, 3, 5, 12):
        expected = left.count_members(size) + right.count_members(size)
        assert union.count_members(size) + intersection.count_members(size) == expected


@law(
    "Minimisation", over=lambda choose: generate_languages(choose, DOMAINS, 1)[0], examples=20, bounds=BOUNDS
)
def minimising_keeps_the_language(language: Language) -> None:
    """The arrow is a surjective homomorphism onto a grammar with the same language, and it is idempotent."""
    arrow, is_minimal = compute_minimisation(language)
    assert arrow.dom == language.grammar and arrow.is_surjective
    assert is_homomorphism(arrow.dom, arrow.cod, arrow.nodes, arrow.hooks, arrow.edges)
    assert minimise_grammar(language) == arrow
    minimised = Language(arrow.cod, language.domain)
    assert minimised == language
    assert all(is_accepted(member, language.grammar) for member in list_members(minimised))
    assert not is_minimal or compute_minimisation(minimised).arrow.is_isomorphism
