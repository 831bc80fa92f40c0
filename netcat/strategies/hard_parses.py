"""Parses that propagation cannot find: planted 3-colourings of 5-regular graphs."""

from functools import cache
from itertools import permutations, product

from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.strategies.bounds import Bounds
from netcat.strategies.choices import Choices
from netcat.strategies.construction import build_from_rows

COLOUR_COUNT = 3
HARD_DEGREE = 5  # Random regular graphs of this degree are at the threshold of 3-colourability.
NODES_PER_SCALE = 2 * COLOUR_COUNT
MIN_HARD_SCALE = 20  # From this scale, ``parse`` nearly always needs its SAT solver.
MAX_HARD_SCALE = 26
COLOUR_HOOKS = [range(colour * HARD_DEGREE, (colour + 1) * HARD_DEGREE) for colour in range(COLOUR_COUNT)]
HOOK_PAIRS = [pair for first, second in permutations(COLOUR_HOOKS, 2) for pair in product(first, second)]


def list_hard_scales(bounds: Bounds) -> range:
    """Return the scales at which a planted colouring is hard, and within ``bounds``."""
    if bounds.max_nodes < COLOUR_COUNT or bounds.max_hooks < HARD_DEGREE:
        return range(0)
    return range(MIN_HARD_SCALE, min(bounds.max_pattern_nodes // NODES_PER_SCALE, MAX_HARD_SCALE) + 1)


@cache
def build_colouring_grammar(label: str = "a") -> Network:
    """Return the grammar with a node for each colour, and an edge between any hooks of different colours."""
    return build_from_rows([HARD_DEGREE] * COLOUR_COUNT, [(*pair, label) for pair in HOOK_PAIRS])


def plant_colouring(choose: Choices, scale: int, label: str = "a") -> Homomorphism:
    """Return a parse of ``NODES_PER_SCALE * scale`` nodes into ``build_colouring_grammar(label)``."""
    grammar = build_colouring_grammar(label)
    # Node i has colour i % 3. Half of a colour's hooks join the next colour, and half the previous one.
    nodes_per_colour = 2 * scale
    node_map = list(range(COLOUR_COUNT)) * nodes_per_colour
    hook_map = list(range(grammar.hook_count)) * nodes_per_colour
    shuffled_hooks = [
        choose.order(hook for hook, image in enumerate(hook_map) if image in images)
        for images in COLOUR_HOOKS
    ]
    half = nodes_per_colour * HARD_DEGREE // 2
    ends = [
        choose.order(pair)
        for colour in range(COLOUR_COUNT)
        for pair in zip(shuffled_hooks[colour][:half], shuffled_hooks[colour - 1][half:])
    ]
    pattern = build_from_rows(
        [HARD_DEGREE] * len(node_map), [(first, second, label) for first, second in ends]
    )
    index_by_pair = {pair: index for index, pair in enumerate(HOOK_PAIRS)}
    edge_map = [index_by_pair[hook_map[first], hook_map[second]] for first, second in ends]
    planted = Homomorphism.from_arrays(pattern, grammar, node_map, hook_map, edge_map)
    return choose.copy(pattern, "xyz") >> planted
