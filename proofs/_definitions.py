"""The paper's definitions as slow programs on dictionaries. They share no code with netcat's algorithms."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import islice, permutations, product
from typing import Any

from netcat import Homomorphism, Network
from netcat.laws import suppose

type NameMap = Mapping[Any, Any]
type MapTable = tuple[tuple[Any, ...], ...]  # the images of the nodes, hooks and edges, in the domain's order

ELEMENT_TYPES = "nodes", "hooks", "edges"
MAX_SEARCH_STEPS = 20_000
MAX_SEARCH_DEPTH = 200  # The search recurses once for each node.


def tabulate_map(f: Homomorphism) -> MapTable:
    """Return ``f`` in the form that ``list_homomorphisms`` gives."""
    return tuple(tuple(getattr(f, part).values()) for part in ELEMENT_TYPES)


def moves_labels(f: Homomorphism) -> bool:
    """Return whether ``f`` sends some edge to an edge with another label."""
    return any(f.dom.edges[edge][2] != f.cod.edges[image][2] for edge, image in f.edges.items())


def is_homomorphism(
    dom: Network, cod: Network, nodes: NameMap, hooks: NameMap, edges: NameMap, labels: NameMap = frozendict()
) -> bool:
    """Return whether the maps are a bijection on each node's hooks, and commute with F, S and M (3.2)."""
    for node, node_hooks in dom.nodes.items():
        image_hooks = cod.nodes[nodes[node]]
        if len(node_hooks) != len(image_hooks) or {hooks[hook] for hook in node_hooks} != set(image_hooks):
            return False
    return all(
        cod.edges[edges[edge]] == (hooks[first], hooks[second], labels.get(label, label))
        for edge, (first, second, label) in dom.edges.items()
    )


def list_homomorphisms(source: Network, target: Network, max_count: int | None = None) -> list[MapTable]:
    """Return the label-fixing homomorphisms, by trying every image of each node and every order of its hooks.

    A law that calls this supposes that ``MAX_SEARCH_STEPS`` assignments suffice, and skips any other case.

    Args:
        source: The domain.
        target: The codomain.
        max_count: Stop after this many.
    """
    suppose(source.node_count <= MAX_SEARCH_DEPTH)
    source_nodes, source_edges, node_of_hook = dict(source.nodes), dict(source.edges), dict(source.hooks)
    target_nodes = dict(target.nodes)
    parallel_edges: dict[Any, list[Any]] = {}
    for name, edge in target.edges.items():
        parallel_edges.setdefault(edge, []).append(name)
    # An edge is checked as soon as both of its nodes have an image.
    order = _order_by_adjacency(source)
    checked_edges: list[list[Any]] = [[] for _ in order]
    for edge in source_edges.values():
        checked_edges[max(order.index(node_of_hook[hook]) for hook in edge[:2])].append(edge)
    nodes: dict[Any, Any] = {}
    hooks: dict[Any, Any] = {}
    step_count = 0

    def spend_step() -> None:
        nonlocal step_count
        step_count += 1
        suppose(step_count <= MAX_SEARCH_STEPS)

    def list_edge_images(first: Any, second: Any, label: Any) -> list[Any]:
        return parallel_edges.get((hooks[first], hooks[second], label), [])

    def extend_assignment(depth: int) -> Iterator[MapTable]:
        if depth == len(order):
            for edge_images in product(*(list_edge_images(*edge) for edge in source_edges.values())):
                spend_step()
                yield tuple(map(nodes.get, source_nodes)), tuple(map(hooks.get, node_of_hook)), edge_images
            return
        node = order[depth]
        for image, image_hooks in target_nodes.items():
            nodes[node] = image
            if len(image_hooks) == len(source_nodes[node]):
                for permutation in permutations(image_hooks):
                    spend_step()
                    hooks.update(zip(source_nodes[node], permutation))
                    if all(list_edge_images(*edge) for edge in checked_edges[depth]):
                        yield from extend_assignment(depth + 1)

    return list(islice(extend_assignment(0), max_count))


