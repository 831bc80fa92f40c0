"""Chains of refinements, their files, and the commands on languages. No other tool has these."""

import random
from functools import partial

import netcat as nc
from tests.benchmarks.harness import Row, create_temporary_directory, measure_command, measure_seconds
from tests.benchmarks.inputs import build_string_grammar

STEP_COUNT = 10


def build_chain(grammar, label):
    """Return a refinement that splits the first nodes of `grammar` by whether `label` leaves them."""
    refinement = nc.Refinement(grammar)
    for node in range(STEP_COUNT):
        refinement = refinement.split_node((node, "out"), nc.select_edges(label=label))
    return refinement


def build_automaton_grammar(rng, state_count):
    """Return the grammar of a random complete automaton."""
    states = range(state_count)
    transitions = [(state, symbol, rng.choice(states)) for state in states for symbol in "abc"]
    return nc.from_automaton(nc.Automaton(transitions, [0], rng.sample(states, state_count // 2)))


def measure_chain_rows(scale, directory):
    grammar = build_string_grammar(500 * scale)
    chain, other_chain = build_chain(grammar, "a"), build_chain(grammar, "b")
    path = directory / "chain.json"
    for feature, job in {
        "build a chain": partial(build_chain, grammar, "a"),
        "replay": partial(chain.replay, grammar),
        "carry": partial(nc.carry, chain, along=other_chain),
        "save a refinement": partial(nc.save, chain, path),
        "load_refinement": partial(nc.load_refinement, path),
    }.items():
        yield Row(feature, f"{STEP_COUNT} splits of {grammar.edge_count:,} edges", measure_seconds(job, 2))


def measure_command_rows(scale, directory):
    rng = random.Random(0)
    state_count = 100 * scale
    large, small, output = (directory / f"{name}.json" for name in ("large", "small", "output"))
    nc.save(build_automaton_grammar(rng, state_count), large)
    nc.save(build_automaton_grammar(rng, 10), small)
    for arguments in [
        ("minimise", large, "-o", output),
        ("compare", large, output),
        ("combine", large, small, "-o", output),
        ("count", large, "--size", 100),
    ]:
        seconds = min(measure_command(*arguments) for _ in range(2))
        yield Row(f"`{arguments[0]}` command", f"{state_count:,} states", seconds)


def measure_rows(scale):
    with create_temporary_directory() as directory:
        yield from measure_chain_rows(scale, directory)
        yield from measure_command_rows(scale, directory)
