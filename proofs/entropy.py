"""Section 6.1. For strings and rooted trees, -Obj is the entropy of the grammar's distribution.

Grow a tree from a root, giving each open hook of a node n an edge e with probability n_e / n_n. A parsed tree
then has the probability w = Π n_e / Π n_n^(k - 1). Its logarithm is linear in the counts of the nodes and
edges, so its mean is Obj under every distribution with those mean counts. So w has entropy -Obj, and by
Proposition 8 no other such distribution has more.
"""

from collections.abc import Iterator
from itertools import islice, product
from math import exp, fsum, prod
from math import log as ln
from typing import Any

import numpy as np
from sympy import Symbol, binomial, combsimp, log

from netcat import (
    Multiplicities,
    Network,
    detect_anomalies,
    grow,
    is_ambiguous,
    obj,
    score,
    scores,
    surprises,
)
from netcat.laws import Choices, is_close, is_identically_zero, law, suppose
from netcat.stochastic import symbolic

from ._definitions import is_accepted, list_homomorphisms, list_isomorphisms

type ParsedTree = tuple[
    Any, tuple[tuple[Any, ParsedTree], ...]
]  # a node, and each child hook's edge and subtree

MAX_TREE_COUNT = 400


def compute_geometric_entropy(mean: Symbol) -> Any:
    """Return the entropy of the geometric distribution on 0, 1, 2 and so on, the greatest for its mean."""
    return (mean + 1) * log(mean + 1) - mean * log(mean)


@law("Entropy", symbolic=True)
def minus_obj_is_the_entropy_of_a_string_loop() -> None:
    """For the strings ac*z, with any mean number of c's, -Obj is the maximum entropy."""
    edges = {"a": (1, 2, "a"), "c": (3, 2, "c"), "z": (3, 4, "z")}
    grammar = Network({"s": [1], "n": [2, 3], "t": [4]}, edges)
    mean = Symbol("mean", positive=True)
    weights = symbolic.Symbols(grammar, {"s": 1, "n": mean + 1, "t": 1}, {"a": 1, "c": mean, "z": 1})
    assert is_identically_zero(symbolic.obj(weights) + compute_geometric_entropy(mean))


def build_rooted_weights(
    child_counts: list[int], transitions: dict[tuple[int, int, int, str], float]
) -> Multiplicities:
    """Return the mean counts of a branching process that starts at node 0 and stops with probability 1.

    Args:
        child_counts: The number of child hooks of each node.
        transitions: The probability of each (node, child hook, child node, label).
    """
    nodes = {
        node: [*([(node, "parent")] if node else []), *((node, rank) for rank in range(child_count))]
        for node, child_count in enumerate(child_counts)
    }
    edges = {key: (key[:2], (key[2], "parent"), key[3]) for key in transitions}
    # The mean counts solve n = root + offspring(n).
    offspring = np.zeros((len(nodes), len(nodes)))
    for (node, _, child, _), probability in transitions.items():
        offspring[child, node] += probability
    identity = np.eye(len(nodes))
    node_means = np.linalg.solve(identity - offspring, identity[0])
    edge_means = {key: node_means[key[0]] * probability for key, probability in transitions.items()}
    return Multiplicities(Network(nodes, edges), node_means, edge_means)


def choose_rooted_weights(choose: Choices, max_children: int, is_recursive: bool) -> Multiplicities:
    """Return a distribution on rooted trees. The last node is a leaf, and is most hooks' likeliest child."""
    inner_count = 1 + choose.below(min(choose.size, 4))
    child_counts = [1 + choose.below(max_children) for _ in range(inner_count)] + [0]
    transitions: dict[tuple[int, int, int, str], float] = {}
    for node in range(inner_count):
        for rank in range(child_counts[node]):
            candidates = range(1 if is_recursive else node + 1, inner_count + 1)
            options = [(choose.one_of(candidates), choose.one_of("abc")) for _ in range(choose.below(3))]
            odds = {option: 1 + choose.below(3) for option in [*options, *([(node + 1, "a")] * (not rank))]}
            # With these odds a node has under one inner child on average, so growth stops.
            odds[inner_count, "z"] = max_children * sum(odds.values()) + 1
            total = sum(odds.values())
            transitions |= {(node, rank, *option): value / total for option, value in odds.items()}
    return build_rooted_weights(child_counts, transitions)


def list_child_edges(grammar: Network, node: Any) -> list[list[Any]]:
    """Return, for each child hook of ``node``, the edges that leave it."""
    edge_lists = [
        [name for name, edge in grammar.edges.items() if edge[0] == hook] for hook in grammar.nodes[node]
    ]
    return [edges for edges in edge_lists if edges]


def enumerate_trees(weights: Multiplicities, node: Any) -> Iterator[tuple[ParsedTree, float]]:
    """Yield each parsed tree that grows from ``node`` in a grammar with no recursion, and its probability."""
    grammar = weights.network
    options_by_hook = [
        [
            ((edge, subtree), weights.edges[edge] / weights.nodes[node] * probability)
            for edge in edges
            for subtree, probability in islice(
                enumerate_trees(weights, grammar.hooks[grammar.edges[edge][1]]), MAX_TREE_COUNT
            )
        ]
        for edges in list_child_edges(grammar, node)
    ]
    for options in product(*options_by_hook):
        yield (node, tuple(child for child, _ in options)), prod(probability for _, probability in options)


