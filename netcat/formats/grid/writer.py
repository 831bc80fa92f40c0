"""Write grid patterns as text, one character for each node."""

import numpy as np

from netcat.core.errors import TooLarge
from netcat.core.network import Network
from netcat.formats.grid.box_characters import DOWN, LEFT, RIGHT, UP
from netcat.formats.options import ReadLimits
from netcat.patterns.grid import LIGHT_BOX_CHARACTERS, extract_edge_arrays

MAX_DRAWING_AREA = ReadLimits().max_drawing_area

# A cell holds an index into this table: a direction mask, a line feed, or the filler of an empty row.
_CODE_UNITS = np.frombuffer(f"{LIGHT_BOX_CHARACTERS}\n.".encode("utf-16-le"), "<u2")
_LINE_FEED = len(LIGHT_BOX_CHARACTERS)
_FILLER = _LINE_FEED + 1


def as_text(pattern: Network) -> str:
    """Return a drawing in box-drawing characters, with y pointing up. Linear in the length of the text.

    An empty row between two components holds a dot, since a blank line would end the pattern.

    Args:
        pattern: A grid pattern.

    >>> from netcat import grid_pattern
    >>> print(as_text(grid_pattern([(0, 0, "H"), (1, 0, "V")])))
     ╷
    ╶┘
    """
    x, y, is_vertical = (array.astype(np.int64) for array in extract_edge_arrays(pattern))
    if not len(x):
        return ""
    end_x = np.concatenate([x, x + 1 - is_vertical])
    end_y = np.concatenate([y, y + is_vertical])
    arms = np.concatenate([np.where(is_vertical, UP, RIGHT), np.where(is_vertical, DOWN, LEFT)])
    columns = end_x - end_x.min()
    rows = end_y.max() - end_y
    _check_area(int(rows.max()))
    row_widths = np.ones(rows.max() + 1, np.int64)
    np.maximum.at(row_widths, rows, columns + 1)
    _check_area(int(row_widths.sum()))
    line_feeds = (row_widths + 1).cumsum() - 1
    cells = np.zeros(line_feeds[-1] + 1, np.uint8)
    np.add.at(cells, (line_feeds - row_widths)[rows] + columns, arms.astype(np.uint8))
    is_empty_row = cells[line_feeds - 1] == 0
    cells[line_feeds[is_empty_row] - 1] = _FILLER
    cells[line_feeds] = _LINE_FEED
    return _CODE_UNITS[cells[:-1]].tobytes().decode("utf-16-le")


def _check_area(area: int) -> None:
    if area > MAX_DRAWING_AREA:
        raise TooLarge(f"a drawing may cover at most {MAX_DRAWING_AREA:,} characters, got at least {area:,}")
