"""The colours of pictures, and the colour and letter of each grammar node, which the terminal shares."""

from colorsys import hls_to_rgb
from string import ascii_letters, digits

BLACK = "#000000"
WHITE = "#ffffff"
CHARCOAL = "#22262b"
GREY = "#737b85"
RED = "#d91e2e"
GREEN = "#0b8f3c"
NODE_LETTERS = ascii_letters + digits + "αβγδεζηθλμξπστφχψωΓΔΘΛΞΠΣΦΨΩбгджзилпфцчшщыэюяБДЖЗИЛЦЧШЩЭЮЯ"
_GOLDEN_ANGLE = (3 - 5**0.5) / 2  # in turns; each hue then falls in the widest gap between earlier hues
_LIGHTNESS_LEVELS = 0.47, 0.58, 0.38


def compute_node_rgb(index: int) -> tuple[int, int, int]:
    """Return the red, green and blue components for node `index`, legible on both white and black.

    >>> len({compute_node_rgb(index) for index in range(100)})
    100
    """
    hue = (0.58 + index * _GOLDEN_ANGLE) % 1
    lightness = _LIGHTNESS_LEVELS[index // 5 % len(_LIGHTNESS_LEVELS)]
    red, green, blue = (round(255 * component) for component in hls_to_rgb(hue, lightness, 0.72))
    return red, green, blue


def compute_node_colour(index: int) -> str:
    """Return the colour of node `index` as ``#rrggbb``."""
    return "#" + bytes(compute_node_rgb(index)).hex()


def get_node_letter(index: int) -> str:
    """Return one character for node `index`, as in the paper's figures, or ``?`` past the last letter."""
    return NODE_LETTERS[index] if index < len(NODE_LETTERS) else "?"


def blend_colours(colour: str, fraction: float, background: str = WHITE) -> str:
    """Return `fraction` of `colour` mixed into `background`.

    >>> blend_colours("#ff0000", 0.2)
    '#ffcccc'
    """
    components = zip(bytes.fromhex(colour[1:]), bytes.fromhex(background[1:]))
    return "#" + bytes(round(fraction * front + (1 - fraction) * back) for front, back in components).hex()
