"""The text notation, selectors and files: each gives back exactly the value that it describes."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from netcat import (
    History,
    Multiplicities,
    NetcatError,
    Network,
    NotationError,
    PatternKind,
    Refinement,
    format_grammar,
    load,
    load_history,
    load_homomorphism,
    load_multiplicities,
    load_pattern_kind,
    load_refinement,
    prune,
    read_grammar_text,
    save,
    select_edges,
)
from netcat.laws import Bounds, Choices, call_or_none, law, suppose

from ._cases import choose_history, choose_refinement
from ._definitions import remove_bare_hooks

BOUNDS = Bounds(max_nodes=5, max_hooks=4, max_pattern_nodes=12)
AWKWARD_TEXTS = "n", "n.in", "1", "", "a b", 'say "x"', '"', "#", "->", "é\n", "e\u0301", "?x", "None"
AWKWARD_NAMES = *AWKWARD_TEXTS, 1, -2, 0.5, None, (), ("n", 0), ((1,), None), ("None", "1a", "a b", False)


def choose_named_network(choose: Choices) -> Network:
    """Return a grammar in which a few names and labels need quotes, or are not strings."""
    grammar = choose.grammar()

    def choose_names(names: Any) -> dict[Any, Any]:
        unused = [name for name in AWKWARD_NAMES if name not in names]
        return {name: name for name in names} | {
            name: choose.pop_item(unused) for name in choose.few_of(names)[:8]
        }

    nodes, hooks, edges, labels = map(
        choose_names, (grammar.nodes, grammar.hooks, grammar.edges, grammar.labels)
    )
    return Network(
        {nodes[node]: [hooks[hook] for hook in node_hooks] for node, node_hooks in grammar.nodes.items()},
        {edges[edge]: (hooks[a], hooks[b], labels[label]) for edge, (a, b, label) in grammar.edges.items()},
    )


@law("Notation", over=choose_named_network, exhaustive=0, examples=60, bounds=BOUNDS)
def the_notation_restores_every_network(network: Network) -> None:
    """Reading what ``format_grammar`` writes gives the same names, labels and order."""
    restored = read_grammar_text(format_grammar(network))
    assert repr(restored) == repr(network) and restored == network


def generate_statements(choose: Choices) -> tuple[list[tuple[str, str, list[str]]], str]:
    """Return the two hooks and the labels of some statements, and their separator."""
    hooks = [f"{node}.{hook}" for node in "mnp" for hook in ("in", "out", "up")]
    statements = [
        (choose.one_of(hooks), choose.one_of(hooks), choose.few_of("abc", 1))
        for _ in range(1 + choose.below(5))
    ]
    return statements, choose.one_of(["; ", "\n", "  # a comment; with -a-> syntax\n"])


@law("Notation", over=generate_statements, examples=40)
def a_statement_has_an_edge_for_each_label(
    statements: list[tuple[str, str, list[str]]], separator: str
) -> None:
    """Edges are numbered from 0 as they are written, and the hook m.in is on the node m."""
    network = read_grammar_text(
        separator.join(f"{a} -{','.join(labels)}-> {b}" for a, b, labels in statements)
    )
    edges = [(a, b, label) for a, b, labels in statements for label in labels]
    assert list(network.edges.items()) == list(enumerate(edges))
    assert network.hooks == {hook: hook.partition(".")[0] for edge in edges for hook in edge[:2]}


TEXTS = [
    ("", {}, {}),
    ("s -1,a-b-> t", {"s": ["s"], "t": ["t"]}, {0: ("s", "t", "1"), 1: ("s", "t", "a-b")}),
    ("x: m@1 -(1)-> m@h\nm@h -a-> m@1", {"m": [1, "h"]}, {"x": (1, "h", 1), 1: ("h", 1, "a")}),
    (
        "m[out, @2]\n0[]\nm@2 -{1, a}-> m.out",
        {"m": ["m.out", 2], 0: []},
        {0: (2, "m.out", frozenset([1, "a"]))},
    ),
    (
        '"a b"."c d" -"-"-> (True, 1.5)',
        {"a b": ["a b.c d"], (True, 1.5): [(True, 1.5)]},
        {0: ("a b.c d", (True, 1.5), "-")},
    ),
]


@law("Notation", over=TEXTS)
def each_form_has_its_meaning_and_is_written_when_it_applies(text: str, nodes: Any, edges: Any) -> None:
    """A bare node, a named edge, a declaration and a literal are read, and written in their shortest form."""
    network = Network(nodes, edges)
    assert repr(read_grammar_text(text)) == repr(network)
    assert format_grammar(network) == text


INVALID_TEXTS = [
    ("s -a-> t\ns -a->", 2, 7),
    ("s -a-> t;\n\n  s => t", 3, 5),
    ("s -a-> m; m -a-> t", 1, 11),
    ("m.in -a-> t; s -a-> m", 1, 21),
    ("x: s -a,b-> t", 1, 1),
    ("1: s -a-> t\n s -b-> t", 2, 2),
    ("m[in]; m[in]", 1, 8),
    ("m[in, in]", 1, 1),
    ("s -a-> m.in\nm[in, out]", 2, 1),
    ("m[in]; s -a-> m.out", 1, 15),
    ("m@h -a-> n@h", 1, 10),
    ("s -a-> ?x", 1, 1),
    ("s -?l-> t", 1, 1),
    ("s -a-> t * -1", 1, 12),
    ("s -a-> t * 1e999", 1, 12),
    ("(" * 101 + "1" + ",)" * 101 + "[]", 1, 1),
]


@law("Notation", over=INVALID_TEXTS)
def a_text_that_describes_no_network_is_located(text: str, line: int, column: int) -> None:
    """Bad syntax, contradictory statements, bare hooks and variables raise, with the line and the column."""
    try:
        read_grammar_text(text)
    except NotationError as error:
        assert (error.line, error.column) == (line, column)
    else:
        raise AssertionError("the text was read")


@law(
    "Notation",
    over=[
        ("m.x -a-> m.y * 2; m.x -b-> m.x * 0.5; t[] * 7", [3, 7]),
        ("s -a-> t * 0; t[@t] * 1", [0, 1]),
        ("s -a-> t * 1; s -b-> t", None),
        ("s -a-> t * 1; u[]", None),
    ],
)
def a_node_has_the_multiplicity_of_its_first_hook(text: str, expected: list[float] | None) -> None:
    """That is the default. Once any element has a multiplicity, each edge and hookless node needs one."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "typed.grammar")
        path.write_text(text, encoding="utf-8")
        weights = call_or_none(NetcatError, load_multiplicities, path)
    assert (weights and list(weights.nodes.values())) == expected


