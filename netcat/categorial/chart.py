"""A sparse CYK chart, shared by grammars, automata and the learner."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush
from typing import Any

from netcat.categorial.categories import Category
from netcat.categorial.derivations import WORD, Derivation, Structure
from netcat.core.errors import TooLarge

MAX_CHART_STEPS = 3_000_000

type Item = tuple[int, int, Any]  # start, end, symbol
type Backpointer = tuple[str, Item, Item]  # direction, left child, right child
type RuleLookup = Callable[[Any, Any], Iterable[tuple[str, Any]]]  # left, right -> (direction, result) pairs


class Chart:
    """Every symbol that each span of a sentence reduces to, with every rule application that derives it.

    Only adjacent items that exist are combined, so the cost follows the number of backpointers: about
    linear on most sentences, and cubic at worst.

    Args:
        leaf_symbols: The symbols of each word.
        find_rules: Returns the rules that combine a left symbol with a right symbol.

    Attributes:
        backpointers: The applications that derive each item; none for a word. Children precede parents.
        word_count: The length of the sentence.
        step_count: The number of pairs of symbols tried, plus the number of backpointers.
    """

    def __init__(self, leaf_symbols: Iterable[Iterable[Any]], find_rules: RuleLookup) -> None:
        self.backpointers: dict[Item, list[Backpointer]] = {}
        items_by_end: list[dict[Any, list[Item]]] = [{}]  # for each end position, the items by symbol
        step_count = 0
        for end, symbols in enumerate(leaf_symbols, 1):
            items_by_end.append({})
            cells: dict[int, dict[Any, list[Backpointer]]] = {end - 1: {symbol: [] for symbol in symbols}}
            negated_starts = [1 - end]  # a min-heap, so the shortest span comes first
            while negated_starts:
                middle = -heappop(negated_starts)
                for right_symbol, backpointers in cells[middle].items():
                    right = (middle, end, right_symbol)
                    self.backpointers[right] = backpointers
                    items_by_end[end].setdefault(right_symbol, []).append(right)
                    step_count += len(items_by_end[middle])
                    for left_symbol, left_items in items_by_end[middle].items():
                        for direction, result in find_rules(left_symbol, right_symbol):
                            step_count += len(left_items)
                            for left in left_items:
                                start = left[0]
                                if start not in cells:
                                    cells[start] = {}
                                    heappush(negated_starts, -start)
                                cells[start].setdefault(result, []).append((direction, left, right))
                if step_count > MAX_CHART_STEPS:
                    raise TooLarge(f"parsing the sentence exceeds the limit of {MAX_CHART_STEPS:,} steps")
        self.word_count = len(items_by_end) - 1
        self.step_count = step_count

    def get_root_item(self, symbol: Any) -> Item:
        """Return the item that spans the whole sentence with ``symbol``. It need not be in the chart."""
        return 0, self.word_count, symbol

    @cached_property
    def derivation_counts(self) -> dict[Item, int]:
        """The number of derivations of each item."""
        counts: dict[Item, int] = {}
        for item, backpointers in self.backpointers.items():
            counts[item] = sum(counts[left] * counts[right] for _, left, right in backpointers) or 1
        return counts

    def iterate_derivations(
        self, words: Sequence[str], symbol: Any, categories: Sequence[Category]
    ) -> Iterator[Derivation]:
        """Yield each derivation of ``symbol`` over the whole sentence. Symbols index ``categories``."""
        root = self.get_root_item(symbol)
        for rank in range(self.derivation_counts.get(root, 0)):
            shape, symbols = self._unrank_derivation(root, rank)
            labels = tuple(categories[index] for index in symbols)
            yield Derivation(Structure(tuple(words), shape), labels)

    def _unrank_derivation(self, root: Item, root_rank: int) -> tuple[str, list[Any]]:
        """Return the shape and the symbols, in prefix order, of derivation ``root_rank`` of ``root``."""
        counts = self.derivation_counts
        shape, symbols = [], []
        pending = [(root, root_rank)]
        while pending:
            item, rank = pending.pop()
            symbols.append(item[2])
            for direction, left, right in self.backpointers[item]:
                left_rank, right_rank = divmod(rank, counts[right])
                if left_rank < counts[left]:
                    shape.append(direction)
                    pending += [(right, right_rank), (left, left_rank)]
                    break
                rank -= counts[left] * counts[right]
            else:
                shape.append(WORD)
        return "".join(shape), symbols

    def find_shortest_cover(self) -> list[Item]:
        """Return a shortest sequence of adjacent items that covers the sentence."""
        cover_lengths = {0: 0}
        last_items: dict[int, Item] = {}
        for item in self.backpointers:
            start, end, _ = item
            if end not in cover_lengths or cover_lengths[start] + 1 < cover_lengths[end]:
                cover_lengths[end] = cover_lengths[start] + 1
                last_items[end] = item
        cover = []
        position = self.word_count
        while position:
            cover.append(last_items[position])
            position = last_items[position][0]
        return cover[::-1]


def build_rule_lookup(table: Mapping[tuple[Any, Any], Iterable[tuple[str, Any]]]) -> RuleLookup:
    """Return the lookup function for ``table``, which is keyed by (left symbol, right symbol)."""
    return lambda left, right: table.get((left, right), ())
