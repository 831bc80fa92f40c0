"""Functor-argument structures and derivations. Both are stored flat, so their depth is unlimited."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import attrs

from netcat.categorial.categories import BACKWARD, FORWARD, Category
from netcat.categorial.notation import parse_bracketed, quote_word, unquote_word
from netcat.core.display import NotebookDisplayMixin
from netcat.core.errors import BadInput
from netcat.core.messages import format_value
from netcat.core.quoting import QUOTED_TOKEN

WORD = "w"  # a leaf in `Structure.shape`
_STRUCTURE_TOKEN_PATTERN = re.compile(rf"{QUOTED_TOKEN}|[^\s()/\\]+|\S")


@attrs.frozen(repr=False)
class Structure:
    """A binary tree over a sentence, with a direction at each inner node.

    Attributes:
        words: The sentence.
        shape: The nodes in prefix order: ``/`` has its functor on the left, ``\\`` has it on the right,
            and ``w`` is the next word. A node is identified by its index in this string.
    """

    words: tuple[str, ...]
    shape: str

    def __attrs_post_init__(self) -> None:
        changes = (-1 if symbol == WORD else 1 for symbol in self.shape)
        *missing_before_node, missing_at_end = accumulate(changes, initial=1)  # counts of missing subtrees
        is_one_tree = missing_at_end == 0 and 0 not in missing_before_node
        has_invalid_symbol = bool(self.shape.strip(WORD + FORWARD + BACKWARD))
        if has_invalid_symbol or not is_one_tree or self.shape.count(WORD) != len(self.words):
            raise BadInput(
                f"shape must be a binary tree in prefix order over the words {format_value(self.words)}, "
                f"got {format_value(self.shape)}"
            )

    def fold[Value](
        self,
        evaluate_leaf: Callable[[int, str], Value],
        evaluate_inner: Callable[[int, Value, Value], Value],
    ) -> Value:
        """Evaluate the tree bottom-up, and return the value of the root.

        Args:
            evaluate_leaf: Called with a leaf and its word.
            evaluate_inner: Called with an inner node and the values of its left and right children.
        """
        words = list(self.words)
        stack: list[Value] = []
        for node in reversed(range(len(self.shape))):
            if self.shape[node] == WORD:
                stack.append(evaluate_leaf(node, words.pop()))
            else:
                left_value = stack.pop()
                right_value = stack.pop()
                stack.append(evaluate_inner(node, left_value, right_value))
        return stack[0]

    def list_applications(self) -> list[tuple[int, int, int]]:
        """Return (node, functor child, argument child) for each inner node, children before parents."""
        applications = []

        def record_application(node: int, left: int, right: int) -> int:
            applications.append((node, left, right) if self.shape[node] == FORWARD else (node, right, left))
            return node

        self.fold(lambda node, _: node, record_application)
        return applications

    def iterate_leaves(self) -> Iterator[tuple[int, str]]:
        """Yield (node, word) for each leaf, from left to right."""
        leaves = (node for node, symbol in enumerate(self.shape) if symbol == WORD)
        return zip(leaves, self.words)

    def format_tree(
        self, format_leaf: Callable[[int, str], str], format_inner: Callable[[int], tuple[str, str, str]]
    ) -> str:
        """Return the tree as text, in linear time.

        Args:
            format_leaf: Returns the text for a leaf and its word.
            format_inner: Returns the text before, between and after the children of an inner node.
        """
        nodes = enumerate(self.shape)
        words = iter(self.words)
        parts = []
        pending: list[str | None] = [None]  # None is a placeholder for the next subtree
        while pending:
            text = pending.pop()
            if text is None:
                node, symbol = next(nodes)
                if symbol == WORD:
                    text = format_leaf(node, next(words))
                else:
                    text, separator, suffix = format_inner(node)
                    pending += [suffix, None, separator, None]
            parts.append(text)
        return "".join(parts)

    def __str__(self) -> str:
        text = self.format_tree(
            lambda _, word: quote_word(word), lambda node: ("(", f" {self.shape[node]} ", ")")
        )
        return text[1:-1] if len(self.words) > 1 else text

    def __repr__(self) -> str:
        return f"structure({str(self)!r})"


@attrs.frozen(repr=False)
class Derivation(NotebookDisplayMixin):
    """A structure with a category at each node.

    Attributes:
        structure: The tree.
        categories: The category of each node, in the order of ``structure.shape``.
    """

    structure: Structure
    categories: tuple[Category, ...]

    def __str__(self) -> str:
        return self.structure.format_tree(
            lambda node, word: f"[{self.categories[node]} {quote_word(word)}]",
            lambda node: (f"[{self.categories[node]} ", " ", "]"),
        )

    def __repr__(self) -> str:
        return f"<derivation {self}>"


def structure(value: str | Sequence[Any] | Structure | Derivation) -> Structure:
    """Convert a value to a structure.

    Args:
        value: Bracketed text, nested lists ``[direction, left, right]``, a structure or a derivation.

    >>> structure("(a / man) / runs") == structure(["/", ["/", "a", "man"], "runs"])
    True
    """
    if isinstance(value, Structure):
        return value
    if isinstance(value, Derivation):
        return value.structure
    words, shape = [], []
    pending = [_parse_nested_lists(value) if isinstance(value, str) else value]
    while pending:
        match pending.pop():
            case str(word):
                words.append(word)
                shape.append(WORD)
            case ["/" | "\\" as direction, left, right]:
                shape.append(direction)
                pending += [right, left]
            case invalid_value:
                raise BadInput(
                    "a structure must be a word or [direction, left, right], "
                    f"got {format_value(invalid_value)}"
                )
    return Structure(tuple(words), "".join(shape))


def _parse_nested_lists(text: str) -> Any:
    try:
        return parse_bracketed(_STRUCTURE_TOKEN_PATTERN.findall(text), unquote_word, _combine_subtrees)
    except BadInput as error:
        raise BadInput(f"malformed structure {format_value(text)}: {error}") from None


def _combine_subtrees(subtrees: list[Any], slashes: list[str]) -> Any:
    if len(slashes) > 1:
        raise BadInput("add brackets, so that each pair contains one slash")
    return [*slashes, *subtrees] if slashes else subtrees[0]
