"""Networks and homomorphisms (3.2): the constructors and predicates against the definitions."""

import pickle
from collections import Counter
from itertools import combinations_with_replacement, product
from typing import Any

from netcat import (
    BadInput,
    DoesNotCommute,
    Homomorphism,
    Network,
    NotAHomomorphism,
    NotANetwork,
    canonical_form,
    check_commutes,
    count_networks,
    identity,
    pieces,
    relabel,
)
from netcat.laws import Choices, call_or_none, law, suppose, validate_homomorphism
from netcat.strategies import generate_grammar, generate_parallel_maps

from ._definitions import ELEMENT_TYPES, NameMap, find_components, is_homomorphism, tabulate_map


def generate_edited_network(choose: Choices) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Return the nodes and edges of a network after one edit, which may violate the definition."""
    network = choose.grammar()
    nodes, edges = dict(network.nodes), dict(network.edges)
    hooks = [*network.hooks, "new hook"]
    match choose.below(4):
        case 0:
            del edges[choose.one_of(edges)]
        case 1:
            edges[choose.one_of(edges)] = choose.one_of(hooks), choose.one_of(hooks), "a"
        case 2:
            nodes[choose.one_of(nodes)] += (choose.one_of(hooks),)
        case _:
            del nodes[choose.one_of(nodes)]
    return nodes, edges


@law("Definition 3.2", over=generate_edited_network, exhaustive=1)
def only_networks_are_accepted(nodes: NameMap, edges: NameMap) -> None:
    """The constructor accepts nodes and edges iff each hook has one node, and the edges end at all hooks."""
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    attached_hooks = {hook for first, second, _ in edges.values() for hook in (first, second)}
    network = call_or_none(NotANetwork, Network, nodes, edges)
    assert (network is not None) == (len(set(hooks)) == len(hooks) and set(hooks) == attached_hooks)
    if network is not None:
        assert list(network.nodes.items()) == list(nodes.items())
        assert list(network.edges.items()) == list(edges.items())
        assert network.hooks == {hook: node for node in nodes for hook in nodes[node]}
        assert Counter(network.labels) == Counter({label for _, _, label in edges.values()})


@law("Definition 3.2", over=generate_grammar)
def predicates_of_a_network_match_their_definitions(network: Network) -> None:
    """A pattern has one edge at each hook. A simple network has no folded edge and no parallel edges."""
    edges = list(network.edges.values())
    edge_counts = Counter(hook for first, second, _ in edges for hook in {first, second})
    assert network.is_pattern == all(count == 1 for count in edge_counts.values())
    has_folded_edge = any(first == second for first, second, _ in edges)
    assert network.is_simple == (not has_folded_edge and len(set(edges)) == len(edges))
    sizes = network.node_count, network.hook_count, network.edge_count
    assert sizes == (len(list(network.nodes)), len(edge_counts), len(edges))


def generate_similar_networks(choose: Choices) -> tuple[Network, Network]:
    """Return a network, and one that differs from it in at most one respect."""
    network = choose.grammar()
    nodes, edges = dict(network.nodes), dict(network.edges)
    edge = choose.one_of(edges)
    first, second, label = edges[edge]
    match choose.below(6):
        case 1:
            edges[edge] = second, first, label
        case 2:
            edges[edge] = first, second, choose.one_of([*network.labels, "new label"])
        case 3:
            edges = {"new edge" if name == edge else name: value for name, value in edges.items()}
        case 4:
            nodes = {(name,): hooks for name, hooks in nodes.items()}
        case 5:
            return network, network.renamed(nodes, [(hook,) for hook in network.hooks], edges)
    return network, Network(nodes, edges)


@law("Definition 3.2", over=generate_similar_networks, exhaustive=1)
def equality_compares_names_labels_and_order(left: Network, right: Network) -> None:
    """Two networks are equal iff they list the same nodes and edges. Equal ones have equal hashes."""
    listings = [(list(network.nodes.items()), list(network.edges.items())) for network in (left, right)]
    assert (left == right) == (listings[0] == listings[1]) == (identity(left) == identity(right))
    assert left != right or hash(left) == hash(right)
    assert (
        repr(right) == f"Network(nodes={dict(right.nodes)!r}, edges={dict(right.edges)!r})"
        or right.edge_count > 500
    )
    assert pickle.loads(pickle.dumps(identity(right))) == identity(right)


def generate_edited_map(choose: Choices) -> tuple[Any, ...]:
    """Return the networks and maps of a homomorphism, with the image of one element replaced."""
    f = choose.into(choose.grammar())
    maps = {part: dict(getattr(f, part)) for part in (*ELEMENT_TYPES, "labels")}
    part = choose.one_of(maps)
    maps[part][choose.one_of(maps[part])] = choose.one_of(getattr(f.cod, part))
    return f.dom, f.cod, *maps.values()


def generate_incidence_preserving_map(choose: Choices) -> tuple[Any, ...]:
    """Return networks and maps that commute with A, F, S and M, but need not be bijective on hooks."""
    dom = choose.grammar()
    nodes = {}
    hooks: dict[Any, Any] = {}
    cod_nodes: dict[Any, list[Any]] = {}
    for node, node_hooks in dom.nodes.items():
        nodes[node] = choose.one_of([node, *cod_nodes])
        image_hooks = cod_nodes.setdefault(nodes[node], list(node_hooks))
        if not image_hooks:
            image_hooks += node_hooks
        images = choose.order(image_hooks)
        if images and choose.below(3) == 2:
            images[0] = choose.one_of(images)
        hooks |= {hook: images[rank % len(images)] for rank, hook in enumerate(node_hooks)}
    cod_edges = {
        edge: (hooks[first], hooks[second], label) for edge, (first, second, label) in dom.edges.items()
    }
    cod_edges |= {
        ("loop", hook): (hook, hook, "a") for image_hooks in cod_nodes.values() for hook in image_hooks
    }
    return dom, Network(cod_nodes, cod_edges), nodes, hooks, {edge: edge for edge in dom.edges}, {}


def generate_candidate_map(choose: Choices) -> tuple[Any, ...]:
    """Return arguments for ``Homomorphism`` that violate at most a few conditions of the definition."""
    return generate_incidence_preserving_map(choose) if choose.below(2) else generate_edited_map(choose)


@law("Definition 3.2", over=generate_candidate_map, exhaustive=1, examples=150)
def only_homomorphisms_are_accepted(
    dom: Network, cod: Network, nodes: NameMap, hooks: NameMap, edges: NameMap, labels: NameMap
) -> None:
    """The constructor accepts a map iff it is a bijection on each node's hooks and keeps F, S and M."""
    f = call_or_none(NotAHomomorphism, Homomorphism, dom, cod, nodes, hooks, edges, labels)
    assert (f is not None) == is_homomorphism(dom, cod, nodes, hooks, edges, labels)
    if f is not None:
        assert (f.nodes, f.hooks, f.edges) == (nodes, hooks, edges)
        assert f.labels == {label: labels.get(label, label) for label in dom.labels}
        hookless_images = {node: nodes[node] for node, node_hooks in dom.nodes.items() if not node_hooks}
        assert Homomorphism(dom, cod, hookless_images, edges=edges, labels=labels) == f


