"""Search for a drawing within a box that one grammar accepts and another rejects."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import count

import attrs

from netcat.core.budget import SearchBudget
from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.errors import BadInput, OutOfBudget
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.grid.comparison.lift_constraints import encode_lift_failures, find_tile_map, refute_lift_failures
from netcat.grid.comparison.parser_circuit import ParserCircuit
from netcat.grid.encoding import DEFAULT_STEP_BUDGET, GridEncoding
from netcat.grid.enumeration import DrawingEnumerator
from netcat.grid.geometry import (
    DirectionMasks,
    Point,
    build_drawing,
    list_box_points,
    translate_to_origin,
    validate_box_size,
)
from netcat.grid.tiles import TileSet, build_tile_set
from netcat.patterns.grid import has_grid_labels
lazy from netcat.parsing.search import parse

DEFAULT_COMPARISON_BUDGET = 4 * DEFAULT_STEP_BUDGET
CIRCUIT_VARIABLES_PER_STEP = 10


@attrs.frozen(kw_only=True)
class ComparisonConfig:
    """How the search divides its effort among its three stages. This does not affect a verdict.

    Attributes:
        min_lift_search_steps: The search for lift failures gets this many steps, or a quarter of the budget
            if that is more, and never more than the budget.
        max_lift_candidates: The number of possible lift failures to parse.
        max_enumerated_drawings: The number of drawings to parse one by one, before a circuit is built.
        circuit_candidate_base: Round `n` of the circuit may offer this many to the power `n` drawings.
    """

    min_lift_search_steps: int = 2000
    max_lift_candidates: int = 4
    max_enumerated_drawings: int = 41
    circuit_candidate_base: int = 4


DEFAULT_CONFIG = ComparisonConfig()


@attrs.frozen
class Difference:
    """A connected drawing that one grammar accepts and the other rejects.

    Attributes:
        drawing: The drawing, at the origin.
        accepted_by: The grammar that accepts it.
        rejected_by: The grammar that rejects it.
    """

    drawing: Network
    accepted_by: Network
    rejected_by: Network


def compare(
    one: GrammarLike, other: GrammarLike, width: int, height: int, *, budget: int = DEFAULT_COMPARISON_BUDGET
) -> Difference | None:
    """Find a small drawing within a box that exactly one of two grammars of drawings accepts.

    Args:
        one: A grammar with the labels H and V, or a refinement or result that has one.
        other: The grammar to compare it with.
        width: The width of the box, in nodes.
        height: The height of the box, in nodes.
        budget: The limit on search steps for each direction of inclusion and each size of box tried.

    Returns:
        A difference, or None if the grammars provably accept the same drawings within the box.

    Raises:
        BadInput: If a grammar has other labels, so that drawings cannot show a difference. Use `excess`.
        OutOfBudget: If `budget` steps neither find a difference nor prove that there is none.

    >>> short = Network({"a": [1], "c": [4]}, {"ac": (1, 4, "H")})
    >>> long = Network({"a": [1], "b": [2, 3], "c": [4]}, {e: (*e, "H") for e in [(1, 4), (1, 2), (3, 4)]})
    >>> compare(short, long, 2, 2) is None, compare(short, long, 9, 9).drawing.edge_count
    (True, 2)
    """
    left = _convert_to_grid_grammar(one, "one")
    right = _convert_to_grid_grammar(other, "other")
    validate_box_size(width, height)
    longest_side = int(max(width, height))
    smaller_sides = [2**exponent for exponent in range(1, (longest_side - 1).bit_length())]
    for side in [*smaller_sides, longest_side]:
        is_undecided = False  # The last box contains the others, so only its outcome matters.
        for accepting, rejecting in (left, right), (right, left):
            try:
                drawing = find_excess_drawing(
                    accepting, rejecting, min(width, side), min(height, side), budget=budget
                )
            except OutOfBudget:
                is_undecided = True
                continue
            if drawing is not None:
                return Difference(drawing, accepting, rejecting)
    if is_undecided:
        raise OutOfBudget(
            f"the comparison exceeded its budget of {budget:,} steps: it found no difference, "
            "and did not rule one out"
        )
    return None


def _convert_to_grid_grammar(value: GrammarLike, parameter: str) -> Network:
    grammar = convert_to_network(value, parameter)
    accepts_only_isolated_nodes = grammar.node_count > 0 and grammar.edge_count == 0
    if not has_grid_labels(grammar) or accepts_only_isolated_nodes:
        raise BadInput(
            f"{parameter} must be a grammar of drawings, with the labels H and V, got the labels "
            f"{format_value(grammar.labels)}; use excess to compare other grammars"
        )
    return grammar


def find_excess_drawing(
    accepting: Network,
    rejecting: Network,
    width: int,
    height: int,
    *,
    budget: int = DEFAULT_STEP_BUDGET,
    config: ComparisonConfig = DEFAULT_CONFIG,
) -> Network | None:
    """Find a connected drawing within a box that one grammar accepts and another rejects.

    Args:
        accepting: The grammar that must accept the drawing.
        rejecting: The grammar that must reject it.
        width: The width of the box, in nodes.
        height: The height of the box, in nodes.
        budget: The limit on search steps.
        config: The tuning values of the search.

    Returns:
        The drawing, or None if there is provably none.

    Raises:
        OutOfBudget: If `budget` steps do not decide it.
    """
    validate_box_size(width, height)
    rejecting_tiles = build_tile_set(rejecting)
    if find_tile_map(build_tile_set(accepting), rejecting_tiles) is not None:
        return None
    candidates = _generate_counterexample_candidates(
        accepting, rejecting_tiles, width, height, budget, config
    )
    for masks in candidates:
        drawing = build_drawing(translate_to_origin(masks))
        if parse(drawing, rejecting, budget=budget) is None:
            return drawing
    return None


def _generate_counterexample_candidates(
    grammar: Network, other_tiles: TileSet, width: int, height: int, max_steps: int, config: ComparisonConfig
) -> Iterator[DirectionMasks]:
    """Yield drawings of `grammar` such that, if `other_tiles` accept them, they accept all in the box.

    There are three stages, each of which may finish the search:

    1. If `other_tiles` map to the tiles of `grammar`, as they do before a merge, search for drawings that
       may have no lift.
    2. Enumerate a few drawings, which is enough for a small language.
    3. Build a parser for `other_tiles` as a circuit, and search for drawings on which it fails. Each round
       makes the parser stronger.
    """
    tile_map = find_tile_map(other_tiles, build_tile_set(grammar))
    if tile_map is not None and refute_lift_failures(grammar, other_tiles, tile_map):
        return
    encoding = GridEncoding(grammar, list_box_points(width, height))
    # Any drawing can be translated to touch the left and bottom sides.
    for side in list_box_points(1, height), list_box_points(width, 1):
        encoding.add_clause([encoding.encode_occupied(point) for point in side])

    if tile_map is not None:
        lift_budget = SearchBudget(min(max_steps, max(config.min_lift_search_steps, max_steps // 4)))
        lift_failures = encode_lift_failures(encoding, other_tiles, tile_map)
        with suppress(OutOfBudget):
            is_complete = yield from _extract_failing_components(
                encoding, lift_failures, config.max_lift_candidates, lift_budget
            )
            if is_complete:
                return

    budget = SearchBudget(max_steps, activity="the comparison")
    enumerator = DrawingEnumerator(grammar, width, height)
    for _ in range(config.max_enumerated_drawings):
        masks = enumerator.find_next_drawing(budget)
        if masks is None:
            return
        yield masks

    circuit = ParserCircuit(encoding, other_tiles)
    for round_number in count(1):
        previous_variable_count = encoding.variable_count
        parser_failures = circuit.add_propagation_round()
        budget.charge_steps((encoding.variable_count - previous_variable_count) // CIRCUIT_VARIABLES_PER_STEP)
        max_count = config.circuit_candidate_base**round_number
        is_complete = yield from _extract_failing_components(encoding, parser_failures, max_count, budget)
        if is_complete:
            return


def _extract_failing_components(
    encoding: GridEncoding, failure_literals: dict[Point, int], max_count: int, budget: SearchBudget
) -> Generator[DirectionMasks, None, bool]:
    """Yield up to `max_count` components in which a point's failure literal can be true, and exclude them.

    Returns:
        Whether it is proved that no such component remains.
    """
    has_failure = encoding.encode_disjunction(failure_literals.values())
    for _ in range(max_count):
        if not encoding.solve_within_budget(budget, [has_failure]):
            return True
        failing_point = next(
            point for point, literal in failure_literals.items() if encoding.is_true(literal)
        )
        component = encoding.extract_masks(failing_point)
        yield component
        encoding.exclude_component(component)
    return False