@law("Entropy", over=lambda choose: choose_rooted_weights(choose, 3, is_recursive=False), examples=40)
def minus_obj_is_the_entropy_of_rooted_trees(weights: Multiplicities) -> None:
    """For a finite language of rooted trees, -Obj is -Σ w ln w over all of its parsed trees."""
    probabilities = [probability for _, probability in islice(enumerate_trees(weights, 0), MAX_TREE_COUNT)]
    suppose(1 < len(probabilities) < MAX_TREE_COUNT)
    assert is_close(fsum(probabilities), 1)
    assert is_close(-obj(weights), -fsum(w * ln(w) for w in probabilities))


@law(
    "Entropy",
    over=lambda choose: choose_rooted_weights(choose, choose.one_of([1, 3]), is_recursive=True),
    examples=40,
)
def minus_obj_is_the_entropy_of_recursive_strings_and_trees(weights: Multiplicities) -> None:
    """With recursion too, -Obj is the entropy, which solves H(n) = Σ p (H(child) - ln p) over edges."""
    grammar = weights.network
    transitions = [
        (
            grammar.hooks[first],
            grammar.hooks[second],
            weights.edges[edge] / weights.nodes[grammar.hooks[first]],
        )
        for edge, (first, second, _) in grammar.edges.items()
    ]
    entropies = dict.fromkeys(grammar.nodes, 0.0)
    change = 1.0
    while change > 1e-12:  # After i rounds, each value is the entropy of the first i generations.
        previous = entropies
        entropies = dict.fromkeys(grammar.nodes, 0.0)
        for node, child, probability in transitions:
            entropies[node] += probability * (previous[child] - ln(probability))
        change = max(entropies[node] - previous[node] for node in entropies)
    assert is_close(-obj(weights), entropies[0])
    suppose(any(child <= node for node, child, _ in transitions))


def generate_weights_and_seed(choose: Choices) -> tuple[Multiplicities, int]:
    """Return a distribution on strings or rooted trees, and a seed for ``grow``."""
    return choose_rooted_weights(choose, choose.one_of([1, 2, 3]), is_recursive=True), choose.below(100)


@law("Probabilities", over=generate_weights_and_seed, examples=20)
def a_score_sums_the_weights_of_the_parses(weights: Multiplicities, seed: int) -> None:
    """A tree that ``grow`` yields is accepted, and its score is ln Σ w over its distinct parsed trees."""
    grammar = weights.network
    patterns = list(islice(grow(weights, seed), 4))
    for pattern, batch_score in zip(patterns, scores(patterns, weights)):
        assert pattern.is_pattern and is_accepted(pattern, grammar)
        total = fsum(
            prod(weights.edges[edge] for edge in edges)
            / prod(weights.nodes[node] ** (len(grammar.nodes[node]) - 1) for node in nodes)
            for nodes, _, edges in list_homomorphisms(pattern, grammar)
        )
        # Parses that differ by a symmetry of the pattern are the same parsed tree.
        symmetry_count = len(list_isomorphisms(pattern, pattern))
        assert is_close(exp(score(pattern, weights)) * symmetry_count / total, 1)
        assert is_close(batch_score, score(pattern, weights))
        assert is_close(fsum(surprises(pattern, weights).values()), -batch_score)
        greatest = max(surprises(pattern, weights).values())
        assert not detect_anomalies([pattern], weights, greatest + 0.01)[0]
        assert greatest < 0.01 or detect_anomalies([pattern], weights, greatest - 0.01)[0]


@law("Entropy, counterexample")
def minus_obj_exceeds_the_entropy_of_unrooted_trees() -> None:
    """These trees, with a mean of 10 inner nodes, have entropy at most 10 ln 4, which is less than -Obj.

    There are 6 Catalan(m) / (m + 2) with m inner nodes, and the weights 4^-m sum to 1 over them all.
    """
    nodes = {"u": ["ua", "ub", "uc"], "v": ["va", "vb", "vc"], "s": ["s"], "t": ["t"]}
    edges = [(*ends, x) for x in "abc" for ends in ((f"u{x}", f"v{x}"), (f"u{x}", "t"), ("s", f"v{x}"))]
    grammar = Network(nodes, dict(enumerate(edges)))
    assert grammar.is_simple and not is_ambiguous(grammar)
    assert -obj(Multiplicities(grammar, [5, 5, 6, 6], [3, 2, 2] * 3)) > 10 * ln(4)

    m = Symbol("m", positive=True, integer=True)
    tail_weight = 4 * binomial(2 * m, m) / (m + 1) / 4**m  # of the trees with m or more inner nodes
    tree_count = 6 * binomial(2 * m, m) / (m + 1) / (m + 2)
    assert combsimp((tail_weight - tail_weight.subs(m, m + 1)) / (tree_count / 4**m)) == 1
    assert tail_weight.subs(m, 1) == 1  # The tail tends to 0, as binomial(2m, m) is at most 4^m.
