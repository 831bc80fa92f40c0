"""The initial grammar of ordered trees, in which a vertex depends only on its nearest relatives.

Every label may occur wherever a label of its class does, unless its absence there is significant.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
lazy from scipy.cluster.hierarchy import DisjointSet

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray
from netcat.core.budget import SearchBudget
from netcat.core.names import sort_names
from netcat.core.network import Network
from netcat.learning.spaces.trees.content_models import ContentModel, ContentState
from netcat.learning.spaces.trees.outcomes import OutcomeTable, find_absent_outcomes
from netcat.learning.spaces.trees.particles import PRIOR_PROBABILITY
from netcat.learning.spaces.trees.tallies import Tally, group_tallies, sum_tallies
from netcat.learning.spaces.trees.vertex_types import NO_TYPE, assign_types, collect_samples, collect_vertices
from netcat.patterns.documents import decode_document_label
from netcat.patterns.tree_automata import TreeAutomaton

MIN_SHARED_FRACTION = 0.8
NO_CHILDREN = "no children"  # the key of the state that accepts only the empty sequence


def build_local_grammar(batch: Batch, weights: FloatArray, threshold: float) -> Network:
    """Return a deterministic grammar that accepts the examples.

    Args:
        batch: The distinct examples, each with its edges in preorder.
        weights: The number of occurrences of each.
        threshold: The evidence needed for a restriction on a vertex's children.
    """
    labels = sort_names({label[1] for label in batch.union.labels if isinstance(label, tuple)})
    vertices = collect_vertices(batch, weights, labels)
    types = assign_types(vertices, threshold)
    keyed_labels = {
        symbol: fields
        for symbol, fields in enumerate(map(decode_document_label, labels))
        if fields and fields.is_keyed
    }
    keys = {symbol: fields.name for symbol, fields in keyed_labels.items() if fields.name is not None}
    free_symbols = frozenset(keyed_labels.keys() - keys.keys())
    models = {
        vertex_type: ContentModel(sample, keys, free_symbols, threshold)
        for vertex_type, sample in collect_samples(vertices, types).items()
    }
    _restrict_children(list(models.values()), weights.sum(), threshold)

    parent_types = [*types, NO_TYPE]
    type_of_child = {
        (parent_types[parent], symbol): vertex_type
        for parent, symbol, vertex_type in zip(vertices.parents, vertices.symbols, types)
    }
    default_types = dict(zip(vertices.symbols, types))
    type_sizes = np.bincount(types)
    for (_, symbol), vertex_type in type_of_child.items():
        if type_sizes[vertex_type] > type_sizes[default_types[symbol]]:
            default_types[symbol] = vertex_type

    def get_key(vertex_type: int, states: Sequence[ContentState]) -> Hashable:
        key = vertex_type, tuple(states)
        if key not in can_continue:
            can_continue[key] = any(map(models[vertex_type].list_transitions, states))
        return key if can_continue[key] or not is_nullable(key) else NO_CHILDREN

    def get_initial_key(parent_type: int, symbol: int) -> Hashable:
        vertex_type = type_of_child.get((parent_type, symbol), default_types[symbol])
        return get_key(vertex_type, models[vertex_type].list_initial_states())

    def generate_rules(key: Any) -> Iterator[tuple[Any, Hashable, Hashable]]:
        if key == NO_CHILDREN:
            return
        vertex_type, states = key
        successors = defaultdict(list)  # The subset construction joins the variants.
        for state in states:
            for symbol, successor in models[vertex_type].list_transitions(state):
                successors[symbol].append(successor)
        for symbol, next_states in successors.items():
            yield labels[symbol], get_initial_key(vertex_type, symbol), get_key(vertex_type, next_states)

    def is_nullable(key: Any) -> bool:
        return key == NO_CHILDREN or any(map(models[key[0]].is_final, key[1]))

    can_continue: dict[Hashable, bool] = {}
    root_symbols = sorted(symbol for parent_type, symbol in type_of_child if parent_type == NO_TYPE)
    root_rules = [(labels[symbol], get_initial_key(NO_TYPE, symbol)) for symbol in root_symbols]
    automaton = TreeAutomaton.build_from_keys(root_rules, generate_rules, is_nullable)
    return automaton.build_grammar(SearchBudget(None))


def _find_companions(contexts: Sequence[Mapping[int, Tally]]) -> dict[int, frozenset[int]]:
    """Return, for each symbol, those that share its position in nearly all of its occurrences."""
    shared_counts = defaultdict[int, Counter[int]](Counter)
    for outcomes in contexts:
        for symbol, tally in outcomes.items():
            shared_counts[symbol].update(dict.fromkeys(outcomes, tally.count))
    return {
        symbol: frozenset(
            other for other, count in counts.items() if count >= MIN_SHARED_FRACTION * counts[symbol]
        )
        for symbol, counts in shared_counts.items()
    }


def _restrict_children(models: Sequence[ContentModel], example_count: float, threshold: float) -> None:
    """Fill in the symbols that each position of `models` allows, and those that cannot be consecutive.

    Symbols are in one class if they are linked by positions that they share. A position with too few
    examples to tell its own symbols from its neighbours' links none.
    """
    contexts = [outcomes for model in models for outcomes in model.observed.values()]
    symbol_tallies = group_tallies(pair for outcomes in contexts for pair in outcomes.items())
    classes = DisjointSet(symbol_tallies)
    for outcomes in contexts:
        if sum_tallies(outcomes.values()).compute_absence_evidence(PRIOR_PROBABILITY) >= threshold:
            first_symbol, *other_symbols = outcomes
            for symbol in other_symbols:
                classes.merge(first_symbol, symbol)
    companions = _find_companions(contexts)
    positions: dict[tuple[ContentModel, tuple[int, int]], OutcomeTable] = {}
    for model in models:
        for index, particle in enumerate(model.particles):
            representatives = {classes[symbol] for symbol in particle.symbols}
            symbols = sorted(set().union(*map(classes.subset, representatives)))
            background = {symbol: symbol_tallies[symbol] for symbol in symbols}
            for position in range(particle.last_position + 1):
                observed = model.observed.get((index, position), {})
                positions[model, (index, position)] = OutcomeTable(observed, background)
    successors = {(model, key): table for model in models for key, table in model.successors.items()}
    tables = [
        table._replace(likely_outcomes=companions.get(table.find_commonest_outcome(), frozenset()))
        for table in (*positions.values(), *successors.values())
    ]
    absences = find_absent_outcomes(tables, example_count, threshold)
    for ((model, pair), table), absent in zip(positions.items(), absences):
        model.allowed[pair] = [symbol for symbol in table.background if symbol not in absent]
    for (model, triple), absent in zip(successors, absences[len(positions) :]):
        model.excluded_successors[triple] = absent
