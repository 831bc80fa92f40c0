import numpy as np
import pytest

from netcat import initial_grammar, learn_online, sample
from netcat.paper.experiments import count_fragments, is_exact, run_experiment
from netcat.patterns.populations import POPULATIONS
from tests.learning.online.cases import FAST_PARAMETERS


@pytest.mark.parametrize("name", ["triangles", "trellises", "stalagmites", "tessellations"])
def test_population_is_learnt_exactly(name):
    result = run_experiment(name, seed=1)
    assert result.exact
    assert result.first_exact.splits <= result.final.splits
    grammar = result.learnt.grammar
    for element_name in (*grammar.nodes, *grammar.hooks, *grammar.edges):
        assert isinstance(element_name, str)
        assert len(element_name) < 6


def test_is_exact_rejects_a_superset_and_a_subset_of_the_population():
    assert not is_exact(initial_grammar([2]), "triangles")
    assert not is_exact(POPULATIONS["triangles"].make(2), "triangles")


def test_fragment_counts_grow_linearly_with_the_size_of_a_carpet():
    grammar = learn_online(
        sample("carpets", 20), halting="paper", rounds=4, parameters=FAST_PARAMETERS
    ).grammar
    carpets = (POPULATIONS["carpets"].make(size, size) for size in (5, 20, 35))
    small, medium, large = (np.array(count_fragments(carpet, grammar)) for carpet in carpets)
    assert (medium - small == large - medium).all()
    assert (medium > small).all()
