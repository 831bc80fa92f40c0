"""The font files for PNG and PDF."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from PIL import ImageFont

_REGULAR_FILE_NAMES = "DejaVuSansMono.ttf", "Menlo.ttc", "consola.ttf"
_BOLD_FILE_NAMES = "DejaVuSansMono-Bold.ttf", "Menlo.ttc", "consolab.ttf"


class Font(NamedTuple):
    """A TrueType file, and the name of its font family."""

    path: str
    family: str


@cache
def find_font(*, bold: bool) -> Font:
    """Return an installed monospace font or, on a machine with none, the font that ReportLab ships."""
    for file_name in _BOLD_FILE_NAMES if bold else _REGULAR_FILE_NAMES:
        try:
            return _load_font(file_name)
        except OSError:
            continue
    return _load_font(str(files("reportlab") / "fonts" / ("VeraBd.ttf" if bold else "Vera.ttf")))


def _load_font(file_name: str) -> Font:
    font = ImageFont.truetype(file_name)  # searches the system's font directories
    return Font(str(font.path), font.getname()[0] or "")
