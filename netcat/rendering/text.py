"""Measuring and escaping the text of a picture, which is set in a monospace font."""

import re
from typing import Any

from wcwidth import wcswidth

CHARACTER_WIDTH = 0.603  # as a fraction of the font size
BASELINE_OFFSET = 0.35  # from the middle of a line to its baseline, as a fraction of the font size
_UNPRINTABLE_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escape_and_truncate(text: str, max_length: int = 200) -> str:
    r"""Return `text` as one line of at most `max_length` characters, with unprintable ones escaped.

    >>> print(escape_and_truncate("a\nb" * 9, 8))
    a\nba\n…
    """
    escaped = _UNPRINTABLE_PATTERN.sub(lambda match: ascii(match[0])[1:-1], text[: max_length + 1])
    return escaped if len(escaped) <= max_length else escaped[: max_length - 1] + "…"


def measure_text(text: str, font_size: float = 12) -> float:
    """Return the width of `text` in pixels. A wide character counts as two."""
    cell_count = len(text) if text.isascii() else max(wcswidth(escape_and_truncate(text)), len(text))
    return CHARACTER_WIDTH * font_size * cell_count


def format_name(name: Any, max_length: int = 24) -> str:
    """Return a name or label without quotes or spaces after commas, in at most `max_length` characters.

    >>> format_name((("a", 0), None))
    '((a,0),None)'
    """
    if type(name) is not tuple:
        return escape_and_truncate(str(name), max_length)
    parts = (format_name(part, max_length) for part in name[:max_length])
    return escape_and_truncate(f"({','.join(parts)})", max_length)


def format_number(value: float) -> str:
    """Return a coordinate or length to one decimal place.

    >>> format_number(2.0), format_number(1.26)
    ('2', '1.3')
    """
    return f"{value:z.1f}".removesuffix(".0")


def split_code_point(character: str) -> tuple[str, str]:
    """Return the two halves of the hexadecimal code point of `character`, to show in place of a glyph.

    >>> split_code_point("名"), split_code_point("😀")
    (('54', '0D'), ('01F', '600'))
    """
    digits = f"{ord(character):04X}" if ord(character) <= 0xFFFF else f"{ord(character):06X}"
    return digits[: len(digits) // 2], digits[len(digits) // 2 :]
