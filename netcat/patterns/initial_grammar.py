"""The initial grammar of section 5."""

from collections.abc import Iterable
from itertools import chain, permutations, product
from numbers import Integral

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.names import Name, sort_names
from netcat.core.network import Network

MAX_EDGE_COUNT = 10_000_000


def initial_grammar(hook_counts: Iterable[int], labels: Iterable[Name] = ("H", "V")) -> Network:
    """Build a grammar with a node for each hook count, and every label from every hook to every other.

    Args:
        hook_counts: The numbers of hooks that a node may have. Repeats are ignored.
        labels: The edge labels.

    Raises:
        TooLarge: If the grammar would have more than 10,000,000 edges.

    >>> print(initial_grammar([2]).summary)
    <network of 1 nodes and 4 edges>
    """
    hook_counts = list(hook_counts)
    labels = sort_names(set(labels))
    if not all(isinstance(count, Integral) and count >= 0 for count in hook_counts):
        raise BadInput(f"hook_counts must contain non-negative integers, got {format_value(hook_counts)}")
    distinct_counts = sorted(set(map(int, hook_counts)))
    total_hook_count = sum(distinct_counts)
    edge_count = total_hook_count * (total_hook_count - 1) * len(labels)
    if edge_count > MAX_EDGE_COUNT:
        raise TooLarge(
            f"hook_counts and labels must give at most {MAX_EDGE_COUNT:,} edges, got {edge_count:,}"
        )
    nodes = {f"n{count}": [f"n{count}.{rank}" for rank in range(count)] for count in distinct_counts}
    hook_pairs = permutations(chain.from_iterable(nodes.values()), 2)
    edges = ((*hook_pair, label) for hook_pair, label in product(hook_pairs, labels))
    return Network(nodes, {f"e{index}": edge for index, edge in enumerate(edges)})
