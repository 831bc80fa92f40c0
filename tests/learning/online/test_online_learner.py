import gc
import pickle
import weakref
from collections import Counter
from itertools import cycle

import pytest

from netcat import (
    Network,
    Parameters,
    accepts,
    grid_pattern,
    initial_grammar,
    isomorphism,
    learn_online,
    parse,
    sample,
    string_pattern,
)
from netcat.core.errors import BadInput, TooLarge
from netcat.learning.online.learner import OnlineLearner
from netcat.patterns.kinds import PatternKind
from netcat.patterns.populations import POPULATIONS, samples
from tests.learning.online.cases import FAST_PARAMETERS, FIGURE_10, build_strings


def count_steps_by_kind(learnt):
    return Counter(step.kind for step in learnt.history)


@pytest.mark.parametrize("halting", ["dream", "paper"])
def test_staircases_give_the_grammar_of_the_paper(halting):
    learnt = learn_online(sample("staircases", 100), halting=halting)
    step_counts = count_steps_by_kind(learnt)
    assert (step_counts["split"], step_counts["merge"], learnt.grammar.node_count) == (4, 0, 5)

    size = 6
    base = [(x, 0) for x in range(2 * size + 1)]
    wall = [(2 * size, y) for y in range(1, size)]
    steps = [(2 * y - offset, y) for y in range(size, 0, -1) for offset in range(3)]
    node_by_point = parse(POPULATIONS["staircases"].make(size), learnt.grammar).nodes
    nodes = [node_by_point[point] for point in base + wall + steps]
    letter_by_node = dict(zip(dict.fromkeys(nodes), "cadbe", strict=True))
    assert "".join(map(letter_by_node.get, nodes)) == "c" * (2 * size + 1) + "a" * (size - 1) + "dbe" * size


def test_renamed_drawings_give_the_same_grammar():
    drawings = sample("trellises", 50)
    expected = learn_online(drawings, parameters=FAST_PARAMETERS)
    actual = learn_online([drawing.renamed() for drawing in drawings], parameters=FAST_PARAMETERS)
    assert actual.kind is expected.kind is PatternKind.GRID
    assert isomorphism(actual.grammar, expected.grammar) is not None


def test_learner_object_is_picklable_and_records_the_kind():
    learner = pickle.loads(pickle.dumps(OnlineLearner(parameters=FAST_PARAMETERS, max_rounds=1)))
    patterns = build_strings("HV", "HVHV")
    learnt = learner.learn_grammar(patterns, seed=1)
    assert learnt == learn_online(patterns, seed=1, rounds=1, parameters=FAST_PARAMETERS)
    assert learnt.kind is PatternKind.STRING
    assert learner.learn_grammar(patterns, kind=PatternKind.GRAPH).kind is PatternKind.GRAPH


def test_paper_halting_rule_runs_until_the_round_limit_on_trellises():
    learnt = learn_online(sample("trellises", 100), halting="paper", rounds=6, parameters=FAST_PARAMETERS)
    step_counts = count_steps_by_kind(learnt)
    assert step_counts["split"] + step_counts["merge"] == 6


def test_callback_receives_each_step_and_the_seed_determines_them():
    results = []
    options = {"seed": 3, "halting": "paper", "parameters": FAST_PARAMETERS}
    learnt = learn_online(sample("triangles", 50), watch=results.append, **options)
    prefixes = [learnt.history.steps[: index + 1] for index in range(len(learnt.history))]
    assert [result.history.steps for result in results] == prefixes
    assert [result.grammar for result in results] == learnt.history.grammars[1:]
    assert learn_online(sample("triangles", 50), **options) == learnt


@pytest.mark.parametrize(("halting", "max_live_count"), [("paper", 3), ("dream", 205)])
def test_number_of_live_patterns_is_bounded(halting, max_live_count):
    live_patterns = weakref.WeakValueDictionary()
    live_counts = []

    def generate_patterns():
        for index, pattern in enumerate(samples("triangles")):
            live_patterns[index] = pattern
            if index % 150 == 149:
                gc.collect(1)
                live_counts.append(len(live_patterns))
            yield pattern

    parameters = Parameters(num_patterns=300)
    learn_online(generate_patterns(), halting=halting, initial=initial_grammar([2]), parameters=parameters)
    assert len(live_counts) > 4
    assert max(live_counts) <= max_live_count


def test_example_that_is_never_sampled_stays_in_the_language():
    rare_example = grid_pattern([(0, 0, "H"), (1, 0, "H"), (1, 0, "V")])
    patterns = sample("triangles", 20) * 500 + [rare_example]
    grammar = learn_online(patterns, halting="paper", parameters=FAST_PARAMETERS).grammar
    assert parse(rare_example, grammar) is not None


@pytest.mark.parametrize(
    "patterns",
    [
        build_strings(""),
        build_strings("a"),
        build_strings("", "a", "ab"),
        [Network({"x": [1, 2], "y": [3]}, {"folded": (1, 1, "a"), "plain": (2, 3, "b")})],
    ],
)
def test_degenerate_patterns_are_learnt(patterns):
    assert all(accepts(patterns, learn_online(iter(patterns), parameters=FAST_PARAMETERS).grammar))


def test_skipped_patterns_and_an_exhausted_iterator_are_logged(caplog):
    patterns = sample("triangles", 250) + build_strings("HH") + sample("triangles", 250)
    learnt = learn_online(iter(patterns), halting="paper", parameters=FAST_PARAMETERS)
    assert "1 of 501 patterns had no parse" in caplog.text
    assert "ran out after 501" in caplog.text
    assert all(accepts(patterns[:250], learnt.grammar))


@pytest.mark.parametrize(
    ("patterns", "options", "message"),
    [
        ([], {}, "no pattern"),
        (iter([]), {}, "no pattern"),
        (["abc"], {}, " str"),
        (string_pattern("ab"), {}, "list or an iterator"),
        (build_strings("ab"), {"halting": "never"}, "halting must be 'dream' or 'paper', got 'never'"),
        (build_strings("ab"), {"rounds": -1}, "rounds must be a non-negative integer, got -1"),
        (build_strings("ab"), {"seed": -1}, "seed must be a non-negative integer, got -1"),
        (build_strings("ab"), {"parameters": {"mu": 1}}, "parameters must be a Parameters, got dict"),
        (build_strings("ad", "xy"), {"initial": FIGURE_10}, r"rejects patterns\[1\]"),
        (map(string_pattern, ["xy"] * 2000), {"initial": FIGURE_10}, "parses none"),
    ],
)
def test_invalid_arguments_raise(patterns, options, message):
    with pytest.raises(BadInput, match=message):
        learn_online(patterns, **options)


def test_nodes_with_many_hooks_exceed_the_fragment_limit():
    parallel_edges = Network.from_arrays([30, 30], [(hook, 30 + hook) for hook in range(30)], [0] * 30, ["a"])
    with pytest.raises(TooLarge, match="default learner"):
        learn_online([parallel_edges])


@pytest.mark.parametrize("seed", range(3))
def test_pruning_may_remove_elements_that_recent_parses_used(seed):
    patterns = cycle(build_strings("abc", "ca", "b", "bbca", "ac"))
    memoryless = Parameters(epsilon=1, num_patterns=30, max_age=1, sigma=-1)
    learnt = learn_online(patterns, parameters=memoryless, rounds=2, seed=seed)
    assert all(step.arrow.checked() for step in learnt.history)
    assert learnt.grammar.edges