def _order_by_adjacency(network: Network) -> list[Any]:
    """Return the nodes in an order in which each, but the first of a component, has an earlier neighbour."""
    neighbours: dict[Any, list[Any]] = {node: [] for node in network.nodes}
    for left, right in list_node_pairs(network):
        neighbours[left].append(right)
        neighbours[right].append(left)
    visited: dict[Any, None] = {}
    pending = list(neighbours)[::-1]
    while pending:
        node = pending.pop()
        if node not in visited:
            visited[node] = None
            pending += neighbours[node]
    return list(visited)


def list_isomorphisms(left: Network, right: Network) -> list[MapTable]:
    """Return the label-fixing homomorphisms from ``left`` to ``right`` that are bijections."""
    sizes = [len(getattr(right, part)) for part in ELEMENT_TYPES]
    if [len(getattr(left, part)) for part in ELEMENT_TYPES] != sizes:
        return []
    return [table for table in list_homomorphisms(left, right) if [len(set(row)) for row in table] == sizes]


def is_accepted(pattern: Network, grammar: Network) -> bool:
    """Return whether some homomorphism sends ``pattern`` to ``grammar``."""
    return bool(list_homomorphisms(pattern, grammar, max_count=1))


def list_node_pairs(network: Network) -> list[tuple[Any, Any]]:
    """Return the first and second node of each edge."""
    node_of_hook = dict(network.hooks)
    return [(node_of_hook[first], node_of_hook[second]) for first, second, _ in network.edges.values()]


def remove_bare_hooks(nodes: NameMap, edges: NameMap) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Return what remains when edges that lack a hook, and nodes with a bare hook, are repeatedly removed.

    Args:
        nodes: The hooks of each node.
        edges: The first hook, second hook and label of each edge.
    """
    while True:
        hooks = {hook for node_hooks in nodes.values() for hook in node_hooks}
        edges = {name: edge for name, edge in edges.items() if hooks.issuperset(edge[:2])}
        attached_hooks = {hook for edge in edges.values() for hook in edge[:2]}
        if attached_hooks == hooks:
            return dict(nodes), edges
        nodes = {
            node: node_hooks for node, node_hooks in nodes.items() if attached_hooks.issuperset(node_hooks)
        }


def assert_has_copies(r: Homomorphism, grammar: Network, nodes: NameMap, edges: NameMap) -> None:
    """Assert that ``r`` maps the given copies, less their bare hooks, to the elements of ``grammar``.

    Args:
        r: The refinement to check. An element that is not copied keeps its name.
        grammar: The expected codomain.
        nodes: The hooks of each copy (node, tag), where the tag is ``None`` if the node is not copied.
        edges: Each copy (edge, first tag, second tag).
    """
    assert r.cod == grammar and is_homomorphism(r.dom, grammar, r.nodes, r.hooks, r.edges)

    def add_missing_tags(name: Any, image: Any, tag_count: int) -> Any:
        return (image, *[None] * tag_count) if name == image else name

    node_names = {name: add_missing_tags(name, image, 1) for name, image in r.nodes.items()}
    hook_names = {name: add_missing_tags(name, image, 1) for name, image in r.hooks.items()}
    actual_nodes = {node_names[node]: [*map(hook_names.get, hooks)] for node, hooks in r.dom.nodes.items()}
    actual_edges = {
        add_missing_tags(edge, r.edges[edge], 2): (hook_names[first], hook_names[second], label)
        for edge, (first, second, label) in r.dom.edges.items()
    }
    assert (actual_nodes, actual_edges) == remove_bare_hooks(nodes, edges)


def compute_equivalence_classes[Item: Hashable](
    items: Iterable[Item], pairs: Iterable[tuple[Item, Item]]
) -> set[frozenset[Item]]:
    """Return the classes of the least equivalence on ``items`` that contains ``pairs``."""
    class_by_item = {item: frozenset([item]) for item in items}
    for left, right in pairs:
        if right not in class_by_item[left]:
            union = class_by_item[left] | class_by_item[right]
            class_by_item |= dict.fromkeys(union, union)
    return set(class_by_item.values())


def find_components(network: Network) -> set[frozenset[Any]]:
    """Return the nodes of each connected component."""
    return compute_equivalence_classes(network.nodes, list_node_pairs(network))
