"""Names of nodes, hooks and edges. They are stored as index arrays, and materialised only on demand."""

from collections.abc import Callable, Hashable, ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from itertools import count
from math import isnan
from numbers import Real
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import IntArray, copy_read_only
from netcat.core.errors import UnknownName
from netcat.core.messages import format_value

MAX_NAME_DEPTH = 100  # levels of nested tuples in a name that is read or written
NATIVELY_ORDERED_TYPES = {str}, {int}  # The built-in order of such names agrees with `_compute_sort_key`.

Name = Hashable
type Column = tuple[Any, IntArray | None]


@attrs.frozen(eq=False, repr=False)
class Names:
    """An immutable sequence of names.

    Attributes:
        columns: Pairs ``(table, indices)``. With one column, name ``i`` is ``table[indices[i]]``; with
            several, it is the tuple of those values. ``indices=None`` selects the whole table in order, and
            ``table=int`` makes the indices themselves the values.

    >>> letters = Names.build_from_values("abc")
    >>> list(Names.build_from_parts(letters.take([0, 0, 2]), Names.build_from_integers([5, 7, 5])))
    [('a', 5), ('a', 7), ('c', 5)]
    """

    columns: tuple[Column, ...]

    @classmethod
    def build_from_values(cls, names: Iterable[Name]) -> Names:
        """Return the sequence of ``names``. A ``range`` is not materialised."""
        if isinstance(names, Names):
            return names
        table = names if isinstance(names, range) else tuple(names)
        return cls(((table, None),))

    @classmethod
    def build_from_integers(cls, values: ArrayLike) -> Names:
        """Return the sequence of the integers in the array ``values``."""
        return cls(((int, copy_read_only(values)),))

    @classmethod
    def build_from_parts(cls, *parts: Names) -> Names:
        """Return the sequence of tuples with one item from each of two or more ``parts``, as ``zip`` does."""
        return cls(tuple(part.columns[0] if len(part.columns) == 1 else (part, None) for part in parts))

    def take(self, indices: ArrayLike) -> Names:
        """Return the names at ``indices``."""
        return self.take_read_only(copy_read_only(indices))

    def take_read_only(self, rows: IntArray) -> Names:
        """Return the names at ``rows``, a read-only 32-bit array that the result may share."""
        columns = [
            (table, rows if table_indices is None else copy_read_only(table_indices.take(rows)))
            for table, table_indices in self.columns
        ]
        return Names(tuple(columns))

    @cached_property
    def values(self) -> tuple[Any, ...]:
        """All names, materialised."""
        columns = [_materialise_column(table, indices) for table, indices in self.columns]
        return tuple(columns[0] if len(columns) == 1 else zip(*columns))

    @cached_property
    def index_by_name(self) -> Mapping[Any, int]:
        """The index of each name."""
        return frozendict(zip(self.values, count()))

    def index(self, name: Name, element_type: str = "element") -> int:
        """Return the index of ``name``.

        Raises:
            UnknownName: If there is no such name. The message refers to it as an ``element_type``.
        """
        try:
            return self.index_by_name[name]
        except KeyError, TypeError:
            raise UnknownName(f"there is no {element_type} named {format_value(name)}") from None

    def find_indices(self, names: Iterable[Name], element_type: str = "element") -> IntArray:
        """Return the index of each of ``names``, or raise ``UnknownName`` as ``index`` does."""
        names = list(names)
        try:
            return np.array([self.index_by_name[name] for name in names], np.int64)
        except KeyError, TypeError:
            for name in names:
                self.index(name, element_type)
            raise

    def __len__(self) -> int:
        table, indices = self.columns[0]
        return len(table if indices is None else indices)

    def __getitem__(self, index: Any) -> Any:
        parts = []
        for table, indices in self.columns:
            row = index if indices is None else indices[index]
            parts.append(int(row) if table is int else table[row])
        return parts[0] if len(parts) == 1 else tuple(parts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __contains__(self, name: object) -> bool:
        return name in self.index_by_name

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Names):
            return NotImplemented
        if self is other:
            return True
        # Comparing the representations first usually avoids materialising the names.
        return len(self) == len(other) and (
            self._build_key() == other._build_key() or self.values == other.values
        )

    def _build_key(self) -> list[tuple[Any, bytes | None]]:
        return [(table, None if indices is None else indices.tobytes()) for table, indices in self.columns]

    @cached_property
    def _hash(self) -> int:
        return hash(self[0] if len(self) else ())

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_names, (self.columns,)

    def __repr__(self) -> str:
        return f"Names.build_from_values({format_value(self.values)})"


class NameSlice(Names):
    """The names ``source[start:stop]``, sliced on demand. Every column of ``source`` must have indices."""

    __slots__ = ("_source_range",)
    _source_range: tuple[Names, int, int]

    def __init__(self, source: Names, start: int, stop: int) -> None:
        object.__setattr__(self, "_source_range", (source, start, stop))

    @property
    def columns(self) -> tuple[Column, ...]:
        source, start, stop = self._source_range
        return tuple([(table, indices[start:stop]) for table, indices in source.columns])  # type: ignore[index]


