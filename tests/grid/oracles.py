"""Grid grammars for tests, and oracles that share no code with `netcat.grid`."""

from collections import defaultdict
from functools import cache
from itertools import combinations, compress, count, product

import networkx as nx
from hypothesis import strategies as st
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from netcat import Network, grid_edges, grid_pattern, sample
from netcat.algebra.batch import Batch
from netcat.parsing.search import check_batch_membership
from tests.populations import build_role_grammar, translate_to_origin


def parse_grid_grammar(text):
    """Build a grammar from edges such as `a.1-b.0` (labelled H) and `a.1|b.0` (labelled V)."""
    edges = {edge: (*edge.replace("|", "-").split("-"), "V" if "|" in edge else "H") for edge in text.split()}
    nodes = defaultdict(list)
    for hook in sorted({hook for edge in edges.values() for hook in edge[:2]}):
        nodes[hook.split(".")[0]].append(hook)
    return Network(nodes, edges)


# A node may have several direction masks: the base and the wall are straight lines that end in a corner.
STAIRCASES = parse_grid_grammar(
    "base.1-base.0 base.1-wall.0 wall.1|wall.0 tread.0-wall.1 "
    "rise.1-tread.1 tread.0-foot.0 foot.1|rise.0 base.0|rise.0"
)


@cache
def build_local_grammar(name, radius):
    """Build the grammar with a node for each neighbourhood of `radius` edges in the population `name`."""

    def describe_neighbourhood(pattern, x, y, depth=radius):
        neighbours = {"right": (x + 1, y), "left": (x - 1, y), "up": (x, y + 1), "down": (x, y - 1)}
        description = ""
        for *_, direction in pattern.nodes[x, y]:
            description += direction[0]
            if depth:
                description += f"({describe_neighbourhood(pattern, *neighbours[direction], depth - 1)})"
        return description

    return build_role_grammar(sample(name, 100 if name == "staircases" else 30), describe_neighbourhood)


def build_random_grammar(rng):
    """Build a small grammar, which may have ambiguity, folded and parallel edges, and a third label."""
    hook_counts = [rng.choice([1, 1, 2, 2, 2, 3, 4]) for _ in range(rng.randint(1, 4))]
    nodes = {f"n{node}": [f"n{node}.{rank}" for rank in range(size)] for node, size in enumerate(hook_counts)}
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    hook_pairs = [rng.sample([hook, rng.choice(hooks)], 2) for hook in hooks * rng.randint(1, 3)]
    return Network(
        nodes, {f"e{index}": (*pair, rng.choice("HVHVHVHVx")) for index, pair in enumerate(hook_pairs)}
    )


def generate_grid_grammars():
    """Return a strategy with uniform choices. Most grammars that Hypothesis prefers accept no drawing."""
    return st.randoms(use_true_random=True).map(build_random_grammar)


def list_edge_slots(points):
    """Return every grid edge with both ends in `points`."""
    return [(x, y, label) for x, y in points for label in "HV" if get_edge_target(x, y, label) in points]


def get_edge_target(x, y, label):
    return (x + 1, y) if label == "H" else (x, y + 1)


def is_connected(edges):
    return nx.is_connected(nx.Graph((edge[:2], get_edge_target(*edge)) for edge in edges))


@cache
def enumerate_all_drawings(width, height):
    """Return every connected drawing in a box, at the origin, keyed by its edge set."""
    slots = list_edge_slots(set(product(range(width), range(height))))
    subsets = (subset for size in range(1, len(slots) + 1) for subset in combinations(slots, size))
    edge_sets = sorted(set(map(translate_to_origin, subsets)), key=sorted)
    return {edges: grid_pattern(edges) for edges in edge_sets if is_connected(edges)}


@cache
def build_drawing_batch(width, height):
    return Batch.build_from_networks(enumerate_all_drawings(width, height).values())


@cache
def compute_grid_language(grammar, width, height):
    """Return the edge set of each drawing in a box that `grammar` accepts, by parsing all drawings."""
    verdicts = check_batch_membership(build_drawing_batch(width, height), grammar)
    return frozenset(compress(enumerate_all_drawings(width, height), verdicts))


def get_edge_set(pattern):
    return frozenset(grid_edges(pattern))


def toggle_random_edges(rng, pattern, edit_count):
    points = rng.sample(pattern.node_names.values, edit_count)
    return grid_pattern(get_edge_set(pattern) ^ {(*point, rng.choice("HV")) for point in points})


def find_nearby_points(pattern, margin):
    offsets = list(product(range(-margin, margin + 1), repeat=2))
    return {(x + dx, y + dy) for x, y in pattern.node_names for dx, dy in offsets}


def encode_drawings(grammar, points):
    """Return clauses whose models are the parsed drawings on `points`, and the variable of each edge slot."""
    new_variables = count(1)
    clauses = []
    variable_by_slot = {}
    edge_variables_by_point = defaultdict(lambda: defaultdict(list))  # By point, and then by grammar hook.
    grammar_edges = list(grammar.edges.values())
    node_by_hook = dict(grammar.hooks)

    def add_at_most_one(literals):
        if len(literals) < 6:
            clauses.extend([-first, -second] for first, second in combinations(literals, 2))
        else:
            link = next(new_variables)
            add_at_most_one([*literals[:3], link])
            add_at_most_one([-link, *literals[3:]])

    for slot in list_edge_slots(points):
        edge_by_variable = {next(new_variables): edge for edge in grammar_edges if edge[2] == slot[2]}
        is_drawn = next(new_variables)
        variable_by_slot[slot] = is_drawn
        clauses.append([-is_drawn, *edge_by_variable])
        clauses.extend([-variable, is_drawn] for variable in edge_by_variable)
        add_at_most_one(list(edge_by_variable))
        for variable, (first_hook, second_hook, _) in edge_by_variable.items():
            edge_variables_by_point[slot[:2]][first_hook].append(variable)
            edge_variables_by_point[get_edge_target(*slot)][second_hook].append(variable)
    for variables_by_hook in edge_variables_by_point.values():
        variable_by_node = dict(zip(grammar.nodes, new_variables))
        add_at_most_one(list(variable_by_node.values()))
        for hook, node in node_by_hook.items():
            clauses.append([-variable_by_node[node], *variables_by_hook[hook]])
            clauses.extend([-variable, variable_by_node[node]] for variable in variables_by_hook[hook])
            add_at_most_one(variables_by_hook[hook])
    return clauses, variable_by_slot


def compute_maxsat_distance(pattern, grammar, margin):
    """Return the fewest edits within `margin` of `pattern`, from one MaxSAT problem for the whole drawing."""
    formula = WCNF()
    formula.hard, variable_by_slot = encode_drawings(grammar, find_nearby_points(pattern, margin))
    formula.nv = max(abs(literal) for clause in formula.hard for literal in clause)
    edges = get_edge_set(pattern)
    for slot, is_drawn in variable_by_slot.items():
        formula.append([is_drawn if slot in edges else -is_drawn], weight=1)
    with RC2(formula) as solver:
        solver.compute()
        return solver.cost


def build_matching_grammar():
    """Build the grammar of drawings that have a perfect matching. Hook 0 of each node is its matched edge."""
    nodes = {size: [(size, rank) for rank in range(size)] for size in (2, 3, 4)}
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    hook_pairs = [
        (first, second) for first, second in product(hooks, hooks) if bool(first[1]) == bool(second[1])
    ]
    return Network(nodes, dict(enumerate((*pair, label) for pair in hook_pairs for label in "HV")))
