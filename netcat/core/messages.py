"""Formatting of values and counts for messages."""

import reprlib
from collections.abc import Sequence

_BOUNDED_REPR = reprlib.Repr(maxstring=60, maxother=60)


def format_value(value: object) -> str:
    """Return a ``repr`` of ``value`` with bounded length and depth."""
    return _BOUNDED_REPR.repr(value)


def format_count(count: int, noun: str) -> str:
    """Return ``count`` followed by ``noun``, which is pluralised unless ``count`` is 1.

    >>> format_count(1, "node"), format_count(2000, "edge")
    ('1 node', '2,000 edges')
    """
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"


def join_items(items: Sequence[str], max_count: int, conjunction: str = "or") -> str:
    """Join `items` as an English list, and abbreviate those after the first `max_count`."""
    if len(items) > max_count:
        items = [*items[:max_count], f"{len(items) - max_count:,} more"]
    if len(items) <= 1:
        return items[0] if items else "nothing"
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"
