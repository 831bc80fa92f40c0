"""Generators that the laws of several files share."""

from itertools import product
from typing import Any

from netcat import History, MergeStep, Network, PruneStep, Refinement, SplitStep, merge
from netcat.laws import Choices

type Tree = tuple[str, list[Any]]
type Word = tuple[str, ...]


def list_words(max_length: int) -> list[Word]:
    """Return the strings of a and b with up to ``max_length`` symbols, shortest first."""
    return [word for length in range(max_length + 1) for word in product("ab", repeat=length)]


def choose_tree(choose: Choices, depth: int) -> Tree:
    """Return an ordered tree with at most ``depth`` levels below its root."""
    child_count = choose.below(3) if depth else 0
    return choose.one_of("ab"), [choose_tree(choose, depth - 1) for _ in range(child_count)]


def choose_refinement(choose: Choices, base: Network) -> Refinement:
    """Return one to three node splits and prunings of ``base``, each of which records its operation."""
    chain = Refinement(base)
    for _ in range(1 + choose.below(3)):
        if not chain.grammar.is_pattern and choose.below(4) < 3:
            chain = chain.split(choose.node_portion(chain.grammar))
        else:
            chain = chain.prune(edges=choose.few_of(chain.grammar.edges)[:1])
    return chain


def choose_history(choose: Choices, initial: Network) -> History:
    """Return one to three node splits, prunings and merges of ``initial``."""
    steps: list[Any] = []
    grammar = initial
    for _ in range(1 + choose.below(3)):
        hook_counts = grammar.hook_counts.tolist()
        if len(set(hook_counts)) < len(hook_counts) and choose.below(2):
            steps.append(MergeStep(merge(grammar, *choose.merger(grammar))))
            grammar = steps[-1].arrow.cod
        else:
            arrow = choose_refinement(choose, grammar).steps[0]
            steps.append(PruneStep(arrow) if arrow.is_injective else SplitStep(arrow))
            grammar = arrow.dom
    return History(initial, steps)
