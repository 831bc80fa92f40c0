"""Rich display in Jupyter."""

from html import escape
from typing import Any

from netcat.core.errors import NetcatError
from netcat.rendering.figures import Stages
from netcat.rendering.output import format_page, paint_figures
from netcat.rendering.primitives import Picture
from netcat.rendering.style import Style
from netcat.rendering.views.context import ViewContext
from netcat.rendering.views.dispatch import render_value

_FRAME_ATTRIBUTES = 'sandbox="allow-scripts" style="width: 100%; height: 560px; border: 0; resize: vertical"'


def build_mime_bundle(value: Any, style: Style | None = None) -> dict[str, str]:
    """Return the picture of `value` by MIME type or, if it cannot be drawn, its text and the reason."""
    if isinstance(value, Picture):
        return {"image/svg+xml": value.svg()}
    style = style or Style()
    try:
        figure = render_value(value, ViewContext(style))
        if isinstance(figure, Stages):
            page = format_page(figure.panels, style)
            return {"text/html": f'<iframe {_FRAME_ATTRIBUTES} srcdoc="{escape(page)}"></iframe>'}
        return {"image/svg+xml": paint_figures([figure], style)[0].svg()}
    except NetcatError as error:
        return {"text/plain": f"{value!r}\n(No picture: {error}.)"}
