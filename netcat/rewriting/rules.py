"""Double-pushout rules: a left side, a right side, and the interface that they share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from netcat.core.arrays import BoolArray, IntArray
from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput, TooLarge
from netcat.core.homomorphism import require_same_network
from netcat.core.messages import format_value
from netcat.core.network import MAX_STR_ELEMENT_COUNT, Network
from netcat.core.notation.names import Variable
from netcat.core.validation import ELEMENT_TYPES
from netcat.rewriting.double_pushout import NotApplicable, Rewrite, find_applicable_matches, rewrite_network
from netcat.rewriting.match_plans import ElementType, MatchPlan, build_match_plan
from netcat.rewriting.matching import DEFAULT_STEP_BUDGET, Matches, iterate_matches
from netcat.rewriting.open_networks import Embedding, OpenNetwork
lazy from netcat.core.notation.reader import Description
lazy from netcat.core.notation.syntax import parse_statements


@attrs.frozen(repr=False)
class Rule:
    """A rewrite rule, which replaces an occurrence of ``left`` in a grammar or a pattern by ``right``.

    The interface, which is preserved, holds the nodes that both sides name, the loose hooks, and the edges
    that have the same hooks and label on both sides. `read_rule` builds a rule from text.

    Attributes:
        left: What to find. A node matches a node with as many hooks, and a loose hook matches any hook.
        right: What to put there. It has the same loose hooks, and a shared node has the same hooks.
    """

    left: OpenNetwork
    right: OpenNetwork

    def __attrs_post_init__(self) -> None:
        for name, side in ("left", self.left), ("right", self.right):
            if not isinstance(side, OpenNetwork):
                raise BadInput(f"{name} must be an OpenNetwork, got {type(side).__name__}; see read_rule")
            if len(side.node_names) + len(side.edge_names) > MAX_STR_ELEMENT_COUNT:
                raise TooLarge(
                    f"{name} may have at most {MAX_STR_ELEMENT_COUNT} nodes and edges, got {side!r}"
                )
        shared_hooks = set(self.left.loose_hooks)
        if shared_hooks != set(self.right.loose_hooks):
            loose_hooks = format_value((self.left.loose_hooks, self.right.loose_hooks))
            raise BadInput(f"both sides must have the same loose hooks, got {loose_hooks}")
        for node in self.left.nodes.keys() & self.right.nodes.keys():
            if set(self.left.nodes[node]) != set(self.right.nodes[node]):
                raise BadInput(f"node {format_value(node)} must have the same hooks on both sides")
            shared_hooks.update(self.left.nodes[node])
        for hook in self.left.hook_names:
            if hook in self.right.hook_names and hook not in shared_hooks:
                raise BadInput(f"hook {format_value(hook)} must be on the same node on both sides")
        for label in self.right.labels:
            if isinstance(label, Variable) and label not in self.left.labels:
                raise BadInput(f"a variable of the right side must occur on the left, got {label}")

    @cached_property
    def interface_indices(self) -> list[tuple[IntArray, IntArray]]:
        """The indices in ``left`` and in ``right`` of the interface's nodes, hooks and edges."""
        keys: list[tuple[Iterable[Any], Iterable[Any]]] = [
            (self.left.node_names, self.right.node_names),
            (self.left.hook_names, self.right.hook_names),
            (self.left.edges.values(), self.right.edges.values()),
        ]
        return [_pair_equal_keys(left_keys, right_keys) for left_keys, right_keys in keys]

    @cached_property
    def inverse(self) -> Self:
        """The rule with its sides exchanged."""
        return type(self)(self.right, self.left)

    @cached_property
    def _match_plan(self) -> MatchPlan:
        return build_match_plan(self.left)

    def find_matches(
        self,
        network: GrammarLike,
        nodes: Mapping[Any, Any] = frozendict(),
        hooks: Mapping[Any, Any] = frozendict(),
        edges: Mapping[Any, Any] = frozendict(),
        *,
        budget: int = DEFAULT_STEP_BUDGET,
    ) -> Matches:
        """Return every injective match of ``left``, whether or not the rule can be applied there.

        The time is linear in ``network`` if ``left`` is connected and the degrees are bounded.

        Args:
            network: The grammar or pattern to search.
            nodes, hooks, edges: The required images of some elements of ``left``.
            budget: The maximum number of candidate images to examine.

        Raises:
            OutOfBudget: If the search exceeds ``budget``.
        """
        network = convert_to_network(network, "network")
        blocks = self._iterate_matches(network, (nodes, hooks, edges), budget)
        return Matches.concatenate(self.left, network, list(blocks))

    def check_applicability(self, matches: Matches) -> BoolArray:
        """Return whether the rule can be applied at each of ``matches`` alone.

        Args:
            matches: A result of `find_matches`. Index it by the result to keep the applicable ones.
        """
        return find_applicable_matches(self, self._convert_matches(matches.cod, matches))

    def apply(self, network: GrammarLike, matches: Embedding | Iterable[Embedding] | None = None) -> Rewrite:
        """Apply the rule at one match, or at several independent matches at once. Linear in ``network``.

        Args:
            network: The grammar or pattern to rewrite.
            matches: One or more results of `find_matches`; by default, the first that is applicable.

        Raises:
            NotApplicable: With the condition that fails.

        >>> from netcat import string_pattern, string_symbols
        >>> double = read_rule("?x -a-> ?y => ?x -a-> m.in; m.out -a-> ?y")
        >>> word = string_pattern("aba")
        >>> "".join(string_symbols(double.apply(word, double.find_matches(word)).after))
        'aabaa'
        """
        network = convert_to_network(network, "network")
        if matches is None:
            matches = self._choose_match(network)
        return rewrite_network(self, self._convert_matches(network, matches))

    def _iterate_matches(
        self, network: Network, images: Iterable[Mapping[Any, Any]], budget: int
    ) -> Iterator[Matches]:
        fixed_images = {}
        for element_type, noun, mapping in zip(ElementType, ELEMENT_TYPES, images):
            for name, image in mapping.items():
                index = self.left.element_names[element_type].index(name, f"{noun} of the rule")
                fixed_images[element_type, index] = network.element_names[element_type].index(image, noun)
        plan = build_match_plan(self.left, fixed_images) if fixed_images else self._match_plan
        return iterate_matches(
            self.left, network, plan, SearchBudget(budget, activity="the search for matches")
        )

    def _choose_match(self, network: Network) -> Embedding:
        """Return the first applicable match, or else the first match, whose application names the cause."""
        first_match = None
        for block in self._iterate_matches(network, (), DEFAULT_STEP_BUDGET):
            is_applicable = find_applicable_matches(self, block)
            if is_applicable.any():
                return block[int(is_applicable.argmax())]
            first_match = first_match or block[0]
        if first_match is None:
            raise NotApplicable("match", None, "the left side does not occur in the network")
        return first_match

    def _convert_matches(self, network: Network, matches: Embedding | Iterable[Embedding]) -> Matches:
        parts = [matches] if isinstance(matches, Embedding | Matches) else list(matches)
        for part in parts:
            if not isinstance(part, Embedding | Matches) or part.dom != self.left:
                raise BadInput(f"matches must be matches of this rule's left side, got {format_value(part)}")
            require_same_network(part.cod, network, "matches must map into network")
        return Matches.concatenate(self.left, network, parts)

    def __str__(self) -> str:
        return f"{self.left} => {self.right}".replace("\n", "; ")

    def __repr__(self) -> str:
        return f"Rule({self.left!r}, {self.right!r})"


