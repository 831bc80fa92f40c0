"""Whether every parse into a refinement's codomain has a lift, and if not, a parse that has none."""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np
lazy from pysat.solvers import Minisat22

from netcat.algebra.components import label_graph_components
from netcat.algebra.limits import pullback
from netcat.algebra.prenetwork import PreNetwork
from netcat.core.arrays import IntArray, build_mask
from netcat.core.budget import SearchBudget
from netcat.core.homomorphism import Homomorphism, identity
from netcat.core.network import Network
from netcat.language.flows.realisation import extract_marked_component, realise_flow, renumber_domain
from netcat.language.limits import Undecided
from netcat.language.usefulness import build_flow_equations, find_parse_through, useful_part
from netcat.parsing.lifting import lift
from netcat.rewriting.factorisation import find_next_split
lazy from netcat.runtime.sat import solve_interruptibly

MAX_RELATION_COUNT = 1_000_000  # composites of colour relations on the walks from one node
STEPS_PER_ROUND = 10_000
STEPS_PER_EDGE = 50

type _Relation = frozenset[tuple[int, int]]
type _ArcTable = dict[int, list[tuple[_TransparentArc, int]]]  # for each node, (arc, target node) pairs


class _TransparentArc(NamedTuple):
    """An edge that passes colour to its end ``side``. ``relation`` has its (source, target) node copies."""

    edge: int
    side: int
    relation: _Relation


def find_unliftable_parse(r: Homomorphism, budget: SearchBudget | None = None) -> Homomorphism | None:
    """Return the parse of a connected pattern into ``r.cod`` that has no lift along ``r``, or None.

    Exact for a pruning, a portion split with any rules, and any composite of node splits and prunings.

    Args:
        r: The refinement.
        budget: If given, it is charged for each node split of ``r.cod`` that is tried.

    Raises:
        Undecided: For some other maps, where the problem is PSPACE-hard.
    """
    projection = identity(r.cod)  # from the current codomain of `r` to the original one
    while True:
        if budget is not None:
            budget.spend_steps(STEPS_PER_ROUND + STEPS_PER_EDGE * r.cod.edge_count + r.dom.edge_count)
        inclusion = renumber_domain(useful_part(r.cod))
        projection = inclusion >> projection
        r = pullback(inclusion, r).left
        grammar = r.cod
        image_masks = [build_mask(grammar.edge_count, r.edge_map), build_mask(grammar.node_count, r.node_map)]
        parse = find_parse_through(grammar, ~np.concatenate(image_masks))
        if parse is not None:
            return parse >> projection
        arcs = _find_transparent_arcs(r)
        if arcs is not None:
            cycle = _find_uncolourable_cycle(grammar, arcs)
            return _build_parse_with_cycle(grammar, cycle) >> projection if cycle else None
        node_split = find_next_split(r)
        if node_split is None:
            raise Undecided("r is neither a portion split nor a composite of node splits and prunings")
        projection = node_split >> projection
        r = lift(renumber_domain(r), along=node_split)


def _find_transparent_arcs(r: Homomorphism) -> list[_TransparentArc] | None:
    """Interpret the surjective map ``r`` as a portion split, or return None if it is not one.

    An edge that does not join all pairs of copies of its nodes either has two governing ends, or has one
    and leads there from every copy of its other node. The result has the edges that can pass colour around
    a cycle.
    """
    ends = r.cod.ends.tolist()
    copy_counts = np.bincount(r.node_map)[r.cod.edge_nodes].tolist()
    joined_copies: list[set[tuple[int, int]]] = [set() for _ in ends]
    for edge, (first_copy, second_copy) in zip(r.edge_map.tolist(), r.dom.edge_nodes.tolist()):
        joined_copies[edge].add((first_copy, second_copy))
    # For each incomplete edge, the sides that could be its only governing end.
    sides_by_edge = {}
    for edge, (pairs, counts) in enumerate(zip(joined_copies, copy_counts)):
        if len(pairs) < counts[0] * counts[1]:
            sides_by_edge[edge] = [
                side for side in (0, 1) if len({pair[1 - side] for pair in pairs}) == counts[1 - side]
            ]
    governing_hooks = _choose_governing_hooks(r.cod, sides_by_edge)
    if governing_hooks is None:
        return None
    arcs = []
    for edge, sides in sides_by_edge.items():
        hooks = ends[edge]
        side = next((side for side in sides if hooks[side] in governing_hooks), 0)
        if hooks[1 - side] not in governing_hooks or hooks[0] == hooks[1]:
            relation = frozenset((pair[1 - side], pair[side]) for pair in joined_copies[edge])
            arcs.append(_TransparentArc(edge, side, relation))
    return arcs


def _choose_governing_hooks(grammar: Network, sides_by_edge: dict[int, list[int]]) -> set[int] | None:
    """Choose at most one hook of each node, by 2-SAT, or return None if no choice is consistent.

    Each edge in ``sides_by_edge`` needs a governing hook at one of its listed sides, or at both ends if
    none is listed. The variable of hook ``h`` is ``h + 1``.
    """
    variables = (grammar.ends + 1).tolist()
    clauses = [[variables[edge][side] for side in sides] for edge, sides in sides_by_edge.items() if sides]
    for edge, sides in sides_by_edge.items():
        if not sides:
            clauses += [[variable] for variable in variables[edge]]
    used_variables = {variable for clause in clauses for variable in clause}
    variables_by_node = defaultdict(list)
    for variable in sorted(used_variables):
        variables_by_node[int(grammar.node_of_hook[variable - 1])].append(variable)
    for node_variables in variables_by_node.values():
        clauses += [[-first, -second] for first, second in combinations(node_variables, 2)]
    with Minisat22(bootstrap_with=clauses) as solver:
        if not solve_interruptibly(solver):
            return None
        return {literal - 1 for literal in solver.get_model() if literal in used_variables}


