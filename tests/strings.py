"""Sources of strings and trees with known probabilities, and Tomita's seven languages."""

from collections import Counter
from itertools import product

import networkx as nx
import numpy as np

from netcat import Automaton, Multiplicities, Network, from_networkx


def enumerate_words(alphabet, max_length):
    return ["".join(word) for length in range(max_length + 1) for word in product(alphabet, repeat=length)]


class ProbabilisticAutomaton:
    """A random probabilistic automaton. Each state emits half of the symbols, each to `fan_out` states."""

    def __init__(self, state_count, symbol_count, fan_out, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.stop_probabilities = rng.uniform(0.05, 0.2, state_count)
        self.transitions = np.zeros((symbol_count, state_count, state_count))
        for state in range(state_count):
            for symbol in rng.permutation(symbol_count)[: max(symbol_count // 2, 2)]:
                targets = rng.permutation(state_count)[:fan_out]
                self.transitions[symbol, state, targets] = rng.exponential() * rng.dirichlet([1] * fan_out)
        self.transitions *= ((1 - self.stop_probabilities) / self.transitions.sum(axis=(0, 2)))[:, None]

    def sample_strings(self, count):
        symbol_count, state_count, _ = self.transitions.shape
        rows = self.transitions.transpose(1, 0, 2).reshape(state_count, -1)
        # Each row sums to 1, so the choices of state s occupy the interval from s to s + 1.
        cumulative = np.column_stack([rows, self.stop_probabilities]).cumsum()
        strings = [[] for _ in range(count)]
        active_indices = np.arange(count)
        states = np.zeros(count, int)
        while len(active_indices):
            cells = cumulative.searchsorted(states + self.rng.random(len(active_indices)))
            symbols, states = np.divmod(cells % (symbol_count * state_count + 1), state_count)
            continues = symbols < symbol_count
            active_indices, states, symbols = active_indices[continues], states[continues], symbols[continues]
            for index, symbol in zip(active_indices.tolist(), symbols.tolist()):
                strings[index].append(symbol)
        return strings

    def build_multiplicities(self):
        """Return the same distribution as a stochastic grammar, with a node for each state."""
        stop = self.stop_probabilities
        state_transitions = self.transitions.sum(axis=0)
        # The expected visits to each state, excluding the initial visit to state 0.
        visit_counts = np.linalg.solve(np.eye(len(stop)) - state_transitions.T, state_transitions[0])
        nodes = {"empty": [], "start": ["start"], "end": ["end"]}
        nodes |= {state: [("in", state), ("out", state)] for state in range(len(stop))}
        edge_counts = Counter()
        for symbol, source, target in np.argwhere(self.transitions).tolist():
            visits_by_hook = {("out", source): visit_counts[source]} | ({"start": 1} if source == 0 else {})
            for hook, visit_count in visits_by_hook.items():
                flow = visit_count * self.transitions[symbol, source, target]
                edge_counts[hook, ("in", target), symbol] += flow * (1 - stop[target])
                edge_counts[hook, "end", symbol] += flow * stop[target]
        node_counts = [stop[0], 1 - stop[0], 1 - stop[0], *visit_counts * (1 - stop)]
        grammar = Network(nodes, dict(enumerate(edge_counts)))
        return Multiplicities(grammar, node_counts, list(edge_counts.values()))

    def compute_log_probability(self, word):
        backward = self.stop_probabilities
        for symbol in reversed(word):
            backward = self.transitions[symbol] @ backward
        return float(np.log(backward[0]))


def generate_expression_tree(rng):
    """Return a labelled tree. A sum's terms are products or atoms, and a product's are mostly atoms."""
    child_labels = {"sum": ["product", "x"], "product": ["sum", "y", "y", "y"]}
    graph = nx.DiGraph()
    queue = [(None, "sum")]
    for node, (parent, label) in enumerate(queue):
        graph.add_node(node, label=label)
        if parent is not None:
            graph.add_edge(parent, node)
        if label in child_labels:
            queue += [(node, rng.choice(child_labels[label])) for _ in range(2)]
    return from_networkx(graph)


def _parse_transition_table(rows, final_states):
    """Build an automaton whose row p gives the successors of state p on 0 and on 1. A dash is none."""
    transitions = [
        (source, symbol, int(target))
        for source, row in enumerate(rows.split())
        for symbol, target in zip("01", row)
        if target != "-"
    ]
    return Automaton(transitions, [0], final_states)


TOMITA = {
    1: _parse_transition_table("-0", [0]),  # 1*
    2: _parse_transition_table("-1 0-", [0]),  # (10)*
    3: _parse_transition_table("01 20 3- 23", [0, 1, 3]),  # no odd run of 0s after an odd run of 1s
    4: _parse_transition_table("10 20 -0", [0, 1, 2]),  # no 000
    5: _parse_transition_table("12 03 30 21", [0]),  # an even number of each symbol
    6: _parse_transition_table("12 20 01", [0]),  # the two counts are congruent modulo 3
    7: _parse_transition_table("01 21 23 -3", [0, 1, 2, 3]),  # 0*1*0*1*
}


def sample_random_walks(automaton, count, rng, stop_probability=0.15):
    """Return the words of random walks in a deterministic automaton, which may stop at each final state."""
    successors = {}
    for source, symbol, target in sorted(automaton.transitions):
        successors.setdefault(source, []).append((symbol, target))
    words = []
    for _ in range(count):
        state, word = 0, ""
        while state not in automaton.final or rng.random() > stop_probability:
            symbol, state = rng.choice(successors[state])
            word += symbol
        words.append(word)
    return words


def sample_uniform_strings(automaton, count, rng, max_length=15):
    """Return accepted words, choosing first a possible length and then a word of that length, uniformly."""
    transitions = sorted(automaton.transitions)
    suffix_counts = [Counter(automaton.final)]  # by length, the number of words accepted from each state
    for _ in range(max_length):
        counts = Counter()
        for source, _, target in transitions:
            counts[source] += suffix_counts[-1][target]
        suffix_counts.append(counts)
    length_weights = [int(counts[0] > 0) for counts in suffix_counts]
    words = []
    for length in rng.choices(range(max_length + 1), length_weights, k=count):
        state, word = 0, ""
        for counts in reversed(suffix_counts[:length]):
            weights = [counts[target] * (source == state) for source, _, target in transitions]
            [(_, symbol, state)] = rng.choices(transitions, weights)
            word += symbol
        words.append(word)
    return words
