"""Strings, automata and graphs as networks: each encoding against the meaning of what it encodes."""

from itertools import islice, product
from typing import Any

import networkx as nx

from netcat import (
    Automaton,
    Network,
    PatternKind,
    detect_grammar_kind,
    detect_pattern_kind,
    from_automaton,
    from_networkx,
    initial_grammar,
    is_empty,
    sample_graphs,
    string_pattern,
    string_symbols,
    to_automaton,
    to_networkx,
)
from netcat.laws import Bounds, Choices, law, suppose

from ._cases import list_words
from ._definitions import find_components, is_accepted, is_homomorphism, list_node_pairs

type Transition = tuple[int, str, int]

WORDS = list_words(4)


def generate_string_and_shuffled_pattern(choose: Choices) -> tuple[list[str], Network]:
    """Return a string, and its pattern under other names and in another order."""
    symbols = [choose.one_of("abc") for _ in range(choose.below(2 * choose.size))]
    return symbols, choose.copy(string_pattern(symbols)).dom


@law("Strings", over=generate_string_and_shuffled_pattern, examples=30)
def a_string_is_a_path(symbols: list[str], pattern: Network) -> None:
    """Its pattern is a directed path whose labels spell it, from which the symbols can be read back."""
    successors = dict(list_node_pairs(pattern))
    labels = {pattern.hooks[first]: label for first, _, label in pattern.edges.values()}
    [node] = set(pattern.nodes) - set(successors.values())
    for symbol in symbols:
        assert labels[node] == symbol
        node = successors[node]
    assert pattern.is_pattern and pattern.node_count == len(symbols) + 1
    assert list(string_symbols(pattern)) == symbols
    assert not symbols or detect_pattern_kind([pattern]) == detect_grammar_kind(pattern) == PatternKind.STRING


def generate_automaton(choose: Choices) -> tuple[list[Transition], list[int], list[int]]:
    """Return the transitions, initial states and final states of an automaton, deterministic or not."""
    states = range(1 + choose.below(min(choose.size, 4)))
    transitions = [transition for transition in product(states, "ab", states) if choose.below(3) == 2]
    return transitions, choose.few_of(states, 1), choose.few_of(states, 1)


@law("Automata", over=generate_automaton, examples=15)
def conversions_of_an_automaton_keep_its_language(
    transitions: list[Transition], initial: list[int], final: list[int]
) -> None:
    """Its grammar, that grammar's automaton, and its minimal form accept the strings that have a run."""
    automaton = Automaton(transitions, initial, final)
    grammar = from_automaton(automaton)
    equivalents = automaton, automaton.deterministic(), automaton.minimal(), to_automaton(grammar)
    results = set()
    for word in WORDS:
        states = set(initial)
        for symbol in word:
            states = {target for source, label, target in transitions if source in states and label == symbol}
        expected = not states.isdisjoint(final)
        assert is_accepted(string_pattern(word), grammar) == expected, f"the grammar is wrong on {word}"
        assert all(equivalent.accepts(word) == expected for equivalent in equivalents), f"wrong on {word}"
        results.add(expected)
    suppose(len(results) == 2)


def generate_graph(choose: Choices) -> tuple[bool, dict[int, str], dict[tuple[int, int], str]]:
    """Return whether a graph is directed, the label of each vertex, and the label of each edge."""
    vertices = {vertex: choose.one_of("xy") for vertex in range(1 + choose.below(choose.size))}
    edges = {pair: choose.one_of("ab") for pair in choose.few_of(product(vertices, vertices))}
    return bool(choose.below(2)), vertices, edges


@law("Graphs", over=generate_graph, examples=30)
def a_graph_is_recovered_from_its_pattern(
    is_directed: bool, vertices: dict[int, str], edges: dict[tuple[int, int], str]
) -> None:
    """``to_networkx`` is the inverse of ``from_networkx``, with the labels of vertices and edges."""
    graph: Any = nx.DiGraph() if is_directed else nx.Graph()
    graph.add_nodes_from((vertex, {"label": label}) for vertex, label in vertices.items())
    graph.add_edges_from((*pair, {"label": label}) for pair, label in edges.items())
    pattern = from_networkx(graph)
    assert pattern.is_pattern
    suppose(edges)
    decoded = to_networkx(pattern)
    assert decoded.is_directed() == is_directed
    assert nx.utils.graphs_equal(decoded, graph)


@law(
    "Initial grammar",
    over=lambda choose: choose.pattern(),
    exhaustive=2,
    examples=30,
    bounds=Bounds(max_hooks=4),
)
def the_initial_grammar_joins_every_two_hooks(pattern: Network) -> None:
    """It has one node for each number of hooks, and each label from each hook to each other hook."""
    hook_counts = [len(hooks) for hooks in pattern.nodes.values()]
    suppose(sum(set(hook_counts)) > 1)
    grammar = initial_grammar(hook_counts, pattern.labels)
    assert sorted(map(len, grammar.nodes.values())) == sorted(set(hook_counts))
    expected = {edge for edge in product(grammar.hooks, grammar.hooks, pattern.labels) if edge[0] != edge[1]}
    assert set(grammar.edges.values()) == expected and grammar.edge_count == len(expected)


@law("Sampling", over=lambda choose: (choose.grammar(nonempty=True), choose.below(100)), examples=15)
def a_sampled_graph_is_a_connected_member(grammar: Network, seed: int) -> None:
    """Whatever ``sample_graphs`` yields is a parse of a connected pattern."""
    suppose(not is_empty(grammar))
    for p in islice(sample_graphs(grammar, seed), 2):
        assert p.dom.is_pattern and len(find_components(p.dom)) == 1
        assert is_homomorphism(p.dom, grammar, p.nodes, p.hooks, p.edges)