def generate_criteria(choose: Choices) -> tuple[Network, dict[str, list[Any]]]:
    """Return a grammar, and the alternatives for one or two criteria of ``select_edges``."""
    grammar = choose.grammar()
    nodes = list(grammar.nodes)
    values = {"label": grammar.labels, "hook": grammar.hooks, "node": nodes, "source": nodes, "target": nodes}
    return grammar, {key: choose.few_of(values[key], 1) for key in choose.few_of(values, 1)[:2]}


@law("Selectors", over=generate_criteria, examples=60, bounds=BOUNDS)
def a_selector_stands_for_the_edges_that_meet_it(grammar: Network, criteria: dict[str, list[Any]]) -> None:
    """An edge must meet every criterion, and meets one by having any of its values."""
    expected = []
    for edge, (first, second, label) in grammar.edges.items():
        source, target = grammar.hooks[first], grammar.hooks[second]
        values = {"label": {label}, "hook": {first, second}, "node": {source, target}}
        values |= {"source": {source}, "target": {target}}
        if all(values[key].intersection(alternatives) for key, alternatives in criteria.items()):
            expected.append(edge)
    arguments = {key: values[0] if len(values) == 1 else values for key, values in criteria.items()}
    assert grammar.find_edges(**arguments) == expected
    pruned = prune(grammar, edges=select_edges(**arguments)).dom
    kept_edges = {name: edge for name, edge in grammar.edges.items() if name not in expected}
    assert (pruned.nodes, pruned.edges) == remove_bare_hooks(grammar.nodes, kept_edges)
    suppose(0 < len(expected) < grammar.edge_count)


def generate_weighted_grammar(choose: Choices) -> tuple[Multiplicities, PatternKind, str]:
    """Return multiplicities on a grammar with awkward names, a kind, and the suffix of a file."""
    grammar = choose_named_network(choose)
    nodes, edges = (
        [choose.one_of([1, 0, 1 / 3, 1e-20, 250]) for _ in names] for names in (grammar.nodes, grammar.edges)
    )
    return (
        Multiplicities(grammar, nodes, edges),
        choose.one_of(PatternKind),
        choose.one_of([".json", ".grammar"]),
    )


@law("Files", over=generate_weighted_grammar, examples=20, bounds=BOUNDS)
def a_file_restores_a_grammar(weights: Multiplicities, kind: PatternKind, suffix: str) -> None:
    """In either format, the grammar, its multiplicities and its kind are loaded as they were saved."""
    suppose(weights.network.edges)
    with TemporaryDirectory() as directory:
        path = Path(directory, f"saved{suffix}")
        save(weights, path, kind=kind)
        assert (load(path), load_multiplicities(path), load_pattern_kind(path)) == (
            weights.network,
            weights,
            kind,
        )


def generate_chains(choose: Choices) -> tuple[Refinement, History]:
    """Return a refinement and a history of one grammar."""
    grammar = choose.grammar()
    return choose_refinement(choose, grammar), choose_history(choose, grammar)


@law("Files", over=generate_chains, examples=15, bounds=BOUNDS)
def a_file_restores_arrows_and_their_operations(refinement: Refinement, history: History) -> None:
    """A homomorphism, a refinement and a history are loaded as they were saved, and can still be replayed."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "saved.json")
        save(refinement.arrow, path)
        assert load_homomorphism(path) == refinement.arrow
        save(refinement, path)
        loaded = load_refinement(path)
        assert (loaded.steps, load(path)) == (refinement.steps, refinement.grammar)
        assert loaded.replay(refinement.base).steps == refinement.steps
        save(history, path)
        assert [(step.kind, step.arrow) for step in load_history(path)] == [
            (step.kind, step.arrow) for step in history
        ]
