"""Sections 6.8, 6.9 and 7: the figures that Choose-Split and Choose-Merge use, against the real operation."""

from netcat import (
    Homomorphism,
    Multiplicities,
    Parameters,
    choose_merge,
    choose_split,
    compute_immiscibility_bound,
    cost,
    estimate_split,
    fissility,
    is_ambiguous,
    lifts,
    merge,
    multiplicities,
    obj,
    split,
)
from netcat.laws import Bounds, Choices, is_ascending, is_close, law, suppose, take_first
from netcat.strategies import generate_node_split

# Each portion is judged on one presentation, so that its running means are exact.
ONE_PRESENTATION = Parameters(num_patterns=6, max_age=1)
BOUNDS = Bounds(max_nodes=4, max_hooks=4, max_pattern_nodes=24)


def generate_unique_parse_and_seed(choose: Choices) -> tuple[Homomorphism, int]:
    """Return a parse into a simple, unambiguous grammar, and a seed for Choose-Split."""
    return choose.parse(choose.grammar(simple=True, unambiguous=True)), choose.below(4)


@law("Sections 6.8 and 6.9", over=generate_unique_parse_and_seed, examples=20, bounds=BOUNDS)
def choose_split_measures_the_real_split(p: Homomorphism, seed: int) -> None:
    """The parse lifts uniquely along the portion chosen, whose fissility is U / V, at most ΔObj / ΔCost."""
    suppose(p.dom.edges and p.dom.is_simple and not is_ambiguous(p.cod))
    choice = choose_split(p.cod, [p.dom], seed=seed, parameters=ONE_PRESENTATION)
    base_weights = multiplicities(p)
    assert all(is_close(n, base_weights.edges[edge]) for edge, n in choice.multiplicities.edges.items())
    suppose(choice.portion is not None)
    assert choice.portion is not None
    r = split(p.cod, choice.portion)
    lifted = take_first(lifts(p, along=r), 2)
    assert len(lifted) == 1, f"{choice.portion} gives {len(lifted)} lifts"
    weights = multiplicities(lifted[0])
    estimate = estimate_split(choice.portion, r, weights)
    assert is_close(choice.fissility, estimate.fissility), f"{choice} has U / V = {estimate.fissility}"
    assert is_close(estimate.v, cost(weights) - cost(base_weights))
    assert is_ascending(0, estimate.u, obj(weights) - obj(base_weights))
    suppose(estimate.u > 0)


def generate_mergeable_flow(choose: Choices) -> Multiplicities:
    """Return a flow on a grammar that has just been split, so that two of its nodes have matching ends."""
    return choose.flow(split(*generate_node_split(choose)).dom)


@law("Section 7", over=generate_mergeable_flow, examples=40)
def choose_merge_reports_the_bound_of_its_merge(weights: Multiplicities) -> None:
    """Its figure is the bound (35). In a simple grammar the true one is no more, and the merge is simple."""
    choice = choose_merge(weights)
    suppose(choice is not None)
    assert choice is not None
    bound = compute_immiscibility_bound(weights, choice.one, choice.other, choice.hooks)
    assert is_close(choice.immiscibility, bound), f"{choice} has the bound {bound}"
    if weights.network.is_simple:
        m = merge(weights.network, choice.one, choice.other, choice.hooks)
        assert m.cod.is_simple
        assert is_ascending(fissility(m, weights), bound), f"{choice} exceeds its bound"
