"""The limit on the size of a constructed network."""

from math import log10
from typing import Any

from netcat.core.errors import TooLarge

MAX_ELEMENT_COUNT = 30_000_000  # of each type in a constructed network, which takes a few gigabytes to build


def check_size_limit(count: Any, noun: str) -> None:
    """Raise ``TooLarge`` if ``count`` elements, described by ``noun``, exceed ``MAX_ELEMENT_COUNT``."""
    if count > MAX_ELEMENT_COUNT:
        size = f"{count:,}" if count < 10**24 else f"about 10^{round(log10(count))}"
        raise TooLarge(f"the construction requires {size} {noun}; the limit is {MAX_ELEMENT_COUNT:,}")
