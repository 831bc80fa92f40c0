"""Ordered trees: learning syntax trees beside a table of sibling pairs, and JSON documents."""

import ast
import json
import random
from itertools import islice, pairwise
from pathlib import Path
from statistics import mean

from netcat import accepts, build_tree_pattern, grow, learn, read_patterns, repair
from tests.benchmarks.harness import Row, create_temporary_directory, measure_call, write_file
from tests.tree_populations import has_valid_exits, iterate_subtrees, sample_configuration, sample_program

TEST_COUNT = 500


def convert_syntax_tree(node):
    """Return `node` as (label, children), with a vertex for each field that holds nodes."""
    label = type(node).__name__
    fields = []
    for name, value in ast.iter_fields(node):
        items = [
            item for item in (value if isinstance(value, list) else [value]) if isinstance(item, ast.AST)
        ]
        if items and name != "ctx":
            fields.append((f"{label}.{name}", [convert_syntax_tree(item) for item in items]))
    return label, fields


def collect_sibling_pairs(tree):
    return {
        (label, *pair)
        for label, children in iterate_subtrees(tree)
        for pair in pairwise([None, *(child[0] for child in children), None])
    }


def measure_syntax_trees():
    modules = (ast.parse(path.read_bytes()) for path in sorted(Path(ast.__file__).parent.glob("*.py")))
    functions = [node for module in modules for node in ast.walk(module) if isinstance(node, ast.FunctionDef)]
    trees = list(map(convert_syntax_tree, random.Random(0).sample(functions, 2000 + TEST_COUNT)))
    del functions
    examples, unseen = trees[TEST_COUNT:], trees[:TEST_COUNT]
    patterns = list(map(build_tree_pattern, examples))
    learn(patterns[:50])  # compiles the kernels
    seconds, learnt = measure_call(lambda: learn(patterns))
    table = set().union(*map(collect_sibling_pairs, examples))
    table_rate = mean(collect_sibling_pairs(tree) <= table for tree in unseen)
    rate = mean(accepts(map(build_tree_pattern, unseen), learnt))
    note = f"accepts {rate:.3f} of unseen ones; a table of sibling pairs, {table_rate:.3f}"
    yield Row("Learn Python functions", "2,000 trees", seconds, note=note)


def measure_programs(scale):
    rng = random.Random(0)
    patterns = [build_tree_pattern(sample_program(rng)) for _ in range(500 * scale)]
    seconds, learnt = measure_call(lambda: learn(patterns))
    yield Row("Learn a rule at any depth", f"{len(patterns):,} trees", seconds)
    tree = "program", [statement for _ in range(500 * scale) for statement in sample_program(rng)[1]]
    tree[1][:: 250 * scale] = [("if", [("exit", [])])] * len(tree[1][:: 250 * scale])
    pattern = build_tree_pattern(tree)
    seconds, result = measure_call(lambda: repair(pattern, learnt))
    assert has_valid_exits(result.tree)
    yield Row("Repair a tree", f"{pattern.edge_count // 2:,} vertices", seconds, note=f"{result.cost} edits")


def measure_documents(scale):
    rng = random.Random(0)
    size = f"{500 * scale:,} documents"
    text = "\n".join(json.dumps(sample_configuration(rng)) for _ in range(500 * scale))
    with create_temporary_directory() as directory:
        path = write_file(directory / "documents.jsonl", text)
        seconds, patterns = measure_call(lambda: read_patterns(path, "json-tree"))
    yield Row("Read JSON as trees", size, seconds)
    seconds, learnt = measure_call(lambda: learn(patterns))
    yield Row("Learn JSON", size, seconds)
    seconds, verdicts = measure_call(lambda: accepts(patterns, learnt))
    assert all(verdicts)
    yield Row("Parse JSON", size, seconds)
    seconds, _ = measure_call(lambda: list(islice(grow(learnt.multiplicities), len(patterns))))
    yield Row("Generate JSON trees", size, seconds)


def measure_rows(scale):
    if scale == 1:
        yield from measure_syntax_trees()
    yield from measure_programs(scale)
    yield from measure_documents(scale)
