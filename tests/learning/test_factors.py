"""The coarse start for strings, and rules that are learnt separately and combined by pullback."""

import io
import random
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import (
    Examples,
    WakeDreamConfig,
    WakeDreamLearner,
    accepts,
    learn,
    parse,
    save,
    scores,
    string_pattern,
    string_symbols,
    to_automaton,
)
from netcat.algebra.batch import Batch
from netcat.cli.app import main
from netcat.formats.grammars import load_document
from netcat.learning.absence import compute_absence_threshold
from netcat.learning.factors.choices import ChoiceModel
from netcat.learning.factors.dreams import generate_edited_traces
from netcat.learning.factors.product import StringGraph, compute_product
from netcat.learning.factors.projections import propose_pair_factors
from netcat.learning.factors.traces import Traces
from netcat.learning.spaces.strings.coarse_start import Bigrams
from netcat.patterns.signatures import build_signature_parse
from tests.learning.process_models import MODELS, build_automaton, build_chains, sample_traces
from tests.strings import enumerate_words


def sample_interleavings(chain_count, step_count, count, seed=0):
    return sample_traces(build_chains(chain_count, step_count), count, seed)


@cache
def learn_interleavings(chain_count, step_count):
    return learn(map(string_pattern, sample_interleavings(chain_count, step_count, 400)))


def build_bigrams(words, weights):
    batch = Batch.build_from_networks(map(string_pattern, words))
    examples = Examples(batch, np.array(weights, float), build_signature_parse(batch.union))
    return examples, Bigrams(batch.union, Traces.build_from_batch(examples.batch, examples.weights))


def project(trace, symbols):
    return [symbol for symbol in trace if symbol in symbols]


@pytest.mark.parametrize(("chain_count", "step_count"), [(3, 2), (5, 2), (3, 4)])
def test_independent_chains_give_the_product_automaton(chain_count, step_count):
    automaton = to_automaton(learn_interleavings(chain_count, step_count).grammar).minimal()
    # Each chain has `step_count + 1` states, in all but one of which it can advance.
    assert len(automaton.transitions) == chain_count * step_count * (step_count + 1) ** (chain_count - 1)
    for trace in sample_interleavings(chain_count, step_count, 100, seed=1):
        assert automaton.accepts(trace)
        assert not any(automaton.accepts(trace[:index] + trace[index + 1 :]) for index in range(len(trace)))


@pytest.mark.parametrize("name", MODELS)
def test_process_model_is_learnt_exactly(name):
    result = learn(map(string_pattern, sample_traces(MODELS[name], 300)))
    assert to_automaton(result.grammar).minimal() == build_automaton(MODELS[name])


def test_factor_rejects_what_portions_leave_and_both_are_steps_of_one_history():
    """The third symbol repeats the first, which only a portion sees, while "x" and "y" alternate."""
    rng = random.Random(0)
    traces = []
    for _ in range(400):
        trace = [first := rng.choice("ab"), "c", "c", first, *rng.choices("ab", k=rng.randint(0, 4))]
        positions = sorted(rng.choices(range(4, len(trace) + 1), k=2 * rng.randint(0, 2)), reverse=True)
        for index, position in enumerate(positions):
            trace.insert(position, "yx"[index % 2])
        traces.append(trace)
    result = learn(map(string_pattern, traces))
    assert {step.operation is None for step in result.history if step.kind == "split"} == {True, False}
    words = ["accaxabyb", "accbxabyb", "accaxabxyb", "accaxab"]
    assert accepts(map(string_pattern, words), result.grammar) == [True, False, False, False]


def test_factor_has_no_evidence_once_the_grammar_implies_it():
    result = learn_interleavings(3, 2)
    batch = Batch.build_from_networks(dict.fromkeys(result.examples))
    evidence = []
    for grammar in result.history.initial, result.grammar:
        traces = Traces.build_from_batch(batch, np.ones(len(batch)))
        graph = StringGraph.build_from_arrays(grammar.node_count, grammar.edge_nodes, grammar.label_indices)
        choices = ChoiceModel(graph, traces, len(grammar.labels))
        evidence.append([choices.compute_evidence(factor) for factor in propose_pair_factors(traces, 1)])
    assert min(evidence[0]) > 20
    assert max(evidence[1]) < 1e-6


@given(st.lists(st.text("abc", max_size=5), min_size=1, max_size=6, unique=True).filter(any))
def test_dreams_are_single_edits(words):
    examples, _ = build_bigrams(words, [1] * len(words))
    dreams = generate_edited_traces(
        Traces.build_from_batch(examples.batch, examples.weights), 30, np.random.default_rng(0)
    )
    splits = [(word[:index], word[index:]) for word in words for index in range(len(word) + 1)]
    edits = {
        prefix + rest
        for prefix, suffix in splits
        for rest in ("", suffix[1:], suffix[1::-1] + suffix[2:], *(symbol + suffix for symbol in "abc"))
    }
    batch = dreams.build_batch(examples.grammar.labels)
    assert {"".join(string_symbols(batch[index])) for index in range(30)} <= edits


