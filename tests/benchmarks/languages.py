"""Operations on languages, beside automata-lib with its validation off, RE2 and OpenFst.

Each call gets new operands. OpenFst runs only if its commands are on the PATH. Its time is that of a command
on binary files, less that of the same command on an empty automaton, so it includes reading and writing.
"""

import random
import shutil
import subprocess
from functools import partial

import re2
from automata.base import config
from automata.fa.dfa import DFA
from automata.fa.nfa import NFA

import netcat as nc
from tests.benchmarks.harness import Row, create_temporary_directory, measure_seconds
from tests.language.cases import WORDS, generate_refinement

ALPHABET = "abcd"
REGEX = "(a|b|c|d)*a(b|c)(a|d)*c(a|b|c|d)"
REPEAT_COUNT = 3


class RandomAutomaton:
    """One random complete automaton, which can be built for each library."""

    def __init__(self, rng, state_count):
        states = range(state_count)
        self.table = {state: {symbol: rng.choice(states) for symbol in ALPHABET} for state in states}
        self.final = set(rng.sample(states, state_count // 2))
        self.transitions = [(source, *move) for source, moves in self.table.items() for move in moves.items()]

    def build_automaton(self):
        return nc.Automaton(self.transitions, [0], self.final)

    def build_language(self, *, minimal=False):
        automaton = self.build_automaton()
        return nc.Language(nc.from_automaton(automaton.minimal() if minimal else automaton), "string")

    def build_peer(self):
        return DFA(
            states=set(self.table),
            input_symbols=set(ALPHABET),
            transitions=self.table,
            initial_state=0,
            final_states=self.final,
        )

    def write_fst(self, path):
        lines = [f"{source} {target} {ord(symbol)}" for source, symbol, target in self.transitions]
        text = "\n".join([*lines, *map(str, self.final), ""])
        subprocess.run(["fstcompile", "--acceptor", "-", path], input=text, text=True, check=True)
        return path


def measure_on_new_operands(operation, *builders):
    operands = [[build_operand() for build_operand in builders] for _ in range(REPEAT_COUNT)]
    return measure_seconds(lambda: operation(*operands.pop()), REPEAT_COUNT)


def measure_openfst(command, *automata):
    with create_temporary_directory() as directory:
        paths = [automaton.write_fst(directory / f"{index}.fst") for index, automaton in enumerate(automata)]
        empty_path = RandomAutomaton(random.Random(0), 0).write_fst(directory / "empty.fst")
        run_command = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
        seconds = measure_seconds(partial(run_command, [command, *paths]))
        return seconds - measure_seconds(partial(run_command, [command, *[empty_path] * len(paths)]))


def generate_rows(feature, size, job, peer_job, openfst_job=None):
    """Yield a row for each peer. A job is an operation, followed by a builder for each operand."""
    seconds = measure_on_new_operands(*job)
    yield Row(feature, size, seconds, "automata-lib", measure_on_new_operands(*peer_job))
    if openfst_job and shutil.which(openfst_job[0]):
        yield Row(feature, size, seconds, "OpenFst", measure_openfst(*openfst_job))


def measure_automaton_rows(rng, scale):
    automaton = RandomAutomaton(rng, 2000 * scale)
    size = f"{2000 * scale:,} states"
    yield from generate_rows(
        "minimise an automaton",
        size,
        (nc.Automaton.minimal, automaton.build_automaton),
        (DFA.minify, automaton.build_peer),
        ("fstminimize", automaton),
    )
    yield from generate_rows(
        "equality",
        size,
        (nc.Language.__eq__, automaton.build_language, partial(automaton.build_language, minimal=True)),
        (DFA.__eq__, automaton.build_peer, lambda: automaton.build_peer().minify()),
        ("fstequivalent", automaton, automaton),
    )
    yield from generate_rows(
        "count strings of length 50",
        size,
        (lambda language: language.count_members(50), automaton.build_language),
        (lambda peer: peer.count_words_of_length(50), automaton.build_peer),
    )

    state_count = round(70 * scale**0.5)
    left, right = RandomAutomaton(rng, state_count), RandomAutomaton(rng, state_count)
    for feature, operation, peer_operation, command in [
        ("intersection", lambda a, b: (a & b).grammar, DFA.intersection, "fstintersect"),
        ("difference", lambda a, b: (a - b).grammar, DFA.difference, "fstdifference"),
    ]:
        yield from generate_rows(
            feature,
            f"{state_count} x {state_count} states",
            (operation, left.build_language, right.build_language),
            (partial(peer_operation, minify=False), left.build_peer, right.build_peer),
            (command, left, right),
        )

    position = (2000 * scale).bit_length()
    regex = "(a|b)*a" + "(a|b)" * (position - 1)
    yield from generate_rows(
        "determinise",
        f"{2**position:,} states",
        (nc.Automaton.deterministic, lambda: nc.to_automaton(nc.compile_regex(regex))),
        (partial(DFA.from_nfa, minify=False), lambda: NFA.from_regex(regex).eliminate_lambda()),
    )


def measure_membership_rows(rng, scale):
    automaton = RandomAutomaton(rng, 200)
    words = ["".join(rng.choices(ALPHABET, k=20)) for _ in range(10_000 * scale)]
    yield from generate_rows(
        "membership",
        f"{len(words):,} strings",
        (lambda language: language.check_membership(words), automaton.build_language),
        (lambda peer: list(map(peer.accepts_input, words)), automaton.build_peer),
    )
    options = re2.Options()
    options.never_capture = True  # Groups would take RE2 off its fastest path.
    language, expression = nc.compile_regex(REGEX), re2.compile(REGEX, options)
    assert language.check_membership(words[:1000]) == [
        bool(expression.fullmatch(word)) for word in words[:1000]
    ]
    for size, texts in [
        (f"{len(words):,} strings", words),
        (f"{20 * len(words):,} symbols", ["".join(words)]),
    ]:
        seconds = measure_seconds(partial(language.check_membership, texts))
        peer_seconds = measure_seconds(lambda texts=texts: list(map(expression.fullmatch, texts)))
        yield Row("match a regular expression", size, seconds, "RE2", peer_seconds)


def measure_rows(scale):
    config.should_validate_automata = False
    rng = random.Random(0)
    yield from measure_automaton_rows(rng, scale)
    yield from measure_membership_rows(rng, scale)

    labels = nc.build_tree_pattern(("a", [("a", []), ("a", [])])).labels
    trees = nc.Language(nc.initial_grammar([1, 2, 3], labels), "tree")
    vertex_count = round(50 * scale**0.5)
    seconds = measure_seconds(lambda: trees.sample_members(vertex_count, 100))
    yield Row("sample 100 trees", f"{vertex_count} vertices", seconds)

    refined = generate_refinement(rng, WORDS, round(30 * scale**0.5), pruning_probability=0).grammar.renamed()
    size = f"{refined.edge_count:,} edges"
    seconds = measure_seconds(lambda: nc.is_included(WORDS, refined))
    yield Row("is_included in splits, without their history", size, seconds)
    yield Row("minimise_grammar", size, measure_seconds(lambda: nc.minimise_grammar(refined)))
