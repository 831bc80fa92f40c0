"""The record of the operation that made a step, from which the step can be made again."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Self

import attrs

from netcat.algebra.splitting import split, split_node
from netcat.algebra.subnetworks import prune
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import convert_to_tuple, freeze_mapping

type OperationFunction = Callable[..., Any]

BUILT_IN_OPERATIONS: tuple[OperationFunction, ...] = split, split_node, prune


@attrs.frozen(repr=False)
class OperationCall:
    """An operation's name, and the arguments that it was given after the grammar.

    Attributes:
        name: The operation's ``__name__``.
        arguments: The positional arguments.
        keywords: The keyword arguments.
        function: The operation itself. It is None after loading, because a file holds no code.
    """

    name: str
    arguments: tuple[Any, ...] = attrs.field(converter=convert_to_tuple, default=())
    keywords: Mapping[str, Any] = attrs.field(converter=freeze_mapping, default=frozendict())
    function: OperationFunction | None = attrs.field(default=None, eq=False)

    @classmethod
    def build_from_function(cls, function: OperationFunction, /, *arguments: Any, **keywords: Any) -> Self:
        """Record a call of ``function``. Lists and iterators are copied to immutable tuples."""
        if not callable(function):
            raise BadInput(f"operation must be a function, got {format_value(function)}")
        name = get_operation_name(function)
        frozen_keywords = {key: _freeze_argument(value) for key, value in keywords.items()}
        return cls(name, map(_freeze_argument, arguments), frozen_keywords, function)

    def resolve_function(self, operations: Iterable[OperationFunction] = ()) -> OperationFunction:
        """Return the one of ``operations`` that has this name, or else the recorded or built-in function."""
        recorded = [self.function] if self.function else []
        for function in (*operations, *recorded, *BUILT_IN_OPERATIONS):
            if function is self.function or getattr(function, "__name__", None) == self.name:
                return function
        raise BadInput(f"operations must contain a function named {format_value(self.name)}")

    def __reduce__(self) -> tuple[Any, ...]:
        # A local function cannot be pickled, and must not prevent pickling the step that it made.
        is_importable = "<" not in getattr(self.function, "__qualname__", "<")
        return type(self), (
            self.name,
            self.arguments,
            self.keywords,
            self.function if is_importable else None,
        )

    def __repr__(self) -> str:
        keywords = (f"{key}={value!r}" for key, value in self.keywords.items())
        return f"{self.name}({', '.join([*map(repr, self.arguments), *keywords])})"


def get_operation_name(function: OperationFunction) -> str:
    """Return the name of ``function``, or of the function that it partially applies."""
    if isinstance(function, partial):
        return get_operation_name(function.func)
    return getattr(function, "__name__", type(function).__name__)


def _freeze_argument(value: Any) -> Any:
    return tuple(value) if isinstance(value, list | Iterator) else value
