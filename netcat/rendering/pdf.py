"""Pictures as PDF, with vector graphics and embedded fonts."""

from functools import cache
from itertools import batched, groupby

from reportlab.lib.colors import HexColor
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from netcat.rendering.fonts import find_font
from netcat.rendering.primitives import DASH_PATTERN, POINTS_PER_PIXEL, Line, Picture, Shape, Text
from netcat.rendering.text import BASELINE_OFFSET, escape_and_truncate, measure_text, split_code_point

MAX_PAGE_SIZE = 14_400  # in points; PDF 1.7, annex C. A larger picture is scaled down
_ROUND_LINE_JOIN = 1
_parse_colour = cache(HexColor)


def encode_pdf(picture: Picture) -> bytes:
    """Return the contents of a PDF file with one page, the size of `picture`."""
    scale = min(POINTS_PER_PIXEL, MAX_PAGE_SIZE / max(picture.width, picture.height))
    canvas = Canvas(
        None,
        pagesize=(scale * picture.width, scale * picture.height),
        invariant=True,  # no timestamp, so equal pictures give equal files
        initialFontName=_register_font(bold=False).fontName,  # the default font is not embedded
    )
    canvas.setLineJoin(_ROUND_LINE_JOIN)
    canvas.transform(scale, 0, 0, -scale, 0, scale * picture.height)
    for offset, primitives in picture.groups:
        canvas.saveState()
        canvas.translate(*offset)
        for primitive in primitives:
            match primitive:
                case Line():
                    _draw_line(canvas, primitive)
                case Shape():
                    _draw_shape(canvas, primitive)
                case Text():
                    _draw_text(canvas, primitive)
        canvas.restoreState()
    return canvas.getpdfdata()


@cache
def _register_font(*, bold: bool) -> TTFont:
    font = TTFont("netcat-bold" if bold else "netcat-regular", find_font(bold=bold).path)
    pdfmetrics.registerFont(font)
    return font


def _draw_line(canvas: Canvas, line: Line) -> None:
    path = canvas.beginPath()
    path.moveTo(*line.points[0])
    if line.curved:
        for first_control, second_control, end in batched(line.points[1:], 3, strict=True):
            path.curveTo(*first_control, *second_control, *end)
    else:
        for point in line.points[1:]:
            path.lineTo(*point)
    if line.filled:
        path.close()
        canvas.setFillColor(_parse_colour(line.colour))
    canvas.setStrokeColor(_parse_colour(line.colour))
    canvas.setLineWidth(line.width)
    if line.dashed:
        canvas.setDash(list(DASH_PATTERN))
    canvas.drawPath(path, fill=line.filled)
    if line.dashed:
        canvas.setDash()


def _draw_shape(canvas: Canvas, shape: Shape) -> None:
    if shape.fill is not None:
        canvas.setFillColor(_parse_colour(shape.fill))
    canvas.setStrokeColor(_parse_colour(shape.colour))
    canvas.setLineWidth(shape.outline_width)
    left = shape.centre[0] - shape.width / 2
    top = shape.centre[1] - shape.height / 2
    has_outline, has_fill = shape.outline_width > 0, shape.fill is not None
    canvas.roundRect(left, top, shape.width, shape.height, shape.radius, stroke=has_outline, fill=has_fill)


def _draw_text(canvas: Canvas, text: Text) -> None:
    """Draw `text`. A character that the font lacks appears as its code point, in two small rows."""
    font, size = _register_font(bold=text.bold), text.font_size
    runs = [
        (has_glyphs, "".join(characters))
        for has_glyphs, characters in groupby(
            escape_and_truncate(text.text), lambda character: ord(character) in font.face.charToGlyph
        )
    ]
    widths = [
        font.stringWidth(run, size) if has_glyphs else measure_text(run, size) for has_glyphs, run in runs
    ]
    canvas.saveState()
    canvas.translate(
        text.position[0] - text.alignment * sum(widths), text.position[1] + BASELINE_OFFSET * size
    )
    canvas.scale(1, -1)
    canvas.setFillColor(_parse_colour(text.colour))
    for (has_glyphs, run), width in zip(runs, widths):
        if has_glyphs:
            canvas.setFont(font.fontName, size)
            canvas.drawString(0, 0, run)
        else:
            canvas.setFont(font.fontName, 0.45 * size)
            for index, character in enumerate(run):
                centre = width * (index + 0.5) / len(run)
                upper_digits, lower_digits = split_code_point(character)
                canvas.drawCentredString(centre, 0.42 * size, upper_digits)
                canvas.drawCentredString(centre, 0, lower_digits)
        canvas.translate(width, 0)
    canvas.restoreState()
