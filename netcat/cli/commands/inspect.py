"""``netcat-grammar inspect``."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from typer import Option

from netcat.cli.options import Grammar, Json
from netcat.cli.terminal import print_result
from netcat.core.arrays import IntArray, build_mask
from netcat.core.errors import OutOfBudget, TooLarge
from netcat.core.messages import format_count, format_value, join_items
from netcat.core.names import Names
from netcat.core.network import Network
from netcat.formats.grammars import GrammarDocument, load_document
from netcat.language.ambiguity import is_ambiguous
from netcat.language.usefulness import useful_part
from netcat.patterns.documents import format_vertex_label
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import has_tree_labels, is_top_down_deterministic
from netcat.rendering.terminal import list_node_glyphs
from netcat.stochastic.multiplicities import cost, obj
lazy from netcat.language.tree_rules import format_tree_rules

MAX_LISTED_NAME_COUNT = 8


class _Statistic(NamedTuple):
    """One line of the summary, and the same information as JSON members."""

    heading: str
    text: str
    members: dict[str, Any]


def run_inspect(
    grammar: Grammar,
    nodes: Annotated[bool, Option("--nodes", help="List each node, its edges and its multiplicity.")] = False,
    as_json: Json = False,
) -> None:
    """Summarise a grammar: kind, size, simplicity, ambiguity, useless parts, Obj, Cost and tree rules."""
    document = load_document(grammar)
    statistics = _collect_statistics(document)
    if as_json:
        record = {key: value for statistic in statistics for key, value in statistic.members.items()}
        if has_tree_labels(document.network):
            record["rules"] = format_tree_rules(document.network).split("\n")
        print_result(json.dumps(record))
        return
    for statistic in statistics:
        print_result(f"{statistic.heading:11}{statistic.text}")
    if has_tree_labels(document.network):
        print_result(f"\n{format_tree_rules(document.network)}")
    if nodes:
        for line in _format_nodes(document):
            print_result(line)


def _collect_statistics(document: GrammarDocument) -> Iterator[_Statistic]:
    """Yield each statistic. Those that are slow for a large grammar come last."""
    network, multiplicities = document.network, document.multiplicities
    yield _Statistic("kind", document.kind, {"kind": document.kind})
    yield _count_nodes(network)
    yield _Statistic("hooks", f"{network.hook_count:,}", {"hooks": network.hook_count})
    yield _Statistic("edges", f"{network.edge_count:,}", {"edges": network.edge_count})
    label_text = _format_names(network.labels)
    if has_tree_labels(network):
        vertex_labels = dict.fromkeys(label[1] for label in network.labels if isinstance(label, tuple))
        label_text = join_items(list(map(format_vertex_label, vertex_labels)), MAX_LISTED_NAME_COUNT, "and")
    yield _Statistic("labels", label_text or "none", {"labels": network.labels})
    edge_type = "folded" if (network.ends[:, 0] == network.ends[:, 1]).any() else "parallel"
    simplicity = "yes" if network.is_simple else f"no: it has {edge_type} edges"
    yield _Statistic("simple", simplicity, {"simple": network.is_simple})
    for heading, measure in ("Obj", obj), ("Cost", cost):
        value = None if multiplicities is None else measure(multiplicities) + 0  # no negative zero
        text = "unknown: the file has no multiplicities" if value is None else f"{value:.4f}"
        yield _Statistic(heading, text, {heading.lower(): value})
    for heading, compute_statistic in ("useless", _find_useless_elements), ("ambiguous", _check_ambiguity):
        try:
            yield compute_statistic(network)
        except (TooLarge, OutOfBudget) as error:
            yield _Statistic(heading, f"unknown: {error}", {heading: None})


def _count_nodes(network: Network) -> _Statistic:
    histogram = dict(sorted(Counter(network.hook_counts.tolist()).items()))
    breakdown = ", ".join(
        f"{node_count:,} with {format_count(hook_count, 'hook')}"
        for hook_count, node_count in histogram.items()
    )
    text = f"{network.node_count:,} ({breakdown})" if breakdown else "0"
    return _Statistic("nodes", text, {"nodes": network.node_count, "nodes_by_hooks": histogram})


def _find_useless_elements(network: Network) -> _Statistic:
    inclusion = useful_part(network)
    useless_nodes = _exclude_names(network.node_names, inclusion.node_map)
    useless_edges = _exclude_names(network.edge_names, inclusion.edge_map)
    clauses = [
        f"{format_count(len(names), noun)} ({_format_names(names)})"
        for noun, names in (("node", useless_nodes), ("edge", useless_edges))
        if names
    ]
    text = (
        ", ".join(clauses) or "nothing" if inclusion.dom.node_count else "everything: the language is empty"
    )
    return _Statistic("useless", text, {"useless": {"nodes": useless_nodes, "edges": useless_edges}})


def _exclude_names(names: Names, excluded_indices: IntArray) -> list[Any]:
    return list(names.take((~build_mask(len(names), excluded_indices)).nonzero()[0]))


def _check_ambiguity(network: Network) -> _Statistic:
    if has_tree_labels(network) and is_top_down_deterministic(network):
        return _Statistic("ambiguous", "no, for trees", {"ambiguous": False})
    ambiguous = bool(is_ambiguous(network))
    text = "yes: some pattern, perhaps no drawing or string, has two parses" if ambiguous else "no"
    return _Statistic("ambiguous", text, {"ambiguous": ambiguous})


def _format_nodes(document: GrammarDocument) -> Iterator[str]:
    """Yield a line for each node, followed by a line for each edge that leaves it."""
    network, multiplicities = document.network, document.multiplicities
    edge_lines: list[list[str]] = [[] for _ in range(network.node_count)]
    sources = network.edge_nodes[:, 0].tolist()
    for edge, (first_hook, second_hook, label) in enumerate(network.edges.values()):
        weight = "" if multiplicities is None else f"  ×{multiplicities.of_edges[edge]:.4g}"
        arrow = f"{format_value(first_hook)} --{format_value(label)}--> {format_value(second_hook)}"
        edge_lines[sources[edge]].append(f"    {arrow}{weight}")
    glyphs = list_node_glyphs(network) if document.kind is PatternKind.GRID else [""] * network.node_count
    for node, name in enumerate(network.node_names):
        weight = "" if multiplicities is None else f"×{multiplicities.of_nodes[node]:.4g}"
        yield "\n" + "  ".join(filter(None, [format_value(name), glyphs[node], weight]))
        yield from edge_lines[node]


def _format_names(names: Sequence[Any]) -> str:
    text = ", ".join(map(format_value, names[:MAX_LISTED_NAME_COUNT]))
    return f"{text}, ..." if len(names) > MAX_LISTED_NAME_COUNT else text
