"""The portion split that passes a colouring down a tree grammar, and the pruning that enforces its rule."""

from math import log

import numpy as np

from netcat.algebra.splitting import Portion, split
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import BoolArray, IntArray, build_mask, find_unique_rows
from netcat.learning.examples import Examples
from netcat.learning.spaces.protocol import SpaceStep
from netcat.learning.spaces.trees.colouring_search import (
    ALLOWED,
    FORBIDDEN,
    TRANSPARENT,
    InheritedRule,
    apply_colouring,
    compute_absence_evidence,
    compute_slot_colours,
)
from netcat.learning.spaces.trees.slots import (
    CHILD_INDEX,
    NO_SYMBOL,
    ROOT_INDEX,
    SIBLING_INDEX,
    SlotGrammar,
    SlotTable,
)
from netcat.patterns.trees import count_parent_hooks

COLOURS = ALLOWED, FORBIDDEN
# A vertex has two slots, so the colour of a node has a bit for each.
NODE_COLOURS = tuple(range(4))


class InheritedSplit:
    """The part of a grammar on which the colour of a rule matters.

    Args:
        grammar: The grammar to split.
        rule: A rule in terms of its markers.

    Attributes:
        is_relevant: Marks the hooks that can be forbidden, and reach the symbol by transparent edges.
        portion_mask: Marks the nodes that have such a hook.
    """

    def __init__(self, grammar: SlotGrammar, rule: InheritedRule) -> None:
        self._grammar = grammar
        self._rule = rule
        network = grammar.network
        sources = network.ends[:, 0]
        is_slot = grammar.roles != ROOT_INDEX
        self._next_hooks = grammar.next_hooks
        edges = np.arange(network.edge_count)
        next_markers = [
            grammar.get_markers(edges, np.full(len(edges), role)) for role in (CHILD_INDEX, SIBLING_INDEX)
        ]
        self._next_colours = np.stack(
            [apply_colouring(rule.colouring, markers, grammar.marker_count) for markers in next_markers]
        )
        root_colour = rule.colouring.get(grammar.marker_count, ALLOWED)
        self._next_colours[(self._next_colours == TRANSPARENT) & ~is_slot] = root_colour

        self._is_confined = np.isin(grammar.symbols, rule.symbols) & ~np.isin(
            grammar.states, rule.exempt_states
        )
        is_relevant = build_mask(network.hook_count + 1, sources[self._is_confined & is_slot])
        while True:
            passes_colour = (is_relevant[self._next_hooks] & (self._next_colours == TRANSPARENT)).any(axis=0)
            if is_relevant[sources[passes_colour]].all():
                break
            is_relevant[sources[passes_colour]] = True
        self._has_known_colour = is_relevant[:-1].copy()
        is_relevant &= self._find_forbidden_hooks()
        self.is_relevant = is_relevant[:-1]
        inherits_colour = is_relevant[self._next_hooks] & (self._next_colours == TRANSPARENT)
        self._is_transparent = is_relevant[sources] & inherits_colour.any(axis=0)
        self._next_colours[~is_relevant[self._next_hooks]] = ALLOWED
        self.portion_mask = build_mask(network.node_count, network.node_of_hook[self.is_relevant])

    def _find_forbidden_hooks(self) -> BoolArray:
        """Mark the hooks that can have the colour `FORBIDDEN`. A last item stands for `NO_HOOK`."""
        network = self._grammar.network
        mask = build_mask(network.hook_count + 1, self._next_hooks[self._next_colours == FORBIDDEN])
        is_transparent = self._next_colours == TRANSPARENT
        while not mask[reached := self._next_hooks[is_transparent & mask[network.ends[:, 0]]]].all():
            mask[reached] = True
        return mask

    @property
    def state_count(self) -> int:
        """The number of the grammar's states that the split copies."""
        return len(np.unique(self._grammar.state_of_hook[self.is_relevant]))

    @property
    def edge_count(self) -> int:
        """The number of edges that leave the portion's nodes, each of which gets a copy."""
        return int(self.portion_mask[self._grammar.network.edge_nodes[:, 0]].sum())

    def build_portion(self) -> Portion:
        """Return the portion, in which each node is governed by the hook that its edges enter."""
        network = self._grammar.network
        edges = self.portion_mask[network.edge_nodes[:, 1]].nonzero()[0]
        images = []  # the colour of each edge's target, for each colour of its source
        for node_colour in NODE_COLOURS:
            inherited = node_colour >> self._grammar.roles[edges] & 1
            colours = np.where(
                self._next_colours[:, edges] == TRANSPARENT, inherited, self._next_colours[:, edges]
            )
            images.append(colours[CHILD_INDEX] << CHILD_INDEX | colours[SIBLING_INDEX] << SIBLING_INDEX)
        hooks = network.ends[edges, 1]
        hook_names = network.hook_names.take(hooks)
        governing = dict(zip(network.node_names.take(network.node_of_hook[hooks]), hook_names))
        indicators, transparent = {}, {}
        rows = zip(
            network.edge_names.take(edges),
            hook_names,
            self._is_transparent[edges],
            np.transpose(images).tolist(),
        )
        for edge, hook, is_transparent, edge_images in rows:
            if is_transparent:
                transparent[edge] = dict(zip(NODE_COLOURS, edge_images))
            else:
                indicators[edge, hook] = edge_images[0]
        return Portion(governing, indicators, transparent, NODE_COLOURS)

    def build_step(self, examples: Examples, table: SlotTable, threshold: float) -> SpaceStep:
        """Split the grammar, and prune every edge that the examples significantly avoid in one colour."""
        grammar = self._grammar
        refinement = split(grammar.network, self.build_portion())
        copies = refinement.dom
        is_split = self.portion_mask[refinement.node_map].tolist()
        node_colours = np.array([name[1] if flag else 0 for name, flag in zip(copies.node_names, is_split)])
        originals = refinement.edge_map
        edge_colours = node_colours[copies.edge_nodes[:, 0]] >> grammar.roles[originals] & 1
        is_kept = ~self._find_absent_edges(table, threshold)[edge_colours, originals]
        is_reached = _find_reachable_nodes(copies.edge_nodes[is_kept], count_parent_hooks(copies) == 0)
        pruning = find_maximal_subnetwork(copies, is_reached, is_kept & is_reached[copies.edge_nodes[:, 0]])
        rule = self._rule
        return SpaceStep(
            refinement,
            examples.lift_along(refinement),
            pruning,
            rule.evidence,
            rule.evidence,
            rule.dream_count,
        )

    def _find_absent_edges(self, table: SlotTable, threshold: float) -> BoolArray:
        """Mark the edges to prune in each colour, shape (2, edge_count).

        A symbol is tested in all the states of the portion together, where half of `threshold` suffices
        because the colouring is already established. It is then tested in each state by itself.
        """
        grammar = self._grammar
        is_relevant_edge = self._has_known_colour[grammar.network.ends[:, 0]]
        slots = is_relevant_edge[table.edges].nonzero()[0]
        slot_colours = compute_slot_colours(table, self._rule.colouring)
        is_absent = np.zeros((len(COLOURS), grammar.network.edge_count), bool)
        is_absent[FORBIDDEN] = self._is_confined
        edge_cells = grammar.states * grammar.symbol_count + grammar.symbols
        for colour in COLOURS:
            has_colour = slot_colours[slots] == colour
            coloured_slots = slots[has_colour]
            colour_fractions = table.compute_context_fractions(coloured_slots)[table.contexts[slots]]
            for edge_groups, is_pooled in (grammar.symbols, True), (edge_cells, False):
                slot_groups = edge_groups[table.edges[slots]]
                first_rows, group_indices = find_unique_rows(slot_groups)
                expected_counts = np.bincount(group_indices, table.weights[slots] * colour_fractions)
                is_unseen = np.bincount(group_indices, has_colour) == 0
                for group in slot_groups[first_rows[is_unseen & (expected_counts >= threshold / 2)]].tolist():
                    if is_pooled and group == NO_SYMBOL:
                        continue
                    evidence = compute_absence_evidence(table, slots[slot_groups == group], coloured_slots)
                    if evidence >= (threshold / 2 if is_pooled else threshold + log(self.state_count)):
                        is_absent[colour] |= edge_groups == group
        return is_absent & is_relevant_edge


def _find_reachable_nodes(edge_nodes: IntArray, is_root: BoolArray) -> BoolArray:
    is_reached = is_root.copy()
    sources, targets = edge_nodes.T
    while not is_reached[reached_targets := targets[is_reached[sources]]].all():
        is_reached[reached_targets] = True
    return is_reached
