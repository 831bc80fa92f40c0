"""Choose-Split (section 6.9): search for the most fissile portion, one pattern at a time."""

from collections.abc import Iterable
from itertools import islice

import attrs
import numpy as np

from netcat.algebra.splitting import Portion
from netcat.core.arrays import FloatArray
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.online.colour_kernels import ParseArrays, update_statistics
from netcat.learning.online.parameters import PAPER_PARAMETERS, Parameters, require_parameters
from netcat.learning.online.pattern_stream import PatternStream
from netcat.learning.online.portion_kernels import (
    count_random_draws,
    recycle_portions,
    review_portions,
    simplify_portions,
)
from netcat.learning.online.split_state import SplitState
from netcat.stochastic.estimates import compute_node_gains
from netcat.stochastic.multiplicities import Multiplicities


@attrs.frozen
class SplitChoice:
    """The result of Choose-Split.

    Attributes:
        portion: The most fissile portion, as an argument for `split`, or None if none reached MaxAge.
        fissility: The portion's U divided by its V, as estimated during the search.
        multiplicities: The grammar's mean multiplicities over the search.
    """

    portion: Portion | None
    fissility: float
    multiplicities: Multiplicities = attrs.field(repr=False)


def choose_split(
    grammar: GrammarLike | Multiplicities,
    patterns: Iterable[Network],
    *,
    seed: int = 0,
    parameters: Parameters = PAPER_PARAMETERS,
) -> SplitChoice:
    """Find the best portion to split, in time linear in the size of `parameters.num_patterns` patterns.

    Args:
        grammar: The grammar. For an ambiguous one, pass its multiplicities, and the parser favours the
            edges with the highest.
        patterns: An iterator, or a collection to sample from. Patterns with no parse are skipped.
        seed: The seed of every random choice.
        parameters: The parameters of section 6.9.

    >>> from netcat import Network, string_pattern
    >>> edges = {x: (0, 1, x) for x in "ab"} | {"c": (2, 1, "c")} | {x: (2, 3, x) for x in "de"}
    >>> grammar = Network({"s": [0], "n": [1, 2], "t": [3]}, edges)
    >>> choice = choose_split(grammar, [string_pattern(s) for s in ("ad", "accd", "be", "bcce")])
    >>> list(choice.portion.governing), list(choice.portion.transparent), round(choice.fissility, 1)
    (['n'], ['c'], 0.5)
    """
    if not isinstance(grammar, Multiplicities):
        grammar = Multiplicities(convert_to_network(grammar, "grammar"), {}, {})
    require_parameters(parameters)
    stream = PatternStream(patterns, seed)
    choice = search_portions(grammar.network, grammar.of_edges, stream, parameters)
    stream.report_unused_input()
    return choice


def search_portions(
    grammar: Network, prior_multiplicities: FloatArray, stream: PatternStream, parameters: Parameters
) -> SplitChoice:
    """Run steps 1 to 3 of Choose-Split.

    Args:
        grammar: The grammar to search.
        prior_multiplicities: The edge multiplicities of the previous round, shape (edge_count,). The parser
            adds them to the current ones, so that it resolves ambiguity as it did before.
        stream: The source of patterns and random numbers.
        parameters: The parameters of section 6.9.
    """
    search = PortionSearch(grammar, parameters, stream.rng)
    state = search.state
    stream.clear_parses()
    for pattern in islice(stream.patterns, parameters.num_patterns):
        parse = stream.parse_pattern(pattern, grammar, prior_multiplicities + state.n_edges)
        if parse is not None:
            search.observe_parse(parse)
    fissility = float(state.best_fissility.max(initial=0))
    return SplitChoice(search.best_portion, fissility, Multiplicities(grammar, state.n_nodes, state.n_edges))


class PortionSearch:
    """A partition of a grammar into candidate portions, each of which is evaluated until it is recycled.

    Attributes:
        state: The numbers stored in the grammar.
        best_portion: The most fissile portion that has reached MaxAge, which step 3 returns.
    """

    def __init__(self, grammar: Network, parameters: Parameters, rng: np.random.Generator) -> None:
        self.grammar = grammar
        self.parameters = parameters
        self.rng = rng
        self.state = SplitState.build_initial(grammar)
        self.best_portion: Portion | None = None
        self._draw_count = count_random_draws(grammar)
        # The running mean (equation 7) of the constant 1. Dividing by it removes the bias of starting at 0.
        self._bias_correction = 0.0

    def observe_parse(self, parse: Homomorphism) -> None:
        """Run step 2 for one `parse` into the grammar."""
        state = self.state
        parameters = self.parameters
        node_of_hook = self.grammar.node_of_hook
        ends = self.grammar.ends
        self._bias_correction += parameters.epsilon * (1 - self._bias_correction)
        parse_arrays = ParseArrays(parse.dom.node_of_hook, parse.dom.ends, parse.node_map, parse.edge_map)

        recycle_portions(
            state, self.grammar.hook_offsets, node_of_hook, ends, self.rng.random(self._draw_count)
        )
        update_statistics(state, node_of_hook, ends, parse_arrays, parameters.epsilon / self._bias_correction)
        means = state.n_nodes, state.n_edges, state.m_nodes, state.m_ends
        compute_node_gains(ends, node_of_hook, state.governing, *means, state.u, state.v)
        best_node = review_portions(state, parameters.max_age, parameters.check_interval)
        if best_node >= 0:
            self.best_portion = self.build_portion(best_node)
        simplify_portions(state, node_of_hook, ends, float(parameters.theta), parameters.check_interval)

    def build_portion(self, node: int) -> Portion:
        """Build the current portion that contains the node with index `node`."""
        state = self.state
        grammar = self.grammar
        is_portion_node = state.portion == state.portion[node]
        is_governing_hook = state.governing & is_portion_node[grammar.node_of_hook]
        governing = {
            grammar.node_names[grammar.node_of_hook[hook]]: grammar.hook_names[hook]
            for hook in is_governing_hook.nonzero()[0]
        }
        is_governing_end = is_governing_hook[grammar.ends]
        is_governing_end[:, 1] &= grammar.ends[:, 0] != grammar.ends[:, 1]  # A folded edge is one indicator.
        end_colours = np.where(state.a > 0, 1, -1).tolist()
        indicators = {
            (grammar.edge_names[edge], grammar.hook_names[grammar.ends[edge, side]]): end_colours[
                2 * edge + side
            ]
            for edge, side in np.argwhere(is_governing_end & ~state.transparent[:, None])
        }
        transparent_edges = (state.transparent & is_governing_end.any(axis=1)).nonzero()[0]
        return Portion(governing, indicators, grammar.edge_names.take(transparent_edges), (-1, 1))
