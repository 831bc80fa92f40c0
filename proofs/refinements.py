"""Refinements and histories as values, and the library of operations, against their definitions."""

from collections.abc import Callable
from itertools import product
from typing import Any

from netcat import History, Homomorphism, Network, Refinement, carry, factor, operations, prune, split_node
from netcat.laws import Bounds, Choices, law, suppose, validate_homomorphism

from ._cases import choose_history, choose_refinement
from ._definitions import ELEMENT_TYPES, assert_has_copies, is_accepted, remove_bare_hooks, tabulate_map
from .proposition_6 import is_node_split

BOUNDS = Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=6)


def assert_is_composite(arrow: Homomorphism, steps: tuple[Homomorphism, ...]) -> None:
    """Assert that ``arrow`` applies each of ``steps``, from the last to the first."""
    for part in ELEMENT_TYPES:
        images = {name: name for name in getattr(arrow.dom, part)}
        for step in reversed(steps):
            images = {name: getattr(step, part)[image] for name, image in images.items()}
        assert getattr(arrow, part) == images


def generate_refinement(choose: Choices) -> Refinement:
    """Return a few steps from a grammar."""
    return choose_refinement(choose, choose.grammar())


@law("Refinements", over=generate_refinement, examples=25, bounds=BOUNDS)
def a_refinement_is_the_composite_of_its_steps(chain: Refinement) -> None:
    """Its arrow applies every step. Cutting it anywhere, and joining the parts again, restores it."""
    assert (chain.arrow.dom, chain.arrow.cod) == (chain.grammar, chain.base)
    assert_is_composite(chain.arrow, chain.steps)
    for index in range(len(chain) + 1):
        assert chain[:index].steps == chain.steps[:index]
        assert (chain[:index] >> chain[index:]) == chain
    suppose(chain.grammar.edges)


@law("Refinements", over=generate_refinement, examples=20, bounds=BOUNDS)
def a_composite_of_steps_factors(chain: Refinement) -> None:
    """Any composite of node splits and prunings is factored into such steps, although it is not a parse."""
    steps = factor(chain.arrow).steps
    assert_is_composite(chain.arrow, steps)
    assert all(validate_homomorphism(step).is_injective or is_node_split(step) for step in steps)
    suppose(not chain.arrow.is_injective)


def generate_replay(choose: Choices) -> tuple[Network, Network, Any, Any, Any]:
    """Return a grammar, the same with more edges, an edge to remove, and a hook and edge to split by."""
    grammar = choose.grammar()
    hooks = list(grammar.hooks)
    new_edges = {("new", index): (choose.one_of(hooks), choose.one_of(hooks), "a") for index in range(2)}
    removed = choose.one_of(grammar.edges)
    edge, (hook, _, _) = choose.one_of(prune(grammar, edges=[removed]).dom.edges.items())
    return grammar, Network(grammar.nodes, {**grammar.edges, **new_edges}), removed, hook, edge


@law("Refinements", over=generate_replay, examples=20, bounds=BOUNDS)
def a_replay_makes_the_same_calls(
    grammar: Network, other: Network, removed: Any, hook: Any, edge: Any
) -> None:
    """Replaying a refinement on another grammar applies its operations there, with the same arguments."""
    chain = Refinement(grammar).prune(edges=[removed]).split_node(hook, [edge])
    pruning = prune(other, edges=[removed])
    assert chain.replay(other).steps == (pruning, split_node(pruning.dom, hook, [edge]))


def generate_two_refinements(choose: Choices) -> tuple[Refinement, Refinement]:
    """Return two refinements of one grammar."""
    chain = generate_refinement(choose)
    return chain, choose_refinement(choose, chain.base)


@law("Refinements", over=generate_two_refinements, examples=20, bounds=BOUNDS)
def carrying_pairs_the_elements_with_one_image(chain: Refinement, along: Refinement) -> None:
    """``carry`` has a step for each step, and ends at the pairs with one image, less their bare hooks."""
    f, g = along.arrow, chain.arrow
    nodes = {
        (x, y): {(h, k) for h, k in product(f.dom.nodes[x], g.dom.nodes[y]) if f.hooks[h] == g.hooks[k]}
        for x, y in product(f.nodes, g.nodes)
        if f.nodes[x] == g.nodes[y]
    }
    edges = {
        (x, y): (*zip(f.dom.edges[x][:2], g.dom.edges[y][:2]), f.dom.edges[x][2])
        for x, y in product(f.edges, g.edges)
        if f.edges[x] == g.edges[y]
    }
    carried = carry(chain, along)
    actual_nodes = {node: set(hooks) for node, hooks in carried.grammar.nodes.items()}
    assert (carried.base, len(carried)) == (along.grammar, len(chain))
    assert (actual_nodes, carried.grammar.edges) == remove_bare_hooks(nodes, edges)
    assert all(pair[0] == image for pair, image in carried.arrow.edges.items())
    suppose(carried.grammar.edges)


def generate_history_and_parse(choose: Choices) -> tuple[History, Homomorphism]:
    """Return a history, and a parse into the grammar that its splits and prunings alone give."""
    history = choose_history(choose, choose.grammar())
    return history, choose.parse(history.span()[0].dom)


