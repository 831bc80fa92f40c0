"""Tile maps as PNG images. A tile is a pixel's colour: `"#rrggbb"`, or `"#rrggbbaa"` if it is not opaque."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
lazy from PIL import Image

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.formats.atomic_write import write_atomically
from netcat.formats.compression import DECOMPRESSION_ERRORS, get_codec, get_content_suffix
from netcat.formats.entries import Entry, ReadTask
from netcat.formats.grid.tile_text import HOOKS_PER_CELL, format_tile_text, locate_cell, read_tile_text
from netcat.formats.sources import PathLike, Source
from netcat.patterns.kinds import PatternKind
from netcat.patterns.tiles import MAX_CELL_COUNT, TileMap, require_tile_map

IMAGE_SUFFIX = ".png"
TRANSPARENT = "#00000000"
MAX_COLOUR_COUNT = 1024
_COLOUR = re.compile(r"#[0-9a-fA-F]{6}(?:[0-9a-fA-F]{2})?")
_COLOUR_BY_CHARACTER = frozendict({" ": "#ffffff", ".": "#f2f4f7", "#": "#5b6470"})
_SIXTEEN_BIT_MODE = "I;16"


def read_tiles(source: Source) -> Iterator[ReadTask]:
    """Read a `.png` file as one tile map, and any other source as text."""
    if source.path is None or source.suffix != IMAGE_SUFFIX:
        yield from read_tile_text(source)
        return
    tile_map = _decode_pixels(_read_pixels(source.path, source), source)
    yield ReadTask(HOOKS_PER_CELL * tile_map.indices.size, partial(_build_entries, tile_map, source.name))


def _read_pixels(path: Path, source: Source) -> Any:
    """Return the red, green, blue and alpha bytes of each pixel, shape (height, width, 4)."""
    has_lost_levels = False
    with (get_codec(path) or io).open(path, "rb") as file:
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                image: Image.Image = Image.open(file, formats=["PNG"])
            if image.width * image.height > MAX_CELL_COUNT:
                raise Image.DecompressionBombError
            if image.mode == _SIXTEEN_BIT_MODE:  # Pillow's conversion would clip the grey levels at 255.
                levels = np.asarray(image)
                image = Image.fromarray((levels >> 8).astype(np.uint8))
                has_lost_levels = len(np.unique(levels >> 8)) < len(np.unique(levels))
            pixels = np.asarray(image.convert("RGBA"))
        except Image.DecompressionBombError:
            raise TooLarge(f"{source.name}: an image may have at most {MAX_CELL_COUNT:,} pixels") from None
        except (SyntaxError, ValueError, *DECOMPRESSION_ERRORS):
            raise source.build_error("this is not a PNG image, or it is damaged") from None
    if has_lost_levels:
        raise source.build_error("a tile has 8 bits a channel, but some grey levels differ only in 16 bits")
    return pixels


def _decode_pixels(pixels: Any, source: Source) -> TileMap:
    codes = np.ascontiguousarray(pixels).view(">u4")[..., 0]
    codes = np.where(pixels[..., 3] == 0, 0, codes)  # A transparent pixel's colour is invisible.
    distinct_codes, indices = np.unique(codes, return_inverse=True)
    if len(distinct_codes) > MAX_COLOUR_COUNT:
        raise TooLarge(
            f"{source.name}: a tile map may have at most {MAX_COLOUR_COUNT:,} colours, "
            f"got {len(distinct_codes):,}; each pixel is a tile"
        )
    return TileMap(tuple(f"#{code:08x}".removesuffix("ff") for code in distinct_codes.tolist()), indices)


def _build_entries(tile_map: TileMap, file: str) -> list[Entry]:
    pattern = tile_map.build_pattern()
    height, width = tile_map.indices.shape
    locate = partial(locate_cell, pattern, width, height, 1, 1)
    return [Entry(pattern, file, locate=locate, kind=PatternKind.TILES)]


def is_colour_tile(value: object) -> bool:
    """Return whether `value` is a colour, as the tiles of an image are."""
    return isinstance(value, str) and _COLOUR.fullmatch(value) is not None


def get_tile_colour(value: Any) -> str:
    """Return `value` if it is a colour, and otherwise a colour that depends on nothing but `value`."""
    if is_colour_tile(value):
        return value
    return _COLOUR_BY_CHARACTER.get(value) or "#" + blake2b(repr(value).encode(), digest_size=3).hexdigest()


def encode_tile_image(pattern: Network) -> bytes:
    """Return a PNG file with one pixel for each cell of the tile map `pattern`."""
    tile_map = require_tile_map(pattern, "pattern")
    palette = [list(bytes.fromhex(get_tile_colour(value)[1:].ljust(8, "f"))) for value in tile_map.values]
    buffer = io.BytesIO()
    Image.fromarray(np.array(palette, np.uint8)[tile_map.indices]).save(buffer, "PNG")
    return buffer.getvalue()


def write_tiles(patterns: Network | Sequence[Network], path: PathLike) -> None:
    """Write tile maps to a file. If that fails, an existing file is unchanged.

    Args:
        patterns: One tile map, or several.
        path: A `.png` file, which holds one map with a pixel for each cell, or else a text file. In an
            image, a tile that is not a colour gets a fixed colour of its own.
    """
    patterns = [patterns] if isinstance(patterns, Network) else list(patterns)
    if get_content_suffix(Path(path)) != IMAGE_SUFFIX:
        write_atomically(path, "\n".join(format_tile_text(pattern) + "\n" for pattern in patterns))
    elif len(patterns) == 1:
        write_atomically(path, encode_tile_image(patterns[0]))
    else:
        raise BadInput(
            f"patterns must be one map for the image {format_value(str(path))}, got {len(patterns)}"
        )
