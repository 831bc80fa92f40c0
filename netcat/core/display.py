"""Notebook display of netcat's values, through a renderer that a higher layer registers."""

from collections.abc import Callable
from typing import Any, ClassVar

type Renderer = Callable[[Any], dict[str, str]]


class NotebookDisplayMixin:
    """A value that Jupyter displays with the registered renderer."""

    __slots__ = ()
    _renderer: ClassVar[Renderer | None] = None

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        renderer = NotebookDisplayMixin._renderer
        return {"text/plain": repr(self)} if renderer is None else renderer(self)


def register_renderer(renderer: Renderer) -> None:
    """Set the function that displays values in notebooks.

    Args:
        renderer: A function from a value to its representations, keyed by MIME type.
    """
    NotebookDisplayMixin._renderer = renderer
