"""Serialisation of a figure in each file format."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from netcat.core.errors import BadInput
from netcat.formats.sources import PathLike
from netcat.rendering.dot import format_dot_graph
from netcat.rendering.figures import (
    MAX_CAPTION_LENGTH,
    Figure,
    Panel,
    Stages,
    collect_dot_diagrams,
    iterate_figures,
    render_figures,
)
from netcat.rendering.primitives import Picture, convert_to_monochrome
from netcat.rendering.style import Style
from netcat.rendering.text import escape_and_truncate
lazy from netcat.rendering.pdf import encode_pdf
lazy from netcat.rendering.png import encode_png
lazy from netcat.rendering.tikz import format_tikz

_FORMAT_BY_SUFFIX = frozendict(
    svg="svg", png="png", pdf="pdf", tex="tex", tikz="tex", dot="dot", gv="dot", html="html", htm="html"
)


def select_format(path: PathLike, format: str | None = None) -> str:
    """Return the picture format that `format` names or, by default, the suffix of `path`."""
    name = format or Path(path).suffix.removeprefix(".")
    if name.lower() not in _FORMAT_BY_SUFFIX:
        subject = "format" if format else f"{path}: the suffix of a picture"
        raise BadInput(f"{subject} must be svg, png, pdf, tex, dot or html, got {name!r}")
    return _FORMAT_BY_SUFFIX[name.lower()]


def encode_figure(figure: Figure, format: str, style: Style) -> str | bytes:
    """Return the contents of a file that shows `figure`, in a `format` from `select_format`."""
    if format == "dot":
        return format_dot_graph(list(collect_dot_diagrams(figure)), monochrome=style.monochrome)
    if format == "html":
        return format_page(figure.panels if isinstance(figure, Stages) else [Panel("", figure)], style)
    (picture,) = paint_figures([figure], style)
    match format:
        case "png":
            return encode_png(picture)
        case "pdf":
            return encode_pdf(picture)
        case "tex":
            return format_tikz(picture)
    return picture.svg()


def describe_omissions(figure: Figure, format: str) -> list[str]:
    """Return the size of each part of `figure` that is too large to draw in `format`."""
    placeholders = (
        part for part in iterate_figures(figure) if isinstance(part, Panel) and part.is_placeholder
    )
    return [
        placeholder.caption.splitlines()[1]
        for placeholder in placeholders
        if format != "dot" or placeholder.build_full_diagram is None
    ]


def paint_figures(figures: Sequence[Figure], style: Style) -> list[Picture]:
    """Return the picture of each figure, in the colours that `style` allows."""
    pictures = render_figures(figures, style.graphviz)
    return list(map(convert_to_monochrome, pictures)) if style.monochrome else pictures


def format_page(panels: Sequence[Panel], style: Style) -> str:
    """Return a self-contained HTML page that steps through `panels`. Without scripts, it shows them all."""
    pictures = paint_figures([panel.body for panel in panels], style)
    headings = (escape(escape_and_truncate(panel.caption, MAX_CAPTION_LENGTH)) for panel in panels)
    sections = (
        f"<section><h2>{heading}</h2>\n{picture.svg()}</section>"
        for heading, picture in zip(headings, pictures)
    )
    template = files().joinpath("page.html").read_text(encoding="utf-8")
    return Template(template).substitute(sections="\n".join(sections))
