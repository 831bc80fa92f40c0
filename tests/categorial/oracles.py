"""Brute-force algorithms for categorial grammars, on nested tuples, and corpora sampled from a lexicon."""

import itertools
import random

from netcat.categorial import Functor, Grammar, S, Variable, category
from netcat.categorial.categories import select_applicable_functors

# For each category, its number of words.
ENGLISH = {
    "N": 6, "N/C": 2, "C": 12, "C/C": 6, "N\\S": 8, "(N\\S)/N": 6, "(N\\S)\\(N\\S)": 3, "(C\\C)/N": 3,
    "(N\\S)/S": 2, "(S\\S)/S": 2,
}  # fmt: skip
PREFIX = {
    "S/V": 6, "V": 8, "(S/V)/C": 1, "C": 12, "C/C": 6, "V/N": 5, "N": 6, "N/C": 1, "V/S": 3, "(V/N)/N": 2,
}  # fmt: skip


def enumerate_structures(words, directions="/\\"):
    """Yield every structure over `words`, as nested tuples (direction, left, right)."""
    if len(words) == 1:
        yield words[0]
    for middle in range(1, len(words)):
        left_trees = enumerate_structures(words[:middle], directions)
        right_trees = enumerate_structures(words[middle:], directions)
        yield from itertools.product(directions, left_trees, right_trees)


def get_functor_and_argument(tree):
    direction, left, right = tree
    return (left, right) if direction == "/" else (right, left)


def list_root_categories(tree, grammar):
    """Return the root category of each derivation whose structure is `tree`."""
    if isinstance(tree, str):
        return list(grammar.lexicon[tree])
    functors, arguments = (list_root_categories(child, grammar) for child in get_functor_and_argument(tree))
    return [
        functor.result
        for functor, argument in itertools.product(functors, arguments)
        if isinstance(functor, Functor) and (functor.direction, functor.argument) == (tree[0], argument)
    ]


def substitute_variable(term, variable, value):
    """Replace the integer `variable` by `value` in nested tuples."""
    if isinstance(term, tuple):
        return tuple(substitute_variable(operand, variable, value) for operand in term)
    return value if term == variable else term


def build_category(term):
    if isinstance(term, tuple):
        return Functor(build_category(term[0]), term[1], build_category(term[2]))
    return S if term == "S" else Variable(term)


def solve_structures(structures):
    """Return the most general grammar of `structures`, or None, by rewriting a list of equations."""
    variables = itertools.count(1)
    lexicon = {}
    equations = []

    def add_equations(tree, goal):
        if isinstance(tree, str):
            equations.append((lexicon.setdefault(tree, goal), goal))
            return
        functor, argument = get_functor_and_argument(tree)
        variable = next(variables)
        add_equations(argument, variable)
        add_equations(functor, (goal, tree[0], variable))

    for tree in structures:
        add_equations(tree, "S")
    while equations:
        left, right = sorted(equations.pop(), key=lambda term: not isinstance(term, int))
        if isinstance(left, tuple) and isinstance(right, tuple):
            equations += zip(left, right)
        elif left != right:
            if not isinstance(left, int) or substitute_variable(right, left, None) != right:
                return None
            equations = [substitute_variable(equation, left, right) for equation in equations]
            lexicon = {word: substitute_variable(term, left, right) for word, term in lexicon.items()}
    return Grammar({word: build_category(term) for word, term in lexicon.items()}).canonicalise()


def enumerate_hypotheses(sentences, bidirectional):
    """Return the grammar of every choice of one structure for each sentence."""
    directions = "/\\" if bidirectional else "/"
    choices = itertools.product(*(enumerate_structures(words, directions) for words in sentences))
    return set(map(solve_structures, choices)) - {None}


def build_lexicon(word_counts):
    """Return a rigid grammar with `word_counts[text]` words of each category."""
    return Grammar(
        (f"w{category_index}_{word_index}", category(text))
        for category_index, (text, word_count) in enumerate(word_counts.items())
        for word_index in range(word_count)
    )


def sample_corpus(grammar, size, seed=0, max_length=12):
    """Return `size` distinct sentences of `grammar`, each with 2 to `max_length` words."""
    rng = random.Random(seed)
    expansions = {subcategory: [] for subcategory in grammar.subcategories}  # each in reverse order
    for word, word_category in grammar.entries:
        expansions[word_category].append([word])
    for functor in select_applicable_functors(grammar.subcategories):
        operands = [functor.argument, functor] if functor.direction == "/" else [functor, functor.argument]
        expansions[functor.result] += [operands] * 3
    sentences = {}
    while len(sentences) < size:
        stack = [S]
        words = []
        while stack and len(words) + len(stack) <= max_length:
            symbol = stack.pop()
            if isinstance(symbol, str):
                words.append(symbol)
            else:
                stack += rng.choice(expansions[symbol])
        if not stack and len(words) > 1:
            sentences[tuple(words)] = None
    return list(sentences)


def format_montague_type(term):
    """Return the Montague type of a category of `ENGLISH`."""
    if isinstance(term, Functor):
        return f"<{format_montague_type(term.argument)},{format_montague_type(term.result)}>"
    return {"S": "t", "N": "e", "C": "<e,t>"}[term.name]
