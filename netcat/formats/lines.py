"""The numbered lines of a text file, without terminal escape sequences or the Markdown around them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from unicodedata import normalize

from netcat.formats.sources import Source

type NumberedLine = tuple[int, str]

SAMPLE_LINE_COUNT = 200  # the lines from which the syntax of a streamed file is inferred

# The sequences of ECMA-48, in their 7-bit and 8-bit forms.
ESCAPE_SEQUENCE_PATTERN = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # control sequences, such as colours
    r"|(?:\x1b[]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*+(?:\x07|\x1b\\|\x9c)"  # strings, such as links
    r"|\x1b[ -/]*+[0-~]"  # the others, such as character set selection
)
FENCE_PATTERN = re.compile(r"[\s>]*+(?P<marker>`{3,}+|~{3,}+)(?P<info>[\w{\s][^`]*)?")
LIST_MARKER = re.compile(r"[-*•]|\(?\d+[.)]")
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\x1a"))
_CHARACTER_REPLACEMENTS = _INVISIBLE_CHARACTERS | dict.fromkeys(map(ord, "\u00a0\u2007\u202f"), " ")


def read_content_lines(source: Source, fence_characters: str = "`~") -> Iterator[NumberedLine]:
    """Yield the numbered lines of `source`, normalised. If it has a Markdown fence, only fenced lines.

    Args:
        source: The file.
        fence_characters: The characters that can form a fence.
    """
    lines = enumerate(chain.from_iterable(map(_normalise_lines, source.read_line_blocks())), 1)
    sample = list(islice(lines, SAMPLE_LINE_COUNT))
    preceding_lines = list(takewhile(lambda line: not is_fence(line[1], fence_characters), sample))
    if len(preceding_lines) < len(sample) and not _ends_in_quoted_field(preceding_lines):
        return _select_fenced_lines(source, chain(sample, lines))
    return chain(sample, lines)


def is_fence(text: str, fence_characters: str = "`~") -> bool:
    """Return whether the line `text` is a Markdown fence made of one of `fence_characters`."""
    fence = FENCE_PATTERN.fullmatch(text)
    return fence is not None and fence["marker"][0] in fence_characters


class FenceTracker:
    """Follows the fenced code blocks of a Markdown text, as CommonMark defines them, one line at a time.

    Attributes:
        open_marker: The backticks or tildes that opened the current block, or "" outside a block.
    """

    def __init__(self) -> None:
        self.open_marker = ""

    def consume_line(self, text: str) -> bool:
        """Advance past the line `text`, and return whether it is inside a block and is not a fence."""
        fence = FENCE_PATTERN.fullmatch(text.rstrip())
        if fence and not self.open_marker:
            self.open_marker = fence["marker"]
            return False
        if fence and fence["marker"].startswith(self.open_marker) and not fence["info"]:
            self.open_marker = ""
        return bool(self.open_marker)


def normalise_text(text: str) -> str:
    """Return `text` in Unicode NFC, without escape sequences, invisible characters or no-break spaces."""
    if text.isascii() and "\x1b" not in text and "\x1a" not in text:
        return text
    return normalize("NFC", ESCAPE_SEQUENCE_PATTERN.sub("", text).translate(_CHARACTER_REPLACEMENTS))


def _ends_in_quoted_field(lines: list[NumberedLine]) -> bool:
    text = "\n".join(text for _, text in lines)
    return text.count('"') % 2 == 1 and bool(re.search(r'[,;\t]"(?:[^"]|"")*+\Z', text))


def _normalise_lines(lines: list[str]) -> list[str]:
    return normalise_text("\n".join(lines)).split("\n")


def _select_fenced_lines(source: Source, lines: Iterable[NumberedLine]) -> Iterator[NumberedLine]:
    tracker = FenceTracker()
    opening_line = None
    has_warned = False
    for number, text in lines:
        if tracker.consume_line(text):
            yield number, text
        elif tracker.open_marker:
            opening_line = number
        elif not has_warned and text.strip() and not text.lstrip().startswith("#") and not is_fence(text):
            source.log_warning("text outside Markdown fences is skipped", number)
            has_warned = True
    if tracker.open_marker:
        message = "this Markdown fence is never closed; close it, or quote the line if it is data"
        raise source.build_error(message, opening_line)
