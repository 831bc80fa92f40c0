"""``netcat-grammar reproduce``."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, product
from typing import Annotated, Any, Literal

from typer import Argument, Option

from netcat.cli.options import Cluster, Jobs, Json, Seed
from netcat.cli.terminal import print_diagnostic, print_result
from netcat.core.network import Network
from netcat.learning.online.learner import DEFAULT_MAX_ROUNDS
from netcat.paper.experiments import (
    PAPER_SIZES,
    PAPER_TABLE_1,
    ExperimentResult,
    GrammarSize,
    count_fragments,
    run_experiment,
)
from netcat.patterns.populations import POPULATIONS, get_population
from netcat.runtime.parallel import map_in_parallel, use_cluster

RECONSTRUCTED_POPULATIONS = frozenset({"tessellations", "carpets"})
_SECTION_9_ROW = "{:<15}{:>7}   {:>7}{:>7}{:>7}   {:>7}{:>7}{:>7}   {:>7}{:>7}{:>7}"
_TABLE_1_ROW = "{:>5}" + "{:>17}" * 5


def run_reproduce(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[POPULATION...]", help=f"Of {', '.join(POPULATIONS)}. By default, all."),
    ] = None,
    seeds: Annotated[int, Option(min=1, max=1000, metavar="N", help="Runs on each population.")] = 5,
    seed: Seed = 0,
    halting: Annotated[
        Literal["dream", "paper"], Option(help="Use the dreaming test, or continue as the paper does.")
    ] = "dream",
    rounds: Annotated[
        int, Option(min=0, metavar="N", help="The maximum number of splits and merges in a run.")
    ] = DEFAULT_MAX_ROUNDS,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Run the experiments of section 9, and with carpets Table 1. Print the results beside the paper's."""
    for name in names or ():
        get_population(name)  # raises for an unknown name, before any experiment starts
    populations = dict.fromkeys(name.lower() for name in names or POPULATIONS)
    tasks = list(product(populations, range(seed, seed + seeds)))
    results = []
    with use_cluster(cluster):
        for result in map_in_parallel(partial(_run_task, halting=halting, rounds=rounds), tasks, jobs):
            results.append(result)
            _report_result(result, as_json)
    if not as_json:
        print_result("\n".join(line.rstrip() for line in _format_section_9(results)))
    if carpet_grammars := [result.learnt.grammar for result in results if result.population == "carpets"]:
        print_result("\n".join(_format_table_1(carpet_grammars[0], as_json)))


def _run_task(task: tuple[str, int], **options: Any) -> ExperimentResult:
    population, seed = task
    return run_experiment(population, seed, **options)


def _report_result(result: ExperimentResult, as_json: bool) -> None:
    if as_json:
        print_result(json.dumps(_encode_result(result)))
    else:
        summary = result.learnt.grammar.summary
        exactness = "exact" if result.exact else "not exact"
        print_diagnostic(f"{result.population}, seed {result.seed}: {summary}, {exactness}")


def _encode_result(result: ExperimentResult) -> dict[str, Any]:
    sizes = {
        "final": result.final,
        "first_exact": result.first_exact,
        "paper": PAPER_SIZES[result.population],
    }
    record = {"population": result.population, "seed": result.seed, "exact": result.exact}
    return record | {key: None if size is None else size._asdict() for key, size in sizes.items()}


def _format_ranges(sizes: Sequence[GrammarSize]) -> list[str]:
    """Return the range of each field over `sizes`."""
    if not sizes:
        return ["-"] * len(GrammarSize._fields)
    bounds = [(min(column), max(column)) for column in zip(*sizes)]
    return [f"{low}" if low == high else f"{low}-{high}" for low, high in bounds]


def _format_section_9(results: list[ExperimentResult]) -> Iterator[str]:
    yield f"{'Section 9':<22}   {'at the halt':>21}   {'when first exact':>21}   {'in the paper':>21}"
    yield _SECTION_9_ROW.format("population", "exact", *GrammarSize._fields * 3)
    for population, group in groupby(results, lambda result: result.population):
        runs = list(group)
        yield _SECTION_9_ROW.format(
            f"{population}*" if population in RECONSTRUCTED_POPULATIONS else population,
            f"{sum(run.exact for run in runs)}/{len(runs)}",
            *_format_ranges([run.final for run in runs]),
            *_format_ranges([run.first_exact for run in runs if run.first_exact]),
            *PAPER_SIZES[population],
        )
    if any(result.population in RECONSTRUCTED_POPULATIONS for result in results):
        yield "* The shapes are reconstructions, so their counts do not test the paper's."


def _format_table_1(grammar: Network, as_json: bool) -> Iterator[str]:
    if not as_json:
        yield f"\nTable 1: edge fragments in a {grammar.node_count}-node grammar (the paper's in brackets)"
        yield _TABLE_1_ROW.format("", "", "original", "original", "parsimonious", "parsimonious")
        yield _TABLE_1_ROW.format("m = n", "pattern edges", *["after step 1", "after step 4"] * 2)
    for size, paper_counts in PAPER_TABLE_1.items():
        counts = count_fragments(POPULATIONS["carpets"].make(size, size), grammar)
        if as_json:
            yield json.dumps({"carpet": [size, size], **counts._asdict(), "paper": paper_counts._asdict()})
        else:
            cells = (f"{count} ({paper_count})" for count, paper_count in zip(counts, paper_counts))
            yield _TABLE_1_ROW.format(size, *cells)
    if not as_json:
        yield "These carpets are not the paper's, so only the linear growth can be compared."
