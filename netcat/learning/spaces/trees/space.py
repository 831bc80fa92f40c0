"""The instance space of ordered trees."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from math import log
from random import Random
from typing import Self

import attrs
import numpy as np

from netcat.algebra.batch import Batch
from netcat.core.arrays import FloatArray, find_unique_rows
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.learning.config import WakeDreamConfig
from netcat.learning.deadline import check_deadline
from netcat.learning.examples import Examples
from netcat.learning.spaces.crossover import CrossoverSpace
from netcat.learning.spaces.protocol import InitialParse, SpaceStep
from netcat.learning.spaces.trees.colouring_search import (
    InheritedRule,
    find_inherited_rule,
    group_similar_symbols,
)
from netcat.learning.spaces.trees.inherited_splits import InheritedSplit
from netcat.learning.spaces.trees.local_grammar import build_local_grammar
from netcat.learning.spaces.trees.merging import build_bisimulation_merge
from netcat.learning.spaces.trees.multiplicities import estimate_tree_multiplicities
from netcat.learning.spaces.trees.required_descendants import DescendantSplit, list_descendant_rules
from netcat.learning.spaces.trees.slots import NO_SYMBOL, SlotGrammar, SlotTable
from netcat.learning.spaces.trees.vocabulary import Vocabulary
from netcat.patterns.documents import is_document_label
from netcat.patterns.kinds import PatternKind
from netcat.patterns.trees import build_tree_pattern, flatten_tree, has_tree_labels, is_rooted
from netcat.stochastic.multiplicities import Multiplicities
from netcat.stochastic.smoothing import smooth_multiplicities

EVIDENCE_PER_COPIED_STATE = 0.1  # the further evidence that a split needs for its size
MAX_EDGE_COUNT = 300_000  # no split is made that could take the grammar past this size
EVIDENCE_PER_COPIED_EDGE = 0.002  # the same for a split that passes state up
MAX_DESCENDANT_RULE_COUNT = 4
MAX_PASS_COUNT = 3  # over all labels, each of which may get one more rule in a pass


@attrs.frozen
class TreeSpace(CrossoverSpace):
    """The `InstanceSpace` and `SelfRefiningSpace` of the patterns that `build_tree_pattern` builds.

    Attributes:
        vocabulary: For documents, the keys and scalars that stay literal.
    """

    vocabulary: Vocabulary | None = None

    @classmethod
    def build_for_patterns(
        cls, patterns: Sequence[Network], repeat_counts: Sequence[int], config: WakeDreamConfig
    ) -> Self:
        """Return the space of the ordered trees `patterns`, which occur as often as `repeat_counts` says."""
        labels = chain.from_iterable(pattern.labels for pattern in patterns)
        if not all(is_document_label(label[1]) for label in labels if isinstance(label, tuple)):
            return cls(PatternKind.TREE, config)
        vocabulary = Vocabulary.fit_to_documents(list(map(flatten_tree, patterns)), repeat_counts)
        return cls(PatternKind.TREE, config, vocabulary)

    def normalise_pattern(self, pattern: Network) -> Network:
        """Return the tree with its elements in preorder, and a document's rare values replaced by types."""
        tree = flatten_tree(pattern)
        if self.vocabulary is not None:
            tree = tree._replace(labels=self.vocabulary.generalise_labels(tree))
        return build_tree_pattern(tree.build_subtrees()[0])

    def has_interchangeable_hooks(self, pattern: Network) -> bool:
        """Return False, because the edges of a node have different roles."""
        return False

    def build_initial_parse(self, batch: Batch, weights: FloatArray) -> InitialParse:
        """Parse the examples into the grammar in which a vertex depends only on its nearest relatives."""
        grammar = build_local_grammar(batch, weights, self.config.evidence_threshold)
        return InitialParse(Examples.parse_batch(batch, weights, grammar).parse)

    def propose_refinements(self, examples: Examples) -> Iterator[Homomorphism]:
        """Yield nothing: `generate_steps` makes the splits of this space."""
        yield from ()

    def confirm_refinement(self, refinement: Homomorphism, examples: Examples) -> bool:
        """Return True: no sampling bias is modelled for trees."""
        return True

    def estimate_multiplicities(self, examples: Examples) -> Multiplicities:
        """Return smoothed mean multiplicities, under which every accepted tree has a finite score."""
        if _has_slots(examples.grammar):
            return estimate_tree_multiplicities(examples)
        return smooth_multiplicities(examples.multiplicities, examples.weights.sum())

    def generate_steps(
        self, get_examples: Callable[[], Examples], rng: Random
    ) -> Iterator[SpaceStep | Homomorphism]:
        """Yield splits that pass state down, then those that pass it up, and then one merge."""
        if not _has_slots(get_examples().grammar):
            return
        yield from self._generate_inherited_steps(get_examples, np.random.default_rng(rng.getrandbits(64)))
        yield from self._generate_descendant_steps(get_examples)
        examples = get_examples()
        merge = build_bisimulation_merge(SlotGrammar(examples.grammar))
        if merge.cod.node_count < examples.grammar.node_count:
            yield merge

    def _generate_descendant_steps(self, get_examples: Callable[[], Examples]) -> Iterator[SpaceStep]:
        """Yield splits that require a label below another, strongest first."""
        for _ in range(MAX_DESCENDANT_RULE_COUNT):
            check_deadline()
            table = _build_slot_table(get_examples())
            threshold = self.config.evidence_threshold + 2 * log(table.grammar.symbol_count)
            for rule in list_descendant_rules(table, threshold):
                candidate = DescendantSplit(table.grammar, rule)
                is_too_large = table.grammar.network.edge_count + candidate.edge_count > MAX_EDGE_COUNT
                if (
                    not is_too_large
                    and rule.evidence - threshold >= EVIDENCE_PER_COPIED_EDGE * candidate.edge_count
                ):
                    yield candidate.build_step(get_examples())
                    break
            else:
                return

    def _generate_inherited_steps(
        self, get_examples: Callable[[], Examples], generator: np.random.Generator
    ) -> Iterator[SpaceStep]:
        """Yield portion splits that confine a label by its ancestors or earlier siblings, strongest first."""
        table = _build_slot_table(get_examples())
        threshold = self.config.evidence_threshold + log(table.grammar.symbol_count)
        labels = table.grammar.vertex_labels
        groups = [(label,) for label in labels[NO_SYMBOL + 1 :]]
        groups += [tuple(labels[symbol] for symbol in symbols) for symbols in group_similar_symbols(table)]

        def find_rule(group: tuple[object, ...]) -> InheritedRule | None:
            check_deadline()
            return find_inherited_rule(
                table, list(map(table.grammar.vertex_labels.index, group)), threshold, generator
            )

        for _ in range(MAX_PASS_COUNT):
            margins = {group: rule.margin for group in groups if (rule := find_rule(group))}
            groups = sorted(margins, key=lambda group: -margins[group])
            has_split = False
            for group in groups:
                rule = find_rule(group)  # An earlier split may have explained the absence.
                if rule is None:
                    continue
                candidate = InheritedSplit(table.grammar, rule)
                is_too_large = table.grammar.network.edge_count + candidate.edge_count > MAX_EDGE_COUNT
                if is_too_large or rule.margin < EVIDENCE_PER_COPIED_STATE * candidate.state_count:
                    continue
                yield candidate.build_step(get_examples(), table, self.config.evidence_threshold)
                table = _build_slot_table(get_examples())
                has_split = True
            if not has_split:
                return


def _build_slot_table(examples: Examples) -> SlotTable:
    return SlotTable(examples, SlotGrammar(examples.grammar))


def _has_slots(grammar: Network) -> bool:
    """Return whether `grammar` is rooted and each hook serves one role, as a user's grammar may not."""
    if not has_tree_labels(grammar) or not is_rooted(grammar):
        return False
    roles = SlotGrammar(grammar).roles
    hooks, nodes = grammar.ends[:, 0], grammar.edge_nodes[:, 0]
    pair_counts = {
        len(find_unique_rows(*columns)[0]) for columns in ([hooks], [hooks, roles], [nodes, roles])
    }
    return len(pair_counts) == 1
