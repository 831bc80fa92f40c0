"""Splits. The node split (3.3), the portion split (6.2) and counting splits are each a ``CopyPlan``."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

import attrs
import numpy as np

from netcat.algebra.copy_plan import CopyPlan
from netcat.core.arrays import IntArray, build_mask
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput, NotAPortion, Violation
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.messages import format_value
from netcat.core.names import Name, convert_to_tuple, freeze_mapping, sort_names
from netcat.core.network import Network
from netcat.core.notation.names import build_copy_hook_name
from netcat.core.selection import EdgeSelector, EdgesLike, find_edge_indices

type EdgeEndName = tuple[Any, Any]  # (edge, hook)


def _convert_rules(transparent: Mapping[Any, Any] | Iterable[Any]) -> Mapping[Any, Mapping[Any, Any]]:
    rules = transparent if isinstance(transparent, Mapping) else {edge: {} for edge in transparent}
    return frozendict({edge: frozendict(rule) for edge, rule in rules.items()})


@attrs.frozen(repr=False)
class Portion:
    """The part of a grammar to split, and how each of its nodes gets a colour through its governing hook.

    Attributes:
        governing: The governing hook of each node of the portion.
        indicators: The colour that each indicator end, ``(edge, hook)``, gives its node.
        transparent: The edges that pass a colour on to a governing hook. As a mapping, it gives each edge a
            rule ``{colour: new colour}``; a colour that the rule omits passes unchanged.
        colours: Every colour; by default, those that the indicators and rules mention.
    """

    governing: Mapping[Any, Any] = attrs.field(converter=freeze_mapping)
    indicators: Mapping[EdgeEndName, Any] = attrs.field(converter=freeze_mapping)
    transparent: Mapping[Any, Mapping[Any, Any]] = attrs.field(converter=_convert_rules, default=())
    colours: tuple[Any, ...] = attrs.field(converter=convert_to_tuple)

    @colours.default
    def _list_mentioned_colours(self) -> list[Any]:
        rule_colours = (
            colour for rule in self.transparent.values() for pair in rule.items() for colour in pair
        )
        return sort_names({*self.indicators.values(), *rule_colours})

    @classmethod
    def signed(
        cls,
        governing: Mapping[Any, Any],
        transparent: Iterable[Name] = (),
        positive: Iterable[Sequence[Any]] = (),
        negative: Iterable[Sequence[Any]] = (),
    ) -> Portion:
        """Build the paper's portion, whose colours are -1 and +1.

        Args:
            governing: The governing hook of each node of the portion.
            transparent: The edges that pass a colour on unchanged.
            positive: The indicator ends ``(edge, hook)`` with colour +1.
            negative: The indicator ends with colour -1.
        """
        positive_colours = dict.fromkeys(map(tuple, positive), 1)
        negative_colours = dict.fromkeys(map(tuple, negative), -1)
        NotAPortion.raise_if_any(
            Violation("an indicator end must have one sign", end, f"{format_value(end)} has both")
            for end in positive_colours
            if end in negative_colours
        )
        return cls(governing, positive_colours | negative_colours, transparent, (-1, 1))

    def __repr__(self) -> str:
        rules = {edge: dict(rule) for edge, rule in self.transparent.items()}
        return f"Portion({dict(self.governing)!r}, {dict(self.indicators)!r}, {rules!r}, {self.colours!r})"


def split(network: GrammarLike, portion: Portion, *, name_format: str | None = None) -> Homomorphism:
    """Copy a portion once for each colour, and return the refinement from the new network to the old.

    A node or hook ``x`` of the portion becomes ``(x, colour)``, and an edge at one becomes ``(e, c, d)``,
    with ``None`` for an end outside. Other names stay, unless they would clash. A copy that is left
    with a bare hook is removed, which loses no parse.

    Args:
        network: The old network.
        portion: The nodes to copy, and the rules that colour them.
        name_format: A template for the names of the nodes' copies, such as ``"{node}_{colour}"``. Their
            hooks are then named ``"copy.hook"``, as in the text notation.

    Raises:
        NotAPortion: If ``portion`` does not fit ``network``.

    >>> loop = Network({"s": ["s"], "n": ["in", "out"]}, {"a": ("s", "in", "a"), "c": ("out", "in", "c"),
    ...                                                   "z": ("out", "s", "z")})
    >>> parity = Portion({"n": "in"}, {("a", "in"): "even"}, {"c": {"even": "odd", "odd": "even"}})
    >>> list(split(loop, parity).dom.nodes)
    ['s', ('n', 'even'), ('n', 'odd')]
    """
    network = convert_to_network(network, "network")
    if not isinstance(portion, Portion):
        raise BadInput(f"portion must be a Portion, got {format_value(portion)}")
    NotAPortion.raise_if_any(_find_portion_violations(network, portion))
    governing_hooks = network.hook_names.find_indices(portion.governing.values())
    name_by_end = {
        end: name
        for end, name in _name_ends(network, governing_hooks).items()
        if name[0] not in portion.transparent
    }
    NotAPortion.raise_if_any(_find_colour_violations(portion, name_by_end.values()))
    index_by_colour = dict(zip(portion.colours, count()))
    nodes = network.node_of_hook[governing_hooks]
    attachments = [(end, index_by_colour[portion.indicators[name]]) for end, name in name_by_end.items()]
    links = _list_links(network, portion, index_by_colour) if portion.transparent else ()
    refinement = CopyPlan(network, nodes, portion.colours, attachments, *links).build_refinement()
    if name_format is None:
        return refinement
    try:
        name_format.format(node="", colour=0)
    except AttributeError, LookupError, ValueError:
        raise BadInput(
            f"name_format must be a template of {{node}} and {{colour}}, got {format_value(name_format)}"
        ) from None
    return _rename_copies(
        refinement, nodes, lambda node, colour: name_format.format(node=node, colour=colour)
    )


def split_node(
    network: GrammarLike, hook: Name, *groups: EdgesLike, names: Sequence[Name] | None = None
) -> Homomorphism:
    """Split one node by the edges at one of its hooks, and return the refinement, as ``split`` does.

    Args:
        network: The old network.
        hook: The governing hook of the node to split.
        *groups: The edges at ``hook`` that each copy receives, as names or a selector from
            `select_edges`. One more copy receives the rest.
        names: A name for each copy, the last for the rest. Their hooks are then named ``"copy.hook"``,
            as in the text notation.

    >>> grammar = Network({"s": [1], "t": [2]}, {"a": (1, 2, "a"), "b": (1, 2, "b")})
    >>> split_node(grammar, 2, ["a"]).nodes
    {'s': 's', ('t', 0): 't', ('t', 1): 't'}
    >>> split_node(grammar, 2, ["a"], names=["after_a", "after_b"]).nodes
    {'s': 's', 'after_a': 't', 'after_b': 't'}
    """
    network = convert_to_network(network, "network")
    hooks = network.hook_names.find_indices([hook], "hook")
    name_by_end = _name_ends(network, hooks)
    colour_by_edge = {edge: len(groups) for edge, _ in name_by_end.values()}
    for colour, group in enumerate(groups):
        if isinstance(group, EdgeSelector):
            selected_edges = network.edge_names.take(find_edge_indices(network, group))
            group = filter(colour_by_edge.__contains__, selected_edges)
        for edge in group:
            if edge not in colour_by_edge:
                raise NotAPortion([_build_indicator_violation((edge, hook), "is not such an end")])
            if colour_by_edge[edge] < colour:
                raise NotAPortion(
                    [Violation("an edge must be in one group", edge, f"{format_value(edge)} is in two")]
                )
            colour_by_edge[edge] = colour
    colours = tuple(sorted(set(colour_by_edge.values())))
    index_by_colour = dict(zip(colours, count()))
    nodes = network.node_of_hook[hooks]
    attachments = [(end, index_by_colour[colour_by_edge[edge]]) for end, (edge, _) in name_by_end.items()]
    refinement = CopyPlan(network, nodes, colours, attachments).build_refinement()
    if names is None:
        return refinement
    copy_count = max(len(groups), colours[-1] + 1)
    if not copy_count <= len(names) <= len(groups) + 1:
        raise BadInput(
            f"names must have a name for each of the {copy_count} copies, got {format_value(names)}"
        )
    return _rename_copies(refinement, nodes, lambda _, colour: names[colour])


def _rename_copies(
    r: Homomorphism, copied_nodes: IntArray, get_name: Callable[[Name, Any], Name]
) -> Homomorphism:
    """Return the split ``r`` with each copy named ``get_name(node, colour)``, and its hooks after it."""
    node_names, hook_names = list(r.dom.node_names), list(r.dom.hook_names)
    for copy in np.flatnonzero(np.isin(r.node_map, copied_nodes)).tolist():
        node, colour = node_names[copy]
        node_names[copy] = name = get_name(node, colour)
        for hook_copy in range(r.dom.hook_offsets[copy], r.dom.hook_offsets[copy + 1]):
            hook = r.cod.hook_names[r.hook_map[hook_copy]]
            hook_names[hook_copy] = build_copy_hook_name(node, hook, name)
    return build_homomorphism_unchecked(
        r.dom.renamed(node_names, hook_names, r.dom.edge_names), r.cod, *r.maps
    )


def _name_ends(network: Network, hooks: IntArray) -> dict[int, EdgeEndName]:
    """Return the name of each edge-end at one of ``hooks``. The two ends of a folded edge have one name."""
    hook_of_end = network.ends.ravel()
    ends = build_mask(network.hook_count, hooks).take(hook_of_end).nonzero()[0]
    edge_names, hook_names = network.edge_names.values, network.hook_names.values
    return {
        end: (edge_names[end >> 1], hook_names[hook])
        for end, hook in zip(ends.tolist(), hook_of_end[ends].tolist())
    }


def _list_links(
    network: Network, portion: Portion, index_by_colour: dict[Any, int]
) -> tuple[IntArray, list[tuple[int, int, int]]]:
    """Return the transparent edges, and their links: each governed end has the colour that its rule gives."""
    transparent_edges = network.edge_names.find_indices(portion.transparent)
    governing_hooks = set(network.hook_names.find_indices(portion.governing.values()).tolist())
    rows = zip(
        transparent_edges.tolist(), network.ends[transparent_edges].tolist(), portion.transparent.values()
    )
    links = []
    for edge, (first_hook, second_hook), rule in rows:
        images = [index_by_colour[rule.get(colour, colour)] for colour in index_by_colour]
        for colour, image in enumerate(images):
            if second_hook not in governing_hooks:
                links.append((edge, image, colour))
            elif first_hook not in governing_hooks or images[image] == colour:
                links.append((edge, colour, image))
    return transparent_edges, sorted(links, key=itemgetter(0))


def _find_portion_violations(network: Network, portion: Portion) -> Iterator[Violation]:
    """Yield the governing hooks and transparent edges of ``portion`` that do not fit ``network``."""
    governing_hooks = set(portion.governing.values())
    node_by_hook = network.hooks
    edges = network.edges
    for node, hook in portion.governing.items():
        if hook not in node_by_hook or node_by_hook[hook] != node:
            found = f"{format_value(node)} has no hook {format_value(hook)}"
            yield Violation("a governing hook must be on its node", node, found)

    for edge in portion.transparent:
        hooks = edges.get(edge, ())[:2]
        if governing_hooks.isdisjoint(hooks) or any(
            node_by_hook[hook] not in portion.governing for hook in hooks
        ):
            rule = "a transparent edge must join nodes of the portion, at a governing hook"
            yield Violation(rule, edge, f"{format_value(edge)} does not")


def _build_indicator_violation(end: EdgeEndName, problem: str) -> Violation:
    rule = "the indicators must be the ends of non-transparent edges at governing hooks"
    return Violation(rule, end, f"{format_value(end)} {problem}")


def _find_colour_violations(portion: Portion, indicator_ends: Collection[EdgeEndName]) -> Iterator[Violation]:
    """Yield a violation for each way in which ``portion`` fails to colour exactly ``indicator_ends``."""
    expected_ends = dict.fromkeys(indicator_ends)
    if expected_ends.keys() != portion.indicators.keys():
        for end in (*expected_ends, *portion.indicators):
            if (end in expected_ends) != (end in portion.indicators):
                yield _build_indicator_violation(
                    end, "has no colour" if end in expected_ends else "is not such an end"
                )

    mentioned_colours = portion._list_mentioned_colours()
    colours = set(portion.colours)
    if not colours or len(colours) < len(portion.colours) or not colours.issuperset(mentioned_colours):
        found = f"got {format_value(portion.colours)} for {format_value(mentioned_colours)}"
        yield Violation("colours must contain every colour in use, each listed once", portion.colours, found)
