"""Automata on ordered trees, which read a forest as its first vertex, its children and its other trees."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import product

import attrs

from netcat.core.budget import SearchBudget
from netcat.core.names import Name, encode_names
from netcat.core.network import Network
from netcat.patterns.trees import CHILD, END_LABELS, ROOT, SIBLING, VERTEX_HOOK_COUNTS, get_tree_role

START = 0  # The state of the accepted trees. No rule refers to it.
EMPTY = 1  # The state of the empty forest alone. It is the sibling state of each rule of START.
STEPS_PER_RULE = 3

type Rule = tuple[Name, int, int]  # the label of the first vertex, its children's state, and its siblings'
type _KeyedRule = tuple[Name, Hashable, Hashable]


@attrs.frozen
class TreeAutomaton:
    """A tree automaton in which each state, except possibly `START` and `EMPTY`, occurs in an accepted tree.

    Attributes:
        rules: The distinct rules of each state.
        is_nullable: Whether each state accepts the empty forest.
        keys: The key that each state was built from.
    """

    rules: list[list[Rule]]
    is_nullable: list[bool]
    keys: list[Hashable]

    @classmethod
    def build_from_keys(
        cls,
        root_rules: Iterable[tuple[Name, Hashable]],
        get_rules: Callable[..., Iterable[_KeyedRule]],
        is_nullable: Callable[..., bool],
    ) -> TreeAutomaton:
        """Build the useful part of an automaton whose states are keys other than None.

        Args:
            root_rules: The label of the root, and the state of its children, for each rule of `START`.
            get_rules: Returns the rules of a state.
            is_nullable: Returns whether a state accepts the empty forest.
        """
        keys: list[Hashable] = [None, None]
        index_by_key: dict[Hashable, int] = {}

        def get_index(key: Hashable) -> int:
            if key not in index_by_key:
                index_by_key[key] = len(keys)
                keys.append(key)
            return index_by_key[key]

        rules = [[(label, get_index(child), EMPTY) for label, child in root_rules], []]
        while len(rules) < len(keys):
            keyed_rules = get_rules(keys[len(rules)])
            rules.append(
                [(label, get_index(child), get_index(sibling)) for label, child, sibling in keyed_rules]
            )
        return cls(rules, [False, True, *map(is_nullable, keys[2:])], keys)._trim()

    def _trim(self) -> TreeAutomaton:
        """Remove duplicate rules, unproductive states and unreachable states."""
        uses: list[list[tuple[int, int]]] = [[] for _ in self.rules]  # (parent, other operand) pairs
        for state, rules in enumerate(self.rules):
            for _, child, sibling in rules:
                uses[child].append((state, sibling))
                uses[sibling].append((state, child))
        is_productive = self.is_nullable.copy()
        queue = [state for state, is_nullable in enumerate(self.is_nullable) if is_nullable]
        for state in queue:
            for parent, operand in uses[state]:
                if is_productive[operand] and not is_productive[parent]:
                    is_productive[parent] = True
                    queue.append(parent)
        states = [START, EMPTY]
        new_indices = {START: START, EMPTY: EMPTY}
        new_rules = []
        for state in states:
            kept: dict[Rule, None] = {}
            for label, child, sibling in self.rules[state]:
                if is_productive[child] and is_productive[sibling]:
                    for operand in (child, sibling):
                        if operand not in new_indices:
                            new_indices[operand] = len(states)
                            states.append(operand)
                    kept[label, new_indices[child], new_indices[sibling]] = None
            new_rules.append(list(kept))
        is_nullable_state = [self.is_nullable[state] for state in states]
        return TreeAutomaton(new_rules, is_nullable_state, [self.keys[state] for state in states])

    def merge_equivalent_states(self) -> TreeAutomaton:
        """Return the quotient by bisimilarity, which is minimal if this automaton is deterministic."""
        classes = [START] + [EMPTY] * (len(self.rules) - 1)
        while True:
            signatures = [
                (
                    old_class,
                    is_nullable,
                    frozenset((label, classes[child], classes[sibling]) for label, child, sibling in rules),
                )
                for old_class, is_nullable, rules in zip(classes, self.is_nullable, self.rules)
            ]
            distinct_signatures, new_classes = encode_names(signatures)
            if len(distinct_signatures) == max(classes) + 1:
                break
            classes = new_classes.tolist()
        member_of_class = {state_class: state for state, state_class in enumerate(classes)}
        states = [member_of_class[state_class] for state_class in range(len(member_of_class))]
        rules = [
            list(
                dict.fromkeys(
                    (label, classes[child], classes[sibling]) for label, child, sibling in self.rules[state]
                )
            )
            for state in states
        ]
        return TreeAutomaton(
            rules, [self.is_nullable[state] for state in states], [self.keys[state] for state in states]
        )

    def list_sibling_states(self, states: Iterable[int]) -> list[int]:
        """Return `states`, and then the states that their rules reach through siblings alone."""
        reached = list(states)
        seen = set(reached)
        for state in reached:
            for _, _, sibling in self.rules[state]:
                if sibling not in seen:
                    seen.add(sibling)
                    reached.append(sibling)
        return reached

    @classmethod
    def build_from_grammar(cls, grammar: Network) -> TreeAutomaton:
        """Build the automaton of the ordered trees that ``grammar`` accepts. A key is (hook, role)."""
        offsets = grammar.hook_offsets.tolist()
        hooks_at = [range(offsets[node], offsets[node + 1]) for node in grammar.node_of_hook.tolist()]
        root_rules = []
        rules: dict[tuple[int, str], list[_KeyedRule]] = defaultdict(list)
        nullable_keys = set()
        for (first_hook, second_hook), label_index in zip(
            grammar.ends.tolist(), grammar.label_indices.tolist()
        ):
            label = grammar.labels[label_index]
            role = get_tree_role(label)
            exits = [hook for hook in hooks_at[second_hook] if hook != second_hook]
            if role is None or len(exits) + 1 != (
                VERTEX_HOOK_COUNTS[role] if isinstance(label, tuple) else 1
            ):
                continue
            if not exits:
                nullable_keys.add((first_hook, role))
            elif role != ROOT:
                for child_hook, sibling_hook in (exits, exits[::-1]):
                    rules[first_hook, role].append((label[1], (child_hook, CHILD), (sibling_hook, SIBLING)))
            elif len(hooks_at[first_hook]) == 1:
                root_rules.append((label[1], (exits[0], CHILD)))
        return cls.build_from_keys(root_rules, rules.__getitem__, nullable_keys.__contains__)

    def build_grammar(self, budget: SearchBudget) -> Network:
        """Build a rooted grammar whose acyclic patterns are exactly the encodings of the accepted trees.

        It has the nodes "start" and "end", a node ``("root", i)`` for each state of a root's children, and
        a node ``("vertex", i, j)`` for each pair of states in any other rule.
        """
        if not self.rules[START]:
            return Network()
        nodes: dict[Name, list[Name]] = {"start": ["start"], "end": ["end"]}
        edges: list[tuple[Name, Name, Name]] = []
        open_hooks: list[tuple[Name, str, int]] = [("start", ROOT, START)]
        for hook, role, state in open_hooks:
            budget.spend_steps(STEPS_PER_RULE * len(self.rules[state]))
            if self.is_nullable[state]:
                edges.append((hook, "end", END_LABELS[role]))
            for label, child, sibling in self.rules[state]:
                states = (child,) if role == ROOT else (child, sibling)
                node = (ROOT if role == ROOT else "vertex", *states)
                if node not in nodes:
                    exits = [
                        ((exit_role, *states), exit_role) for exit_role in (CHILD, SIBLING)[: len(states)]
                    ]
                    nodes[node] = [("in", *states), *(exit_hook for exit_hook, _ in exits)]
                    open_hooks += [(*exit_pair, exit_state) for exit_pair, exit_state in zip(exits, states)]
                edges.append((hook, nodes[node][0], (role, label)))
        return Network(nodes, dict(enumerate(edges)))

    def intersect(self, other: TreeAutomaton, budget: SearchBudget) -> TreeAutomaton:
        """Return the automaton of the trees that both accept. A key is a pair of states."""
        other_rules: dict[tuple[int, Name], list[Rule]] = defaultdict(list)
        for state, rules in enumerate(other.rules):
            for rule in rules:
                other_rules[state, rule[0]].append(rule)

        def generate_rules(pair: tuple[int, int]) -> Iterator[_KeyedRule]:
            for label, child, sibling in self.rules[pair[0]]:
                matches = other_rules.get((pair[1], label), ())
                budget.spend_steps(1 + STEPS_PER_RULE * len(matches))
                for _, other_child, other_sibling in matches:
                    yield label, (child, other_child), (sibling, other_sibling)

        return TreeAutomaton.build_from_keys(
            [(label, child) for label, child, _ in generate_rules((START, START))],
            generate_rules,
            lambda pair: self.is_nullable[pair[0]] and other.is_nullable[pair[1]],
        )

    def unite(self, other: TreeAutomaton) -> TreeAutomaton:
        """Return the automaton of the trees that either accepts. A key is (0 or 1, state)."""
        operands = (self, other)

        def list_rules(key: tuple[int, int]) -> list[_KeyedRule]:
            side, state = key
            return [
                (label, (side, child), (side, sibling))
                for label, child, sibling in operands[side].rules[state]
            ]

        root_rules = [(label, child) for side in (0, 1) for label, child, _ in list_rules((side, START))]
        return TreeAutomaton.build_from_keys(
            root_rules, list_rules, lambda key: operands[key[0]].is_nullable[key[1]]
        )

    def subtract(self, other: TreeAutomaton, budget: SearchBudget) -> TreeAutomaton:
        """Return the automaton of the trees that only this one accepts."""
        return self._annotate_subsets(other, False, budget)

    def disambiguate(self, budget: SearchBudget) -> TreeAutomaton:
        """Return an equivalent automaton in which each tree has at most one run: this one, if possible."""
        if all(len({label for label, _, _ in rules}) == len(rules) for rules in self.rules):
            return self
        pairs: list = self.intersect(self, budget).keys[2:]
        if all(left == right for left, right in pairs):
            return self
        labels = dict.fromkeys(label for rules in self.rules for label, _, _ in rules)
        universal = TreeAutomaton.build_from_keys(
            [(label, 0) for label in labels], lambda _: [(label, 0, 0) for label in labels], lambda _: True
        )
        return universal._annotate_subsets(self, True, budget)

    def _annotate_subsets(
        self, other: TreeAutomaton, is_accepted: bool, budget: SearchBudget
    ) -> TreeAutomaton:
        """Pair each state with the set of the states of ``other`` that accept the same forest, bottom-up.

        The result accepts a tree of this automaton iff the verdict of ``other`` is ``is_accepted``.
        """
        parents: dict[tuple[int, int], list[tuple[Name, int]]] = defaultdict(list)
        for state, rules in enumerate(self.rules):
            for label, child, sibling in rules:
                parents[child, sibling].append((label, state))
        operand_pairs: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for pair in parents:
            for operand in set(pair):
                operand_pairs[operand].append(pair)
        other_rules_by_child: dict[int, list[tuple[Name, int, int]]] = defaultdict(list)
        for state, rules in enumerate(other.rules):
            for label, child, sibling in rules:
                other_rules_by_child[child].append((label, sibling, state))

        nullable_subset = frozenset(
            state for state, is_nullable in enumerate(other.is_nullable) if is_nullable
        )
        queue = [
            (state, nullable_subset) for state, is_nullable in enumerate(self.is_nullable) if is_nullable
        ]
        nullable_keys = set(queue)
        new_rules: dict[tuple[int, frozenset[int]], list[_KeyedRule]] = {key: [] for key in queue}
        subsets: list[list[frozenset[int]]] = [[] for _ in self.rules]  # those already dequeued, by state
        for state, subset in queue:
            subsets[state].append(subset)
            for child, sibling in operand_pairs[state]:
                combinations = list(product([subset], subsets[sibling])) if child == state else []
                if sibling == state:
                    combinations += product(subsets[child][: -1 if child == state else None], [subset])
                for child_subset, sibling_subset in combinations:
                    candidates = [rule for member in child_subset for rule in other_rules_by_child[member]]
                    budget.spend_steps(len(candidates) // 4 + STEPS_PER_RULE * len(parents[child, sibling]))
                    states_by_label = defaultdict(set)
                    for label, other_sibling, other_parent in candidates:
                        if other_sibling in sibling_subset:
                            states_by_label[label].add(other_parent)
                    for label, parent in parents[child, sibling]:
                        key = (parent, frozenset(states_by_label.get(label, ())))
                        if key not in new_rules:
                            new_rules[key] = []
                            queue.append(key)
                        new_rules[key].append((label, (child, child_subset), (sibling, sibling_subset)))
        root_rules = [
            (label, child_key)
            for (state, subset), rules in new_rules.items()
            if state == START and (START in subset) == is_accepted
            for label, child_key, _ in rules
        ]
        return TreeAutomaton.build_from_keys(root_rules, new_rules.__getitem__, nullable_keys.__contains__)
