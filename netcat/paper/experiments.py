"""The paper's experiments: learning the populations of section 9, and counting fragments for Table 1."""

from collections import Counter
from functools import lru_cache
from itertools import count
from random import Random
from typing import Any, NamedTuple

import attrs

from netcat.core.network import Network
from netcat.grid.enumeration import drawings
from netcat.learning.online.learner import learn_online
from netcat.learning.result import Learnt
from netcat.parsing.fragments.stages import parse_fragments
from netcat.parsing.search import accepts
from netcat.patterns.populations import get_population, sample
from netcat.rewriting.history import History
from netcat.rewriting.steps import MergeStep, PruneStep, SplitStep


class GrammarSize(NamedTuple):
    """The numbers of splits and merges that produced a grammar, and its number of nodes."""

    splits: int
    merges: int
    nodes: int


class FragmentCounts(NamedTuple):
    """A row of Table 1: the pattern's edge count, and each parser's edge fragments after steps 1 and 4."""

    edges: int
    original_copied: int
    original_joined: int
    parsimonious_copied: int
    parsimonious_joined: int


# The paper's results. A node count that it omits is derived from its splits and merges.
PAPER_SIZES = {
    "triangles": GrammarSize(3, 0, 4),
    "staircases": GrammarSize(4, 0, 5),
    "trellises": GrammarSize(3, 0, 5),
    "stalagmites": GrammarSize(4, 0, 6),
    "tessellations": GrammarSize(13, 6, 21),
    "carpets": GrammarSize(56, 11, 76),
}
PAPER_TABLE_1 = {
    5: FragmentCounts(200, 2402, 304, 519, 242),
    20: FragmentCounts(740, 9242, 1219, 1989, 902),
    40: FragmentCounts(1460, 18362, 2439, 3949, 1782),
    60: FragmentCounts(2180, 27482, 3659, 5909, 2662),
    80: FragmentCounts(2900, 36602, 4879, 7869, 3542),
    100: FragmentCounts(3620, 45722, 6099, 9829, 4422),
}

# The width and height, in nodes, of the box that is searched exhaustively for a non-member.
VERIFICATION_BOX_SIZES = frozendict(
    triangles=(12, 12),
    staircases=(16, 10),
    trellises=(12, 12),
    stalagmites=(8, 5),
    tessellations=(14, 14),
    carpets=(15, 15),
)
TEST_MEMBER_COUNT = 200
LARGE_TEST_MEMBER_COUNT = 10
TEST_MEMBER_SEED = 10**6  # Differs from the seeds of the training streams.


@lru_cache(maxsize=1)
def _sample_test_members(name: str) -> list[Network]:
    members = sample(name, TEST_MEMBER_COUNT, seed=TEST_MEMBER_SEED)
    large_members = sample(name, LARGE_TEST_MEMBER_COUNT, large=True)
    return list(dict.fromkeys(members + large_members))


def is_exact(grammar: Network, name: str) -> bool:
    """Test whether `grammar` has the grid language of the population called `name`.

    The grammar must accept no other drawing in the population's verification box, and must accept 210
    random members, of which ten are larger than any training example.
    """
    population = get_population(name)
    accepted_drawings = drawings(grammar, *VERIFICATION_BOX_SIZES[name])
    accepts_only_members = all(drawing in population for drawing in accepted_drawings)
    return accepts_only_members and all(accepts(_sample_test_members(name), grammar))


@attrs.frozen
class ExperimentResult:
    """The result of one run of the online learner on a population.

    Attributes:
        population: The name of the population.
        seed: The seed of the patterns and of the learner.
        exact: Whether the final grammar passes `is_exact`.
        final: The size when the learner halted.
        first_exact: The size at the end of the first round with an exact grammar, as the paper reports it.
        learnt: The learner's result.
    """

    population: str
    seed: int
    exact: bool
    final: GrammarSize
    first_exact: GrammarSize | None
    learnt: Learnt = attrs.field(repr=False)


def run_experiment(name: str, seed: int = 0, **options: Any) -> ExperimentResult:
    """Learn from an infinite stream of a population's members, and test the result.

    Args:
        name: The name of the population.
        seed: The seed of the patterns and of the learner.
        options: Keyword arguments for `learn_online`.
    """
    population = get_population(name)
    rng = Random(seed)
    build_member = lru_cache(maxsize=256)(population.make)
    patterns = (build_member(*population.sample_training_sizes(rng)) for _ in count())
    learnt = learn_online(patterns, seed=seed, **options)

    history = learnt.history
    step_count = len(history)
    grammars = history.grammars
    # The grammar of a round is complete once it is pruned, which is just before the next merge or split.
    round_ends = [index for index, step in enumerate(history) if not isinstance(step, PruneStep)] + [
        step_count
    ]
    first_exact_index = next((index for index in round_ends if is_exact(grammars[index], name)), None)
    final_size = _measure_size(history, step_count)
    if first_exact_index is None:
        return ExperimentResult(name, seed, False, final_size, None, learnt)
    exact = first_exact_index == step_count or is_exact(learnt.grammar, name)
    return ExperimentResult(name, seed, exact, final_size, _measure_size(history, first_exact_index), learnt)


def _measure_size(history: History, step_count: int) -> GrammarSize:
    """Return the size of the grammar after the first `step_count` steps of `history`."""
    counts_by_type = Counter(map(type, history.steps[:step_count]))
    node_count = history.grammars[step_count].node_count
    return GrammarSize(counts_by_type[SplitStep], counts_by_type[MergeStep], node_count)


def count_fragments(pattern: Network, grammar: Network) -> FragmentCounts:
    """Make the measurement of Table 1 for any `pattern` and `grammar`."""
    fragment_counts: list[int] = []
    for parsimonious in False, True:
        stages = parse_fragments(pattern, grammar, parsimonious=parsimonious)
        fragment_counts += len(stages.copied_edges.edges), len(stages.joined.edges)
    return FragmentCounts(pattern.edge_count, *fragment_counts)
