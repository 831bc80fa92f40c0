"""Parses and file excerpts as text for a terminal. The only control codes in it are netcat's colours."""

from functools import cache, lru_cache
from itertools import batched

import numpy as np
lazy from rich.color import Color, ColorSystem
lazy from wcwidth import clip

from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.entries import Entry
from netcat.formats.grid.display_width import normalise_display_width
from netcat.formats.grid.tile_text import is_character_tile
from netcat.formats.grid.writer import as_text
from netcat.formats.lines import ESCAPE_SEQUENCE_PATTERN
from netcat.formats.sources import CONTROL_CHARACTERS
from netcat.patterns.grid import (
    LIGHT_BOX_CHARACTERS,
    GridEmbedding,
    get_coordinate_columns,
    get_grid_embedding,
    list_node_direction_masks,
)
from netcat.patterns.tiles import TileMap, decode_tile_map
from netcat.rendering.palette import NODE_LETTERS, compute_node_rgb, get_node_letter

CONTEXT_LINE_COUNT = 3  # on each side of an excerpt's line
MAX_COLUMN_COUNT = 72
_LEGEND_ENTRIES_PER_LINE = 4


@lru_cache(maxsize=2)
def list_node_glyphs(grammar: Network) -> list[str]:
    """Return, for each node of `grammar`, the box-drawing characters that it can be in a drawing.

    >>> list_node_glyphs(Network({"n": ["in", "out"]}, {"e": ("out", "in", "H")}))
    ['─']
    """
    return [
        "".join(LIGHT_BOX_CHARACTERS[mask] for mask in masks) for masks in list_node_direction_masks(grammar)
    ]


def format_parse(parse: Homomorphism, use_colour: bool) -> str:
    """Return a parsed drawing with its legend or, for another pattern, the preimage of each grammar node.

    Args:
        parse: A homomorphism from a pattern to a grammar.
        use_colour: Whether each point has its grammar node's colour. Otherwise it has that node's letter.

    >>> from netcat import grid_pattern, parse
    >>> bar = Network({"start": ["out"], "end": ["in"]}, {"e": ("out", "in", "H")})
    >>> print(format_parse(parse(grid_pattern([(0, 0, "H")]), bar), use_colour=False))
    ╶╴  ab
    a 'start' ╶ ×1   b 'end' ╴ ×1
    """
    pattern, grammar = parse.dom, parse.cod
    used_nodes, use_counts = (array.tolist() for array in np.unique(parse.node_map, return_counts=True))
    names = [format_value(grammar.node_names[node]) for node in used_nodes]
    if (tile_map := decode_tile_map(pattern)) is not None and get_coordinate_columns(pattern) is not None:
        return _format_parsed_tiles(parse, tile_map, use_colour)
    if not pattern.edge_count or (embedding := get_grid_embedding(pattern)) is None:
        preimages = np.split(parse.node_map.argsort(kind="stable"), np.cumsum(use_counts))
        lines = []
        for node, name, preimage in zip(used_nodes, names, preimages):
            members = ", ".join(map(format_value, pattern.node_names.take(preimage)))
            lines.append(f"{_colour_text(name, node) if use_colour else name}: {members}")
        return "\n".join(lines)
    legend = []
    for node, name, use_count in zip(used_nodes, names, use_counts):
        symbol = _colour_text("█", node) if use_colour else _list_node_letters(grammar)[node]
        legend.append(f"{symbol} {name} {list_node_glyphs(grammar)[node]} ×{use_count}")
    legend_lines = map("   ".join, batched(legend, _LEGEND_ENTRIES_PER_LINE, strict=False))
    return "\n".join([*_format_parsed_drawing(parse, embedding, use_colour), *legend_lines])


def _format_parsed_tiles(parse: Homomorphism, tile_map: TileMap, use_colour: bool) -> str:
    """Return the map in its nodes' colours, or else beside their letters. Other tiles are shown as blocks."""
    height, width = tile_map.indices.shape
    node_rows = parse.node_map[: height * width].reshape(height, width).tolist()
    letters = _list_node_letters(parse.cod)
    lines = []
    for tiles, nodes in zip(tile_map.list_rows(), node_rows):
        characters = [tile if is_character_tile(tile) else "█" for tile in tiles]
        if use_colour:
            lines.append("".join(map(_colour_text, characters, nodes)))
        else:
            lines.append(f"{''.join(characters)}  {''.join(letters[node] for node in nodes)}")
    return "\n".join(lines)


def _format_parsed_drawing(parse: Homomorphism, embedding: GridEmbedding, use_colour: bool) -> list[str]:
    rows = as_text(parse.dom).split("\n")
    is_visible = parse.dom.hook_counts > 0
    x, y, images = embedding.x[is_visible], embedding.y[is_visible], parse.node_map[is_visible]
    cells = [list(row) for row in rows]
    letters = _list_node_letters(parse.cod)
    for row, column, node in zip((y.max() - y).tolist(), (x - x.min()).tolist(), images.tolist()):
        cells[row][column] = _colour_text(cells[row][column], node) if use_colour else letters[node]
    lines = list(map("".join, cells))
    width = max(map(len, rows))
    if use_colour or width > MAX_COLUMN_COUNT:
        return lines
    return [f"{row:{width}}  {line}" for row, line in zip(rows, lines)]


def _colour_text(text: str, node: int) -> str:
    return f"\x1b[38;5;{_compute_ansi_colour(node)}m{text}\x1b[0m"


@cache
def _compute_ansi_colour(node: int) -> int | None:
    return Color.from_rgb(*compute_node_rgb(node)).downgrade(ColorSystem.EIGHT_BIT).number


@lru_cache(maxsize=2)
def _list_node_letters(grammar: Network) -> list[str]:
    """Return a character for each node: its own name, if every name is one letter or digit."""
    if all(type(name) is str and len(name) == 1 and name in NODE_LETTERS for name in grammar.node_names):
        return list(grammar.node_names)
    return list(map(get_node_letter, range(grammar.node_count)))


def format_excerpt(entry: Entry, line: int, column: int) -> str:
    """Return the text of `entry` around a location, with ``>`` beside `line` and ``^`` under `column`."""
    marked_row = line - entry.line
    if not 0 <= marked_row < len(entry.rows):
        return ""
    first_column = 0 if column <= MAX_COLUMN_COUNT else column - MAX_COLUMN_COUNT // 2
    gutter_width = len(str(line + CONTEXT_LINE_COUNT)) + 1
    first_row = max(marked_row - CONTEXT_LINE_COUNT, 0)
    lines = []
    for row, text in enumerate(entry.rows[first_row : marked_row + CONTEXT_LINE_COUNT + 1], first_row):
        marker = ">" if row == marked_row else " "
        lines.append(f"{marker}{entry.line + row:{gutter_width}}  {_clip_row(text, first_column)}".rstrip())
    return "\n".join([*lines, " " * (gutter_width + 2 + column - first_column) + "^"])


def _clip_row(row: str, first_column: int) -> str:
    if normalise_display_width(row) == row:
        return row[first_column : first_column + MAX_COLUMN_COUNT]
    printable_text = CONTROL_CHARACTERS.sub("", ESCAPE_SEQUENCE_PATTERN.sub("", row))
    return clip(printable_text, first_column, first_column + MAX_COLUMN_COUNT)
