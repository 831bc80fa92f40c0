"""Random networks, and brute-force implementations written directly from the definitions."""

from itertools import permutations, product

from netcat import Homomorphism, Network


def generate_random_network(rng, *, pattern=False, nodes=3, hooks=3, labels="ab"):
    """Return a network of at most `nodes` nodes with at most `hooks` hooks each; a pattern if `pattern`.

    Hookless nodes, loops, parallel edges and folded edges all occur.
    """
    hook_count_options = [0, *range(1, hooks + 1), *range(1, hooks + 1)]
    hook_counts = [rng.choice(hook_count_options) for _ in range(rng.randint(1, nodes))]
    hooks_by_node = {
        f"n{node}": [f"n{node}.{rank}" for rank in range(count)] for node, count in enumerate(hook_counts)
    }
    all_hooks = [hook for node_hooks in hooks_by_node.values() for hook in node_hooks]
    rng.shuffle(all_hooks)
    ends = list(zip(all_hooks[::2], all_hooks[1::2] + all_hooks[-1:]))
    if all_hooks and not pattern:
        ends += [rng.choices(all_hooks, k=2) for _ in range(rng.randint(0, 2 * len(all_hooks) ** 2))]
    edges = {f"e{index}": (first, second, rng.choice(labels)) for index, (first, second) in enumerate(ends)}
    return Network(hooks_by_node, edges)


def enumerate_homomorphisms_by_brute_force(source, target):
    """Yield every homomorphism that fixes labels, by trying every node and every order of its hooks."""
    source_edges = dict(source.edges)
    target_edges_by_fields = {}
    for name, fields in target.edges.items():
        target_edges_by_fields.setdefault(fields, []).append(name)
    options_by_node = [
        [
            (target_node, dict(zip(source_hooks, order)))
            for target_node, target_hooks in target.nodes.items()
            if len(target_hooks) == len(source_hooks)
            for order in permutations(target_hooks)
        ]
        for source_hooks in source.nodes.values()
    ]
    for assignment in product(*options_by_node):
        node_images = dict(zip(source.nodes, (node for node, _ in assignment)))
        hook_images = {hook: image for _, bijection in assignment for hook, image in bijection.items()}
        options_by_edge = (
            target_edges_by_fields.get((hook_images[first], hook_images[second], label), ())
            for first, second, label in source_edges.values()
        )
        for edge_images in product(*options_by_edge):
            yield Homomorphism(source, target, node_images, hook_images, dict(zip(source_edges, edge_images)))
