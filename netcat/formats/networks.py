"""The JSON encoding of one network, in the shape of `Network`'s arguments.

Each ``encode_*`` function returns JSON text, and each ``decode_*`` function takes a parsed JSON value.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from netcat.core.errors import BadInput, TooLarge
from netcat.core.network import Network
from netcat.formats.json_values import decode_mapping, encode_mapping, encode_name
from netcat.stochastic.multiplicities import Multiplicities

MAX_HOOKS_PER_NODE = 100_000


def encode_object(members: Mapping[str, str]) -> str:
    """Return the JSON text of an object with `members`, which are JSON texts by key."""
    return encode_mapping(list(map(encode_name, members)), members.values())


def encode_grammar(network: Network, multiplicities: Multiplicities | None = None) -> dict[str, str]:
    """Return the members that describe `network`, and its `multiplicities` if they are given."""
    _check_hook_count(int(network.hook_counts.max(initial=0)))
    nodes = list(map(encode_name, network.node_names))
    hooks = list(map(encode_name, network.hook_names))
    edges = list(map(encode_name, network.edge_names))
    labels = list(map(encode_name, network.labels))
    hook_ranges = pairwise(network.hook_offsets.tolist())
    node_values = [f"[{', '.join(hooks[start:stop])}]" for start, stop in hook_ranges]
    edge_rows = zip(*network.ends.T.tolist(), network.label_indices.tolist())
    edge_values = [
        f"[{hooks[first]}, {hooks[second]}, {labels[label]}]" for first, second, label in edge_rows
    ]
    members = {"nodes": encode_mapping(nodes, node_values), "edges": encode_mapping(edges, edge_values)}
    if multiplicities is not None:
        node_table = encode_mapping(nodes, multiplicities.of_nodes.tolist())
        edge_table = encode_mapping(edges, multiplicities.of_edges.tolist())
        members["multiplicities"] = encode_object({"nodes": node_table, "edges": edge_table})
    return members


def decode_network(value: Any) -> Network:
    """Return the network that the members "nodes" and "edges" of the JSON `value` describe."""
    nodes, edges = decode_tables(value, "a grammar")
    for hooks in nodes.values():
        if isinstance(hooks, tuple | list):
            _check_hook_count(len(hooks))
    return Network(nodes, edges)


def decode_tables(value: Any, description: str) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """Return the members "nodes" and "edges" of `value`, which messages refer to as `description`."""
    if isinstance(value, dict):
        nodes = decode_mapping(value.get("nodes"))
        edges = decode_mapping(value.get("edges"))
        if nodes is not None and edges is not None:
            return nodes, edges
    raise BadInput(f'{description} is a JSON object in which "nodes" and "edges" map names to values')


def _check_hook_count(hook_count: int) -> None:
    if hook_count > MAX_HOOKS_PER_NODE:
        raise TooLarge(f"a node in a file may have at most {MAX_HOOKS_PER_NODE:,} hooks, got {hook_count:,}")
