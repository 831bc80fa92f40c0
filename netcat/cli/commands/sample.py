"""``netcat-grammar sample``."""

from itertools import islice
from typing import Annotated

from typer import Argument, Option

from netcat.cli.options import Output, Seed
from netcat.cli.output import check_output
from netcat.cli.pattern_output import select_output_format, write_patterns
from netcat.core.errors import BadInput
from netcat.patterns.grid import GRID_LABELS
from netcat.patterns.kinds import PatternKind
from netcat.patterns.populations import POPULATIONS, get_population, samples


def run_sample(
    name: Annotated[str, Argument(metavar="POPULATION", help=f"One of {', '.join(POPULATIONS)}.")],
    count: Annotated[
        int, Option("--count", "-n", min=1, max=10**9, metavar="N", help="How many drawings.")
    ] = 200,
    seed: Seed = 0,
    large: Annotated[bool, Option("--large", help="Larger than any that the paper trains on.")] = False,
    size: Annotated[
        list[int] | None,
        Option(metavar="N", help="Make the one drawing of this size. Repeat it for each size parameter."),
    ] = None,
    output: Output = None,
) -> None:
    """Print drawings from one of the paper's six populations, with a blank line between them."""
    if size and large:
        raise BadInput("--large and --size are mutually exclusive")
    check_output(output, [])
    format = select_output_format(PatternKind.GRID, GRID_LABELS, output)
    drawings = [get_population(name).make(*size)] if size else islice(samples(name, seed, large=large), count)
    write_patterns(drawings, format, output)
