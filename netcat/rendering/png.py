"""Pictures as PNG, by rasterising their SVG."""

from resvg_py import svg_to_bytes

from netcat.rendering.fonts import find_font
from netcat.rendering.primitives import Picture

DEFAULT_SCALE = 2  # image pixels for each pixel of the picture
MAX_PIXEL_COUNT = 12_000_000  # a larger image is scaled down


def encode_png(picture: Picture) -> bytes:
    """Return the contents of a PNG file of `picture`."""
    scale = min(DEFAULT_SCALE, (MAX_PIXEL_COUNT / (picture.width * picture.height)) ** 0.5)
    regular_font, bold_font = find_font(bold=False), find_font(bold=True)
    return svg_to_bytes(
        picture.svg(),
        zoom=scale,
        font_files=[regular_font.path, bold_font.path],
        monospace_family=regular_font.family,
    )
