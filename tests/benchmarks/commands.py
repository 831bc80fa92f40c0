"""Whole commands, including start-up. A command that belongs to one feature is in that feature's topic."""

import os
from itertools import islice

import networkx as nx

import netcat
from netcat.formats.graphs.node_link import format_node_link
from tests.benchmarks.harness import (
    Row,
    create_temporary_directory,
    measure_command,
    measure_script,
    write_file,
)
from tests.benchmarks.inputs import build_string_grammar, format_boxes, format_traces
from tests.cli.helpers import write_rectangle_grammar

SMALL_BOX = "┌─┐\n└─┘\n"


def measure_warm_command(feature, size, *arguments):
    return Row(feature, size, min(measure_command(*arguments) for _ in range(2)))


def measure_cold_command(feature, size, *arguments):
    with create_temporary_directory() as cache_directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)}
        return Row(feature, size, measure_command(*arguments, env=environment))


def measure_start_up(directory):
    grammar_path = write_rectangle_grammar(directory)
    parse_box = "parse", grammar_path, write_file(directory / "box.txt", SMALL_BOX)
    learn_staircases = "learn", "docs/examples/staircases.txt", "-o", directory / "learnt.json"
    yield measure_warm_command("--help", "", "--help")
    yield measure_cold_command("parse, first run", "one small drawing", *parse_box)
    yield measure_cold_command("learn, first run", "100 staircases", *learn_staircases)
    import_seconds = min(measure_script("import numba") for _ in range(2))
    row = measure_warm_command("parse, warm start", "one small drawing", *parse_box)
    yield row._replace(peer="import numba", peer_seconds=import_seconds)
    yield measure_warm_command("draw a grammar", "8 nodes", "draw", grammar_path)
    initial_path = directory / "initial.json"
    netcat.save(netcat.initial_grammar([2]), initial_path)
    yield measure_warm_command("compare", "14 x 14", "compare", grammar_path, initial_path)
    yield measure_warm_command("reproduce", "one seed of triangles", "reproduce", "triangles", "--seeds", 1)


def measure_parse(scale, directory):
    grammar_path = write_rectangle_grammar(directory)
    count = 500 * scale

    def measure_corpus(feature, size, path, *options):
        return Row(feature, size, measure_command("parse", grammar_path, path, *options))

    path = write_file(directory / "boxes.txt", format_boxes(20 * count))
    yield measure_corpus("parse --json", f"{20 * count:,} small drawings", path, "--json")
    write_file(path, format_boxes(count))
    yield measure_corpus("parse --show", f"{count:,} drawings", path, "--show")
    write_file(path, format_boxes(count, broken=True))
    yield measure_corpus("parse, explaining each", f"{count:,} rejected", path)

    corpus_directory = directory / "corpus"
    corpus_directory.mkdir()
    for index in range(count):
        write_file(corpus_directory / f"{index}.txt", SMALL_BOX)
    yield measure_corpus("parse a directory", f"{count:,} files", corpus_directory)

    ring = format_node_link(netcat.from_networkx(nx.cycle_graph(20))) + "\n"
    corpora = {"strings": ("a.traces", format_traces(10 * count)), "graphs": ("a.jsonl", ring * count)}
    for noun, (name, text) in corpora.items():
        path = write_file(directory / name, text)
        examples = [entry.pattern for entry in islice(netcat.read_entries(path), 100)]
        netcat.save(netcat.learn(examples), grammar_path)
        yield measure_corpus(f"parse {noun}", f"{text.count('\n'):,} {noun}", path)


def measure_other_commands(scale, directory):
    examples_path, grammar_path = directory / "examples.txt", directory / "grammar.json"
    size = f"{200 * scale:,} staircases"
    yield Row("sample", size, measure_command("sample", "staircases", "-n", 200 * scale, "-o", examples_path))
    netcat.learn(netcat.sample("staircases", 50))  # compiles the kernels
    yield Row("learn", size, measure_command("learn", examples_path, "-o", grammar_path))
    measure_command("sample", "staircases", "--size", 2 * scale, "-o", examples_path)
    yield measure_warm_command("draw a parse", f"{12 * scale:,} nodes", "draw", grammar_path, examples_path)
    netcat.save(build_string_grammar(20 * scale), grammar_path)
    yield Row("inspect --nodes", f"{20 * scale:,} nodes", measure_command("inspect", grammar_path, "--nodes"))


def measure_rows(scale):
    with create_temporary_directory() as directory:
        if scale == 1:
            yield from measure_start_up(directory)
        yield from measure_parse(scale, directory)
        yield from measure_other_commands(scale, directory)
