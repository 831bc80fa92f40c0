"""The wake-dream learner on drawings, and its starting points."""

import os
import random
import subprocess
import sys
from itertools import islice

import pytest

from netcat import (
    BadInput,
    Examples,
    History,
    Network,
    Refinement,
    Step,
    WakeDreamConfig,
    WakeDreamLearner,
    accepts,
    compare,
    drawings,
    grid_edges,
    grid_pattern,
    homomorphisms,
    initial_grammar,
    learn,
    merge,
    parse,
    sample,
    split_node,
    string_pattern,
)
from netcat.learning.dreaming.portion_candidates import subsample_examples
from netcat.learning.merge_candidates import merge_parallel_paths
from netcat.patterns.populations import POPULATIONS as PAPER_POPULATIONS
from tests.learning.cached_results import learn_population
from tests.populations import POPULATIONS, trace_path


@pytest.mark.parametrize(
    ("name", "max_node_count", "box"),
    [
        ("triangles", 4, (10, 10)),
        ("staircases", 5, (14, 8)),
        ("trellises", 5, (10, 10)),
        ("stalagmites", 6, (8, 5)),
        ("tessellations", 16, (14, 14)),
        ("carpets", 19, (14, 14)),
    ],
)
def test_paper_population_is_learnt_exactly_and_compactly(name, max_node_count, box):
    grammar = learn_population(name).grammar
    assert all(drawing in PAPER_POPULATIONS[name] for drawing in drawings(grammar, *box))
    assert sum(accepts(sample(name, 200, seed=2), grammar)) >= 198
    assert all(accepts(sample(name, 100, seed=1) + sample(name, 3, large=True), grammar))
    assert grammar.node_count <= max_node_count
    assert grammar.is_simple
    assert len(list(islice(homomorphisms(sample(name, 1, large=True)[0], grammar), 2))) == 1
    assert all(isinstance(element, str) for element in (*grammar.nodes, *grammar.hooks, *grammar.edges))


@pytest.mark.parametrize("name", POPULATIONS)
def test_population_is_learnt_with_the_language_of_its_reference_grammar(name):
    population = POPULATIONS[name]
    rng = random.Random(3)
    grammar = learn([population.draw(rng) for _ in range(200)]).grammar
    assert compare(grammar, population.build_grammar(), *population.box) is None
    assert all(accepts([population.draw(rng, large=True) for _ in range(5)], grammar))


def test_undecided_merge_is_not_applied():
    """With this seed, an undecided merge accepts a non-member of 14 by 13 nodes, and none of 12 by 12."""
    grammar = learn(sample("tessellations", 200, seed=41), seed=41).grammar
    assert all(drawing in PAPER_POPULATIONS["tessellations"] for drawing in drawings(grammar, 14, 14))


def test_subsample_of_large_corpus_keeps_rare_edges():
    config = WakeDreamConfig(sample_hook_count=500, sample_examples_per_edge=40)
    patterns = sample("stalagmites", 300, seed=1)
    result = WakeDreamLearner(config=config).learn_grammar(patterns)
    assert compare(result.grammar, learn_population("stalagmites").grammar, 10, 8) is None
    examples = Examples.build_from_parses([parse(pattern, result.history.initial) for pattern in patterns])
    subsample = subsample_examples(examples, config)
    assert len(subsample) < 200
    assert (subsample.support >= examples.support.clip(max=40)).all()


def test_history_composes_and_transports_parses():
    result = learn_population("tessellations")
    refinement, quotient = result.history.span()
    assert refinement.checked({}).cod == result.history.initial
    assert quotient.checked({}).cod == result.grammar
    [pattern] = sample("tessellations", 1, large=True)
    initial_parse, *_, final_parse = result.history.carry(parse(pattern, result.history.initial))
    finest_parse = parse(pattern, refinement.dom)
    assert (finest_parse >> refinement, finest_parse >> quotient) == (initial_parse, final_parse)
    splits = [step for step in result.history if step.kind == "split"]
    assert splits
    assert all(step.evidence >= 6 and step.dreams and 0 < step.fissility < 1.001 for step in splits)


def test_split_after_merge_composes_by_pullback():
    grammar = Network({"s": [1], "t": [2], "u": [3]}, {"a": (1, 2, "a"), "b": (1, 3, "b"), "c": (1, 3, "c")})
    m = merge(grammar, "u", "t")
    history = History(grammar, [Step("merge", m), Step("split", split_node(m.cod, 2, ["a", "b"]))])
    refinement, quotient = history.span()
    assert refinement.checked({}).dom.node_count == 4
    assert quotient.checked({}).cod == history.grammars[-1]
    for pattern in map(string_pattern, "abc"):
        initial_parse, _, final_parse = history.carry(parse(pattern, grammar))
        finest_parse = parse(pattern, quotient.dom)
        assert (finest_parse >> refinement, finest_parse >> quotient) == (initial_parse, final_parse)