def generate_map(choose: Choices) -> Homomorphism:
    """Return a homomorphism into a grammar, or one out of it, or a relabelling."""
    grammar = choose.grammar()
    if choose.below(4) == 3:
        return relabel(grammar, {label: choose.one_of(grammar.labels) for label in grammar.labels})
    return choose.out_of(grammar) if choose.below(2) else choose.into(grammar)


@law("Definition 3.2", over=generate_map, exhaustive=1)
def predicates_of_a_map_match_their_definitions(f: Homomorphism) -> None:
    """A map is injective or surjective iff it is so on nodes, hooks, edges and labels."""
    parts = *ELEMENT_TYPES, "labels"
    images = {part: set(getattr(f, part).values()) for part in parts}
    is_injective = all(len(images[part]) == len(getattr(f.dom, part)) for part in parts)
    is_surjective = all(images[part] == set(getattr(f.cod, part)) for part in parts)
    assert (f.is_injective, f.is_surjective) == (is_injective, is_surjective)
    assert f.is_isomorphism == (is_injective and is_surjective)
    assert all(f(edge) == image for edge, image in f.edges.items() if edge not in {*f.nodes, *f.hooks})


def generate_relabelling(choose: Choices) -> tuple[Network, dict[Any, Any]]:
    """Return a network, and new values for some of its labels."""
    network = choose.grammar()
    targets = [*network.labels, "new label"]
    return network, {label: choose.one_of(targets) for label in choose.few_of(network.labels, 1)}


