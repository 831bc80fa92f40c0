"""Pictures as SVG."""

from html import escape

from netcat.rendering.palette import WHITE
from netcat.rendering.primitives import DASH_PATTERN, Line, Picture, Point, Primitive, Shape, Text
from netcat.rendering.text import BASELINE_OFFSET, escape_and_truncate, format_number

_FONT_FAMILIES = "'DejaVu Sans Mono',Menlo,Consolas,monospace"
_TEXT_ANCHORS = frozendict({0: "start", 0.5: "middle", 1: "end"})


def format_svg(picture: Picture) -> str:
    """Return `picture` as an SVG element."""
    width, height = round(picture.width), round(picture.height)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img"'
        f' viewBox="0 0 {width} {height}" font-family="{_FONT_FAMILIES}" stroke-linejoin="round">',
        f'<rect width="{width}" height="{height}" fill="{WHITE}"/>',
    ]
    for offset, primitives in picture.groups:
        lines.append(f'<g transform="translate({_format_point(offset)})">')
        lines.extend(map(_format_primitive, primitives))
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"])


def _format_point(point: Point) -> str:
    return f"{format_number(point[0])},{format_number(point[1])}"


def _format_primitive(primitive: Primitive) -> str:
    if isinstance(primitive, Line):
        return _format_line(primitive)
    return _format_shape(primitive) if isinstance(primitive, Shape) else _format_text(primitive)


def _format_line(line: Line) -> str:
    start, *rest = map(_format_point, line.points)
    path = f"M{start}{'C' if line.curved else 'L'}{' '.join(rest)}{'Z' if line.filled else ''}"
    fill = line.colour if line.filled else "none"
    dashes = ' stroke-dasharray="{} {}"'.format(*DASH_PATTERN) if line.dashed else ""
    stroke = f'stroke="{line.colour}" stroke-width="{format_number(line.width)}"{dashes}'
    return f'<path d="{path}" fill="{fill}" {stroke}/>'


def _format_shape(shape: Shape) -> str:
    left = shape.centre[0] - shape.width / 2
    top = shape.centre[1] - shape.height / 2
    lengths = map(format_number, (left, top, shape.width, shape.height, shape.radius, shape.outline_width))
    geometry = 'x="{}" y="{}" width="{}" height="{}" rx="{}" stroke-width="{}"'.format(*lengths)
    start_tag = f'<rect {geometry} fill="{shape.fill or "none"}" stroke="{shape.colour}"'
    if not shape.tooltip:
        return f"{start_tag}/>"
    return f"{start_tag}><title>{escape(escape_and_truncate(shape.tooltip))}</title></rect>"


def _format_text(text: Text) -> str:
    x, y = text.position
    baseline = y + BASELINE_OFFSET * text.font_size
    anchor = _TEXT_ANCHORS[text.alignment]
    position = f'x="{format_number(x)}" y="{format_number(baseline)}" text-anchor="{anchor}"'
    weight = ' font-weight="bold"' if text.bold else ""
    font = f'font-size="{format_number(text.font_size)}" fill="{text.colour}"{weight}'
    return f"<text {position} {font}>{escape(escape_and_truncate(text.text))}</text>"