@law("Histories", over=generate_history_and_parse, examples=20, bounds=BOUNDS)
def a_history_is_a_refinement_and_then_a_merge(history: History, p: Homomorphism) -> None:
    """Carrying a parse through the steps gives its image under the merge, which the final grammar accepts."""
    refinement, merging = map(validate_homomorphism, history.span())
    assert (refinement.cod, refinement.dom, merging.cod) == (history.initial, merging.dom, history.grammar)
    assert history.build_refinement().arrow == refinement
    assert tabulate_map(list(history.carry(p >> refinement))[-1]) == tabulate_map(p >> merging)
    assert is_accepted(p.dom, history.grammar)
    suppose(p.dom.edges and any(step.kind == "merge" for step in history))


def assert_copies_one_node(
    r: Homomorphism, hook: Any, copy_count: int, get_copy: Callable[[Any, Any, int | None], int]
) -> None:
    """Assert that ``r`` copies the node of ``hook``, and that the edge at ``hook`` determines the copy.

    ``get_copy`` receives that edge, its other hook, and the copy there if the node is the same.
    """
    grammar = r.cod
    tags: dict[Any, Any] = {
        node: range(copy_count) if node == grammar.hooks[hook] else [None] for node in grammar.nodes
    }
    nodes = {(node, c): [(h, c) for h in grammar.nodes[node]] for node in tags for c in tags[node]}
    edges = {
        (edge, c, d): ((first, c), (second, d), label)
        for edge, (first, second, label) in grammar.edges.items()
        for c, d in product(tags[grammar.hooks[first]], tags[grammar.hooks[second]])
        if (first != hook or c == get_copy(edge, second, d))
        and (second != hook or d == get_copy(edge, first, c))
    }
    assert_has_copies(r, grammar, nodes, edges)


def generate_edge(choose: Choices) -> tuple[Network, Any]:
    """Return a grammar and one of its edges."""
    grammar = choose.grammar()
    return grammar, choose.one_of(grammar.edges)


@law("Operations", over=generate_edge, exhaustive=1, examples=30, bounds=BOUNDS)
def a_library_split_chooses_the_copy_by_the_edge(grammar: Network, edge: Any) -> None:
    """Copy 1 has exactly the edge that is detached, or the edges with the label or the neighbour."""
    first, hook, label = grammar.edges[edge]
    neighbour = grammar.hooks[first]
    assert_copies_one_node(operations.detach_edge(grammar, edge), hook, 2, lambda e, *_: e == edge)
    assert_copies_one_node(
        operations.split_by_label(grammar, hook, label), hook, 2, lambda e, *_: grammar.edges[e][2] == label
    )
    assert_copies_one_node(
        operations.split_by_neighbour(grammar, hook, neighbour),
        hook,
        2,
        lambda _, far, __: grammar.hooks[far] == neighbour,
    )


@law(
    "Operations",
    over=lambda choose: (*generate_edge(choose), 2 + choose.below(3)),
    examples=20,
    bounds=BOUNDS,
)
def a_library_loop_counts_its_uses(grammar: Network, edge: Any, copy_count: int) -> None:
    """Unrolling counts one loop up to the last copy. ``count_modulo`` counts a label's loops cyclically."""
    _, hook, label = grammar.edges[edge]

    def is_loop(e: Any) -> bool:
        first, second, _ = grammar.edges[e]
        return second == hook != first and grammar.hooks[first] == grammar.hooks[hook]

    def get_unrolled_copy(e: Any, _: Any, copy: Any) -> int:
        return min(copy + 1, copy_count - 1) if e == edge else 0

    def get_residue(e: Any, _: Any, copy: Any) -> int:
        return (copy + (grammar.edges[e][2] == label)) % copy_count if is_loop(e) else 0

    suppose(is_loop(edge))
    assert_copies_one_node(
        operations.unroll_loop(grammar, edge, copy_count), hook, copy_count, get_unrolled_copy
    )
    assert_copies_one_node(
        operations.count_modulo(grammar, hook, label, copy_count), hook, copy_count, get_residue
    )


@law("Operations", over=generate_edge, examples=20, bounds=BOUNDS)
def reversing_and_subdividing_change_only_their_edges(grammar: Network, edge: Any) -> None:
    """An edge with the label exchanges its hooks. A subdivided edge becomes a path through a new node."""
    first, second, label = grammar.edges[edge]
    edges = {name: (b, a, x) if x == label else (a, b, x) for name, (a, b, x) in grammar.edges.items()}
    assert operations.reverse_edges(grammar, label) == Network(grammar.nodes, edges)
    subdivided = operations.subdivide_edge(grammar, edge)
    entry_hook, exit_hook = subdivided.nodes[edge, "middle"]
    edges = {name: fields for name, fields in grammar.edges.items() if name != edge}
    assert subdivided.edges == edges | {
        (edge, 0): (first, entry_hook, label),
        (edge, 1): (exit_hook, second, label),
    }
    assert subdivided.node_count == grammar.node_count + 1