def test_result_is_independent_of_example_order_and_translation():
    translated = [
        grid_pattern((x + index, y - 7, label) for x, y, label in grid_edges(pattern))
        for index, pattern in enumerate(sample("stalagmites", 100, seed=1))
    ]
    assert learn(reversed(translated)).history == learn_population("stalagmites").history


def test_result_is_independent_of_hash_seed():
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"  # differs from that of this process
    code = "import netcat; print(repr(netcat.learn(netcat.sample('staircases', 100, seed=1)).grammar))"
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    output = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
    assert output.strip() == repr(learn_population("staircases").grammar)


@pytest.mark.parametrize("name", ["stalagmites", "tessellations"])
def test_thirty_examples_do_not_unroll_a_loop(name):
    grammar = learn(sample(name, 30, seed=4)).grammar
    assert sum(accepts(sample(name, 100, seed=5), grammar)) >= 95
    assert all(accepts(sample(name, 5, large=True), grammar))


@pytest.mark.parametrize("start_name", ["paper", "signatures"])
def test_start_grammar_is_refined(start_name):
    start = initial_grammar([2]) if start_name == "paper" else learn(sample("staircases", 5)).history.initial
    examples = [pattern for pattern in sample("staircases", 100, seed=1) if parse(pattern, start)]
    result = learn(examples, start=start)
    assert result.history.span()[0].checked({}).cod == start
    assert all(accepts(examples, result.grammar))
    assert all(drawing in PAPER_POPULATIONS["staircases"] for drawing in drawings(result.grammar, 12, 8))
    with pytest.raises(BadInput, match="rejects example 2"):
        learn([examples[0], grid_pattern([(0, 0, "H")])], start=start)


def test_start_accepts_a_refinement():
    examples = sample("staircases", 30)
    grammar = initial_grammar([2])
    assert learn(examples, start=Refinement(grammar)).history == learn(examples, start=grammar).history


def test_learning_resumes_with_more_examples():
    earlier = learn(sample("staircases", 25, seed=1))
    resumed = learn(sample("staircases", 100, seed=1), start=earlier)
    assert len(resumed.examples) == 125
    assert resumed.history[:2] == earlier.history[:2]
    assert compare(resumed.grammar, learn_population("staircases").grammar, 14, 8) is None
    mixed = learn(sample("trellises", 40), start=learn_population("staircases"))
    assert all(accepts(mixed.examples, mixed.grammar))


def test_parallel_cycles_are_merged_together():
    nodes = {f"{node}{copy}": [f"{node}{copy}<", f"{node}{copy}>"] for node in "xyz" for copy in (1, 2)}
    edges = [
        (f"{source}{copy}>", f"{target}{copy}<", source)
        for source, target in ("xy", "yz", "zx")
        for copy in (1, 2)
    ]
    grammar = Network(nodes, dict(enumerate(edges)))
    assert set(merge_parallel_paths(grammar, 0, 1).cod.nodes) == {"x1", "y1", "z1"}


@pytest.mark.parametrize(("count", "seed"), [(200, 33), (100, 35)])
def test_parity_enforced_by_the_grid_is_not_evidence_for_a_longer_period(count, seed):
    assert learn(sample("stalagmites", count, seed=seed)).grammar.node_count <= 6


def test_parity_is_counted_across_a_corner():
    def build_corner(width, height):
        return grid_pattern(trace_path(0, 0, "R" * width + "U" * height))

    rng = random.Random(0)
    sizes = [(rng.randint(1, 12), rng.randint(1, 12)) for _ in range(400)]
    result = learn(build_corner(*size) for size in sizes if sum(size) % 2 == 0)
    test_sizes = [(width, height) for width in range(20, 24) for height in range(30, 34)]
    expected = [sum(size) % 2 == 0 for size in test_sizes]
    assert accepts([build_corner(*size) for size in test_sizes], result.grammar) == expected
    assert result.kind == "grid"


@pytest.mark.parametrize("example", [Network(), Network({"n": []}), grid_pattern([(0, 0, "V")])])
@pytest.mark.parametrize("copy_count", [1, 20])
def test_trivial_example_is_learnt(example, copy_count):
    assert accepts([example, string_pattern("z")], learn([example] * copy_count).grammar) == [True, False]
