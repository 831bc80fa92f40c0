"""Pictures as standalone TikZ documents, for pdfLaTeX, LuaLaTeX or XeLaTeX."""

import unicodedata
from itertools import batched, chain

from netcat.core.errors import TooLarge
from netcat.rendering.primitives import (
    DASH_PATTERN,
    POINTS_PER_PIXEL,
    Line,
    Picture,
    Point,
    Primitive,
    Shape,
    Text,
)
from netcat.rendering.text import BASELINE_OFFSET, escape_and_truncate, format_number, split_code_point

MAX_PICTURE_SIZE = 21_000  # in pixels; TeX's largest dimension is 16,383 points
MAX_PRIMITIVE_COUNT = 10_000  # each takes about 220 of the 3 million words that pdfTeX has free by default

_PREAMBLE = r"""\documentclass[tikz]{standalone}
\usepackage{iftex}
\ifpdftex\usepackage[T1]{fontenc}\usepackage{lmodern}\fi
\begin{document}%
"""
# \codepoint{54}{0D} sets U+540D if the font has it, and otherwise those digits in two small rows.
_CODE_POINT_MACRO = r"""\def\codedigits#1#2{\scalebox{0.45}{\shortstack{#1\\#2}}}
\def\codepoint#1#2{\ifdefined\Umathchar\iffontchar\font"#1#2 \char"#1#2 \else\codedigits{#1}{#2}\fi
  \else\codedigits{#1}{#2}\fi}"""
_TEXT_ANCHORS = frozendict({0: "base west", 0.5: "base", 1: "base east"})
_MATH_SYMBOLS = frozendict(
    {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
    | {letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΞΠΣΦΨΩ"}
    | {"λ": "lambda", "Λ": "Lambda", "→": "rightarrow", "←": "leftarrow", "∘": "circ"}
)
_REPLACEMENTS = frozendict(
    {character: "\\" + character for character in "{}$&#_%"}
    | {character: f"{{{character}}}" for character in '-<>,"'}  # braces prevent ligatures
    | {character: rf"\ensuremath{{\{name}}}" for character, name in _MATH_SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        " ": r"\ ",
        "×": r"\texttimes{}",
        "–": r"\textendash{}",
        "…": r"\makebox[0.6em]{.\hss.\hss.}",
        "ß": r"\ss{}",
        "æ": r"\ae{}",
        "Æ": r"\AE{}",
        "ø": r"\o{}",
        "Ø": r"\O{}",
        "ł": r"\l{}",
        "Ł": r"\L{}",
    }
)
_ACCENT_COMMANDS = frozendict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", "`'^~=u.\"rHvck")
)


def format_tikz(picture: Picture) -> str:
    """Return `picture` as a LaTeX document, in ASCII. Its ``tikzpicture`` needs nothing but TikZ.

    Raises:
        TooLarge: If the picture is past what TeX can typeset.
    """
    primitives = list(chain.from_iterable(group.primitives for group in picture.groups))
    if max(picture.width, picture.height) > MAX_PICTURE_SIZE or len(primitives) > MAX_PRIMITIVE_COUNT:
        raise TooLarge(
            f"a TikZ picture is limited to {MAX_PICTURE_SIZE:,} pixels across and {MAX_PRIMITIVE_COUNT:,}"
            f" elements, got {picture.width:,.0f} by {picture.height:,.0f} with {len(primitives):,};"
            " write a .pdf file instead"
        )
    colours = {primitive.colour for primitive in primitives}
    colours |= {primitive.fill for primitive in primitives if isinstance(primitive, Shape) and primitive.fill}
    unit = _format_length(1)
    lines = [
        rf"\begin{{tikzpicture}}[x={unit}, y=-{unit}, line join=round, inner sep=0]",
        _CODE_POINT_MACRO,
        *(
            rf"\definecolor{{{_name_colour(colour)}}}{{HTML}}{{{colour[1:].upper()}}}"
            for colour in sorted(colours)
        ),
        rf"\useasboundingbox (0,0) rectangle {_format_point((picture.width, picture.height))};",
    ]
    for offset, group_primitives in picture.groups:
        lines.append(rf"\begin{{scope}}[shift={{{_format_point(offset)}}}]")
        lines.extend(map(_format_primitive, group_primitives))
        lines.append(r"\end{scope}")
    return _PREAMBLE + "\n".join([*lines, r"\end{tikzpicture}%", r"\end{document}", ""])


def escape_latex(text: str) -> str:
    r"""Return LaTeX source that typesets `text` literally.

    >>> print(escape_latex(r"\x_1%é名"))
    \textbackslash{}x\_1\%\'{e}\codepoint{54}{0D}
    """
    return "".join(map(_escape_character, unicodedata.normalize("NFC", escape_and_truncate(text))))


def _escape_character(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if character.isascii():
        return character
    decomposed = unicodedata.normalize("NFD", character)
    base, accent = decomposed[0], decomposed[1:]
    if base.isascii() and base.isalpha() and accent in _ACCENT_COMMANDS:
        return f"\\{_ACCENT_COMMANDS[accent]}{{{base}}}"
    return r"\codepoint{{{}}}{{{}}}".format(*split_code_point(character))


def _name_colour(colour: str) -> str:
    return f"c{colour[1:]}"


def _format_point(point: Point) -> str:
    return f"({format_number(point[0])},{format_number(point[1])})"


def _format_length(pixels: float) -> str:
    return f"{round(POINTS_PER_PIXEL * pixels, 2):g}bp"


def _format_primitive(primitive: Primitive) -> str:
    if isinstance(primitive, Line):
        return _format_line(primitive)
    return _format_shape(primitive) if isinstance(primitive, Shape) else _format_text(primitive)


def _format_line(line: Line) -> str:
    options = [f"draw={_name_colour(line.colour)}", f"line width={_format_length(line.width)}"]
    if line.dashed:
        options.append("dash pattern=on {} off {}".format(*map(_format_length, DASH_PATTERN)))
    if line.filled:
        options.append(f"fill={_name_colour(line.colour)}")
    start, *rest = map(_format_point, line.points)
    if line.curved:
        segments = [".. controls {} and {} .. {}".format(*points) for points in batched(rest, 3, strict=True)]
    else:
        segments = [f"-- {point}" for point in rest]
    return rf"\path[{', '.join(options)}] {start} {' '.join(segments)}{' -- cycle' if line.filled else ''};"


def _format_shape(shape: Shape) -> str:
    options = [f"rounded corners={_format_length(shape.radius)}"]
    if shape.outline_width:
        options += f"draw={_name_colour(shape.colour)}", f"line width={_format_length(shape.outline_width)}"
    if shape.fill is not None:
        options.append(f"fill={_name_colour(shape.fill)}")
    corner = _format_point((shape.centre[0] - shape.width / 2, shape.centre[1] - shape.height / 2))
    return rf"\path[{', '.join(options)}] {corner} rectangle +{_format_point((shape.width, shape.height))};"


def _format_text(text: Text) -> str:
    x, y = text.position
    baseline_point = _format_point((x, y + BASELINE_OFFSET * text.font_size))
    size = _format_length(text.font_size)
    font = rf"\fontsize{{{size}}}{{{size}}}\ttfamily" + (r"\bfseries" if text.bold else "")
    options = f"anchor={_TEXT_ANCHORS[text.alignment]}, text={_name_colour(text.colour)}, font={font}"
    return rf"\node[{options}] at {baseline_point} {{{escape_latex(text.text)}}};"
