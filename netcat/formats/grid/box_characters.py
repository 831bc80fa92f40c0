"""The one table of the arms of line characters, and the choice of a character in a drawing's style."""

import unicodedata
from collections.abc import Sequence
from functools import cache

from netcat.patterns.grid import LIGHT_BOX_CHARACTERS

type ArmWeights = tuple[str | None, ...]  # the weight of each arm, by direction: right, left, up and down

RIGHT, LEFT, UP, DOWN = 1, 2, 4, 8  # the bits of a direction mask
HORIZONTAL = LEFT | RIGHT
VERTICAL = UP | DOWN
ALL_DIRECTIONS = HORIZONTAL | VERTICAL
BOX_DRAWING_CODES = range(0x2500, 0x2580)

_DIRECTIONS_BY_WORD = frozendict(RIGHT=[0], LEFT=[1], UP=[2], DOWN=[3], HORIZONTAL=[0, 1], VERTICAL=[2, 3])
_WEIGHT_BY_WORD = frozendict(LIGHT="LIGHT", SINGLE="LIGHT", HEAVY="HEAVY", DOUBLE="DOUBLE")
_NO_ARMS: ArmWeights = (None,) * 4
_ROUNDED_CORNERS = "╭╮╯╰"


def _parse_unicode_name(character: str) -> ArmWeights:
    """Return the weights in the name of `character`, such as "UP HEAVY AND DOWN HORIZONTAL LIGHT"."""
    name = unicodedata.name(character)
    if "DIAGONAL" in name:
        return _NO_ARMS
    weights = list(_NO_ARMS)
    weight = None
    for words in map(str.split, name.split(" AND ")):
        weight = next((_WEIGHT_BY_WORD[word] for word in words if word in _WEIGHT_BY_WORD), weight)
        for word in words:
            for direction in _DIRECTIONS_BY_WORD.get(word, ()):
                weights[direction] = weight
    return tuple(weights)


ARM_WEIGHTS: frozendict[str, ArmWeights] = frozendict(
    {character: _parse_unicode_name(character) for character in map(chr, BOX_DRAWING_CODES)}
    | {"-": ("-", "-", None, None), "=": ("=", "=", None, None), "|": (None, None, "|", "|")}
    | {"+": ("-", "-", "|", "|")}
)


@cache
def get_direction_mask(character: str) -> int:
    """Return the directions in which `character` has arms, whatever its context."""
    weights = ARM_WEIGHTS.get(character, _NO_ARMS)
    return sum(1 << direction for direction, weight in enumerate(weights) if weight)


class LineStyle:
    """Selects line characters in the style of `text`.

    >>> style = LineStyle("╭──╮")
    >>> style.select_character(LEFT | UP, " ", " ─│ ", exact=False)
    '╯'
    >>> style.select_character(HORIZONTAL | DOWN, "═", "══ │", exact=False)
    '╤'
    >>> style.select_character(HORIZONTAL, "+", "==  ", exact=False)
    '='
    >>> style.select_character(RIGHT, "-", "-   ", exact=True)
    '╶'
    """

    def __init__(self, text: str) -> None:
        self._count_uses = cache(text.count)
        self._is_rounded = any(corner in text for corner in _ROUNDED_CORNERS)

    def select_character(self, mask: int, previous: str, neighbours: Sequence[str], exact: bool) -> str:
        """Return the character to draw in a cell.

        Args:
            mask: The directions in which the character needs arms.
            previous: The cell's present character.
            neighbours: The character that each arm meets, by direction, or a space.
            exact: Whether surplus arms are forbidden. That excludes ASCII, which has no corners or ends.
        """
        own = ARM_WEIGHTS.get(previous, _NO_ARMS)
        facing = [
            ARM_WEIGHTS.get(character, _NO_ARMS)[direction ^ 1]
            for direction, character in enumerate(neighbours)
        ]
        preferred_weights = {
            direction: facing[direction] or facing[direction ^ 1] or own[direction] or own[direction ^ 1]
            for direction in range(4)
            if mask >> direction & 1
        }
        candidates = [
            character
            for character in ARM_WEIGHTS
            if get_direction_mask(character) == mask and not character.isascii()
        ]
        if not exact:
            if not mask & VERTICAL:
                candidates += "-="
            elif not mask & HORIZONTAL:
                candidates += "|"
            elif previous not in ARM_WEIGHTS and previous.strip():
                return previous  # a junction such as "o"
            else:
                candidates += "+"
                preferred_weights = {
                    direction: "-" if weight == "=" else weight
                    for direction, weight in preferred_weights.items()
                }

        def rank_candidate(character: str) -> tuple[int, ...]:
            weights = ARM_WEIGHTS[character]
            return (
                sum(weights[direction] == weight for direction, weight in preferred_weights.items()),
                character in neighbours,
                self._count_uses(character),
                self._is_rounded and character in _ROUNDED_CORNERS,
                character in LIGHT_BOX_CHARACTERS,
            )

        return max(candidates, key=rank_candidate)
