"""Grammars and Hypothesis strategies shared by the tests of languages and refinements."""

from collections import Counter
from functools import cache
from itertools import compress

import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Network, Portion, Refinement, accepts, canonical_form, pieces
from netcat.strategies import small_networks
from tests.algebra.cases import generate_sparse_network

# The strings over a and b with at least two symbols.
WORDS = Network(
    {"s": ["s1"], "n": ["n1", "n2"], "t": ["t1"]},
    {
        f"{position}{label}": (*ends, label)
        for position, ends in {"first": ("s1", "n1"), "next": ("n2", "n1"), "last": ("n2", "t1")}.items()
        for label in "ab"
    },
)
SMALL_EDGE_COUNT = 3
RANDOMS = st.randoms(use_true_random=True)  # seeded by Hypothesis, and uniform, unlike its own choices


def count_outcomes(check, *strategies, example_count):
    """Run `check` on drawn examples, and count its return values so that a test can assert coverage."""
    outcomes = Counter()

    @settings(max_examples=example_count)
    @given(st.tuples(*strategies))
    def run_check(arguments):
        outcomes[check(*arguments)] += 1

    run_check()
    return outcomes


def sparse_networks(**bounds):
    """Return a strategy for networks with few edges, which often have useless parts."""
    return RANDOMS.map(lambda rng: generate_sparse_network(rng, **bounds))


def list_edges_at(grammar, hook):
    return [name for name, edge in grammar.edges.items() if hook in edge[:2]]


def generate_refinement(rng, base, step_count, pruning_probability=0.4):
    """Return a random chain of at most `step_count` node splits and prunings."""
    refinement = Refinement(base)
    for _ in range(step_count):
        grammar = refinement.grammar
        hooks = [hook for hook in grammar.hooks if len(list_edges_at(grammar, hook)) > 1]
        if hooks and rng.random() >= pruning_probability:
            hook = rng.choice(hooks)
            edges = list_edges_at(grammar, hook)
            refinement = refinement.split_node(hook, rng.sample(edges, rng.randrange(1, len(edges))))
        elif grammar.edges:
            refinement = refinement.prune(edges=[rng.choice(list(grammar.edges))])
    return refinement


def generate_portion(rng, grammar):
    """Return a random portion with three colours, whose rules permute and merge them."""
    governing = {
        node: rng.choice(hooks) for node, hooks in grammar.nodes.items() if hooks and rng.random() < 0.9
    }
    indicators, transparent = {}, {}
    for name, (*ends, _) in grammar.edges.items():
        governed_ends = [hook for hook in ends if hook in governing.values()]
        is_internal = all(grammar.hooks[hook] in governing for hook in ends)
        if len(set(governed_ends)) == 1 and is_internal and rng.random() < 0.8:
            rules = [{}, {0: 1, 1: 0}]
            if len(governed_ends) == 1:
                rules += [{0: 1}, {0: 1, 1: 2, 2: 0}]
            transparent[name] = rng.choice(rules)
        else:
            indicators |= {(name, hook): rng.randrange(3) for hook in governed_ends}
    return Portion(governing, indicators, transparent, range(3))


def assert_connected_parse(parse):
    assert parse.checked({}).dom.is_pattern
    assert len(pieces(parse.dom)) == 1


@cache
def list_small_patterns():
    """Return the canonical form of each connected pattern over a and b with up to SMALL_EDGE_COUNT edges."""
    patterns = small_networks(SMALL_EDGE_COUNT, patterns=True)
    return [canonical_form(pattern) for pattern in patterns if len(pieces(pattern)) == 1]


def list_small_members(grammar):
    return set(compress(list_small_patterns(), accepts(list_small_patterns(), grammar)))


def assert_series(function, counts):
    """Assert that the series of the rational `function` in z begins with `counts`."""
    z = sympy.Symbol("z")
    numerator, denominator = (sympy.Poly(part, z) for part in sympy.fraction(sympy.together(function)))
    residual = sympy.Poly(counts[::-1], z) * denominator - numerator
    assert not any(residual.all_coeffs()[::-1][: len(counts)])