def _find_uncolourable_cycle(grammar: Network, arcs: list[_TransparentArc]) -> list[_TransparentArc]:
    """Return a closed walk whose relation has no fixed point, or an empty list. Trees are colourable."""
    for arc in arcs:  # A folded edge is a cycle by itself, and lies on no other.
        if _is_folded(grammar, arc) and not _has_fixed_point(arc.relation):
            return [arc]
    arcs = [arc for arc in arcs if not _is_folded(grammar, arc)]
    if not arcs:
        return []
    arc_nodes = grammar.node_of_hook[[grammar.ends[arc.edge, [1 - arc.side, arc.side]] for arc in arcs]]
    component_of_node = label_graph_components(grammar.node_count, *arc_nodes.T, strong=True)
    arcs_by_source: _ArcTable = {}
    for arc, (source, target) in zip(arcs, arc_nodes.tolist()):
        if component_of_node[source] == component_of_node[target]:
            arcs_by_source.setdefault(source, []).append((arc, target))
    for start_node in list(arcs_by_source):
        walk = _find_uncolourable_walk(start_node, arcs_by_source)
        if walk:
            return walk
        del arcs_by_source[start_node]
    return []


def _find_uncolourable_walk(start_node: int, arcs_by_source: _ArcTable) -> list[_TransparentArc]:
    """Search the walks from ``start_node`` breadth first, as states (node, composite relation)."""
    budget = SearchBudget(MAX_RELATION_COUNT, activity="composing the colour rules of a split")
    first_arc, _ = arcs_by_source[start_node][0]
    initial_state = (start_node, frozenset((colour, colour) for colour, _ in first_arc.relation))
    queue = [(initial_state, -1, first_arc)]  # state, index of the previous state, arc from there
    seen = {initial_state}
    for index, ((node, relation), _, _) in enumerate(queue):
        if node == start_node and not _has_fixed_point(relation):
            walk = []
            while index:
                _, index, arc = queue[index]
                walk.append(arc)
            return walk[::-1]
        for arc, target in arcs_by_source.get(node, ()):
            state = (target, _compose_relations(relation, arc.relation))
            if state not in seen:
                budget.spend_steps(1)
                seen.add(state)
                queue.append((state, index, arc))
    return []


def _compose_relations(first: _Relation, second: _Relation) -> _Relation:
    return frozenset((start, end) for start, middle in first for source, end in second if middle == source)


def _has_fixed_point(relation: _Relation) -> bool:
    return any(source == target for source, target in relation)


def _is_folded(grammar: Network, arc: _TransparentArc) -> bool:
    return bool(grammar.ends[arc.edge, 0] == grammar.ends[arc.edge, 1])


def _build_parse_with_cycle(grammar: Network, cycle: list[_TransparentArc]) -> Homomorphism:
    """Return a parse that contains ``cycle``, by rewiring one that has enough copies of its elements."""
    cycle_edges = [arc.edge for arc in cycle]
    cycle_nodes = [int(grammar.node_of_hook[grammar.ends[arc.edge, arc.side]]) for arc in cycle]
    parse = realise_flow(grammar, _find_covering_flow(grammar, cycle_edges, cycle_nodes))
    copies = PreNetwork.copy_nodes(grammar, parse.node_map)
    ends = parse.dom.ends.copy()
    edge_map = parse.edge_map
    edge_copies = _select_distinct_preimages(edge_map, cycle_edges)
    if _is_folded(grammar, cycle[0]):  # Replace one copy by a folded edge on each of its hooks.
        first_hook, second_hook = ends[edge_copies[0]]
        ends[edge_copies[0]] = first_hook
        ends = np.append(ends, [[second_hook, second_hook]], axis=0)
        edge_map = np.append(edge_map, cycle_edges[0])
    else:
        node_copies = _select_distinct_preimages(parse.node_map, cycle_nodes)
        hook_shifts = parse.dom.hook_offsets[:-1] - grammar.hook_offsets[parse.node_map]
        for index, (arc, edge) in enumerate(zip(cycle, edge_copies)):
            for side, node in [(arc.side, node_copies[index]), (1 - arc.side, node_copies[index - 1])]:
                hook = hook_shifts[node] + grammar.ends[arc.edge, side]
                ends[ends == hook] = ends[edge, side]  # Swap with the end that occupies `hook`.
                ends[edge, side] = hook
    rewired = copies.attach_edges(edge_map, ends).build_homomorphism()
    node_mask = np.zeros(rewired.dom.node_count, bool)
    return extract_marked_component(rewired, node_mask, build_mask(rewired.dom.edge_count, edge_copies))


def _find_covering_flow(grammar: Network, edges: list[int], nodes: list[int]) -> IntArray:
    """Return a flow with a copy for each item of ``edges``, which are useful, and of their ``nodes``."""
    equations = build_flow_equations(grammar)
    flow: IntArray = np.zeros(equations.unknown_count, object)
    for edge in edges:
        if not flow[edge]:
            flow = flow + equations.find_flow(build_mask(len(flow), [edge]))
    required_counts = np.bincount(edges + [grammar.edge_count + node for node in nodes]).tolist()
    return flow * max(-(-count // flow[unknown]) for unknown, count in enumerate(required_counts) if count)


def _select_distinct_preimages(element_map: IntArray, images: list[int]) -> list[int]:
    """Return a different element over each item of ``images``."""
    preimages = {image: iter(np.flatnonzero(element_map == image).tolist()) for image in set(images)}
    return [next(preimages[image]) for image in images]
