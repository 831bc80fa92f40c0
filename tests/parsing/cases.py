"""Parsing problems that are too large for brute force, and a SAT encoding written from the definition."""

from collections import defaultdict
from itertools import combinations, count, product

import networkx as nx
import numpy as np
from hypothesis import strategies as st
from pysat.solvers import Minisat22

from netcat import Network, strategies
from netcat.algebra.batch import build_disjoint_union


def build_ring(size, label="H"):
    ends = np.roll(np.arange(2 * size), -1).reshape(-1, 2)
    return Network.from_arrays([2] * size, ends, [0] * size, [label])


def build_graph_pattern(edges):
    """Return a pattern with an edge labelled "e" for each pair of vertices in `edges`."""
    nodes = defaultdict(list)
    for edge in edges:
        for vertex in edge:
            nodes[vertex].append((vertex, edge))
    return Network(nodes, {edge: ((edge[0], edge), (edge[1], edge), "e") for edge in edges})


def build_digraph_grammar(digraph, degree):
    """Return a grammar that accepts `build_graph_pattern` of a regular graph if it maps into `digraph`."""
    nodes = {vertex: [(vertex, rank) for rank in range(degree)] for vertex in sorted(digraph)}
    edges = [edge for source, target in digraph.edges for edge in product(nodes[source], nodes[target], "e")]
    return Network(nodes, dict(enumerate(edges)))


def build_directed_colouring_grammar(colour_count, degree):
    """Return a grammar that accepts `build_graph_pattern` of a regular graph if it is colourable."""
    return build_digraph_grammar(nx.complete_graph(colour_count, nx.DiGraph), degree)


def remove_symmetry(grammar):
    """Return `grammar` with an edge from each hook to a new node, labelled by the hook's own node."""
    marks = {("mark", hook): (hook, "mark", ("mark", node)) for hook, node in grammar.hooks.items()}
    return Network({**grammar.nodes, "mark": ["mark"]}, dict(grammar.edges) | marks)


def build_clique(size):
    return build_graph_pattern(list(combinations(range(size), 2)))


@st.composite
def draw_network_pair(draw, only_patterns=False):
    """Draw a small source and target: independently, or as the two ends of a homomorphism."""
    labels = draw(st.sampled_from(["a", "ab"]))
    if draw(st.booleans()):
        arrow = draw(
            strategies.parses(labels=labels) if only_patterns else strategies.homomorphisms(labels=labels)
        )
        if arrow.dom.node_count <= 3 and arrow.dom.hook_count <= 7:
            return arrow.dom, build_disjoint_union([arrow.cod] * draw(st.sampled_from([2, 1])))
    is_pattern = only_patterns or draw(st.booleans())
    source = draw(strategies.patterns(labels=labels) if is_pattern else strategies.networks(labels=labels))
    return source, draw(strategies.networks(labels=labels))


@st.composite
def draw_classed_grammar(draw):
    """Draw a grammar with interchangeable hooks. Hookless nodes, and folded and parallel edges, all occur."""
    max_hook_count = draw(st.integers(2, 4))
    hook_count = st.one_of(st.just(2), st.just(max_hook_count), st.integers(0, max_hook_count))
    hook_counts = draw(st.lists(hook_count, min_size=1, max_size=5))
    nodes = {node: [(node, rank) for rank in range(size)] for node, size in enumerate(hook_counts)}
    hooks_by_class = defaultdict(list)
    for node, hooks in nodes.items():
        for hook in hooks:
            hooks_by_class[node, draw(st.integers(0, len(hooks) - 1))].append(hook)
    classes = list(hooks_by_class.values())

    labels = st.sampled_from(draw(st.sampled_from(["a", "a", "ab"])))
    edges = {}
    for hook_class in classes:
        for neighbour_class in draw(st.lists(st.sampled_from(classes), min_size=1, max_size=len(classes))):
            ends = (hook_class, neighbour_class) if draw(st.booleans()) else (neighbour_class, hook_class)
            edges |= dict.fromkeys(product(*ends, draw(labels)))
    edge_list = list(edges)
    if edge_list:
        edge_list += draw(st.lists(st.sampled_from(edge_list), max_size=1))
    return Network(nodes, dict(enumerate(edge_list)))


@st.composite
def draw_near_pattern(draw, grammar):
    """Draw copies of the nodes of `grammar`, joined mostly as it allows. Some results are not patterns."""
    images = draw(st.lists(st.sampled_from(list(grammar.nodes)), min_size=1, max_size=8))
    nodes = {node: [(node, hook) for hook in grammar.nodes[image]] for node, image in enumerate(images)}
    label_by_hooks = {(first, second): label for first, second, label in grammar.edges.values()}
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    open_hooks = draw(st.permutations(hooks))
    is_rare = st.sampled_from([False] * 19 + [True])
    edges = []
    while open_hooks:
        hook = open_hooks.pop()
        partners = hooks if not open_hooks or draw(is_rare) else open_hooks
        pairs = [pair for partner in partners for pair in ((hook, partner), (partner, hook))]
        allowed_pairs = [
            (first, second) for first, second in pairs if (first[1], second[1]) in label_by_hooks
        ]
        first, second = draw(st.sampled_from(allowed_pairs or pairs))
        edges.append(
            (first, second, "b" if draw(is_rare) else label_by_hooks.get((first[1], second[1]), "a"))
        )
        open_hooks = [partner for partner in open_hooks if partner not in (first, second)]
    shuffled_nodes = {node: draw(st.permutations(node_hooks)) for node, node_hooks in nodes.items()}
    return Network(shuffled_nodes, dict(enumerate(edges)))


def enumerate_hook_maps_by_sat(source, target):
    """Yield the hook map of every homomorphism once, as a tuple of indices."""
    variables = defaultdict(count(1).__next__)  # by (source hook, target hook)
    target_edges = set(target.edges.values())
    with Minisat22() as solver:
        for hooks in source.nodes.values():
            candidates = [node_hooks for node_hooks in target.nodes.values() if len(node_hooks) == len(hooks)]
            if not candidates:
                return
            for hook in hooks:
                solver.add_clause([variables[hook, image] for images in candidates for image in images])
                for left_image, right_image in combinations(target.hooks, 2):
                    solver.add_clause([-variables[hook, left_image], -variables[hook, right_image]])
            for (left, right), left_image, right_image in product(
                combinations(hooks, 2), target.hooks, target.hooks
            ):
                if left_image == right_image or target.hooks[left_image] != target.hooks[right_image]:
                    solver.add_clause([-variables[left, left_image], -variables[right, right_image]])
        for (first, second, label), first_image, second_image in product(
            source.edges.values(), target.hooks, target.hooks
        ):
            if (first_image, second_image, label) not in target_edges:
                solver.add_clause([-variables[first, first_image], -variables[second, second_image]])

        variable_rows = [[variables[hook, image] for image in target.hooks] for hook in source.hooks]
        while solver.solve():
            model = set(solver.get_model() or ())
            hook_map = tuple([variable in model for variable in row].index(True) for row in variable_rows)
            yield hook_map
            if not hook_map:
                return
            solver.add_clause([-row[image] for row, image in zip(variable_rows, hook_map)])
