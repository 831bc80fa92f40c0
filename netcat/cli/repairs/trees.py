"""``repair`` on ordered trees and documents."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import Any

import attrs

from netcat.cli.repairs.request import RepairRequest
from netcat.cli.terminal import print_diagnostic
from netcat.conformance.tree_repair import TreeEdit, TreeRepair, repair_tree
from netcat.core.errors import BadInput, OutOfBudget
from netcat.core.network import Network
from netcat.formats.entries import Entry
from netcat.formats.graphs.node_link import format_node_link
from netcat.formats.reading import map_entries
from netcat.formats.trees.writing import format_document
from netcat.patterns.documents import (
    decode_document_label,
    detect_document_format,
    format_vertex_label,
    is_document,
)
from netcat.patterns.trees import NO_VERTEX, FlatTree, Tree, decode_ordered_tree

INDENT = 2
type Record = dict[str, Any]


def repair_tree_files(request: RepairRequest) -> Iterator[str]:
    """Yield each tree with its fewest repairs, or its JSON record."""
    grammar = request.document.network
    format = request.format or detect_document_format(grammar.labels)
    repairer = _TreeRepairer(grammar, request.budget)
    for record in map_entries(
        repairer, request.files, format, jobs=request.jobs, options=request.read_options
    ):
        yield (json.dumps(record) if request.as_json else record["document"]) + "\n"
        edits = record["edits"]
        request.record_outcome(bool(edits), is_complete=edits is not None)
        if edits is None:
            print_diagnostic(
                f"{record['file']}:{record['line']}: no repair was found within --budget {request.budget}"
            )
        elif not request.as_json:
            for edit in edits:
                location = ":".join(str(edit[key]) for key in ("line", "column") if key in edit)
                print_diagnostic(f"{record['file']}:{location}: {edit['message']}")


@attrs.frozen
class _TreeRepairer:
    """Computes the JSON record of each entry, possibly in a worker process."""

    grammar: Network
    budget: int

    def __call__(self, entries: list[Entry]) -> list[Record]:
        return list(map(self._repair_entry, entries))

    def _repair_entry(self, entry: Entry) -> Record:
        tree = decode_ordered_tree(entry.pattern)
        if tree is None:
            raise BadInput(f"{entry.place()}: only ordered trees can be repaired with this grammar")
        try:
            result = repair_tree(entry.pattern, self.grammar, self.budget)
        except OutOfBudget:
            return {**entry.encode_origin(), "document": _format_entry(entry), "cost": None, "edits": None}
        locate_vertex = partial(_locate_vertex, entry, tree)
        if not result.edits:
            text = _format_entry(entry)
        elif is_document(self.grammar):
            text = format_document(
                _restore_key_order(result, locate_vertex), INDENT if len(entry.rows) > 1 else None
            )
        else:
            text = format_node_link(result.pattern)
        edits = [_encode_edit(edit, locate_vertex(edit.vertex)) for edit in result.edits]
        return {**entry.encode_origin(), "document": text, "cost": result.cost, "edits": edits}


def _format_entry(entry: Entry) -> str:
    if not is_document(entry.pattern):
        return format_node_link(entry.pattern)
    return "\n".join(entry.rows) or format_document(entry.pattern)


def _locate_vertex(entry: Entry, tree: FlatTree, vertex: int) -> tuple[int, ...]:
    if entry.locate is None:
        return (entry.line,)
    pattern = entry.pattern
    return entry.locate(int(pattern.node_of_hook[pattern.ends[tree.edges[vertex], 1]]))


def _restore_key_order(result: TreeRepair, locate_vertex: Callable[[int], tuple[int, ...]]) -> Tree:
    """Put the members of each object of `result.tree` in the order of the input, with the new ones last."""
    subtrees, pending = [], [result.tree]
    while pending:
        subtrees.append(pending.pop())
        pending += reversed(subtrees[-1][1])
    locations = {
        id(subtree): (inf,) if origin == NO_VERTEX else locate_vertex(origin)
        for subtree, origin in zip(subtrees, result.origins)
    }
    for label, children in subtrees:
        fields = decode_document_label(label)
        if fields is not None and fields.type == "object":
            children.sort(key=lambda child: locations[id(child)])
    return result.tree


def _encode_edit(edit: TreeEdit, location: tuple[int, ...]) -> Record:
    record: Record = {"path": edit.path, **dict(zip(("line", "column"), location)), "action": edit.action}
    if edit.action != "insert":
        record["found"] = format_vertex_label(edit.found)
    if edit.action != "delete":
        record["expected"] = format_vertex_label(edit.expected)
    return record | {"cost": edit.cost, "message": str(edit)}
