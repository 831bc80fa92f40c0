"""Generation of distinct patterns in a box: by random choices first, and then by exhaustive search."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import prod
from random import Random

from netcat.core.budget import SearchBudget
from netcat.core.errors import BadInput
from netcat.core.network import Network, require_network
from netcat.grid.encoding import DEFAULT_STEP_BUDGET, GridEncoding
from netcat.grid.enumeration import DrawingEnumerator
from netcat.grid.generation.connectivity import ConnectedSearch
from netcat.grid.generation.enlargement import enlarge_tiling
from netcat.grid.generation.local_search import LocalSearchGenerator
from netcat.grid.generation.tiling import Tiling
from netcat.grid.geometry import BoxSize, DirectionMasks, build_drawing, list_box_points, validate_box_size
from netcat.grid.sampling.weights import WeightedGrammar, WeightedGrammarLike
from netcat.grid.tiles import build_tile_set
from netcat.patterns.grid import build_grid_pattern_from_arrays, extract_edge_arrays
from netcat.patterns.tiles import decode_tile_map
lazy from netcat.grid.generation.tile_maps import generate_tile_maps, sample_tile_maps
lazy from netcat.grid.sampling.drawings import sample_drawings

MAX_CONSECUTIVE_EMPTY_RUNS = 3  # Runs of local search that leave no candidate, before exhaustive search.
MAX_CANDIDATE_COUNT = 40  # Drawings from earlier runs that are kept to be yielded later.
MIN_SEED_SIDE = 16  # Of the first box whose drawings are enlarged. It doubles if that fails.
MAX_DIRECT_AREA_RATIO = 3  # A box that is at most this many times as large is searched directly.
MIN_FILL = 0.85  # Of the box's width or height, by an enlarged drawing.


def generate(
    grammar: WeightedGrammarLike,
    width: int,
    height: int,
    *,
    seed: int = 0,
    exact: bool = False,
    unlike: Iterable[Network] = (),
    budget: int = DEFAULT_STEP_BUDGET,
    wrap: bool = False,
    sample: bool = False,
) -> Iterator[Network]:
    """Lazily generate distinct tile maps, or distinct connected drawings, that a grammar accepts in a box.

    A tile map has the size of the box while there are any, and follows the multiplicities. A drawing is
    grown until it fills the box or stops growing. The iterator ends only when the box provably has no more.

    Args:
        grammar: A grammar, or a refinement that has one; or a learner's result or `Multiplicities`.
        width: The width of the box, in nodes or cells.
        height: The height of the box, in nodes or cells.
        seed: The seed of the random choices.
        exact: Whether to generate only patterns whose bounding box is exactly `width` by `height`.
        unlike: Patterns to exclude, at any position.
        budget: The limit on search steps for each pattern that random choices do not find.
        wrap: Whether opposite sides of a tile map are adjacent, so that it repeats seamlessly.
        sample: Whether to draw independent samples of the stochastic grid language, which may repeat. A
            drawing's size then follows the multiplicities too. This excludes `exact` and `unlike`.

    Raises:
        BadInput: If `grammar` describes neither drawings nor tile maps.
        OutOfBudget: If `budget` steps neither find the next pattern nor prove that there is none.

    >>> rule = Network({"a": [1], "b": [2, 3], "c": [4]}, {e: (*e, "H") for e in [(1, 2), (3, 2), (3, 4)]})
    >>> sorted(drawing.node_count for drawing in generate(rule, 5, 1))
    [3, 4, 5]
    """
    weighted = WeightedGrammar.build_from_argument(grammar)
    validate_box_size(width, height)
    is_tile_grammar = bool(build_tile_set(weighted.grammar).values)
    excluded_patterns = set(map(_normalise_position, unlike))
    rng = Random(seed)
    if wrap and not is_tile_grammar:
        raise BadInput("wrap requires a grammar of tile maps, got one of drawings")
    if sample and (exact or excluded_patterns):
        raise BadInput("sample must not be combined with exact or unlike")
    if sample and is_tile_grammar:
        return sample_tile_maps(weighted, width, height, wrap, rng, budget)
    if sample:
        return sample_drawings(weighted, width, height, rng, budget)
    if is_tile_grammar:
        patterns = generate_tile_maps(weighted, width, height, wrap, exact, rng, budget)
    else:
        patterns = map(
            build_drawing, _generate_drawings(weighted.grammar, (width, height), exact, rng, budget)
        )
    return _deduplicate_patterns(patterns, excluded_patterns)


def _generate_drawings(
    grammar: Network, box_size: BoxSize, exact: bool, rng: Random, max_steps: int
) -> Iterator[DirectionMasks]:
    """Yield every drawing in the box, some more than once. A large box starts with enlarged small ones."""
    seed_side = MIN_SEED_SIDE
    while box_size[0] * box_size[1] > MAX_DIRECT_AREA_RATIO * prod(min(side, seed_side) for side in box_size):
        seed_box = list_box_points(*(min(side, seed_side) for side in box_size))
        yield from _run_enlargement(
            LocalSearchGenerator(GridEncoding(grammar, seed_box), rng), box_size, exact, rng
        )
        seed_side *= 2
    encoding = GridEncoding(grammar, list_box_points(*box_size))
    yield from _run_local_search(LocalSearchGenerator(encoding, rng), exact)
    yield from _run_exhaustive_search(encoding, *box_size, exact, max_steps)


def _run_enlargement(
    generator: LocalSearchGenerator, box_size: BoxSize, exact: bool, rng: Random
) -> Iterator[DirectionMasks]:
    """Yield enlargements of the results of `generator`, until several in a row are repeats or too small."""
    seen_hashes: set[int] = set()
    target_size = box_size
    failure_count = 0
    while failure_count < MAX_CONSECUTIVE_EMPTY_RUNS:
        failure_count += 1
        for small_tiling in deque(generator.grow_tilings(), 1):
            tiling = enlarge_tiling(small_tiling, target_size, rng)
            masks = tiling.compute_masks()
            if hash(frozenset(masks.items())) in seen_hashes and not exact:
                # The language has few drawings of this size, so the next must be smaller.
                target_size = max(tiling.size[0] - 1, 1), max(tiling.size[1] - 1, 1)
                tiling = enlarge_tiling(small_tiling, target_size, rng)
                masks = tiling.compute_masks()
            fill = max(side / target_side for side, target_side in zip(tiling.size, target_size))
            drawing_hash = hash(frozenset(masks.items()))
            if drawing_hash not in seen_hashes and (tiling.size == box_size if exact else fill >= MIN_FILL):
                seen_hashes.add(drawing_hash)
                failure_count = 0
                yield masks


def _normalise_position(pattern: Network) -> Network:
    require_network(pattern, "each item of unlike")
    tile_map = decode_tile_map(pattern)
    if tile_map is not None:
        return tile_map.build_pattern()
    x, y, vertical = extract_edge_arrays(pattern)
    return build_grid_pattern_from_arrays(x - x.min(), y - y.min(), vertical) if len(x) else pattern


def _deduplicate_patterns(patterns: Iterable[Network], seen_patterns: set[Network]) -> Iterator[Network]:
    for pattern in patterns:
        if pattern not in seen_patterns:
            seen_patterns.add(pattern)
            yield pattern


def _run_local_search(generator: LocalSearchGenerator, exact: bool) -> Iterator[DirectionMasks]:
    """Run `generator` repeatedly, and after each run yield the largest drawing that is not yet yielded."""
    seen_hashes: set[int] = set()
    candidates: list[Tiling] = []
    empty_run_count = 0
    while empty_run_count < MAX_CONSECUTIVE_EMPTY_RUNS:
        last_tilings = deque(generator.grow_tilings(), MAX_CANDIDATE_COUNT)
        tiling_by_hash = {hash(frozenset(tiling.compute_masks().items())): tiling for tiling in last_tilings}
        repeats_result = bool(tiling_by_hash) and next(reversed(tiling_by_hash)) in seen_hashes
        for drawing_hash, tiling in tiling_by_hash.items():
            if drawing_hash not in seen_hashes and (not exact or tiling.size == generator.box_size):
                candidates.append(tiling)
        seen_hashes.update(tiling_by_hash)
        candidates = sorted(candidates, key=lambda tiling: sum(tiling.size))[-MAX_CANDIDATE_COUNT:]
        empty_run_count = 0 if candidates else empty_run_count + 1
        # After a run that repeats an earlier result, another run is less useful, so it is postponed.
        yield_count = 2 if repeats_result else 1
        for _ in range(min(len(candidates), yield_count)):
            yield candidates.pop().compute_masks()


def _run_exhaustive_search(
    encoding: GridEncoding, width: int, height: int, exact: bool, max_steps: int
) -> Iterator[DirectionMasks]:
    """Yield every drawing in the box of `encoding`, with a budget of `max_steps` for each."""
    if not exact:
        yield from DrawingEnumerator(encoding.grammar, width, height).iterate_drawings(max_steps)
        return
    sides = [
        list_box_points(1, height),
        list_box_points(width, 1),
        list_box_points(1, height, left=width - 1),
        list_box_points(width, 1, bottom=height - 1),
    ]
    search = ConnectedSearch(encoding, sides)
    while component := search.find_component(SearchBudget(max_steps, activity="the search for a drawing")):
        encoding.exclude_component(component)
        yield component
