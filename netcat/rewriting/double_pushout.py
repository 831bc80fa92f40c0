"""The two squares of a rewrite: the pushout complement removes elements, and the pushout adds new ones."""

import re
from typing import Any

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, IntArray, build_mask, compute_compact_indices, compute_offsets
from netcat.core.errors import NetcatError
from netcat.core.homomorphism import require_same_network
from netcat.core.messages import format_value
from netcat.core.names import Name
from netcat.core.network import Network, format_summary
from netcat.core.notation.names import Variable, build_copy_hook_name
from netcat.core.validation import ELEMENT_TYPES
from netcat.rewriting.match_plans import ElementType
from netcat.rewriting.matching import Matches
from netcat.rewriting.open_networks import Embedding, OpenNetwork
lazy from netcat.rewriting.rules import Rule


class NotApplicable(NetcatError):
    """A rule cannot be applied.

    Attributes:
        condition: ``"match"`` if the left side does not occur; ``"dangling"`` if a deleted node has an
            unmatched edge; ``"independence"`` if one match deletes what another uses; or ``"bare hook"``
            if a hook of the result would have no edge.
        element: The name of the element at fault, if there is one.
    """

    def __init__(self, condition: str, element: Any, cause: str) -> None:
        super().__init__(condition, element, cause)
        self.condition = condition
        self.element = element

    def __str__(self) -> str:
        return f"the {self.condition} condition fails: {self.args[2]}"


@attrs.frozen(eq=False)
class Rewrite:
    """The application of a rule, as the span ``before <- context -> after``.

    Attributes:
        rule: The rule.
        before, after: The network and the result. An element that is preserved keeps its name.
        left, right: The inclusions of the context in ``before`` and in ``after``.
        matches: The embeddings of the rule's left side in ``before``.
        comatches: The corresponding embeddings of its right side in ``after``.
    """

    rule: Rule = attrs.field(repr=str)
    before: Network = attrs.field(repr=format_summary)
    after: Network = attrs.field(repr=format_summary)
    left: Embedding = attrs.field(repr=False)
    right: Embedding = attrs.field(repr=False)
    matches: Matches
    comatches: Matches = attrs.field(repr=False)

    @property
    def context(self) -> OpenNetwork:
        """The pushout complement: the part of ``before`` that is preserved."""
        return self.left.dom

    @property
    def grammar(self) -> Network:
        """``after``, so that a rewrite can be passed for a grammar."""
        return self.after

    def reverse(self) -> Rewrite:
        """Apply the inverse rule at the comatches. The result is isomorphic to ``before``."""
        return self.rule.inverse.apply(self.after, self.comatches)

    def transport_match(self, match: Embedding) -> Embedding:
        """Return the same match of any rule in ``after``.

        Args:
            match: An embedding in ``before``.

        Raises:
            NotApplicable: If this rewrite deleted an element that ``match`` uses.
        """
        require_same_network(match.cod, self.before, "match must map into before")
        maps = []
        for element_type, images in zip(ElementType, match.maps):
            new_index = np.full(self.before.element_counts[element_type], -1)
            new_index[self.left.maps[element_type]] = self.right.maps[element_type]
            _require_independence(self.before, element_type, images[new_index[images] < 0])
            maps.append(new_index[images])
        return Embedding(match.dom, self.after, tuple(maps))


def find_applicable_matches(rule: Rule, matches: Matches) -> BoolArray:
    """Return whether each of ``matches``, applied alone, meets the dangling and bare hook conditions."""
    unmatched_degrees = _count_edge_ends(matches.cod)[matches.maps[ElementType.HOOK]] - _count_edge_ends(
        rule.left
    )
    left_hooks, right_hooks = rule.interface_indices[ElementType.HOOK]
    is_dangling = unmatched_degrees[:, _find_deleted_elements(rule, ElementType.HOOK)].any(axis=1)
    new_degrees = np.tile(_count_edge_ends(rule.right), (len(matches), 1))
    new_degrees[:, right_hooks] += unmatched_degrees[:, left_hooks]
    return ~is_dangling & new_degrees.all(axis=1)


def rewrite_network(rule: Rule, matches: Matches) -> Rewrite:
    """Apply ``rule`` at all of ``matches`` at once, or raise `NotApplicable`."""
    left = build_pushout_complement(rule, matches)
    context = left.dom
    comatch_maps = tuple(
        _number_right_elements(rule, matches, left, element_type) for element_type in ElementType
    )
    after = _add_new_elements(rule, matches, context, comatch_maps[ElementType.HOOK])
    right = Embedding(context, after, tuple(np.arange(len(names)) for names in context.element_names))
    return Rewrite(rule, matches.cod, after, left, right, matches, Matches(rule.right, after, comatch_maps))


def build_pushout_complement(rule: Rule, matches: Matches) -> Embedding:
    """Return the inclusion of what remains of the network without the elements that ``rule`` deletes."""
    network = matches.cod
    keep_masks = []
    for element_type, images in zip(ElementType, matches.maps):
        element_count = network.element_counts[element_type]
        deleted = images[:, _find_deleted_elements(rule, element_type)].ravel()
        use_counts = np.bincount(images.ravel(), minlength=element_count)
        _require_independence(network, element_type, deleted[use_counts[deleted] > 1])
        keep_masks.append(~build_mask(element_count, deleted))
    node_mask, hook_mask, edge_mask = keep_masks
    dangling_edges = np.flatnonzero(edge_mask & ~hook_mask[network.ends].all(axis=1))
    if len(dangling_edges):
        edge = network.edge_names[dangling_edges[0]]
        raise NotApplicable(
            "dangling", edge, f"edge {format_value(edge)} is unmatched, but its node is deleted"
        )
    maps = tuple(map(np.flatnonzero, keep_masks))
    context = OpenNetwork.build_from_arrays(
        compute_offsets(network.hook_counts[node_mask]),
        compute_compact_indices(hook_mask)[network.ends[edge_mask]],
        network.label_indices[edge_mask],
        network.labels,
        *(names.take(indices) for names, indices in zip(network.element_names, maps)),
    )
    return Embedding(context, network, maps)


