"""Traversal of the values inside a case."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import attrs

from netcat.algebra.splitting import Portion
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network


def iterate_values(case: Any, leaf_types: tuple[type, ...] = (Network, str, int)) -> Iterator[Any]:
    """Yield ``case`` and every value nested in its built-in containers and in its printed attrs fields.

    The values inside an instance of ``leaf_types`` are omitted.
    """
    pending = [case]
    expanded_ids = set()
    while pending:
        value = pending.pop()
        yield value
        if isinstance(value, leaf_types) or id(value) in expanded_ids:
            continue
        expanded_ids.add(id(value))
        pending += _list_children(value)[::-1]


def _list_children(value: Any) -> list[Any]:
    if isinstance(value, Homomorphism):
        return [value.dom, value.cod]
    if isinstance(value, (list, tuple, set, frozenset)):
        return list(value)
    if isinstance(value, dict):
        return [*value, *value.values()]
    return [getattr(value, name, None) for name in _list_printed_fields(value.__class__)]


@lru_cache(256)
def _list_printed_fields(value_type: Any) -> list[str]:
    return [field.name for field in attrs.fields(value_type) if field.repr] if attrs.has(value_type) else []


def list_networks(case: Any) -> list[Network]:
    """Return the networks in ``case``, including the domain and codomain of each homomorphism."""
    return [
        value for value in iterate_values(case, (Network, Portion, str, int)) if isinstance(value, Network)
    ]


def count_elements(case: Any) -> int:
    """Return the total number of nodes, hooks and edges in the networks of ``case``."""
    return sum(
        network.node_count + network.hook_count + network.edge_count for network in list_networks(case)
    )
