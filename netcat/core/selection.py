"""Selection of edges by label, hook or end, so that a chain of operations need not name them."""

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, IntArray, build_mask
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.names import Name, Names, freeze_mapping, sort_names
lazy from netcat.core.network import Network

CRITERIA = "label", "hook", "node", "source", "target"


@attrs.frozen(repr=False)
class EdgeSelector:
    """A condition on edges, which `select_edges` builds. It stands for the edges that meet it in any grammar.

    Attributes:
        criteria: The allowed values of each criterion, as a tuple.
    """

    criteria: Any = attrs.field(converter=freeze_mapping)

    def __attrs_post_init__(self) -> None:
        for criterion in self.criteria:
            if criterion not in CRITERIA:
                raise BadInput(
                    f"a criterion must be one of {', '.join(CRITERIA)}, got {format_value(criterion)}"
                )

    def compute_mask(self, network: Network) -> BoolArray:
        """Return whether each edge of ``network`` meets every criterion.

        Raises:
            UnknownName: If ``network`` lacks a label, hook or node that a criterion names.
        """
        edge_mask = np.ones(network.edge_count, bool)
        for criterion, values in self.criteria.items():
            match criterion:
                case "label":
                    element_type, names = "label", Names.build_from_values(network.labels)
                    elements = network.label_indices[:, None]
                case "hook":
                    element_type, names, elements = "hook", network.hook_names, network.ends
                case _:
                    sides = {"node": [0, 1], "source": [0], "target": [1]}[criterion]
                    element_type, names, elements = "node", network.node_names, network.edge_nodes[:, sides]
            edge_mask &= build_mask(len(names), names.find_indices(values, element_type))[elements].any(
                axis=1
            )
        return edge_mask

    def __repr__(self) -> str:
        arguments = (
            f"{criterion}={values[0] if len(values) == 1 else list(values)!r}"
            for criterion, values in self.criteria.items()
        )
        return f"select_edges({', '.join(arguments)})"


type EdgesLike = Iterable[Name] | EdgeSelector


def select_edges(**criteria: Any) -> EdgeSelector:
    """Return a selector by `label`, `hook`, `node`, `source` or `target`, for use in place of edge names.

    Args:
        **criteria: An edge must meet all of these. Each is one value, or a list or set of alternatives.
            ``label`` is its label, ``hook`` and ``node`` are at either end, ``source`` is the node that
            it leaves, and ``target`` is the node that it enters.

    >>> from netcat import prune, read_grammar_text
    >>> print(prune(read_grammar_text("s -a,b,c-> t"), edges=select_edges(label=["b", "c"], source="s")).dom)
    s -a-> t
    """
    alternatives = {
        criterion: tuple(sort_names(value)) if isinstance(value, list | set) else (value,)
        for criterion, value in criteria.items()
    }
    return EdgeSelector(alternatives)


def find_edge_indices(network: Network, edges: EdgesLike) -> IntArray:
    """Return the indices in ``network`` of ``edges``, which is a selector or an iterable of names."""
    if isinstance(edges, EdgeSelector):
        return np.flatnonzero(edges.compute_mask(network))
    return network.edge_names.find_indices(edges, "edge")
