"""The choice of the keys and scalars of documents that a grammar keeps literally."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Self

import attrs

from netcat.patterns.documents import JSON_MEMBER, XML_SYNTAXES, normalise_value
from netcat.patterns.trees import FlatTree

MIN_EXAMPLE_COUNT = 10  # with fewer examples of a field, its values are not enumerated
MAX_ENUMERATED_VALUES = 12
MIN_EXAMPLES_PER_VALUE = 5
MAX_SINGLETON_FRACTION = 0.01  # the Good-Turing estimate of the probability that the next value is new
MIN_MAP_KEY_COUNT = 8  # an object with fewer distinct keys is a record
MAX_RECORD_KEY_COUNT = 100  # an object with more optional keys is a map
MAX_NEW_KEY_FRACTION = 0.03  # an object is a map if more of its examples have a key that no other has
MIN_FIXED_KEY_FRACTION = 0.5  # a map keeps the keys that this fraction of its examples have
MAX_MAP_NESTING = 4

type Field = tuple[Any, Any, str]
"""The name of a vertex's nearest named ancestor, its own name, and its syntax."""


@attrs.define
class _Frequencies:
    """The weight of the examples in which a field occurs, in total and with each of its values."""

    total: float = 0
    by_value: Counter[Any] = attrs.field(factory=Counter)

    @property
    def singleton_count(self) -> int:
        return sum(weight == 1 for weight in self.by_value.values())


@attrs.frozen
class Vocabulary:
    """Replaces the keys and scalars that seldom recur by None, which stands for any.

    Attributes:
        fixed_keys: For each field that is a map from arbitrary keys, the keys that stay literal.
        enumerated: The pairs (field, type) whose values stay literal.
        free_texts: The XML fields whose values are all typed as strings, because some are free text.
    """

    fixed_keys: Mapping[Field, frozenset[str]] = frozendict()
    enumerated: frozenset[tuple[Field, str]] = frozenset()
    free_texts: frozenset[Field] = frozenset()

    @classmethod
    def fit_to_documents(cls, trees: Sequence[FlatTree], weights: Sequence[int]) -> Self:
        """Choose the vocabulary of `trees`, each of which occurs as often as `weights` says."""
        vocabulary = cls()
        for _ in range(MAX_MAP_NESTING):  # The values of a map are pooled only once it is recognised.
            key_frequencies = _count_values(map(vocabulary._collect_keys, trees), weights)
            fixed_keys = {
                field: _select_fixed_keys(frequencies)
                for field, frequencies in key_frequencies.items()
                if _is_map(frequencies)
            }
            if fixed_keys == vocabulary.fixed_keys:
                break
            vocabulary = cls(fixed_keys)

        value_frequencies = _count_values(map(vocabulary._collect_scalars, trees), weights)
        enumerated, free_texts = set(), set()
        for (field, value_type), frequencies in value_frequencies.items():
            if frequencies.total < MIN_EXAMPLE_COUNT:
                frequencies = value_frequencies[field[-2:], value_type]
            if _is_enumeration(frequencies):
                enumerated.add((field, value_type))
            elif value_type == "string" and field[-1] in XML_SYNTAXES:
                free_texts.add(field)
        return cls(vocabulary.fixed_keys, frozenset(enumerated), frozenset(free_texts))

    def generalise_labels(self, tree: FlatTree) -> list[Any]:
        """Return the label that each vertex of the document `tree` has in a grammar."""
        labels = []
        for field, (syntax, _, value_type, value) in zip(self._list_fields(tree), tree.labels):
            name = field[1]
            if field in self.free_texts:
                value_type, value = "string", None
            elif name is None or value is None or (field, value_type) not in self.enumerated:
                value = None
            else:
                value = normalise_value(syntax, value_type, value)
            labels.append((syntax, name, value_type, value))
        return labels

    def _list_fields(self, tree: FlatTree) -> list[Field]:
        fields: list[Field] = [("", tree.labels[0][1], tree.labels[0][0])]
        for (syntax, name, _, _), parent in zip(tree.labels[1:], tree.parents[1:]):
            outer_name, parent_name, _ = parent_field = fields[parent]
            if syntax == JSON_MEMBER and name not in self.fixed_keys.get(parent_field, (name,)):
                name = None
            fields.append((outer_name if parent_name == "" else parent_name, name, syntax))
        return fields

    def _collect_keys(self, tree: FlatTree) -> set[tuple[Hashable, Any]]:
        fields = self._list_fields(tree)
        members = zip(tree.labels[1:], tree.parents[1:])
        return {(fields[parent], label[1]) for label, parent in members if label[0] == JSON_MEMBER}

    def _collect_scalars(self, tree: FlatTree) -> set[tuple[Hashable, Any]]:
        """Return each value with its field, and again without the field's ancestor, to pool rare fields."""
        return {
            ((context, value_type), normalise_value(syntax, value_type, value))
            for field, (syntax, _, value_type, value) in zip(self._list_fields(tree), tree.labels)
            if value is not None
            for context in (field, field[-2:])
        }


def _count_values(
    pair_sets: Iterator[set[tuple[Hashable, Any]]], weights: Sequence[int]
) -> dict[Any, _Frequencies]:
    frequencies = defaultdict[Any, _Frequencies](_Frequencies)
    for pairs, weight in zip(pair_sets, weights):
        for context, value in pairs:
            frequencies[context].by_value[value] += weight
        for context in {context for context, _ in pairs}:
            frequencies[context].total += weight
    return dict(frequencies)


def _select_fixed_keys(keys: _Frequencies) -> frozenset[str]:
    min_weight = max(2, MIN_FIXED_KEY_FRACTION * keys.total)
    return frozenset(key for key, weight in keys.by_value.items() if weight >= min_weight)


def _is_map(keys: _Frequencies) -> bool:
    optional_count = len(keys.by_value) - len(_select_fixed_keys(keys))
    if keys.total < MIN_EXAMPLE_COUNT:
        return optional_count > MAX_RECORD_KEY_COUNT
    has_new_keys = keys.singleton_count >= max(MIN_MAP_KEY_COUNT, MAX_NEW_KEY_FRACTION * keys.total)
    return has_new_keys or optional_count > MAX_RECORD_KEY_COUNT


def _is_enumeration(values: _Frequencies) -> bool:
    value_count = len(values.by_value)
    return (
        value_count <= MAX_ENUMERATED_VALUES
        and values.total >= max(MIN_EXAMPLE_COUNT, MIN_EXAMPLES_PER_VALUE * value_count)
        and values.singleton_count <= MAX_SINGLETON_FRACTION * values.total
    )
