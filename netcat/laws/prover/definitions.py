"""The definitions of section 3.2, as formulas."""

from collections.abc import Callable

from netcat.laws.prover.formulas import Formula, all_of, implies
from netcat.laws.prover.structures import ELEMENT_TYPES, Domain, MapTerm, NetworkTerm, exists, forall


def is_network(network: NetworkTerm) -> Formula:
    """Return the statement that A, F and S stay within ``network``, and F(E) ∪ S(E) = H."""
    nodes, hooks, edges = network.nodes, network.hooks, network.edges
    return all_of(
        hooks_have_nodes=forall(hooks, lambda h: nodes.contains(h.node)),
        edges_have_hooks=forall(edges, lambda e: hooks.contains(e.first) & hooks.contains(e.second)),
        no_hook_is_bare=forall(hooks, lambda h: exists(edges, lambda e: e.is_incident_to(h))),
    )


def is_pattern(network: NetworkTerm) -> Formula:
    """Return the statement that no two edges of ``network`` share a hook."""
    edges = network.edges
    return forall(
        edges, edges, lambda e, d: implies(e.is_incident_to(d.first) | e.is_incident_to(d.second), e == d)
    )


def is_simple(network: NetworkTerm) -> Formula:
    """Return the statement that ``network`` has no folded edge and no parallel edges."""
    edges = network.edges
    return all_of(
        no_edge_is_folded=forall(edges, lambda e: e.first != e.second),
        no_edges_are_parallel=forall(
            edges,
            edges,
            lambda e, d: implies(
                all_of(e.first == d.first, e.second == d.second, e.label == d.label), e == d
            ),
        ),
    )


def is_homomorphism(f: MapTerm) -> Formula:
    """Return the statement that ``f`` is a bijection on each node's hooks, and commutes with F, S and M."""
    dom, cod = f.dom, f.cod
    return all_of(
        maps_nodes_to_nodes=forall(dom.nodes, lambda n: cod.nodes.contains(f(n))),
        maps_hooks_to_the_image_node=forall(
            dom.nodes,
            dom.hooks,
            lambda n, h: implies(h.node == n, cod.hooks.contains(f(h)) & (f(h).node == f(n))),
        ),
        is_injective_on_the_hooks_of_a_node=forall(
            dom.hooks, dom.hooks, lambda h, k: implies((h.node == k.node) & (f(h) == f(k)), h == k)
        ),
        is_surjective_on_the_hooks_of_a_node=forall(
            dom.nodes,
            cod.hooks,
            lambda n, k: implies(k.node == f(n), exists(dom.hooks, lambda h: (h.node == n) & (f(h) == k))),
        ),
        maps_edges_to_edges=forall(dom.edges, lambda e: cod.edges.contains(f(e))),
        commutes_with_first=forall(dom.edges, lambda e: f(e).first == f(e.first)),
        commutes_with_second=forall(dom.edges, lambda e: f(e).second == f(e.second)),
        is_a_function_on_labels=forall(
            dom.edges, dom.edges, lambda e, d: implies(e.label == d.label, f(e).label == f(d).label)
        ),
    )


def fixes_labels(f: MapTerm) -> Formula:
    """Return the statement that ``f`` sends each edge to one with the same label."""
    return forall(f.dom.edges, lambda e: f(e).label == e.label)


def _state_for_each_type(
    f: MapTerm, name: str, state: Callable[[Domain, Domain], Formula]
) -> dict[str, Formula]:
    """Return ``state`` of the nodes, of the hooks and of the edges of ``f.dom`` and ``f.cod``, as clauses."""
    return {
        f"{name}_on_{part}s": state(f.dom.get_domain(part), f.cod.get_domain(part)) for part in ELEMENT_TYPES
    }


def is_injective(f: MapTerm) -> Formula:
    """Return the statement that no two nodes, hooks, edges or labels have one image under ``f``."""
    edges = f.dom.edges
    return all_of(
        **_state_for_each_type(
            f, "is_injective", lambda dom, _: forall(dom, dom, lambda x, y: implies(f(x) == f(y), x == y))
        ),
        is_injective_on_labels=forall(
            edges, edges, lambda e, d: implies(f(e).label == f(d).label, e.label == d.label)
        ),
    )


def is_surjective(f: MapTerm) -> Formula:
    """Return the statement that every element of ``f.cod`` is an image."""
    return all_of(
        **_state_for_each_type(
            f, "is_surjective", lambda dom, cod: forall(cod, lambda y: exists(dom, lambda x: f(x) == y))
        )
    )


def is_isomorphism(f: MapTerm) -> Formula:
    """Return the statement that the homomorphism ``f`` is a bijection."""
    return is_injective(f) & is_surjective(f)


def are_equal(f: MapTerm, g: MapTerm) -> Formula:
    """Return the statement that ``f`` and ``g`` agree on every element of their domain."""
    return all_of(**_state_for_each_type(f, "agree", lambda dom, _: forall(dom, lambda x: f(x) == g(x))))