@law("Relabelling", over=generate_relabelling, exhaustive=1, examples=50)
def relabel_changes_only_labels(network: Network, labels: NameMap) -> None:
    """The result has the same nodes and edges, each edge with the image of its label."""
    f = validate_homomorphism(relabel(network, labels))
    edges = {name: (*ends, labels.get(label, label)) for name, (*ends, label) in network.edges.items()}
    assert (f.dom, f.cod) == (network, Network(dict(network.nodes), edges))
    assert tabulate_map(f) == tabulate_map(identity(network))


@law("Components", over=generate_grammar)
def pieces_are_the_connected_components(network: Network) -> None:
    """Each piece is the inclusion of a class of nodes that edges connect, with all of their edges."""
    inclusions = list(pieces(network))
    assert Counter(frozenset(i.nodes.values()) for i in inclusions) == Counter(find_components(network))
    assert Counter(edge for i in inclusions for edge in i.edges.values()) == Counter(list(network.edges))
    for i in inclusions:
        assert is_homomorphism(i.dom, network, i.nodes, i.hooks, i.edges)
    suppose(network.edges)


def generate_square(choose: Choices) -> tuple[Homomorphism, ...]:
    """Return two parallel maps, which may be equal, and a map to follow each."""
    f, g = generate_parallel_maps(choose)
    return f, choose.one_of([g, f]), choose.out_of(f.cod)


@law("Diagrams", over=generate_square, examples=30)
def a_diagram_commutes_iff_its_paths_are_equal(f: Homomorphism, g: Homomorphism, h: Homomorphism) -> None:
    """The triangle of f, h and h ∘ g commutes iff h ∘ f and h ∘ g agree on every element."""
    suppose(len({f.dom, f.cod, h.cod}) == 3)
    try:
        check_commutes(f, h, g >> h)
    except DoesNotCommute:
        commutes = False
    else:
        commutes = True
    assert commutes == (tabulate_map(f >> h) == tabulate_map(g >> h)) == (f >> h == g >> h)


@law("Section 9.6", over=[(1, (1, 2), 2), (1, (3,), 1), (2, (0, 1), 2), (2, (1,), 2), (3, (1,), 1)])
def count_networks_counts_isomorphism_classes(
    node_count: int, hooks: tuple[int, ...], label_count: int
) -> None:
    """Burnside's count is the number of distinct canonical forms among all simple networks."""
    classes = set()
    for hook_counts in combinations_with_replacement(hooks, node_count):
        nodes = {node: [(node, rank) for rank in range(count)] for node, count in enumerate(hook_counts)}
        all_hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
        slots = [edge for edge in product(all_hooks, all_hooks, range(label_count)) if edge[0] != edge[1]]
        for mask in product([False, True], repeat=len(slots)):
            edges = [edge for edge, is_present in zip(slots, mask) if is_present]
            if len({hook for edge in edges for hook in edge[:2]}) == len(all_hooks):
                classes.add(canonical_form(Network(nodes, dict(enumerate(edges)))))
    assert count_networks(node_count, hooks, label_count) == len(classes)


@law("Section 9.6", over=[(-1, (2,), 2), (1, (-2,), 2), (1, (2,), -1), (1.5, (2,), 2)])
def count_networks_takes_natural_numbers(node_count: int, hooks: tuple[int, ...], label_count: int) -> None:
    """A negative or fractional number of nodes, hooks or labels has no count."""
    assert call_or_none(BadInput, count_networks, node_count, hooks, label_count) is None


@law("Table 2, counterexample")
def table_2_counts_networks_with_bare_hooks() -> None:
    """One node gives 719 and 703,049 networks. The table's 730 and 703,770 allow hooks without an edge."""
    for hooks, expected in ((2, 3), (719, 730)), ((2, 4), (703_049, 703_770)):
        assert (count_networks(1, hooks), count_networks(1, hooks, bare_hooks=True)) == expected
