"""The public functions that draw a value."""

import logging
from typing import Any

import attrs

from netcat.core.network import Network
from netcat.formats.atomic_write import require_writable, write_atomically
from netcat.formats.sources import PathLike
from netcat.rendering.output import describe_omissions, encode_figure, paint_figures, select_format
from netcat.rendering.primitives import Picture
from netcat.rendering.style import NameOption, Style
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.dispatch import render_value


def draw(
    value: Any,
    path: PathLike,
    *,
    grammar: Any = None,
    pattern: Network | None = None,
    format: str | None = None,
    names: NameOption = "full",
    monochrome: bool = False,
    min_multiplicity: float = 0,
) -> None:
    """Write a picture of a value. A part that is too large is summarised, with a logged warning.

    Args:
        value: A network, homomorphism, automaton, refinement or other result; a list of them; or a
            commutative diagram, as a mapping from names to homomorphisms and networks.
        path: The file to write. Its suffix is ``.svg``, ``.png``, ``.pdf``, ``.tex``, ``.dot`` or ``.html``.
        grammar: For a pattern, the grammar to parse it by, with any faults and repairs marked.
            Likewise for a ``Repair``; and for a ``Portion``, the grammar that it splits.
        pattern: For a history, the pattern to parse at each step.
        format: ``svg``, ``png``, ``pdf``, ``tex``, ``dot`` or ``html``, whatever the suffix.
        names: ``full`` shows the names of nodes, hooks and states. ``letters`` gives each node a letter,
            and ``none`` nothing; neither names hooks. A mapping gives the text to show for some names.
        monochrome: Whether to use only black and white.
        min_multiplicity: Edges with a lower multiplicity are hidden, where multiplicities are shown.
    """
    format = select_format(path, format)
    require_writable(path)
    style = Style(names, monochrome, min_multiplicity)
    context = attrs.evolve(
        ViewContext.build_from_arguments(style, grammar, pattern), is_paged=format == "html"
    )
    figure = render_value(value, context)
    write_atomically(path, encode_figure(figure, format, style))
    if omissions := describe_omissions(figure, format):
        logging.getLogger("netcat").warning(
            "%s: too large to draw, so only summarised: %s", path, omissions[0]
        )


def picture(
    value: Any,
    *,
    grammar: Any = None,
    pattern: Network | None = None,
    names: NameOption = "full",
    monochrome: bool = False,
    min_multiplicity: float = 0,
) -> Picture:
    """Return what ``draw`` would write, as a value that notebooks display and that has a method ``svg``.

    Args:
        value: Any value that ``draw`` takes.
        grammar: The grammar for a pattern, a ``Repair`` or a ``Portion``.
        pattern: For a history, the pattern to parse at each step.
        names: ``full``, ``letters``, ``none``, or a mapping from names to the text to show.
        monochrome: Whether to use only black and white.
        min_multiplicity: Edges with a lower multiplicity are hidden, where multiplicities are shown.

    >>> from netcat import grid_pattern
    >>> picture(grid_pattern([(0, 0, "H"), (1, 0, "V")]))
    <picture of 56 by 56 pixels>
    """
    style = Style(names, monochrome, min_multiplicity)
    figure = render_value(value, ViewContext.build_from_arguments(style, grammar, pattern))
    return paint_figures([figure], style)[0]
