"""Networks, maps and multiplicities as values: equality, copies and names, however they were built."""

import pickle
from itertools import combinations
from typing import Any

from netcat import (
    Homomorphism,
    Multiplicities,
    Network,
    Portion,
    Refinement,
    UnknownName,
    coproduct,
    identity,
    multiplicities,
    pieces,
    prune,
    pullback,
    read_grammar_text,
    select_edges,
    split,
    split_node,
)
from netcat.laws import Bounds, Choices, call_or_none, law, suppose, validate_homomorphism

from ._definitions import ELEMENT_TYPES, tabulate_map

BOUNDS = Bounds(max_nodes=4, max_hooks=3, max_pattern_nodes=6)
MAX_PRINTED_SIZE = 100  # A network with more nodes and edges prints as a summary.


def list_elements(value: Network | Homomorphism) -> Any:
    """Return ``value`` as nested lists of names."""
    if isinstance(value, Homomorphism):
        return list_elements(value.dom), list_elements(value.cod), tabulate_map(value)
    return list(value.nodes.items()), list(value.edges.items())


def generate_derived_maps(choose: Choices) -> list[Homomorphism]:
    """Return maps that constructions derive from one grammar. Many differ only in their names."""
    grammar = choose.grammar()
    union = coproduct(grammar, grammar)
    maps = [identity(grammar), identity(grammar.renamed()), union.left, union.right, *pieces(union.apex)[:4]]
    for side in 0, 1:
        maps.append(prune(union.apex, nodes=[(side, node) for node in grammar.nodes]))
    for _ in range(2):
        r = choose.refinement(grammar) if not grammar.is_pattern else choose.pruning(grammar)
        maps += [r, pullback(r, identity(grammar)).right, pullback(identity(grammar), r).left]
    return maps


@law("Values", over=generate_derived_maps, examples=25, bounds=BOUNDS)
def derived_values_are_equal_iff_their_elements_are(maps: list[Homomorphism]) -> None:
    """That holds whichever constructions named them. Equal values and their copies have equal hashes."""
    copies = pickle.loads(pickle.dumps(maps))  # Their names have not been listed yet.
    for values in copies, [f.dom for f in copies]:
        verdicts = [(left == right, hash(left) == hash(right)) for left, right in combinations(values, 2)]
        listings = combinations(map(list_elements, values), 2)
        for (are_equal, have_equal_hashes), (left, right) in zip(verdicts, listings):
            assert are_equal == (left == right) and are_equal <= have_equal_hashes
    for f, copy in zip(maps, copies):
        rebuilt = Network(dict(f.dom.nodes), dict(f.dom.edges))
        assert (copy, hash(copy)) == (f, hash(f)) and (rebuilt, hash(rebuilt)) == (f.dom, hash(f.dom))
        assert f != f.dom and f.dom != list_elements(f.dom)
        for part, names in zip(ELEMENT_TYPES, copy.dom.element_names):
            assert [names[index] for index in range(len(names))] == list(getattr(rebuilt, part))
            assert all(name in getattr(f, part) for name in names) and "absent" not in getattr(f, part)


def generate_map_and_portion(choose: Choices) -> tuple[Homomorphism, Portion]:
    """Return a map into a grammar, and a portion of the grammar."""
    grammar = choose.grammar()
    return choose.into(grammar), choose.portion(grammar, choose.one_of([None, 3]))


@law("Values", over=generate_map_and_portion, examples=20, bounds=BOUNDS)
def a_small_value_prints_as_python_that_rebuilds_it(f: Homomorphism, portion: Portion) -> None:
    """Counterexamples rely on that. A network also prints in the notation, and a pickle restores a value."""
    suppose(all(0 < end.node_count + end.edge_count <= MAX_PRINTED_SIZE for end in (f.dom, f.cod)))
    weights = multiplicities(f)
    constructors = {cls.__name__: cls for cls in (Network, Homomorphism, Multiplicities, Portion)}
    for value in f.dom, f, weights, portion:
        for copy in eval(repr(value), constructors), pickle.loads(pickle.dumps(value)):
            assert (copy, hash(copy)) == (value, hash(value))
    assert weights != f
    assert read_grammar_text(str(f.cod)) == f.cod


