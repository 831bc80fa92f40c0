"""The sequences of children that one type of vertex may have, as a finite automaton."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from netcat.learning.spaces.trees.outcomes import OutcomeTable
from netcat.learning.spaces.trees.particles import PRIOR_PROBABILITY, Particle, fit_particles
from netcat.learning.spaces.trees.tallies import (
    Profile,
    Sample,
    Tally,
    cluster_profiles,
    group_tallies,
    sum_tallies,
)

EXIT = -1  # in place of a symbol: the particle ends, or is absent
MAX_VARIANT_COUNT = 24


class Variant(NamedTuple):
    """A restriction of a chain of particles, such as the members of an object with one value of "kind".

    Attributes:
        excluded_symbols: The symbols that cannot occur.
        required_particles: The indices of the particles that must occur.
    """

    excluded_symbols: frozenset[int] = frozenset()
    required_particles: frozenset[int] = frozenset()


class ContentState(NamedTuple):
    """What has been read of a sequence of children.

    Attributes:
        variant: The index of the variant.
        particle: The index of the current particle.
        child_count: The children read in it, capped where further ones make no difference.
        excluded: The symbols, and possibly `EXIT`, that cannot follow the previous child.
    """

    variant: int
    particle: int = 0
    child_count: int = 0
    excluded: frozenset[int] = frozenset()


class ContentModel:
    """A chain of particles, with the symbols that each position allows.

    Args:
        sample: The sequences of children in the examples.
        keys: As for `fit_particles`.
        free_symbols: The symbols that may occur anywhere in the sequence, if they occur at all.
        threshold: The evidence needed for any restriction.

    Attributes:
        observed: The occurrences of each symbol at each pair (particle index, position).
        allowed: The symbols that each such pair allows. It is filled in once all models are known.
        successors: What follows each triple (particle index, position, symbol).
        excluded_successors: What cannot follow each such triple. It is filled in with `allowed`.
    """

    def __init__(
        self, sample: Sample, keys: Mapping[int, str], free_symbols: frozenset[int], threshold: float
    ) -> None:
        self._free_symbols = sorted(free_symbols.intersection(symbol for row in sample for symbol in row))
        occurrences = sum_tallies(sample.values())
        self._requires_child = (
            () not in sample
            and not self._free_symbols
            and occurrences.compute_absence_evidence(PRIOR_PROBABILITY) >= threshold
        )
        if self._free_symbols:
            sample = group_tallies(
                (tuple(symbol for symbol in sequence if symbol not in free_symbols), tally)
                for sequence, tally in sample.items()
            )
        self.particles: list[Particle] = fit_particles(sample, keys, threshold)
        self._particle_of_symbol = {
            symbol: index for index, particle in enumerate(self.particles) for symbol in particle.symbols
        }
        self.observed = defaultdict[tuple[int, int], dict[int, Tally]](lambda: defaultdict(Tally))
        self.allowed: dict[tuple[int, int], list[int]] = {}
        self.successors = self._count_children(sample)
        self.excluded_successors: dict[tuple[int, int, int], frozenset[int]] = {}
        self._variants = self._find_variants(sample, threshold)

    def _count_children(self, sample: Sample) -> dict[tuple[int, int, int], OutcomeTable]:
        """Fill in `observed`, and return the value of `successors`."""
        successors = defaultdict[tuple[int, int], dict[int, dict[int, Tally]]](
            lambda: defaultdict(lambda: defaultdict(Tally))
        )
        for sequence, tally in sample.items():
            position = 0
            for symbol, successor in zip(sequence, (*sequence[1:], EXIT)):
                index = self._particle_of_symbol[symbol]
                particle = self.particles[index]
                position = min(position, particle.last_position)
                self.observed[index, position][symbol].add_tally(tally)
                outcome = successor if successor in particle.symbols else EXIT
                successors[self._get_successor_context(index, position)][symbol][outcome].add_tally(tally)
                position = 0 if outcome == EXIT else position + 1
        tables = {}
        for context, outcomes_by_symbol in successors.items():
            background = group_tallies(pair for row in outcomes_by_symbol.values() for pair in row.items())
            for symbol, outcomes in outcomes_by_symbol.items():
                tables[*context, symbol] = OutcomeTable(outcomes, background)
        return tables

    def _get_successor_context(self, index: int, position: int) -> tuple[int, int]:
        """Return the key under which the successors of a child are counted. A list pools its positions."""
        return index, 0 if self.particles[index].max_count is None else position

    def _find_variants(self, sample: Sample, threshold: float) -> list[Variant]:
        """Return disjoint variants, by the children that determine which other children occur."""
        variants = [Variant()]
        if len(self.particles) < 2:
            return variants
        features = {sequence: self._list_features(sequence) for sequence in sample}
        # A required particle with several symbols is the usual discriminator, so those are tried first.
        for index in sorted(range(len(self.particles)), key=lambda index: self.particles[index].is_optional):
            if self.particles[index].max_count != 1:
                continue
            products = [
                Variant(
                    old.excluded_symbols | new.excluded_symbols,
                    old.required_particles | new.required_particles,
                )
                for new in self._split_by_particle(index, sample, features, threshold)
                for old in variants
            ]
            products = list(filter(self._is_satisfiable, products))
            if len(products) <= MAX_VARIANT_COUNT:
                variants = products
        return variants

    def _list_features(self, sequence: Sequence[int]) -> list[tuple[int, int]]:
        """Return (particle index, symbol) for each distinct symbol, and (index, `EXIT`) for each particle."""
        pairs = [(self._particle_of_symbol[symbol], symbol) for symbol in sequence]
        return list(dict.fromkeys(pairs + [(index, EXIT) for index, _ in pairs]))

    def _split_by_particle(
        self,
        index: int,
        sample: Sample,
        features: Mapping[tuple[int, ...], list[tuple[int, int]]],
        threshold: float,
    ) -> Iterator[Variant]:
        """Yield a variant for each group of the symbols of a particle, its absence counting as a symbol."""
        symbols = self.particles[index].symbols
        samples = defaultdict[int, dict[tuple[int, ...], Tally]](dict)
        for sequence, tally in sample.items():
            samples[min(symbols.intersection(sequence), default=EXIT)][sequence] = tally

        def list_other_features(sequence: tuple[int, ...]) -> list[tuple[int, int]]:
            return [feature for feature in features[sequence] if feature[0] != index]

        clusters = []
        if len(samples) > 1:
            profiles = {
                key: Profile.build_from_sample(rows, list_other_features) for key, rows in samples.items()
            }
            clusters = cluster_profiles(profiles, threshold)
        if len(clusters) < 2:
            yield Variant()
            return
        for cluster in clusters:
            inside = Profile.merge_profiles(profiles[key] for key in cluster)
            outside = Profile.merge_profiles(profiles[key] for key in profiles if key not in cluster)
            excluded = set(symbols.difference(cluster))
            required = set() if EXIT in cluster else {index}
            for (other, symbol), is_present in inside.find_constant_features(outside, threshold).items():
                if symbol != EXIT:
                    excluded.update(() if is_present else [symbol])
                elif is_present:
                    required.add(other)
                else:
                    excluded.update(self.particles[other].symbols)
            yield Variant(frozenset(excluded), frozenset(required))

    def _is_satisfiable(self, variant: Variant) -> bool:
        return all(
            self.particles[index].symbols - variant.excluded_symbols for index in variant.required_particles
        )

    def list_initial_states(self) -> list[ContentState]:
        """Return the state of each variant before the first child."""
        return [ContentState(variant) for variant in range(len(self._variants))]

    def _list_next_particles(self, state: ContentState) -> Iterator[int]:
        """Yield each particle that can start in `state`, and then `EXIT` if the sequence can end."""
        if state.child_count and (
            state.child_count < self.particles[state.particle].min_count or EXIT in state.excluded
        ):
            return
        for index in range(state.particle + bool(state.child_count), len(self.particles)):
            yield index
            if (
                not self.particles[index].is_optional
                or index in self._variants[state.variant].required_particles
            ):
                return
        yield EXIT

    def is_final(self, state: ContentState) -> bool:
        """Return whether the sequence of children can end in `state`."""
        if self._requires_child and state.particle == state.child_count == 0:
            return False
        return EXIT in self._list_next_particles(state)

    def list_transitions(self, state: ContentState) -> list[tuple[int, ContentState]]:
        """Return each symbol that can be the next child in `state`, with the state after it."""
        moves = [(state.particle, state.child_count)] if state.child_count else []
        moves += [(index, 0) for index in self._list_next_particles(state) if index != EXIT]
        excluded_symbols = self._variants[state.variant].excluded_symbols
        transitions: dict[int, ContentState] = dict.fromkeys(self._free_symbols, state)
        for index, count in moves:
            particle = self.particles[index]
            if particle.symbols <= excluded_symbols:
                continue
            position = min(count, particle.last_position)
            context = self._get_successor_context(index, position)
            for symbol in self.allowed[index, position]:
                is_excluded = symbol in excluded_symbols or (count > 0 and symbol in state.excluded)
                if (
                    is_excluded
                    or symbol in transitions
                    or self._particle_of_symbol.get(symbol, index) != index
                ):
                    continue
                if count + 1 == particle.max_count:
                    transitions[symbol] = ContentState(state.variant, index + 1)
                else:
                    next_count = min(count + 1, particle.last_position)
                    excluded = self.excluded_successors.get((*context, symbol), frozenset())
                    transitions[symbol] = ContentState(state.variant, index, next_count, excluded)
        return list(transitions.items())
