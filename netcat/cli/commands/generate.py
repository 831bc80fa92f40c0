"""``netcat-grammar generate``."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import attrs
from typer import Exit, Option

from netcat.cli.domains import MEMBER_NOUNS, select_domain
from netcat.cli.options import (
    DEFAULT_READ_OPTIONS,
    MAX_BUDGET,
    Grammar,
    Output,
    Seed,
    expand_read_options,
    parse_box_size,
    parse_member_size,
    reject_options,
)
from netcat.cli.output import check_output
from netcat.cli.pattern_output import IMAGE_FORMAT, select_output_format, write_patterns
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import print_diagnostic
from netcat.core.errors import BadInput, OutOfBudget
from netcat.core.network import Network
from netcat.formats.grammars import load_document
from netcat.formats.options import ReadOptions
from netcat.grid.encoding import DEFAULT_STEP_BUDGET
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import has_tree_labels
lazy from netcat.formats.grid.tile_images import TRANSPARENT
lazy from netcat.formats.grid.tile_text import wrap_entry
lazy from netcat.formats.reading import read_entries, read_patterns
lazy from netcat.grid.enumeration import drawings
lazy from netcat.grid.generation.completion import UNKNOWN_TILE, complete
lazy from netcat.grid.generation.search import generate
lazy from netcat.language.language import Language
lazy from netcat.stochastic.multiplicities import Multiplicities
lazy from netcat.stochastic.sampling.patterns import sample_patterns

DEFAULT_BOX_SIZE = "20x12"
DEFAULT_COUNT = 5


@expand_read_options()
def run_generate(
    grammar: Grammar,
    count: Annotated[
        int | None,
        Option("--count", "-n", min=1, max=10**9, metavar="N", help=f"How many; by default {DEFAULT_COUNT}."),
    ] = None,
    size: Annotated[
        str | None,
        Option(
            metavar="WxH|N",
            help=f"The columns and rows ({DEFAULT_BOX_SIZE}), or about how many nodes or vertices.",
        ),
    ] = None,
    seed: Seed = 0,
    exact: Annotated[bool, Option("--exact", help="Only patterns of exactly that size.")] = False,
    unlike: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Leave out the patterns in this file.")
    ] = None,
    list_all: Annotated[bool, Option("--all", help="List every connected drawing within the size.")] = False,
    partial_path: Annotated[
        Path | None, Option("--complete", metavar="FILE", help="Complete each drawing or map in this file.")
    ] = None,
    margin: Annotated[
        int | None, Option(min=0, metavar="N", help="How far a completion may extend past its drawing.")
    ] = None,
    unknown: Annotated[
        str | None, Option(metavar="TILE", help="The cells to complete; by default ?, or transparent pixels.")
    ] = None,
    wrap: Annotated[bool, Option("--wrap", help="Make tile maps that repeat seamlessly.")] = False,
    sample: Annotated[
        bool, Option("--sample", help="Draw independently by the multiplicities, with repeats.")
    ] = False,
    dot: Annotated[bool, Option("--dot", help="Print graphs as DOT, not as lines of JSON.")] = False,
    budget: Annotated[
        int, Option(min=1, max=MAX_BUDGET, metavar="N", help="Steps of search for each drawing.")
    ] = DEFAULT_STEP_BUDGET,
    output: Output = None,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Print patterns that a grammar accepts: drawings, tile maps, strings, trees or graphs.

    The status is 1 if there is none to print or a partial drawing has no completion,
    and 2 if the budget runs out.
    """
    check_output(output, [grammar, partial_path, *(unlike or ())])
    document = load_document(grammar)
    network = document.network
    format = select_output_format(document.kind, network.labels, output, force_dot=dot)
    given_options: dict[str, object] = {
        "--count": count,
        "--size": size,
        "--exact": exact,
        "--unlike": unlike,
    }
    given_options |= {"--all": list_all, "--complete": partial_path, "--margin": margin is not None}
    given_options |= {"--unknown": unknown, "--wrap": wrap, "--sample": sample}
    weighted = document.multiplicities or network

    patterns: Iterator[Network]
    is_tiles = document.kind is PatternKind.TILES
    if is_tiles and dot:
        raise BadInput("--dot cannot be used with tile maps")
    is_grid = is_tiles or (document.kind is PatternKind.GRID and format != "dot")
    if not is_grid:
        reject_options(given_options, "strings, trees and graphs", "--count", "--size")
        domain = select_domain([document])
        if document.multiplicities is None and not Language(network, domain):
            print_diagnostic(f"The grammar accepts no {MEMBER_NOUNS[domain]}.")
            raise Exit(ExitStatus.NO)
        node_count = None if size is None else parse_member_size(size)
        if node_count is not None and has_tree_labels(network):
            node_count *= 2  # An ordered tree has two nodes for each vertex.
        patterns = sample_patterns(
            document.unsmoothed or document.multiplicities or network,
            seed,
            node_count,
            simple=document.has_simple_examples,
            kind=document.kind,
        )
    elif partial_path is not None:
        reject_options(
            given_options,
            "--complete",
            "--complete",
            *(["--unknown", "--wrap"] if is_tiles else ["--margin"]),
        )
        completer = _Completer(weighted, is_tiles, margin, unknown, wrap, seed, budget)
        write_patterns(completer.complete_drawings(partial_path, read_options), format, output)
        raise Exit(completer.status)
    elif list_all:
        reject_options(given_options, "--all", "--all", "--count", "--size")
        patterns = drawings(network, *parse_box_size(size or DEFAULT_BOX_SIZE), budget=budget)
    else:
        allowed_options = ["--sample"] if sample else ["--exact", "--unlike"]
        allowed_options += ["--count", "--size", *["--wrap"] * is_tiles]
        mode = "--sample" if sample else "new tile maps" if is_tiles else "new drawings"
        reject_options(given_options, mode, *allowed_options)
        excluded = read_patterns(unlike, options=read_options) if unlike else []
        width, height = parse_box_size(size or DEFAULT_BOX_SIZE)
        patterns = generate(
            weighted,
            width,
            height,
            seed=seed,
            exact=exact,
            unlike=excluded,
            budget=budget,
            wrap=wrap,
            sample=sample,
        )

    requested_count = count or (None if list_all else 1 if format == IMAGE_FORMAT else DEFAULT_COUNT)
    try:
        written_count = write_patterns(islice(patterns, requested_count), format, output)
    except OutOfBudget as error:
        raise OutOfBudget(f"{error}; see --budget" if is_grid else str(error)) from None
    if not written_count:
        print_diagnostic("There is none of that size.")
        raise Exit(ExitStatus.NO)
    if written_count != requested_count:
        print_diagnostic(f"There are no more of that size: {written_count:,} in all.")


@attrs.define
class _Completer:
    """Completes partial drawings, and records in `status` whether any had no completion or was undecided."""

    grammar: Network | Multiplicities
    is_tiles: bool
    margin: int | None
    unknown: str | None
    wrap: bool
    seed: int
    budget: int
    status: ExitStatus = ExitStatus.SUCCESS

    def complete_drawings(self, path: Path, options: ReadOptions) -> Iterator[Network]:
        for entry in read_entries(path, "tiles" if self.is_tiles else "drawing", options=options):
            unknown = self.unknown or (UNKNOWN_TILE if entry.rows else TRANSPARENT)
            try:
                completion = complete(
                    (wrap_entry(entry) if self.wrap else entry).pattern,
                    self.grammar,
                    margin=self.margin,
                    budget=self.budget,
                    unknown=unknown,
                    seed=self.seed,
                )
            except OutOfBudget:
                print_diagnostic(f"{entry.place()}: no completion was found within --budget {self.budget}")
                self.status = ExitStatus.FAILURE
                continue
            if completion is None:
                noun = "tile map" if self.is_tiles else "connected drawing within --margin"
                print_diagnostic(f"{entry.place()}: no {noun} contains this one")
                self.status = max(self.status, ExitStatus.NO)
            else:
                yield completion
