"""Parsing and lifting (3.3), against a brute-force search and against planted answers."""

from collections import Counter
from itertools import combinations, permutations, product
from math import factorial

from netcat import (
    Homomorphism,
    Network,
    NoLift,
    SolverConfig,
    accepts,
    explain,
    homomorphisms,
    lift,
    lifts,
    parse,
)
from netcat.laws import Bounds, Choices, call_or_none, law, suppose, take_first, validate_homomorphism
from netcat.strategies import generate_hard_parse, generate_parse

from ._definitions import (
    is_accepted,
    is_homomorphism,
    list_homomorphisms,
    tabulate_map,
)

BRUTE_FORCE_BOUNDS = Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=6)
MAX_MAP_COUNT = 300
MAX_SAT_MAP_COUNT = 40
SAT_ONLY = SolverConfig(max_undos_per_hook=0)


def assert_is_parse(p: Homomorphism | None, pattern: Network, grammar: Network) -> None:
    """Assert that ``p`` is a label-fixing homomorphism from ``pattern`` to ``grammar``."""
    assert p is not None, "the pattern has a parse, and none was found"
    assert (p.dom, p.cod) == (pattern, grammar)
    assert is_homomorphism(pattern, grammar, p.nodes, p.hooks, p.edges)


def generate_source(choose: Choices, target: Network) -> Network:
    """Return a network that maps to ``target``, or one that nearly does, or any pattern."""
    variant = choose.below(5)
    if variant == 4:
        return choose.pattern()
    source = (choose.into(target, fix_labels=True) if variant == 1 else choose.parse(target)).dom
    nodes, edges = dict(source.nodes), dict(source.edges)
    if variant == 2:
        nodes["hookless"] = ()
    if variant == 3:
        edge = choose.one_of(edges)
        first, second, _ = edges[edge]
        edges[edge] = *choose.order([first, second]), choose.one_of(target.labels)
    return Network(nodes, edges)


def generate_source_and_target(choose: Choices) -> tuple[Network, Network]:
    """Return a network from ``generate_source``, and its target."""
    target = choose.grammar()
    return generate_source(choose, target), target


@law("Parsing", over=generate_source_and_target, exhaustive=1, bounds=BRUTE_FORCE_BOUNDS)
def homomorphisms_yields_every_map_once(source: Network, target: Network) -> None:
    """The maps that ``homomorphisms`` yields are those that brute force finds."""
    expected = list_homomorphisms(source, target, MAX_MAP_COUNT)
    suppose(len(expected) < MAX_MAP_COUNT)
    actual = map(tabulate_map, take_first(homomorphisms(source, target), MAX_MAP_COUNT))
    assert Counter(actual) == Counter(expected)
    suppose(expected and source.nodes)


@law("Parsing", over=range(1, 7))
def interchangeable_hooks_are_permuted_in_every_way(hook_count: int) -> None:
    """A star with k leaves has k! parses into a grammar whose k central hooks are interchangeable."""
    hooks = range(hook_count)
    leaves = {("leaf", hook): [("leaf", hook)] for hook in hooks}
    star = Network({"centre": hooks, **leaves}, {hook: (hook, ("leaf", hook), "a") for hook in hooks})
    grammar = Network({"centre": hooks, "leaf": ["leaf"]}, {hook: (hook, "leaf", "a") for hook in hooks})
    actual = list(map(tabulate_map, homomorphisms(star, grammar)))
    assert len(actual) == factorial(hook_count)
    assert set(actual) == set(list_homomorphisms(star, grammar))


def generate_patterns_and_grammar(choose: Choices) -> tuple[list[Network], Network]:
    """Return a few networks from ``generate_source``, and their target."""
    grammar = choose.grammar()
    return [generate_source(choose, grammar) for _ in range(1 + choose.below(3))], grammar


@law("Parsing", over=generate_patterns_and_grammar, examples=80, bounds=BRUTE_FORCE_BOUNDS)
def a_pattern_is_accepted_iff_it_has_a_parse(patterns: list[Network], grammar: Network) -> None:
    """``parse``, ``accepts`` and ``explain`` agree with brute force on whether a homomorphism exists."""
    expected = [is_accepted(pattern, grammar) for pattern in patterns]
    assert accepts(patterns, grammar) == expected
    for pattern, has_parse in zip(patterns, expected):
        if has_parse:
            assert_is_parse(parse(pattern, grammar), pattern, grammar)
        else:
            assert parse(pattern, grammar) is None
        assert (explain(pattern, grammar) is None) == has_parse


@law("Parsing", over=generate_parse, examples=60)
def a_planted_parse_is_found(p: Homomorphism) -> None:
    """If a pattern was built with a parse, of any size, then ``parse`` finds one."""
    assert_is_parse(parse(p.dom, p.cod), p.dom, p.cod)
    suppose(p.dom.nodes)


@law("Parsing", over=generate_hard_parse, examples=10)
def a_hard_planted_parse_is_found(p: Homomorphism) -> None:
    """The same holds for 3-colourings of regular graphs, on which the parser turns to its SAT solver."""
    assert_is_parse(parse(p.dom, p.cod), p.dom, p.cod)
    assert accepts([p.dom], p.cod) == [True]


def build_colouring_problem(
    vertex_count: int, pairs: list[tuple[int, int]], colour_count: int
) -> tuple[Network, Network]:
    """Return the pattern of a graph, and a grammar whose parses of it are its proper colourings."""
    vertices = {v: [(v, pair) for pair in pairs if v in pair] for v in range(vertex_count)}
    pattern = Network(vertices, {pair: ((pair[0], pair), (pair[1], pair), "a") for pair in pairs})
    degrees = sorted(set(map(len, vertices.values())))
    nodes = {(c, k): [(c, k, rank) for rank in range(k)] for c, k in product(range(colour_count), degrees)}
    hooks = [hook for node_hooks in nodes.values() for hook in node_hooks]
    edges = [(first, second, "a") for first, second in permutations(hooks, 2) if first[0] != second[0]]
    return pattern, Network(nodes, dict(enumerate(edges)))


