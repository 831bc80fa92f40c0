"""The instance space of tile maps. It starts from one node a tile, with every adjacency allowed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import log
from random import Random
from typing import ClassVar, Self

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.algebra.subnetworks import find_maximal_subnetwork
from netcat.core.arrays import FloatArray, IntArray
from netcat.core.budget import SearchBudget
from netcat.core.errors import OutOfBudget, TooLarge
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.network import Network
from netcat.grid.geometry import ALL_DIRECTIONS, BoxSize
from netcat.grid.sampling.tile_maps import ANY_VALUE, SamplingConfig, TileMapSampler
from netcat.grid.sampling.weights import UNSEEN_MULTIPLICITY, WeightedGrammar
from netcat.grid.tiles import build_tile_set
from netcat.learning.config import DEFAULT_CONFIG, WakeDreamConfig
from netcat.learning.examples import Examples
from netcat.learning.noise import NoiseModel
from netcat.learning.spaces.protocol import InitialParse, MergeUndecided, MergeVerdict, SpaceStep
from netcat.learning.spaces.tiles.cells import MIN_UNIT_COUNT, CellTable, StateSplit, compute_state_values
from netcat.learning.spaces.tiles.channel_rules import ChannelRule, list_channel_rules
from netcat.learning.spaces.tiles.channel_splits import build_channel_split
from netcat.learning.spaces.tiles.channels import list_channels
from netcat.learning.spaces.tiles.neighbour_splits import find_neighbour_split
from netcat.learning.spaces.tiles.pruning import evaluate_unseen_adjacencies
from netcat.patterns.grid import GRID_LABELS
from netcat.patterns.kinds import PatternKind
from netcat.patterns.tiles import decode_edge_labels, lay_out_nodes, require_tile_map
from netcat.stochastic.multiplicities import Multiplicities

MAX_DISTINCT_TILE_COUNT = 1024
MAX_NEIGHBOUR_SPLIT_COUNT = 110  # The states that splits by a neighbour may add, and
MAX_CHANNEL_STATE_COUNT = 150  # those that each stage of splits along channels may add.
# A split rejects nothing by itself, and a few maps need more of them to give samples their local shapes.
MIN_SPARSE_GAIN = 0.5
UNSEEN_COPY_FACTOR = 2  # The evidence for omitting a copy of a state, relative to that for a rule.
MAX_STATES_PER_SPLIT = 64
MAX_CHANNEL_SPLIT_COUNT = 16  # In each stage.
MIN_DREAM_SIDE, MAX_DREAM_SIDE = 24, 64
DREAM_CELL_COUNT = 30_000
DREAM_STEP_BUDGET = 1000
DREAM_CONFIG = SamplingConfig(mixing_site_count=0, calibration_round_count=6, calibration_site_count=2000)


@attrs.frozen
class TileSpace:
    """The `InstanceSpace` of tile maps, and a `SelfRefiningSpace`. Dreams have the size `dream_size`."""

    kind: ClassVar[PatternKind] = PatternKind.TILES
    merge_round_count: ClassVar[int] = 1
    allows_cross_signature_merges: ClassVar[bool] = False
    noise_model: ClassVar[NoiseModel] = NoiseModel()

    dream_size: BoxSize
    config: WakeDreamConfig = DEFAULT_CONFIG

    @classmethod
    def build_for_patterns(
        cls, patterns: Sequence[Network], config: WakeDreamConfig = DEFAULT_CONFIG
    ) -> Self:
        """Return the space whose dreams are twice the size of the largest of `patterns`, within limits."""
        largest = max(
            patterns,
            key=lambda pattern: (pattern.node_count, pattern.hook_offsets.tobytes(), pattern.ends.tobytes()),
        )
        height, width = np.clip(
            2 * np.array(require_tile_map(largest, "pattern").indices.shape), MIN_DREAM_SIDE, MAX_DREAM_SIDE
        ).tolist()
        return cls((width, height), config)

    def normalise_pattern(self, pattern: Network) -> Network:
        """Return the map with its elements in the order of `build_tile_pattern`."""
        return require_tile_map(pattern, "pattern").build_pattern()

    def has_interchangeable_hooks(self, pattern: Network) -> bool:
        """Return False, because each hook of a node has a different direction."""
        return False

    def build_initial_parse(self, batch: Batch, weights: FloatArray) -> InitialParse:
        """Parse the examples into the grammar of all maps of their tiles: a node a tile, and four frames."""
        pattern = batch.union
        values, axes, value_of_edge = decode_edge_labels(pattern)
        if len(values) > MAX_DISTINCT_TILE_COUNT:
            raise TooLarge(
                f"the examples may have at most {MAX_DISTINCT_TILE_COUNT:,} tiles, got {len(values):,}"
            )
        # Along each axis, the ends of an edge are a tile or else the frame, whose index is `len(values)`.
        side = len(values) + 1
        edge_axes, sources, targets = np.indices((len(GRID_LABELS), side, side)).reshape(3, -1)
        is_edge = (sources < len(values)) | (targets < len(values))
        directions = np.column_stack([2 * edge_axes, 2 * edge_axes + 1])
        ends = len(ALL_DIRECTIONS) * np.column_stack([sources, targets]) + directions
        labels = [*((axis, value) for value in values for axis in GRID_LABELS), *GRID_LABELS]
        hook_counts = [len(ALL_DIRECTIONS)] * len(values) + [1] * len(ALL_DIRECTIONS)
        grammar = Network.from_arrays(hook_counts, ends[is_edge], (2 * sources + edge_axes)[is_edge], labels)

        pattern_sources, pattern_targets = pattern.edge_nodes.T
        value_of_node = np.full(pattern.node_count, len(values))
        value_of_node[pattern_sources] = value_of_edge % side
        keys = (axes * side + value_of_node[pattern_sources]) * side + value_of_node[pattern_targets]
        edge_map = (is_edge.cumsum() - 1)[keys]
        hook_map = np.empty(pattern.hook_count, np.int32)
        hook_map[pattern.ends] = grammar.ends[edge_map]
        node_map = grammar.node_of_hook[hook_map[pattern.hook_offsets[:-1]]]
        return InitialParse(
            build_homomorphism_unchecked(pattern, grammar, node_map, hook_map, edge_map), True
        )

    def generate_steps(self, get_examples: Callable[[], Examples], rng: Random) -> Iterator[SpaceStep]:
        """Yield splits along channels, then by neighbours, then along the channels that those reveal.

        The first step and each split are followed by the pruning that the evidence supports.
        """
        yield self._build_step(get_examples())
        yield from self._generate_channel_steps(get_examples, rng)
        max_state_count = get_examples().grammar.node_count + MAX_NEIGHBOUR_SPLIT_COUNT
        while True:
            examples = get_examples()
            cells, grammar = CellTable.build_from_examples(examples), examples.grammar
            result = find_neighbour_split(
                cells,
                compute_state_values(grammar),
                self.config.evidence_threshold / 2 if len(examples) >= MIN_UNIT_COUNT else MIN_SPARSE_GAIN,
                max_state_count - grammar.node_count,
            )
            if result is None:
                break
            yield self._build_step(examples, *result)
        yield from self._generate_channel_steps(get_examples, rng)

    def estimate_multiplicities(self, examples: Examples) -> Multiplicities:
        """Return the mean multiplicities, with a floor that gives every accepted map a finite score."""
        observed = examples.multiplicities
        weights = (
            np.maximum(counts, UNSEEN_MULTIPLICITY) for counts in (observed.of_nodes, observed.of_edges)
        )
        return Multiplicities(examples.grammar, *weights)

    def _generate_channel_steps(
        self, get_examples: Callable[[], Examples], rng: Random
    ) -> Iterator[SpaceStep]:
        threshold = self.config.evidence_threshold
        max_state_count = get_examples().grammar.node_count + MAX_CHANNEL_STATE_COUNT
        # A split only removes violations, so a channel without a rule is not searched again.
        exhausted_keys: set[bytes] = set()
        for _ in range(MAX_CHANNEL_SPLIT_COUNT):
            examples = get_examples()
            cells, state_values = (
                CellTable.build_from_examples(examples),
                compute_state_values(examples.grammar),
            )
            dreams = self._sample_parsed_dreams(examples, rng)
            max_added_count = min(max_state_count - len(state_values), MAX_STATES_PER_SPLIT)
            channels = list_channels(cells, state_values)
            state_counts = np.bincount(cells.states, minlength=len(state_values))
            new_channels = [
                channel
                for channel in channels
                if channel.added_state_count <= max_added_count
                and channel.compute_key(state_counts) not in exhausted_keys
            ]
            rules = list_channel_rules(
                cells, dreams, new_channels, state_values, threshold + log(len(channels) or 1)
            )
            if not rules:
                return
            exhausted_keys |= {channel.compute_key(state_counts) for channel in new_channels}
            exhausted_keys -= {rule.channel.compute_key(state_counts) for rule in rules}
            rule = max(rules, key=ChannelRule.compute_score)
            state_split = build_channel_split(rule, cells, state_values, UNSEEN_COPY_FACTOR * threshold)
            yield self._build_step(examples, state_split, rule.evidence, rule.violation_count)

    def _build_step(
        self,
        examples: Examples,
        state_split: StateSplit | None = None,
        evidence: float = 0,
        dream_count: int = 0,
    ) -> SpaceStep:
        refinement = None
        if state_split is not None:
            grammar = examples.grammar
            is_frame = (grammar.hook_counts == 1)[state_split.parents]
            if not examples.counts.of_nodes[grammar.hook_counts == 1].any():
                state_split.allows[:, :, is_frame] = True  # A frame may cut a map that wraps around anywhere.
            refinement, examples = state_split.build_refinement(examples)
        absence = evaluate_unseen_adjacencies(examples, CellTable.build_from_examples(examples), self.config)
        pruning = find_maximal_subnetwork(examples.grammar, edges=absence == 0)
        return SpaceStep(refinement, examples, pruning, evidence, float(absence.max(initial=0)), dream_count)

    def _sample_tilings(
        self, examples: Examples, count: int, rng: Random
    ) -> tuple[TileMapSampler, list[IntArray]]:
        """Return up to `count` parsed dreams, and the sampler that made them."""
        weighted = WeightedGrammar.build_from_argument(examples.multiplicities)
        sampler = TileMapSampler(
            weighted, np.full(self.dream_size[::-1], ANY_VALUE), False, rng, DREAM_CONFIG
        )
        tilings: list[IntArray] = []
        with suppress(OutOfBudget, TooLarge):
            while (
                len(tilings) < count
                and (tiling := sampler.sample_tiling(SearchBudget(DREAM_STEP_BUDGET))) is not None
            ):
                tilings.append(tiling)
        return sampler, tilings

    def _sample_parsed_dreams(self, examples: Examples, rng: Random) -> CellTable:
        width, height = self.dream_size
        _, tilings = self._sample_tilings(examples, DREAM_CELL_COUNT // (width * height), rng)
        arrays = np.array(tilings, int).reshape(-1, height + 2, width + 2)
        x, y, neighbours = lay_out_nodes(width, height, False)
        states = build_tile_set(examples.grammar).nodes[arrays[:, y + 1, x + 1]].ravel()
        units = np.arange(len(arrays)).repeat(len(x))
        all_neighbours = np.tile(neighbours, (len(arrays), 1))
        all_neighbours = np.where(all_neighbours < 0, -1, all_neighbours + len(x) * units[:, None])
        return CellTable(states, all_neighbours, np.zeros(len(states)), units)

    def generate_dreams(self, examples: Examples, count: int, rng: Random) -> Batch:
        """Return up to `count` samples of the grammar, which follow the examples' multiplicities."""
        sampler, tilings = self._sample_tilings(examples, count, rng)
        return Batch.build_from_networks(sampler.convert_to_map(tiling).build_pattern() for tiling in tilings)

    def generate_extra_dreams(self, examples: Examples, dream_count: int, rng: Random) -> Iterator[Batch]:
        """Yield nothing: `generate_dreams` ends with an exhaustive search."""
        yield from ()

    def propose_refinements(self, examples: Examples) -> Iterator[Homomorphism]:
        """Yield nothing: `generate_steps` has made this space's own splits."""
        yield from ()

    def confirm_refinement(self, refinement: Homomorphism, examples: Examples) -> bool:
        """Return True: no sampling bias is modelled for tile maps."""
        return True

    def check_merge(self, merge: Homomorphism, examples: Examples, undecided_count: int = 0) -> MergeVerdict:
        """Decide nothing. Even a merge that keeps the language loses multiplicities that samples need."""
        return MergeUndecided()
