"""Learning, scoring and sampling strings and rooted trees, beside AALpy's Alergia.

Quality is the mean number of nats lost on 2,000 new strings, against the source automaton. Alergia
does not smooth, so each step for which it has no transition gets the probability 1e-6. Both times
run from lists of symbols to a model.
"""

import gc
import random
from functools import partial
from itertools import chain, islice
from math import log

import numpy as np
from aalpy.learning_algs import run_Alergia

import netcat as nc
from tests.benchmarks.harness import (
    Row,
    create_temporary_directory,
    measure_call,
    measure_command,
    measure_seconds,
    write_file,
)
from tests.strings import TOMITA, ProbabilisticAutomaton, generate_expression_tree, sample_random_walks

END_SYMBOL = -1
UNSEEN_TRANSITION_PROBABILITY = 1e-6


def learn_distribution(strings):
    return nc.learn(map(nc.string_pattern, strings), goal="distribution").multiplicities


def learn_with_alergia(strings):
    """Return a stochastic Mealy machine with one input, whose outputs are the symbols."""
    return run_Alergia([[(0, symbol) for symbol in (*string, END_SYMBOL)] for string in strings], "smm")


def score_with_alergia(model, string):
    state, log_probability = model.initial_state, 0.0
    for symbol in (*string, END_SYMBOL):
        transitions = (transition for transition in state.transitions[0] if transition[1] == symbol)
        state, _, probability = next(transitions, (state, symbol, UNSEEN_TRANSITION_PROBABILITY))
        log_probability += log(probability)
    return log_probability


def measure_after_collection(function, *arguments):
    """Return the time and result of a call, which does not pay for collecting the previous job's garbage."""
    gc.collect()
    return measure_call(partial(function, *arguments))


def measure_distribution(state_count, symbol_count, branching, string_count, with_peer):
    source = ProbabilisticAutomaton(state_count, symbol_count, branching, seed=state_count)
    train, test = source.sample_strings(string_count), source.sample_strings(2000)
    true_score = np.mean([source.compute_log_probability(string) for string in test])
    seconds, weights = measure_after_collection(learn_distribution, train)
    loss = true_score - nc.scores(map(nc.string_pattern, test), weights).mean()
    note = f"{loss:.4f} nats lost with {np.count_nonzero(weights.network.hook_counts == 2)} states"
    feature = f"learn a {'nondeterministic' if branching > 1 else 'deterministic'} distribution"
    row = Row(feature, f"{string_count:,} strings, {state_count} states", seconds, note=note)
    if not with_peer:
        return row
    peer_seconds, model = measure_after_collection(learn_with_alergia, train)
    peer_loss = true_score - np.mean([score_with_alergia(model, string) for string in test])
    note += f"; Alergia {peer_loss:.4f} with {len(model.states)}"
    return row._replace(peer="AALpy", peer_seconds=peer_seconds, note=note)


def measure_distributions(scale):
    learn_distribution(ProbabilisticAutomaton(3, 2, 2, seed=1).sample_strings(1000))  # loads the kernels
    yield measure_distribution(12, 10, 1, 20_000 * scale, with_peer=scale < 100)
    if scale < 100:
        yield measure_distribution(50, 6, 1, 20_000 * scale, with_peer=True)
    yield measure_distribution(20, 6, 2, 1000 * scale, with_peer=scale < 100)


def measure_scoring(scale):
    """Yield the rows for scoring and sampling, where both sides use the source's own probabilities."""
    source, repeat_count = ProbabilisticAutomaton(20, 6, 2, seed=20), 3 if scale == 1 else 1
    weights, strings = source.build_multiplicities(), source.sample_strings(10_000 * scale)
    size = f"{len(strings):,} strings, 20 states"
    seconds, patterns = measure_after_collection(list, map(nc.string_pattern, strings))
    yield Row("string_pattern", size, seconds)

    assert np.allclose(
        nc.scores(patterns[:99], weights), list(map(source.compute_log_probability, strings[:99]))
    )
    seconds = measure_seconds(partial(nc.scores, patterns, weights), repeat_count)
    peer_seconds = measure_seconds(lambda: list(map(source.compute_log_probability, strings)), repeat_count)
    yield Row(
        "score strings, summed over parses", size, seconds, "NumPy, a product for each symbol", peer_seconds
    )

    sample_count = 2000 * scale
    seconds = measure_seconds(lambda: list(islice(nc.grow(weights), sample_count)), repeat_count)
    yield Row("grow strings", f"{sample_count:,}", seconds)
    smoothed = learn_distribution(ProbabilisticAutomaton(6, 6, 1, seed=0).sample_strings(1000))
    long_string = nc.string_pattern(chain(*strings))
    seconds = measure_seconds(partial(nc.score, long_string, smoothed))
    yield Row("score one string", f"{long_string.edge_count:,} symbols", seconds)


def measure_trees(scale):
    rng = random.Random(0)
    examples = [generate_expression_tree(rng) for _ in range(200 * scale)]
    size = f"{len(examples):,} trees, {sum(tree.node_count for tree in examples):,} nodes"
    seconds, learnt = measure_after_collection(partial(nc.learn, examples, goal="distribution"))
    yield Row("learn a distribution of trees", size, seconds)
    yield Row("score trees", size, measure_seconds(partial(nc.scores, examples, learnt.multiplicities), 1))
    samples = islice(nc.grow(learnt.multiplicities), len(examples))
    yield Row("grow trees", f"{len(examples):,}", measure_seconds(partial(list, samples), 1))


def measure_languages(scale):
    nc.learn(
        map(nc.string_pattern, sample_random_walks(TOMITA[4], 100, random.Random(0)))
    )  # loads the kernels
    for number in 3, 5, 7:
        strings = sample_random_walks(TOMITA[number], 500 * scale, random.Random(0))
        seconds, learnt = measure_after_collection(nc.learn, map(nc.string_pattern, strings))
        is_exact = nc.to_automaton(learnt.grammar).minimal() == TOMITA[number].minimal()
        note = "exact" if is_exact else "not exact"
        yield Row(f"learn Tomita's language {number}", f"{len(strings):,} strings", seconds, note=note)


def format_strings(strings):
    return "".join(f"{' '.join(map(str, string)) or 'ε'}\n" for string in strings)


def measure_commands(scale):
    count = 1000 * scale
    size = f"{count:,} strings"
    with create_temporary_directory() as directory:
        corpus_path, grammar_path = directory / "train.traces", directory / "grammar.json"
        learn = "learn", corpus_path, "-o", grammar_path
        score = "score", grammar_path, corpus_path
        write_file(
            corpus_path, format_strings(ProbabilisticAutomaton(12, 10, 1, seed=12).sample_strings(count))
        )
        yield Row("`learn --goal distribution`", size, measure_command(*learn, "--goal", "distribution"))
        yield Row("`score`", size, measure_command(*score))
        yield Row("`score --surprises 1`", size, measure_command(*score, "--surprises", 1))
        yield Row("`generate`, strings", size, measure_command("generate", grammar_path, "--count", count))
        write_file(corpus_path, format_strings(sample_random_walks(TOMITA[4], count, random.Random(0))))
        yield Row("`learn`, Tomita's language 4", size, measure_command(*learn))
        yield Row("`parse`, strings", size, measure_command("parse", grammar_path, corpus_path))


def measure_rows(scale):
    for measure_group in (
        measure_distributions,
        measure_scoring,
        measure_trees,
        measure_languages,
        measure_commands,
    ):
        yield from measure_group(scale)
