"""Conversion between a network and its text."""

from netcat.core.coercion import GrammarLike, convert_to_network
from netcat.core.network import Network
from netcat.core.notation.writer import format_elements
lazy from netcat.core.notation.reader import read_description


def read_grammar_text(text: str) -> Network:
    """Return the network that a text in the notation describes. It is the inverse of `format_grammar`.

    Args:
        text: Statements such as ``m.out -a,b-> m.in``, separated by semicolons or line breaks. That hook
            ``out`` of node ``m`` is named ``"m.out"``, and unnamed edges are numbered from 0.

    Raises:
        NotationError: With the line and column, if ``text`` does not describe a network.

    >>> read_grammar_text("s -a,b-> m.in; m.out -c-> t").nodes
    {'s': ('s',), 'm': ('m.in', 'm.out'), 't': ('t',)}
    """
    return read_description(text).build_network()


def format_grammar(network: GrammarLike) -> str:
    """Return a network in the text notation, from which `read_grammar_text` restores an equal one.

    Args:
        network: Any network whose names and labels are strings, numbers, booleans, None, or tuples and
            frozensets of those.

    >>> print(format_grammar(read_grammar_text("s -a-> m.in; s -b-> m.in; m.out -c-> t")))
    s -a,b-> m.in
    m.out -c-> t
    """
    network = convert_to_network(network, "network")
    return format_elements(network.nodes, network.edges)