def generate_dense_graph(choose: Choices) -> tuple[int, list[tuple[int, int]], int]:
    """Return the vertex count and edges of a complete graph less a few edges, and a number of colours."""
    vertex_count = 4 + choose.below(3)
    pairs = list(combinations(range(vertex_count), 2))
    removed = choose.few_of(pairs)
    return vertex_count, [pair for pair in pairs if pair not in removed], choose.one_of([3, 4])


@law("Parsing", over=generate_dense_graph, examples=20)
def symmetric_grammars_decide_colourability(
    vertex_count: int, pairs: list[tuple[int, int]], colour_count: int
) -> None:
    """Colours and hooks are interchangeable here. Breaking that symmetry keeps a parse if there is one."""
    colourings = product(range(colour_count), repeat=vertex_count)
    is_colourable = any(all(colours[u] != colours[v] for u, v in pairs) for colours in colourings)
    pattern, grammar = build_colouring_problem(vertex_count, pairs, colour_count)
    for config in SolverConfig(), SAT_ONLY:
        p = parse(pattern, grammar, config=config)
        assert (p is not None) == is_colourable
        if is_colourable:
            assert_is_parse(p, pattern, grammar)


@law("Parsing", over=generate_source_and_target, examples=60, bounds=BRUTE_FORCE_BOUNDS)
def the_sat_solver_alone_finds_every_map(source: Network, target: Network) -> None:
    """With no backtracking allowed, the verdict and the maps are still those of brute force."""
    expected = list_homomorphisms(source, target, MAX_SAT_MAP_COUNT)
    p = parse(source, target, config=SAT_ONLY)
    assert (p is not None) == bool(expected)
    if expected:
        assert_is_parse(p, source, target)
    if len(expected) < MAX_SAT_MAP_COUNT:
        actual = take_first(homomorphisms(source, target, config=SAT_ONLY), MAX_SAT_MAP_COUNT)
        assert Counter(map(tabulate_map, actual)) == Counter(expected)


def build_cycle(length: int) -> Network:
    """Return the directed cycle with ``length`` nodes and one label."""
    nodes = {node: [(node, "in"), (node, "out")] for node in range(length)}
    return Network(nodes, {node: ((node, "out"), ((node + 1) % length, "in"), "a") for node in nodes})


@law("Parsing", over=product([5, 6, 600, 601, 6000], [1, 2, 3, 7]))
def a_cycle_maps_to_the_cycles_that_divide_it(length: int, period: int) -> None:
    """A cycle of n nodes has m parses into one of m nodes if m divides n, and otherwise none.

    To go from one parse to the next, the parser has to undo a deduction at every node.
    """
    parses = take_first(homomorphisms(build_cycle(length), build_cycle(period)), period + 1)
    assert sorted(p.nodes[0] for p in parses) == ([] if length % period else list(range(period)))
    for p in parses:
        assert all(image == (p.nodes[0] + node) % period for node, image in list(p.nodes.items())[::7])


def generate_map_and_parse(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return a label-fixing map into a grammar, and a parse into the same grammar."""
    grammar = choose.grammar()
    return choose.into(grammar, fix_labels=True), choose.parse(grammar)


@law("Lifting", over=generate_map_and_parse, exhaustive=1, examples=60, bounds=BRUTE_FORCE_BOUNDS)
def the_lifts_are_the_parses_over_p(r: Homomorphism, p: Homomorphism) -> None:
    """Along any map, ``lifts`` yields exactly those parses q with q >> r == p, each once."""
    parses = list_homomorphisms(p.dom, r.dom, MAX_MAP_COUNT)
    suppose(len(parses) < MAX_MAP_COUNT)
    maps = dict(r.nodes), dict(r.hooks), dict(r.edges)
    base_table = tabulate_map(p)
    expected = [q for q in parses if tuple(tuple(map(m.get, row)) for m, row in zip(maps, q)) == base_table]
    assert Counter(map(tabulate_map, take_first(lifts(p, along=r), MAX_MAP_COUNT))) == Counter(expected)
    q = call_or_none(NoLift, lift, p, r)
    assert tabulate_map(q) in expected if q is not None else not expected
    suppose(expected and p.dom.nodes)


def generate_label_merging_map_and_parse(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return a map onto a grammar that sends two labels to each of its labels, and a parse."""
    grammar = choose.grammar()
    edges = {
        (name, copy): (*ends, (label, copy))
        for name, (*ends, label) in grammar.edges.items()
        for copy in (0, 1)
    }
    labels = {label: label[0] for _, _, label in edges.values()}
    nodes = {node: node for node in grammar.nodes}
    r = Homomorphism(
        Network(dict(grammar.nodes), edges), grammar, nodes, edges={e: e[0] for e in edges}, labels=labels
    )
    return r, choose.parse(grammar)


@law("Lifting", over=generate_label_merging_map_and_parse, examples=15, bounds=BRUTE_FORCE_BOUNDS)
def a_lift_is_a_function_on_labels(r: Homomorphism, p: Homomorphism) -> None:
    """Along a map that doubles the labels, a lift chooses a copy for each label, and not for each edge."""
    lifted = take_first(lifts(p, along=r), 20)
    assert all(validate_homomorphism(q) >> r == p for q in lifted)
    assert len(set(lifted)) == min(20, 2 ** len(p.dom.labels))
    suppose(p.dom.edge_count > len(p.dom.labels))