@law("Values", over=lambda choose: choose.into(choose.grammar()), examples=20, bounds=BOUNDS)
def a_map_applies_to_a_name_with_one_image(f: Homomorphism) -> None:
    """Here a node, a hook and an edge can share a name. A refinement composes as its arrow does."""
    f = Homomorphism.from_arrays(f.dom.renamed(), f.cod.renamed(), *f.maps, f.labels)
    for name in range(-1, max(f.dom.element_counts) + 1):
        images = [getattr(f, part)[name] for part in ELEMENT_TYPES if name in getattr(f, part)]
        assert call_or_none(UnknownName, f, name) == (images[0] if len(set(images)) == 1 else None)
    before, after = Refinement(f.dom), Refinement(f.cod)
    assert f >> after == after << f == f << before == f


def generate_edge_groups(choose: Choices) -> tuple[Network, Any, list[list[Any]]]:
    """Return a grammar, a hook, and disjoint groups of its edges, which may be empty or leave none over."""
    grammar = choose.grammar()
    if choose.below(2):  # The hooks get names as in the notation.
        hooks = [
            node if len(grammar.nodes[node]) == 1 else f"{node}.{index}"
            for index, node in enumerate(grammar.hooks.values())
        ]
        grammar = grammar.renamed(grammar.nodes, hooks, grammar.edges)
    hook = choose.one_of(grammar.hooks)
    group_count = 1 + choose.below(2)
    indices = {
        edge: choose.below(group_count + 1) for edge, (*ends, _) in grammar.edges.items() if hook in ends
    }
    return (
        grammar,
        hook,
        [[edge for edge in indices if indices[edge] == index] for index in range(group_count)],
    )


@law("Values", over=generate_edge_groups, examples=30, bounds=BOUNDS)
def names_of_copies_change_nothing_else(grammar: Network, hook: Any, groups: list[list[Any]]) -> None:
    """A copy is named by its colour, a template or a list. A selector stands for its edges at the hook."""
    node, r = grammar.hooks[hook], split_node(grammar, hook, *groups)
    edges = [edge for edge, (*ends, _) in grammar.edges.items() if hook in ends]
    colours = {
        (edge, hook): next((i for i, group in enumerate(groups) if edge in group), len(groups))
        for edge in edges
    }
    portion = Portion({node: hook}, colours)
    assert r == split(grammar, portion)
    names = [f"{node}/{colour}" for colour in range(len(groups) + 1)]
    named = validate_homomorphism(split_node(grammar, hook, *groups, names=names))
    assert named == split(grammar, portion, name_format="{node}/{colour}") and tabulate_map(
        named
    ) == tabulate_map(r)
    for (old, old_hooks), (new, new_hooks) in zip(r.dom.nodes.items(), named.dom.nodes.items()):
        if r.nodes[old] == node:
            expected = [
                new if h == node else f"{new}.{str(h).removeprefix(f'{node}.')}" for h in grammar.nodes[node]
            ]
            assert (new, list(new_hooks)) == (names[old[1]], expected)
        else:
            assert (new, new_hooks) == (old, old_hooks)
    label = grammar.edges[edges[0]][2]
    selected = [edge for edge in edges if grammar.edges[edge][2] == label]
    assert split_node(grammar, hook, select_edges(label=label)) == split_node(grammar, hook, selected)
    suppose(len(set(colours.values())) > 1)


CLASHING_NAMES = [
    ({("t", 0): [3]}, {"c": (1, 3, "c")}),
    ({"u": [(2, 1)]}, {"c": (1, (2, 1), "c")}),
    ({"u": [3]}, {("a", None, 0): (1, 3, "c")}),
]


@law("Values", over=CLASHING_NAMES)
def a_copy_never_takes_a_name_in_use(nodes: dict[Any, Any], edges: dict[Any, Any]) -> None:
    """A split has the same structure if the grammar already has the name that a copy would get."""
    grammar = Network({"s": [1], "t": [2], **nodes}, {"a": (1, 2, "a"), "b": (1, 2, "b"), **edges})
    r = validate_homomorphism(split_node(grammar, 2, ["a"]))
    assert r.dom.renamed() == split_node(grammar.renamed(), 1, [0]).dom.renamed()


@law(
    "Values",
    over=[["b", "a"], [2, 10, 1.5], ["a", 1, ("a", 2), ("a", 10), None, frozenset("ab"), frozenset("a")]],
)
def labels_are_sorted_whatever_their_order_of_use(labels: list[Any]) -> None:
    """Labels of one type have their natural order, and those of mixed types a fixed one."""
    forwards, backwards = (
        Network({"n": [0]}, {label: (0, 0, label) for label in order}).labels
        for order in (labels, labels[::-1])
    )
    assert forwards == backwards and set(forwards) == set(labels)
    for types in str, int | float, tuple:
        assert [x for x in forwards if isinstance(x, types)] == sorted(
            x for x in labels if isinstance(x, types)
        )
