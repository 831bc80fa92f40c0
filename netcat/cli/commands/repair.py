"""``netcat-grammar repair``."""

from typing import Annotated

from typer import Exit, Option

from netcat.cli.options import (
    DEFAULT_READ_OPTIONS,
    MAX_BUDGET,
    Cluster,
    Files,
    Format,
    Grammar,
    Jobs,
    Json,
    Output,
    Wrap,
    expand_read_options,
)
from netcat.cli.output import check_output, write_texts
from netcat.cli.repairs.request import Outcome, RepairRequest
from netcat.cli.status import ExitStatus
from netcat.cli.terminal import print_diagnostic
from netcat.core.errors import BadInput
from netcat.formats.compression import get_content_suffix
from netcat.formats.grammars import load_document
from netcat.formats.grid.tile_images import IMAGE_SUFFIX
from netcat.formats.options import ReadOptions
from netcat.grid.encoding import DEFAULT_STEP_BUDGET
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import has_tree_labels
from netcat.runtime.parallel import use_cluster
lazy from netcat.cli.repairs.grid import repair_grid_files, repair_image
lazy from netcat.cli.repairs.strings import repair_string_files
lazy from netcat.cli.repairs.trees import repair_tree_files


@expand_read_options()
def run_repair(
    grammar: Grammar,
    files: Files,
    format: Format = None,
    as_json: Json = False,
    budget: Annotated[
        int,
        Option(
            min=1, max=MAX_BUDGET, metavar="N", help="Steps of search for each tree, or fault of a drawing."
        ),
    ] = DEFAULT_STEP_BUDGET,
    wrap: Wrap = False,
    jobs: Jobs = 1,
    cluster: Cluster = None,
    output: Output = None,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Print drawings, tile maps, strings or trees with the fewest repairs, and each edit on standard error.

    The status is 2 if some fault was not repaired within the budget.
    """
    check_output(output, [grammar, *files])
    document = load_document(grammar)
    request = RepairRequest(document, files, format, as_json, budget, wrap, jobs, output, read_options)
    if wrap and document.kind is not PatternKind.TILES:
        raise BadInput(f"{grammar}: --wrap needs a grammar of tile maps, got one of kind '{document.kind}'")
    if document.kind is PatternKind.STRING:
        repair_files = repair_string_files
    elif has_tree_labels(document.network):
        repair_files = repair_tree_files
    elif document.kind in (PatternKind.GRID, PatternKind.TILES):
        if any(path is not None and get_content_suffix(path) == IMAGE_SUFFIX for path in (*files, output)):
            repair_image(request)
        repair_files = repair_grid_files
    else:
        raise BadInput(
            f"{grammar}: repair needs a grammar of drawings, tile maps, strings or ordered trees, "
            f"got one of kind '{document.kind}'"
        )
    with use_cluster(cluster):
        write_texts(repair_files(request), output)
    print_diagnostic(request.format_totals())
    raise Exit(ExitStatus.FAILURE if request.counts[Outcome.UNREPAIRED] else ExitStatus.SUCCESS)
