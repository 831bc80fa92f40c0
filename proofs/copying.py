"""``copy_nodes``, against its definition."""

from itertools import product
from typing import Any

from netcat import BadInput, Network, copy_nodes
from netcat.laws import Choices, call_or_none, law, suppose

from ._definitions import assert_has_copies

type CopyCase = tuple[Network, int, list[Any], list[list[Any]], list[tuple[int, int]] | None, bool]


def generate_copying(choose: Choices) -> CopyCase:
    """Return the arguments of ``copies_follow_the_predicates``."""
    grammar = choose.grammar()
    copy_count = 1 + choose.below(3)
    excluded_edges = [choose.few_of(grammar.edges) for _ in range(copy_count)]
    links = choose.some_of(product(range(copy_count), range(copy_count))) if choose.below(2) else None
    return grammar, copy_count, choose.few_of(grammar.nodes, 1), excluded_edges, links, bool(choose.below(2))


@law("Copying", over=generate_copying)
def copies_follow_the_predicates(
    grammar: Network,
    copy_count: int,
    selected: list[Any],
    excluded_edges: list[list[Any]],
    links: list[tuple[int, int]] | None,
    uses_names: bool,
) -> None:
    """An edge joins each two copies that ``allow`` and ``link`` permit, on terms or on concrete names.

    Here a copy excludes some edges at their second hook, and ``link`` restricts the edges with one label.
    """
    linked_label = next(iter(grammar.labels), None)

    def is_allowed(edge: Any, hook: Any, copy: int | None) -> bool:
        return copy is None or edge not in excluded_edges[copy] or hook != grammar.edges[edge][1]

    def is_linked(label: Any, first_copy: int | None, second_copy: int | None) -> bool:
        is_unrestricted = first_copy is None or second_copy is None or label != linked_label
        return links is None or is_unrestricted or (first_copy, second_copy) in links

    tags: dict[Any, Any] = {node: range(copy_count) if node in selected else [None] for node in grammar.nodes}
    nodes = {(node, c): [(hook, c) for hook in grammar.nodes[node]] for node in tags for c in tags[node]}
    edges = {
        (edge, c, d): ((first, c), (second, d), label)
        for edge, (first, second, label) in grammar.edges.items()
        for c, d in product(tags[grammar.hooks[first]], tags[grammar.hooks[second]])
        if is_allowed(edge, first, c) and is_allowed(edge, second, d) and is_linked(label, c, d)
    }

    def select(node: Any) -> Any:
        return node.name in selected if uses_names else node.is_in(selected)

    def allow(end: Any, copy: int) -> Any:
        if uses_names:
            return is_allowed(end.edge.name, end.hook.name, copy)
        return (
            ~end.edge.is_in(excluded_edges[copy])
            | (end.hook != end.edge.second)
            | (end.opposite_hook != end.edge.first)
        )

    def link(edge: Any, first_copy: int, second_copy: int) -> Any:
        if uses_names:
            return is_linked(grammar.edges[edge.name][2], first_copy, second_copy)
        return (edge.label != linked_label) | ((first_copy, second_copy) in (links or ()))

    r = copy_nodes(grammar, copy_count, select, allow, None if links is None else link)
    assert_has_copies(r, grammar, nodes, edges)
    suppose(r.dom.edges and not r.is_isomorphism)


@law("Copying", over=range(-1, 4))
def by_default_an_edge_joins_all_copies(copy_count: int) -> None:
    """With no ``allow`` and no ``link``, k copies of a loop have k² edges. The count must be positive."""
    loop = Network({"n": ["in", "out"]}, {"e": ("out", "in", "a")})
    r = call_or_none(BadInput, copy_nodes, loop, copy_count, lambda node: True)
    assert (r is None) == (copy_count < 1)
    assert r is None or (r.dom.node_count, r.dom.edge_count) == (copy_count, copy_count**2)