class DeferredNames(Names):
    """The ``name_count`` names that ``build_values`` returns, which is called when they are first read."""

    __slots__ = ("_name_count", "_source")
    _name_count: int
    _source: Callable[[], Iterable[Name]] | tuple[Column, ...]

    def __init__(self, name_count: int, build_values: Callable[[], Iterable[Name]]) -> None:
        object.__setattr__(self, "_name_count", name_count)
        object.__setattr__(self, "_source", build_values)

    @property
    def columns(self) -> tuple[Column, ...]:
        source = self._source
        if callable(source):
            source = ((tuple(source()), None),)
            object.__setattr__(self, "_source", source)  # This releases all that the function refers to.
        return source

    def __len__(self) -> int:
        return self._name_count


def _materialise_column(table: Any, indices: IntArray | None) -> Sequence[Any]:
    if isinstance(table, Names):
        table = table.values
    if indices is None:
        return table
    return indices.tolist() if table is int else [table[index] for index in indices.tolist()]


def _unpickle_names(columns: Iterable[Column]) -> Names:
    """Restore ``Names`` from a pickle, which makes the arrays writable."""
    return Names(
        tuple((table, None if indices is None else copy_read_only(indices)) for table, indices in columns)
    )


class LazyMapping[Value](Mapping[Any, Value]):
    """A read-only mapping whose values are computed on demand.

    Args:
        names: The keys.
        compute_value: A function from the index of a key to its value.
    """

    __slots__ = ("_compute_value", "_names")

    def __init__(self, names: Names, compute_value: Callable[[int], Value]) -> None:
        self._names = names
        self._compute_value = compute_value

    def __getitem__(self, name: Name) -> Value:
        return self._compute_value(self._names.index_by_name[name])

    def __contains__(self, name: object) -> bool:
        return name in self._names.index_by_name

    def __iter__(self) -> Iterator[Any]:
        return iter(self._names.values)

    def iterate_values(self) -> Iterator[Value]:
        """Return an iterator over the values, which looks up no key."""
        return map(self._compute_value, range(len(self._names)))

    def values(self) -> ValuesView[Value]:
        return _LazyValuesView(self)

    def items(self) -> ItemsView[Any, Value]:
        return _LazyItemsView(self)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self.items()))


class _LazyValuesView(ValuesView[Any]):
    def __init__(self, mapping: LazyMapping[Any]) -> None:
        super().__init__(mapping)
        self._source = mapping

    def __iter__(self) -> Iterator[Any]:
        return self._source.iterate_values()


class _LazyItemsView(ItemsView[Any, Any]):
    def __init__(self, mapping: LazyMapping[Any]) -> None:
        super().__init__(mapping)
        self._source = mapping

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(self._source, self._source.iterate_values())


def encode_names(names: Sequence[Name]) -> tuple[list[Any], IntArray]:
    """Return the distinct ``names`` in order of first occurrence, and the index of each name among them.

    >>> encode_names("abac")
    (['a', 'b', 'c'], array([0, 1, 0, 2], dtype=int32))
    """
    index_by_name = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return list(index_by_name), np.fromiter(map(index_by_name.__getitem__, names), np.int32, len(names))


def sort_names(names: Iterable[Name]) -> list[Any]:
    """Sort ``names`` of any types, in an order that is the same in every process."""
    names = list(names)
    return sorted(names, key=None if set(map(type, names)) in NATIVELY_ORDERED_TYPES else _compute_sort_key)


def _compute_sort_key(name: Any) -> tuple[str, Any]:
    """Return a key that is equal for equal names, such as 1 and 1.0, and independent of the hash seed."""
    if isinstance(name, str):
        return "str", name
    if isinstance(name, tuple):
        return "tuple", list(map(_compute_sort_key, name))
    if isinstance(name, frozenset):
        return "frozenset", sorted(map(_compute_sort_key, name))
    if isinstance(name, Real | np.bool_) and not is_nan(name):
        return "number", name
    return type(name).__name__, repr(name)


def encode_labels(edge_labels: Sequence[Name]) -> tuple[IntArray, tuple[Name, ...]]:
    """Return the index of each of ``edge_labels`` among the sorted distinct labels, and those labels.

    >>> encode_labels("cac")
    (array([1, 0, 1], dtype=int32), ('a', 'c'))
    """
    labels = tuple(sort_names(set(edge_labels)))
    index_by_label = dict(zip(labels, count()))
    return np.fromiter(map(index_by_label.__getitem__, edge_labels), np.int32, len(edge_labels)), labels


def is_nan(name: object) -> bool:
    """Return whether ``name`` is NaN, which is unequal to itself and so cannot be a name."""
    return isinstance(name, (float, np.floating)) and isnan(name)


def freeze_mapping(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Return ``frozendict(mapping)``. Type checkers can use this signature for an attrs converter."""
    return frozendict(mapping)


def convert_to_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    """Return ``tuple(items)``. Type checkers can use this signature for an attrs converter."""
    return tuple(items)
