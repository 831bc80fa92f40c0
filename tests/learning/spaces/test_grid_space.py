"""Dreams and merge checks on the grid."""

import random
from functools import cache

from netcat import Examples, WakeDreamConfig, accepts, grid_pattern, identity, learn, parse, sample
from netcat.learning.merge_candidates import find_equal_signature_pairs, merge_parallel_paths
from netcat.learning.spaces.grid import GridSpace
from netcat.learning.spaces.protocol import MergeSafe, MergeUndecided, MergeUnsafe
from netcat.patterns.populations import POPULATIONS
from tests.populations import POPULATIONS as TEST_POPULATIONS
from tests.populations import build_frame


@cache
def build_examples(name):
    patterns = sample(name, 100, seed=1)
    return Examples.build_from_parses([parse(patterns[0], learn(patterns).grammar)])


def list_extra_dreams(space, examples, dream_count=0):
    batches = space.generate_extra_dreams(examples, dream_count, random.Random(0))
    return [batch[index].renamed() for batch in batches for index in range(len(batch))]


def build_carpets(max_zigzag_count):
    sizes = range(2, max_zigzag_count + 1)
    return {POPULATIONS["carpets"].make(width, height).renamed() for width in sizes for height in sizes}


def test_extra_dreams_enumerate_the_enlarged_box():
    """Random walks seldom close a carpet, so the last splits depend on the enumeration."""
    examples = build_examples("carpets")
    assert set(list_extra_dreams(GridSpace(14, 14), examples)) == build_carpets(5)
    assert list_extra_dreams(GridSpace(14, 14), examples, dream_count=100) == []


def test_enumeration_over_budget_falls_back_to_a_smaller_box():
    config = WakeDreamConfig(enumeration_step_budget=200)
    dreams = set(list_extra_dreams(GridSpace(14, 14, config), build_examples("carpets")))
    assert build_carpets(4) <= dreams < build_carpets(5)


def test_merge_check_distinguishes_safe_unsafe_and_undecided():
    grammar = TEST_POPULATIONS["even boxes"].build_grammar()
    examples = Examples.build_from_parses([parse(grid_pattern(build_frame(4, 2)), grammar)])
    space = GridSpace(8, 8)
    assert space.check_merge(identity(grammar), examples) == MergeSafe()
    merge = identity(grammar)
    while pairs := find_equal_signature_pairs(merge.cod):
        merge >>= merge_parallel_paths(merge.cod, *pairs[0])
    verdict = space.check_merge(merge, examples)
    assert isinstance(verdict, MergeUnsafe)
    assert accepts([verdict.witness], merge.cod) + accepts([verdict.witness], grammar) == [True, False]
    assert GridSpace(30, 8).check_merge(merge, examples) == MergeUndecided()
    assert space.check_merge(merge, examples, undecided_count=10) == MergeUndecided()
