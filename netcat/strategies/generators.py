"""Generators of the kinds of case that many laws share. Each takes the ``Choices`` to build with."""

from itertools import islice

from netcat.algebra.splitting import Portion, split
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.parsing.search import homomorphisms
from netcat.stochastic.multiplicities import Multiplicities
from netcat.strategies.choices import Choices
from netcat.strategies.hard_parses import plant_colouring


def generate_grammar(choose: Choices) -> Network:
    """Return a grammar."""
    return choose.grammar()


def generate_parse(choose: Choices) -> Homomorphism:
    """Return a parse into a grammar."""
    return choose.parse(choose.grammar())


def generate_cospan(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two homomorphisms into one grammar."""
    grammar = choose.grammar()
    return choose.into(grammar), choose.into(grammar)


def generate_span(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two homomorphisms with one domain. The first is into a grammar."""
    grammar = choose.grammar()
    f = choose.into(grammar) if choose.below(2) else choose.parse(grammar)
    return f, choose.out_of(f.dom)


def generate_parallel_maps(choose: Choices) -> tuple[Homomorphism, Homomorphism]:
    """Return two different label-fixing homomorphisms with the same domain and the same codomain."""
    cod = choose.into(choose.grammar()).dom
    # With many hooks on a node, the search for maps from a network that is not a pattern is too slow.
    if cod.hook_counts.max(initial=0) <= 4 and choose.below(2):
        f = choose.into(cod, fix_labels=True)
    else:
        f = choose.parse(cod)
    return f, choose.one_of(g for g in islice(homomorphisms(f.dom, f.cod), 12) if g != f)


def generate_node_split(choose: Choices) -> tuple[Network, Portion]:
    """Return a grammar and the portion of a node split."""
    grammar = choose.grammar()
    return grammar, choose.node_portion(grammar)


def generate_portion(choose: Choices) -> tuple[Network, Portion]:
    """Return a grammar and a portion with the paper's two signs."""
    grammar = choose.grammar()
    return grammar, choose.portion(grammar)


def generate_weighted_split(choose: Choices) -> tuple[Network, Portion, Multiplicities]:
    """Return a grammar, a portion with the paper's two signs, and a flow on the split grammar."""
    grammar, portion = generate_portion(choose)
    return grammar, portion, choose.flow(split(grammar, portion).dom)


def generate_hard_parse(choose: Choices) -> Homomorphism:
    """Return a parse that propagation cannot find: a planted 3-colouring of a 5-regular graph.

    The pattern has up to ``24 * choose.size`` nodes. From about 100 nodes, ``parse`` needs its SAT solver.
    """
    return plant_colouring(choose, 2 * choose.size + choose.below(2 * choose.size + 1))
