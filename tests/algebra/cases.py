"""Small networks with known properties, and random maps, for the tests of the algebra."""

import numpy as np

from netcat import Homomorphism, Network

LOOP = Network({"n": ["n1", "n2"]}, {"e": ("n1", "n2", "H")})
TWO_WAY_LOOP = Network({"n": ["n1", "n2"]}, {"e": ("n1", "n2", "H"), "f": ("n2", "n1", "H")})
INFINITE_ONLY = Network({"n": ["n1", "n2", "n3"]}, {"e": ("n1", "n2", "H"), "f": ("n1", "n3", "H")})
PARALLEL = Network({"s": ["s1"], "t": ["t1"]}, {"e": ("s1", "t1", "H"), "f": ("s1", "t1", "H")})
STRINGS = Network(
    {"s": ["s1"], "n": ["n1", "n2"], "t": ["t1"]},
    {"a": ("s1", "n1", "H"), "c": ("n2", "n1", "H"), "d": ("n2", "t1", "H")},
)
# The paper's Figure 10: (a|b) c* (d|e).
FIGURE_10 = Network(
    {"s": ["s"], "n": ["in", "out"], "t": ["t"]},
    {
        "a": ("s", "in", "a"),
        "b": ("s", "in", "b"),
        "c": ("out", "in", "c"),
        "d": ("out", "t", "d"),
        "e": ("out", "t", "e"),
    },
)


def build_rings(*lengths):
    """Return the disjoint union of directed rings of H edges."""
    nodes = {
        (ring, index): [(ring, index, "in"), (ring, index, "out")]
        for ring, length in enumerate(lengths)
        for index in range(length)
    }
    edges = {
        (ring, index): ((ring, index, "out"), (ring, (index + 1) % lengths[ring], "in"), "H")
        for ring, index in nodes
    }
    return Network(nodes, edges)


def build_binary_tree_grammar(depth, leaf_edges=1):
    """Return the grammar whose only tree is the full binary tree. `leaf_edges` > 1 makes it ambiguous."""
    nodes = {"root": [(0, "l"), (0, "r")], "leaf": [(depth, "up")]}
    nodes |= {level: [(level, "up"), (level, "l"), (level, "r")] for level in range(1, depth)}
    edges = {
        (level, side): ((level, side), (level + 1, "up"), side) for level in range(depth) for side in "lr"
    }
    return Network(nodes, edges | dict.fromkeys(range(1, leaf_edges), edges[depth - 1, "l"]))


def shuffle_network(rng, network):
    """Return an isomorphic copy whose elements are listed in a random order."""
    nodes = list(network.nodes.items())
    edges = list(network.edges.items())
    return Network(
        {node: rng.sample(hooks, len(hooks)) for node, hooks in rng.sample(nodes, len(nodes))},
        dict(rng.sample(edges, len(edges))),
    )


def generate_map_into(rng, target, copies=2, keep=0.7):
    """Return a homomorphism from `copies` copies of each node of `target`.

    Each possible copy of an edge is present with probability `keep`.
    """
    nodes = {
        (node, copy): [(hook, copy) for hook in hooks]
        for node, hooks in target.nodes.items()
        for copy in range(copies)
    }
    edges = {
        (edge, first_copy, second_copy): ((first, first_copy), (second, second_copy), label)
        for edge, (first, second, label) in target.edges.items()
        for first_copy in range(copies)
        for second_copy in range(copies)
        if rng.random() < keep
    }
    kept_nodes = {node: hooks for node, hooks in nodes.items() if rng.random() < 0.9}
    source = remove_bare_hooks_by_brute_force(kept_nodes, edges)
    return Homomorphism(
        source, target, *({name: name[0] for name in names} for names in source.element_names)
    )


def remove_bare_hooks_by_brute_force(nodes, edges):
    """Return the network that remains when nodes with a bare hook are removed until there are none."""
    while True:
        hooks = {hook for node_hooks in nodes.values() for hook in node_hooks}
        edges = {name: fields for name, fields in edges.items() if hooks.issuperset(fields[:2])}
        attached_hooks = {hook for fields in edges.values() for hook in fields[:2]}
        if attached_hooks == hooks:
            return Network(nodes, edges)
        nodes = {
            node: node_hooks for node, node_hooks in nodes.items() if attached_hooks.issuperset(node_hooks)
        }


def get_contents(network):
    """Return the nodes and the edges as dictionaries, which compare equal whatever their order."""
    return dict(network.nodes), dict(network.edges)


def generate_sparse_network(rng, nodes=3, hooks=3, labels="ab", extra=3):
    """Return a random network with at most `extra` optional edges, so that parts are often useless."""
    hook_count_options = [0, *3 * list(range(1, hooks + 1))]
    hook_counts = [rng.choice(hook_count_options) for _ in range(rng.randint(1, nodes))]
    hooks_by_node = {node: [(node, rank) for rank in range(count)] for node, count in enumerate(hook_counts)}
    all_hooks = [hook for node_hooks in hooks_by_node.values() for hook in node_hooks]
    ends = [rng.choices(all_hooks, k=2) for _ in range(rng.randint(0, extra) if all_hooks else 0)]
    for hook in all_hooks:
        if not any(hook in pair for pair in ends):
            ends.append(rng.sample([hook, rng.choice(all_hooks)], 2))
    edges = {f"e{index}": (first, second, rng.choice(labels)) for index, (first, second) in enumerate(ends)}
    return Network(hooks_by_node, edges)


def generate_random_grammar(rng, nodes, labels=2, each=2):
    """Return `nodes` nodes of two to four hooks, with about `each` edge-ends per hook. `rng` is NumPy's."""
    hook_counts = rng.integers(2, 5, nodes)
    first_hooks = np.arange(hook_counts.sum()).repeat(each)[::2]
    ends = np.column_stack([first_hooks, rng.integers(hook_counts.sum(), size=len(first_hooks))])
    return Network.from_arrays(hook_counts, ends, rng.integers(labels, size=len(ends)), range(labels))
