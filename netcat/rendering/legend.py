"""The colour and the tag that stand for each node of a grammar, and the text of edge labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.patterns.graphs import decode_label
from netcat.rendering.palette import GREY, compute_node_colour, get_node_letter
from netcat.rendering.style import Style
from netcat.rendering.text import format_name

MAX_DRAWN_NODE_COUNT = 20_000  # of any network, even one that needs no layout
_MAX_TAG_LENGTH = 2
_LABEL_TEMPLATES = frozendict(node="[{}]", end="–{}", edge="{}")


class Legend(NamedTuple):
    """The colour and the short tag of each node of a network."""

    colours: Sequence[str]
    tags: Sequence[str]

    @classmethod
    def build_from_grammar(
        cls, grammar: Network, style: Style, palette_indices: Sequence[int] | None = None
    ) -> Self:
        """Give each node its own colour. The tags are the node names if all are short, or else letters.

        Args:
            grammar: The network whose nodes are coloured.
            style: Decides whether and how names appear.
            palette_indices: For each node, the index of its colour and letter; by default the node's index.
        """
        if grammar.node_count > MAX_DRAWN_NODE_COUNT:
            return cls([GREY] * grammar.node_count, [""] * grammar.node_count)
        if palette_indices is None:
            palette_indices = range(grammar.node_count)
        tags = list(map(style.format_name, grammar.node_names))
        are_usable = all(0 < len(tag) <= _MAX_TAG_LENGTH for tag in tags) and len(set(tags)) == len(tags)
        if not (style.shows_names and are_usable):
            tags = list(map(get_node_letter, palette_indices))
        return cls(list(map(compute_node_colour, palette_indices)), tags)

    def pull_back(self, f: Homomorphism) -> Legend:
        """Return the legend for ``f.dom`` in which each node has the colour and tag of its image."""
        images = f.node_map.tolist()
        return Legend([self.colours[image] for image in images], [self.tags[image] for image in images])


def format_label(label: Any) -> str:
    """Return an edge label as text: ``[x]`` for a vertex's label, and ``–x`` for half an undirected edge."""
    role, value = decode_label(label)
    return _LABEL_TEMPLATES[role].format("" if value is None else format_name(value))
