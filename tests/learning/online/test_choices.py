from itertools import count
from random import Random

import numpy as np
import pytest

from netcat import (
    Multiplicities,
    Network,
    Parameters,
    Refinement,
    choose_merge,
    choose_split,
    fissility,
    merge,
    multiplicities,
    parse,
    split,
    string_pattern,
)
from netcat.algebra.batch import build_disjoint_union
from netcat.core.errors import BadInput
from netcat.learning.online.choose_split import PortionSearch
from netcat.learning.online.parameters import PAPER_PARAMETERS
from tests.learning.online.cases import FAST_PARAMETERS, FIGURE_10, build_strings


def compute_string_multiplicities(grammar, *texts):
    return multiplicities(parse(pattern, grammar) for pattern in build_strings(*texts))


def parse_string_union(*texts):
    return parse(build_disjoint_union(build_strings(*texts)), FIGURE_10)


@pytest.mark.parametrize("seed", range(3))
def test_choose_split_finds_the_portion_of_figure_10(seed):
    texts = "ad", "acd", "accd", "be", "bce", "bcce"
    choice = choose_split(FIGURE_10, build_strings(*texts), seed=seed)
    refinement = split(FIGURE_10, choice.portion)
    assert list(choice.portion.transparent) == ["c"]
    assert fissility(refinement, compute_string_multiplicities(refinement.dom, *texts)) == pytest.approx(0.5)
    assert choice.fissility == pytest.approx(0.5, abs=0.06)
    assert dict(choice.multiplicities.nodes) == pytest.approx({"s": 1, "n": 2, "t": 1}, abs=0.1)


def test_choose_split_accepts_a_refinement():
    patterns = build_strings("ad", "be")
    choice = choose_split(Refinement(FIGURE_10), patterns, parameters=FAST_PARAMETERS)
    assert choice == choose_split(FIGURE_10, patterns, parameters=FAST_PARAMETERS)


def test_independent_choices_are_not_fissile():
    rng = Random(0)
    texts = (rng.choice("ab") + "c" * int(rng.expovariate(1)) + rng.choice("de") for _ in count())
    assert choose_split(FIGURE_10, map(string_pattern, texts)).fissility < PAPER_PARAMETERS.sigma


def build_figure_10_search():
    """Return a search whose current portion is that of Figure 10, with an age that prevents recycling."""
    search = PortionSearch(FIGURE_10, PAPER_PARAMETERS, np.random.default_rng(0))
    search.state.age[:] = 1
    search.state.governing[[0, 1, 3]] = True
    search.state.transparent[2] = True
    search.state.m_ends[[6, 8]] = 0.1, -0.1
    return search


@pytest.mark.parametrize(("texts", "stays_transparent"), [(["accd", "bcce"], True), (["ad", "be"], False)])
def test_theta_keeps_a_transparent_edge_only_if_it_carries_colour(texts, stays_transparent):
    search = build_figure_10_search()
    for _ in range(9):
        search.observe_parse(parse_string_union(*texts))
    assert search.state.age[1] == 10
    assert search.state.transparent[2] == stays_transparent


def test_portion_with_a_transparent_cycle_is_recycled():
    ring = Network({"x": [1, 2], "y": [3, 4]}, {"xy": (2, 3, "c"), "yx": (4, 1, "c")})
    search = build_figure_10_search()
    search.observe_parse(parse_string_union("acd", "bce"))
    assert search.state.age[1] == 2
    search.observe_parse(parse(ring, FIGURE_10))
    assert search.state.age[1] == 0


def test_choose_merge_undoes_only_a_redundant_split():
    portion = choose_split(FIGURE_10, build_strings("ad", "be"), parameters=FAST_PARAMETERS).portion
    grammar = split(FIGURE_10, portion).dom
    redundant = choose_merge(compute_string_multiplicities(grammar, "ad", "ae", "bd", "be"))
    necessary = choose_merge(compute_string_multiplicities(grammar, "ad", "be"))
    assert (redundant.immiscibility, necessary.immiscibility) == pytest.approx((0, 1))
    assert merge(grammar, redundant.one, redundant.other, redundant.hooks).cod.node_count == 3
    assert choose_merge(Multiplicities(FIGURE_10, [1, 1, 1], [1] * 5)) is None


@pytest.mark.parametrize("hooks", [[3, 4], [4, 3]])
def test_choose_merge_pairs_overlapping_hooks_first(hooks):
    edges = {"a": (0, 1, "a"), "b": (0, 3, "b"), "c": (2, 0, "c"), "d": (4, 0, "c")}
    grammar = Network({"s": [0], "x": [1, 2], "y": hooks}, edges)
    choice = choose_merge(Multiplicities(grammar, [4, 1, 1], [1] * 4))
    assert (dict(choice.hooks), choice.immiscibility) == ({1: 3, 2: 4}, pytest.approx(0))


@pytest.mark.parametrize("options", [{"epsilon": 0}, {"max_age": 2000}, {"check_interval": 1.5}, {"mu": "x"}])
def test_invalid_parameter_error_names_the_parameter_and_the_value(options):
    [(name, value)] = options.items()
    with pytest.raises(BadInput, match=f"{name} must be .*, got {value!r}"):
        Parameters(**options)
