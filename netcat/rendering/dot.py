"""Diagrams in the DOT language."""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import zip_longest

from netcat.rendering.palette import BLACK, RED, WHITE, blend_colours
from netcat.rendering.scene import HEADER_HEIGHT, ROW_HEIGHT, Box, Diagram, Link, Port, PortReference
from netcat.rendering.text import escape_and_truncate

CARD_MARGIN = 16  # kept clear on each side of a card
LOOP_SPACING = 16  # kept clear above a card, for each of its loops
_POINTS_PER_INCH = 72
_MAX_ELLIPSE_ASPECT_RATIO = 1.6  # a wider state is closer to a rounded box
DOT_SIGNATURE = "digraph {\n  graph [rankdir=LR, nodesep=0.26, "  # the start of every picture
_PREAMBLE = f"""{DOT_SIGNATURE}splines=true, overlap=false, sep="+10", fontname=Courier, nslimit=8]
  node [fontname=Courier, fontsize=12]
  edge [fontname=Courier, fontsize=11, arrowsize=0.7]
"""


def format_dot_graph(diagrams: Sequence[tuple[str, Diagram]], *, monochrome: bool = False) -> str:
    """Return one DOT graph, with a cluster for each diagram if there are several.

    Box ``j`` of diagram ``i`` is named ``n{i}_{j}``, and link ``j`` has the id ``n{i}_e{j}``.

    Args:
        diagrams: Pairs of a caption and a diagram.
        monochrome: Whether to use only black and white.
    """
    lines = [f"ranksep={max((diagram.rank_separation for _, diagram in diagrams), default=0.3)}"]
    is_single = len(diagrams) == 1
    for index, (caption, diagram) in enumerate(diagrams):
        statements = [f"label={_quote_text(caption)}"] if caption else []
        statements += _generate_statements(diagram, f"n{index}_", monochrome)
        if not is_single:
            lines += f"subgraph cluster_{index} {{", *(f"  {statement}" for statement in statements), "}"
            continue
        if diagram.is_positioned or diagram.engine == "neato":
            lines.append("layout=neato")
        if diagram.is_vertical:
            lines.append("rankdir=TB")
        lines += statements
    return _PREAMBLE + "".join(f"  {line}\n" for line in lines) + "}\n"


def _escape_text(text: str) -> str:
    """Escape entities and backslashes, which Graphviz interprets in both quoted and HTML labels."""
    return escape(escape_and_truncate(text)).replace("\\", "\\\\")


def _quote_text(text: str) -> str:
    return f'"{_escape_text(text)}"'


def _generate_statements(diagram: Diagram, prefix: str, monochrome: bool) -> Iterator[str]:
    for index, box in enumerate(diagram.boxes):
        yield f"{prefix}{index} [{', '.join(_generate_box_attributes(box, monochrome))}]"
    for index, link in enumerate(diagram.links):
        source_port, target_port = map(_format_port_suffix, link.ports) if link.ports else ("", "")
        attributes = ", ".join([f'id="{prefix}e{index}"', *_generate_link_attributes(link, monochrome)])
        yield f"{prefix}{link.source}{source_port} -> {prefix}{link.target}{target_port} [{attributes}]"


def _format_port_suffix(port: PortReference) -> str:
    return f":r{port.row}:e" if port.side == "right" else f":l{port.row}:w"


def _generate_link_attributes(link: Link, monochrome: bool) -> Iterator[str]:
    yield f'color="{BLACK if monochrome else link.colour}", penwidth={link.width:.1f}'
    if link.label:
        yield f"label={_quote_text(link.label)}"
    if any(link.badges):
        yield "minlen=4"
    if link.dashed:
        yield "style=dashed"
    if not link.directed:
        yield "dir=none"
    for end, badge in zip(("tail", "head"), link.badges):
        if badge is not None:
            yield f"{end}label={_quote_text(badge.text)}"


def _generate_box_attributes(box: Box, monochrome: bool) -> Iterator[str]:
    width, height = box.size
    if box.style == "card":
        width += 2 * (CARD_MARGIN + 3 * box.loop_count)
        height += LOOP_SPACING * box.loop_count
        yield f"label=<{_format_card_table(box, width)}>, margin=0"
    else:
        yield f"label={_quote_text(box.title)}"
    if box.style == "text":
        yield "shape=plaintext"
    elif box.style in ("state", "final") and width <= _MAX_ELLIPSE_ASPECT_RATIO * height:
        yield "shape=ellipse, style=filled"
    else:
        yield 'shape=box, style="rounded,filled"'
    yield f"fixedsize=true, width={width / _POINTS_PER_INCH:.3f}, height={height / _POINTS_PER_INCH:.3f}"
    if monochrome:
        yield f'color="{BLACK}", fillcolor="{WHITE}", penwidth={3 if box.ringed else 1}'
    else:
        yield f'color="{RED if box.ringed else box.colour}", fillcolor="{blend_colours(box.colour, 0.25)}"'
    if box.style == "final":
        yield "peripheries=2"
    if box.position is not None:
        x, y = box.position
        yield f'pos="{x / _POINTS_PER_INCH:.2f},{-y / _POINTS_PER_INCH:.2f}!"'


def _format_card_table(box: Box, width: float) -> str:
    header_height = HEADER_HEIGHT + LOOP_SPACING * box.loop_count
    rows = [_format_cell(f"{box.title} {box.annotation}".strip(), width, header_height, 'colspan="2"')]
    for row, (left_port, right_port) in enumerate(zip_longest(box.left_ports, box.right_ports)):
        left_cell = _format_cell(_format_port_label(left_port), width / 2, ROW_HEIGHT, f'port="l{row}"')
        right_cell = _format_cell(_format_port_label(right_port), width / 2, ROW_HEIGHT, f'port="r{row}"')
        rows.append(left_cell + right_cell)
    return f'<table border="0" cellspacing="0" cellpadding="0"><tr>{"</tr><tr>".join(rows)}</tr></table>'


def _format_port_label(port: Port | None) -> str:
    if port is None:
        return ""
    return f"■{port.label}" if port.governing else port.label


def _format_cell(text: str, width: float, height: int, attributes: str) -> str:
    content = f'<font point-size="10">{_escape_text(text)}</font>' if text else ""
    return f'<td fixedsize="true" width="{width:.0f}" height="{height}" {attributes}>{content}</td>'
