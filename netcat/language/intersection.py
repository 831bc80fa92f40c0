"""The intersection of two grammars' languages."""

from netcat.algebra.limits import Span
from netcat.algebra.products import product
from netcat.core.coercion import GrammarLike
from netcat.core.homomorphism import Homomorphism
from netcat.language.usefulness import useful_part
from netcat.rewriting.refinement import extract_grammar


def combine(one: GrammarLike | Homomorphism, other: GrammarLike | Homomorphism) -> Span:
    """Return the grammar ``apex`` of the patterns that two grammars both accept, with a map to each.

    It is the useful part of their product, so they need no common history, and may have merged nodes.
    ``mediate`` converts two parses of a pattern into one.

    Args:
        one: A grammar, a refinement or a learner's result. An arrow stands for its domain.
        other: The second grammar, in any of the same forms.
    """
    span = product(extract_grammar(one, "one"), extract_grammar(other, "other"))
    inclusion = useful_part(span.apex)
    return Span(inclusion >> span.left, inclusion >> span.right)