def _count_edge_ends(network: Network | OpenNetwork) -> IntArray:
    return np.bincount(network.ends.ravel(), minlength=len(network.hook_names))


def _find_deleted_elements(rule: Rule, element_type: ElementType) -> IntArray:
    left_indices, _ = rule.interface_indices[element_type]
    return np.flatnonzero(~build_mask(len(rule.left.element_names[element_type]), left_indices))


def _find_created_elements(rule: Rule, element_type: ElementType) -> IntArray:
    _, right_indices = rule.interface_indices[element_type]
    return np.flatnonzero(~build_mask(len(rule.right.element_names[element_type]), right_indices))


def _require_independence(network: Network, element_type: ElementType, conflicts: IntArray) -> None:
    if len(conflicts):
        name = network.element_names[element_type][conflicts[0]]
        cause = (
            f"{ELEMENT_TYPES[element_type]} {format_value(name)} is deleted at one match and used by another"
        )
        raise NotApplicable("independence", name, cause)


def _number_right_elements(
    rule: Rule, matches: Matches, left: Embedding, element_type: ElementType
) -> IntArray:
    """Return the index in the result of each element of the right side, for each match.

    The preserved elements come first, and then the new elements of each match in turn.
    """
    preserved = left.maps[element_type]
    new_index = compute_compact_indices(build_mask(left.cod.element_counts[element_type], preserved))
    left_indices, right_indices = rule.interface_indices[element_type]
    created = _find_created_elements(rule, element_type)
    indices = np.empty((len(matches), len(rule.right.element_names[element_type])), np.int32)
    indices[:, right_indices] = new_index[matches.maps[element_type][:, left_indices]]
    indices[:, created] = len(preserved) + np.arange(len(matches) * len(created)).reshape(
        len(matches), len(created)
    )
    return indices


def _add_new_elements(rule: Rule, matches: Matches, context: OpenNetwork, hook_indices: IntArray) -> Network:
    """Return the pushout: ``context`` with the new elements of the right side, for each match."""
    created_nodes = _find_created_elements(rule, ElementType.NODE)
    created_edges = _find_created_elements(rule, ElementType.EDGE)
    hook_counts = np.concatenate(
        [context.hook_counts, np.tile(rule.right.hook_counts[created_nodes], len(matches))]
    )
    ends = np.concatenate([context.ends, hook_indices[:, rule.right.ends[created_edges]].reshape(-1, 2)])
    right_label_indices = _instantiate_labels(rule, matches)[:, rule.right.label_indices[created_edges]]
    label_indices = np.concatenate([context.label_indices, right_label_indices.ravel()])

    new_nodes, new_hooks = _name_new_nodes(rule, matches)
    hook_names = [*context.hook_names, *new_hooks]
    bare_hooks = np.flatnonzero(~build_mask(len(hook_names), ends.ravel()))
    if len(bare_hooks):
        hook = hook_names[bare_hooks[0]]
        raise NotApplicable("bare hook", hook, f"hook {format_value(hook)} would have no edge")
    first_edge = 1 + max((name for name in matches.cod.edge_names if isinstance(name, int)), default=-1)
    edge_names = [*context.edge_names, *range(first_edge, first_edge + len(matches) * len(created_edges))]
    labels = context.labels + rule.right.labels
    return Network.from_arrays(
        hook_counts, ends, label_indices, labels, [*context.node_names, *new_nodes], hook_names, edge_names
    )


def _instantiate_labels(rule: Rule, matches: Matches) -> IntArray:
    """Return, for each match, the index of each right label among the network's and then the right side's."""
    network = matches.cod
    label_indices = np.tile(len(network.labels) + np.arange(len(rule.right.labels)), (len(matches), 1))
    left_labels = [label for _, _, label in rule.left.edges.values()]
    for index, label in enumerate(rule.right.labels):
        if isinstance(label, Variable):
            matched_edges = matches.maps[ElementType.EDGE][:, left_labels.index(label)]
            label_indices[:, index] = network.label_indices[matched_edges]
    return label_indices


def _name_new_nodes(rule: Rule, matches: Matches) -> tuple[list[Name], list[Name]]:
    """Return the names of the new nodes and hooks. Node ``m`` becomes ``m_0``, ``m_1``, ..., if unused."""
    nodes = rule.right.node_names.take(_find_created_elements(rule, ElementType.NODE)).values
    if not nodes:
        return [], []
    numbered_name = re.compile(
        f"(?:{'|'.join(re.escape(str(node)) for node in nodes)})_([0-9]{{1,18}})(?:\\.|$)"
    )
    existing_names = (*matches.cod.node_names, *matches.cod.hook_names)
    numbered = filter(None, (numbered_name.match(name) for name in existing_names if isinstance(name, str)))
    first_number = 1 + max((int(match[1]) for match in numbered), default=-1)
    node_names: list[Name] = []
    hook_names: list[Name] = []
    for number in range(first_number, first_number + len(matches)):
        for node in nodes:
            node_names.append(f"{node}_{number}")
            hook_names += [
                build_copy_hook_name(node, hook, node_names[-1]) for hook in rule.right.nodes[node]
            ]
    return node_names, hook_names
