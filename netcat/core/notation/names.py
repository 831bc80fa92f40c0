"""The spelling of names and labels, which the reader and the writer share."""

import math
import re

import attrs
import numpy as np

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.names import MAX_NAME_DEPTH, Name, sort_names
from netcat.core.quoting import quote_token

MAX_TEXT_LENGTH = 4_000_000
WORD = r"\w+'*"
_LABEL_CHARACTERS = r"""[^\s,;#"“”(){}>→?\-–—]+"""
LABEL_WORD = rf"{_LABEL_CHARACTERS}(?:-{_LABEL_CHARACTERS})*"
CONSTANTS: frozendict[str, Name] = frozendict({"None": None, "True": True, "False": False})
_WORD_PATTERN = re.compile(WORD)
_LABEL_PATTERN = re.compile(LABEL_WORD)
_INTEGER_PATTERN = re.compile("0|[1-9][0-9]{0,99}")


@attrs.frozen
class Variable:
    """A label that is written ``?name``. In a rule it stands for any label."""

    name: str

    def __repr__(self) -> str:
        return f"?{self.name}"


def check_text_length(text: str) -> None:
    """Raise ``TooLarge`` if ``text`` is too long to be read as the notation."""
    if len(text) > MAX_TEXT_LENGTH:
        raise TooLarge(
            f"the notation may have at most {MAX_TEXT_LENGTH:,} characters, got {len(text):,}; use JSON"
        )


def build_hook_name(node: Name, local_name: str) -> str:
    """Return the name in the network of the hook that is written ``node.local_name``."""
    return f"{node}.{local_name}"


def find_local_name(node: Name, hook: Name) -> str | None:
    """Return the text that follows the dot if ``hook`` has the form ``node.text``, and otherwise None."""
    prefix = build_hook_name(node, "")
    return hook.removeprefix(prefix) if isinstance(hook, str) and hook.startswith(prefix) else None


def build_copy_hook_name(node: Name, hook: Name, copy: Name) -> Name:
    """Return the name of ``hook``'s counterpart on the copy of ``node`` that is named ``copy``."""
    return copy if hook == node else build_hook_name(copy, find_local_name(node, hook) or str(hook))


def decode_word(word: str) -> Name:
    """Return the name of a node, hook or edge that is written as ``word``: an integer, or else the text."""
    return int(word) if _INTEGER_PATTERN.fullmatch(word) else word


def format_word(text: str) -> str:
    """Return ``text``, quoted unless it is one word."""
    return quote_token(text, force=not _WORD_PATTERN.fullmatch(text))


def format_name(name: Name) -> str:
    """Return the notation for the name of a node, hook or edge."""
    if isinstance(name, str):
        return format_word(name) if decode_word(name) == name else quote_token(name, force=True)
    literal = _format_literal(name)
    is_delimited = isinstance(name, tuple | frozenset) or _INTEGER_PATTERN.fullmatch(literal)
    return literal if is_delimited else f"({literal})"


def format_label(label: Name) -> str:
    """Return the notation for a label. Bare digits are text there, as they are in a file of strings."""
    if isinstance(label, Variable):
        return repr(label)
    if isinstance(label, str):
        return quote_token(label, force=not _LABEL_PATTERN.fullmatch(label))
    literal = _format_literal(label)
    return literal if isinstance(label, tuple | frozenset) else f"({literal})"


def _format_literal(value: Name, depth: int = 0) -> str:
    """Return the notation for ``value`` within brackets, where it is nested in ``depth`` collections."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return (
            quote_token(value, force=True)
            if value in CONSTANTS or value[:1].isdigit()
            else format_word(value)
        )
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float) and not math.isnan(value):
        return repr(value).replace("inf", "1e999")
    if not isinstance(value, tuple | frozenset):
        raise BadInput(
            "a name or label in the notation must be a string, a number, a boolean, None, or a tuple or "
            f"frozenset of those, got {format_value(value)}"
        )
    if depth >= MAX_NAME_DEPTH:
        raise TooLarge(f"a name may be nested at most {MAX_NAME_DEPTH} deep")
    items = value if isinstance(value, tuple) else sort_names(value)
    body = ", ".join(_format_literal(item, depth + 1) for item in items)
    if isinstance(value, frozenset):
        return f"{{{body}}}"
    return f"({body},)" if len(value) == 1 else f"({body})"