def _pair_equal_keys(left_keys: Iterable[Any], right_keys: Iterable[Any]) -> tuple[IntArray, IntArray]:
    """Return the left and right indices of a maximal pairing of equal keys."""
    unpaired = defaultdict(list)
    for right_index, key in enumerate(right_keys):
        unpaired[key].append(right_index)
    pairs = [(left_index, unpaired[key].pop(0)) for left_index, key in enumerate(left_keys) if unpaired[key]]
    left_indices, right_indices = np.array(pairs, np.int64).reshape(-1, 2).T
    return left_indices, right_indices


def read_rule(text: str) -> Rule:
    """Return the rule that a text ``left => right`` in the notation describes.

    Args:
        text: Two open networks. ``?x`` at the end of an edge is any hook, and as a label any label.
            A node that both sides name has the hooks that either gives it.

    Raises:
        NotationError: With the line and column, if ``text`` breaks the notation.

    >>> print(read_rule("?x -?label-> ?y => ?y -?label-> ?x"))
    ?x -?label-> ?y => ?y -?label-> ?x
    """
    left, right = map(Description.build_from_statements, parse_statements(text, start="rule"))
    for node in left.nodes.keys() & right.nodes.keys():
        left.nodes[node] = right.nodes[node] = left.nodes[node] | right.nodes[node]
    left_nodes, right_nodes = (
        {node: list(hooks) for node, hooks in side.nodes.items()} for side in (left, right)
    )
    left_side = OpenNetwork(left_nodes, left.edges)
    for edge, (*hooks, _) in right.edges.items():
        for hook in hooks:
            if hook not in right.node_by_hook and hook not in left_side.hook_names:
                raise right.edge_positions[edge].build_error(f"{hook} must occur on the left side too")
    return Rule(left_side, OpenNetwork(right_nodes, right.edges, left_side.loose_hooks))