def test_factors_are_steps_with_valid_arrows_and_evidence():
    result = learn_interleavings(3, 2)
    factor_steps = [step for step in result.history if step.operation]
    assert [step.operation.arguments for step in factor_steps] == [factor.labels for factor in result.factors]
    assert factor_steps and all(step.evidence >= 6 for step in factor_steps)
    for step in result.history:
        step.arrow.checked({})
    *_, final_parse = result.history.carry(parse(result.examples[0], result.history.initial))
    assert final_parse.cod == result.grammar


def test_factors_are_saved_and_accept_the_projections_of_the_examples(tmp_path):
    result = learn_interleavings(3, 2)
    save(result, tmp_path / "grammar.json")
    assert load_document(tmp_path / "grammar.json").factors == result.factors
    for factor in result.factors:
        projections = [project(trace, factor.labels) for trace in sample_interleavings(3, 2, 20)]
        assert all(accepts(map(string_pattern, projections), factor))
        assert not any(accepts([string_pattern(projection[1:]) for projection in projections], factor))


def test_unseen_interleavings_have_finite_scores_and_balanced_multiplicities():
    weights = learn_interleavings(5, 2).multiplicities
    grammar = weights.network
    hook_totals = np.bincount(grammar.ends.ravel(), weights.of_edges.repeat(2))
    assert np.allclose(hook_totals, weights.of_nodes[grammar.node_of_hook])
    assert np.isfinite(scores(map(string_pattern, sample_interleavings(5, 2, 200, seed=1)), weights)).all()


def test_product_stays_within_its_edge_limit():
    learner = WakeDreamLearner(config=WakeDreamConfig(max_product_edge_count=300, max_split_edge_count=1))
    examples = list(map(string_pattern, sample_interleavings(5, 2, 400)))
    result = learner.learn_grammar(examples)
    assert result.factors
    assert result.grammar.edge_count <= 300 < learn_interleavings(5, 2).grammar.edge_count
    assert all(accepts(examples, result.grammar))


def test_random_strings_over_a_rich_alphabet_give_no_rule():
    rng = random.Random(0)
    traces = [rng.choices(range(20), k=rng.randint(0, 8)) for _ in range(400)]
    result = learn(map(string_pattern, traces[:200]))
    assert result.factors == ()
    assert sum(accepts(map(string_pattern, traces[200:]), result.grammar)) >= 190


def test_resuming_a_product_learns_from_all_the_examples():
    earlier = learn_interleavings(3, 2)
    resumed = learn(map(string_pattern, sample_interleavings(3, 2, 50, seed=2)), start=earlier)
    assert to_automaton(resumed.grammar).minimal() == to_automaton(earlier.grammar).minimal()
    assert resumed.factors


def test_coarse_start_forbids_a_bigram_only_on_evidence():
    _, bigrams = build_bigrams(["ab", "cb", "ax"], [100, 100, 1])
    grammar = bigrams.build_parse(compute_absence_threshold(bigrams.combinations)).checked({}).cod
    assert accepts(map(string_pattern, ["ab", "cx", "axx", "ac", "ba"]), grammar) == [
        True,
        True,
        True,
        False,
        False,
    ]


@settings(max_examples=25)
@given(st.lists(st.text("abc", max_size=5), min_size=1, max_size=6, unique=True).filter(any))
def test_product_accepts_the_intersection(words):
    examples, bigrams = build_bigrams(words, [1] * len(words))
    examples = Examples(examples.batch, examples.weights, bigrams.build_parse(0.5).checked({}))
    grammar = examples.grammar
    graph = StringGraph.build_from_arrays(grammar.node_count, grammar.edge_nodes, grammar.label_indices)
    test_words = enumerate_words("abc", 4) + words
    patterns = list(map(string_pattern, test_words))
    verdicts = accepts(patterns, grammar)
    for factor in propose_pair_factors(
        Traces.build_from_batch(examples.batch, examples.weights), min_support=1
    ):
        rule = factor.build_grammar(grammar.labels)
        automaton = to_automaton(rule)
        expected = [
            verdict and automaton.accepts(project(word, rule.labels))
            for word, verdict in zip(test_words, verdicts)
        ]
        pullback = compute_product(graph, factor, len(grammar.labels), 1000)
        merge = pullback.build_merge(pullback.build_projection(grammar).checked({}).dom).checked({})
        assert accepts(patterns, merge.cod) == expected
        assert all(expected[-len(words) :])


def test_interrupted_command_saves_a_smoothed_grammar(tmp_path, monkeypatch):
    class InterruptedTerminal(io.StringIO):
        def write(self, text):
            if "start" in text:
                raise KeyboardInterrupt
            return super().write(text)

    log_path = tmp_path / "log.traces"
    log_path.write_text("\n".join(map(" ".join, sample_interleavings(3, 2, 200))))
    monkeypatch.setattr("sys.stderr", InterruptedTerminal())
    with suppress(SystemExit):
        main(["learn", str(log_path), "-o", str(tmp_path / "grammar.json")])
    assert load_document(tmp_path / "grammar.partial.json").multiplicities.of_edges.all()
