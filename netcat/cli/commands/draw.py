"""``netcat-grammar draw``."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
from typer import Argument, Option

from netcat.cli.options import DEFAULT_READ_OPTIONS, Format, expand_read_options
from netcat.cli.output import STANDARD_STREAM, check_output, require_replaceable
from netcat.cli.terminal import print_diagnostic
from netcat.core.errors import BadInput, TooLarge
from netcat.formats.atomic_write import write_atomically
from netcat.formats.compression import get_content_suffix
from netcat.formats.grammars import NOTATION_SUFFIX, load_document, load_history, load_homomorphism
from netcat.formats.graphs.node_link import is_saved_network
from netcat.formats.json_values import parse_json
from netcat.formats.options import ReadOptions
from netcat.formats.reading import read_entries
from netcat.formats.registry import get_format_by_suffix
from netcat.formats.sources import build_source
from netcat.rendering.dot import DOT_SIGNATURE
from netcat.rendering.figures import Figure, iterate_figures
from netcat.rendering.output import describe_omissions, encode_figure, select_format
from netcat.rendering.scene import Diagram
from netcat.rendering.style import Style
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.dispatch import MAX_PANEL_COUNT, render_value
lazy from netcat.formats.lexicons import read_lexicon, read_sentence_lines


@expand_read_options()
def run_draw(
    files: Annotated[
        list[Path],
        Argument(
            metavar="[GRAMMAR] [FILE]",
            help="A grammar, files of patterns, or both; or a homomorphism. - is standard input.",
            show_default=False,
        ),
    ],
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="FILE", help="Ends in .svg, .png, .pdf, .tex, .dot or .html; - is SVG."
        ),
    ] = STANDARD_STREAM,
    format: Format = None,
    lexicon: Annotated[
        bool, Option("--lexicon", help="The first file is a categorial lexicon, and any others sentences.")
    ] = False,
    max_pattern_count: Annotated[
        int, Option("--most", min=1, max=MAX_PANEL_COUNT, metavar="N", help="The maximum number of patterns.")
    ] = 6,
    plain: Annotated[bool, Option("--plain", help="Leave out the multiplicities.")] = False,
    steps: Annotated[
        bool, Option("--steps", help="Draw each stage of a saved refinement or history.")
    ] = False,
    names: Annotated[
        Literal["full", "letters", "none"],
        Option(help="Show the names of nodes and hooks, letters, or nothing."),
    ] = "full",
    monochrome: Annotated[bool, Option("--monochrome", help="Use only black and white.")] = False,
    min_multiplicity: Annotated[
        float, Option(min=0, metavar="X", help="Hide the edges with a lower multiplicity.")
    ] = 0,
    read_options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> None:
    """Make a picture of a grammar, of patterns, or of their parses, with any faults and repairs marked.

    The status is 2 if a part is too large to draw.
    """
    picture_format = select_format(output, "svg" if output == STANDARD_STREAM else None)
    check_output(output, files)
    if picture_format == "dot":
        require_replaceable(output, "a picture by netcat", _is_picture_dot)
    context = ViewContext(Style(names, monochrome, min_multiplicity), is_paged=picture_format == "html")
    if lexicon:
        values = _read_categorial_values(files, read_options)
    else:
        values, context = _read_network_values(files, format, read_options, context, plain, steps)
    if min_multiplicity and context.multiplicities is None:
        raise BadInput(
            "--min-multiplicity needs a grammar with multiplicities, and cannot be used with --plain"
        )
    selected = list(islice(values, max_pattern_count + 1))
    if len(selected) > max_pattern_count:
        print_diagnostic(f"Stopped at --most {max_pattern_count}; there are more patterns.")
        selected.pop()
    figure = render_value(selected if len(selected) > 1 else selected[0], context)
    _write_figure(figure, output, picture_format, context.style)


def _write_figure(figure: Figure, output: Path, format: str, style: Style) -> None:
    """Write the parts of `figure` that can be drawn, if any, and raise ``TooLarge`` for the others."""
    omissions = describe_omissions(figure, format)
    has_content = not omissions or any(isinstance(part, Diagram) for part in iterate_figures(figure))
    if has_content:
        write_atomically(output, encode_figure(figure, format, style))
    if omissions:
        consequence = f"{output} has a summary in its place" if has_content else "nothing was written"
        raise TooLarge(
            f"too large to draw: {omissions[0]}; {consequence}."
            " A .dot file holds a network of any size, and --min-multiplicity hides edges"
        )


def _is_picture_dot(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(len(DOT_SIGNATURE)) == DOT_SIGNATURE


def _read_network_values(
    files: list[Path],
    format: str | None,
    options: ReadOptions,
    context: ViewContext,
    plain: bool,
    steps: bool,
) -> tuple[Iterator[Any], ViewContext]:
    """Return the values to draw from `files`, and `context` with the grammar or pattern that they need."""
    content_by_path = {path: _detect_content(path, format, len(files)) for path in files}
    saved_path = next((path for path in files if content_by_path[path] != "patterns"), None)
    pattern_paths = [path for path in files if path is not saved_path]
    entries = read_entries(pattern_paths, format, options=options) if pattern_paths else ()
    patterns = (entry.pattern for entry in entries)
    if saved_path is None:
        if steps:
            raise BadInput("--steps needs the file of a refinement or a history")
        return patterns, context
    if content_by_path[saved_path] == "homomorphism":
        if pattern_paths or steps:
            raise BadInput(f"{saved_path}: a homomorphism is drawn alone, with no other file and no --steps")
        return iter([load_homomorphism(saved_path)]), context
    document = load_document(saved_path)
    context = attrs.evolve(context, kind=document.kind, factors=document.factors)
    if steps:
        return iter([load_history(saved_path)]), attrs.evolve(context, pattern=next(patterns, None))
    context = attrs.evolve(context, multiplicities=None if plain else document.multiplicities)
    if pattern_paths:
        return patterns, attrs.evolve(context, grammar=document.network)
    return iter([context.multiplicities or document.network]), context


def _detect_content(
    path: Path, format: str | None, file_count: int
) -> Literal["grammar", "homomorphism", "patterns"]:
    """Return what `path` holds. A JSON file can hold any of the three, whatever its suffix."""
    if get_content_suffix(path) == NOTATION_SUFFIX:
        return "grammar"
    suffix_format = get_format_by_suffix(path)
    if (format and file_count == 1) or not path.is_file() or suffix_format not in (None, "node-link"):
        return "patterns"
    source = build_source(path)
    if suffix_format is None and (format or not next(source.read_lines(), "").lstrip().startswith("{")):
        return "patterns"
    value = parse_json(source.read_text(), source)
    if not is_saved_network(value):
        return "patterns"
    return "homomorphism" if "homomorphism" in value and "nodes" not in value else "grammar"


def _read_categorial_values(files: list[Path], options: ReadOptions) -> Iterator[Any]:
    """Yield a derivation of each sentence in ``files[1:]``, or else the lexicon ``files[0]``."""
    lexicon_path, *sentence_paths = files
    grammar = read_lexicon(lexicon_path, options=options)
    if not sentence_paths:
        yield grammar
        return
    for line, words in read_sentence_lines(sentence_paths, options=options):
        with line.add_error_location():
            if (derivation := grammar.parse(words)) is None:
                raise BadInput("this sentence has no derivation; 'categorial parse' shows how far it reduces")
        yield derivation
