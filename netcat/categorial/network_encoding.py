"""Categorial grammars as networks: derivations are patterns, and substitutions are homomorphisms.

A grammar has a node ``("word", w)`` for each word, ``("category", text)`` for each subcategory,
``("apply", text)`` for each functor, and ``("root", "S")``. Every edge points toward the root.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from netcat.algebra.prenetwork import PreNetwork
from netcat.categorial.categories import FORWARD, Substitution, select_applicable_functors
from netcat.categorial.derivations import WORD, Derivation, Structure, structure
from netcat.categorial.grammars import Grammar
from netcat.categorial.notation import category
from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.names import Names
from netcat.core.network import Network

HOOK_ROLES = frozendict(
    word=("word",),
    category=("made", "used"),
    apply=("functor", "argument", "result"),
    root=("root",),
)
_NODE_TYPE_BY_ROLE = frozendict(
    {role: node_type for node_type, roles in HOOK_ROLES.items() for role in roles}
)

type _Hook = tuple[str, Any]  # the hook's role, and its node's key
type _Edge = tuple[_Hook, _Hook, str]


def _build_word_edge(word_key: Any, word: str, category_key: Any) -> _Edge:
    return ("word", word_key), ("made", category_key), word


def _build_application_edges(
    key: Any, direction: str, functor: Any, argument: Any, result: Any
) -> list[_Edge]:
    return [
        (("used", functor), ("functor", key), direction),
        (("used", argument), ("argument", key), "argument"),
        (("result", key), ("made", result), "result"),
    ]


def _build_root_edge(category_key: Any) -> _Edge:
    return ("used", category_key), ("root", category_key), "root"


def _build_maximal_network(edges: list[_Edge]) -> Network:
    """Return the largest network within ``edges``. Each edge is named by its two hooks."""
    end_hooks = [hook for edge in edges for hook in edge[:2]]
    nodes = list(dict.fromkeys((_NODE_TYPE_BY_ROLE[role], key) for role, key in end_hooks))
    hook_names = Names.build_from_values(
        (role, key) for node_type, key in nodes for role in HOOK_ROLES[node_type]
    )
    prenetwork = PreNetwork.build_from_arrays(
        np.array([len(HOOK_ROLES[node_type]) for node_type, _ in nodes]),
        hook_names.find_indices(end_hooks).reshape(-1, 2),
        np.arange(len(edges)),
        [label for _, _, label in edges],
        (Names.build_from_values(nodes), hook_names, Names.build_from_values(edge[:2] for edge in edges)),
    )
    return prenetwork.remove_bare_hooks().build_network()


def as_network(grammar: Grammar) -> Network:
    """Return the network whose connected patterns with a root are the derivations of a grammar.

    Args:
        grammar: The categorial grammar to encode.

    >>> print(as_network(Grammar({"John": "S/IV", "runs": "IV", "a": "(S/IV)/CN", "man": "CN"})).summary)
    <network of 12 nodes and 11 edges>
    """
    edges = [_build_root_edge("S")]
    edges += [_build_word_edge(word, word, str(word_category)) for word, word_category in grammar.entries]
    for functor in select_applicable_functors(grammar.subcategories):
        key = str(functor)
        edges += _build_application_edges(
            key, str(functor.direction), key, str(functor.argument), str(functor.result)
        )
    return _build_maximal_network(edges)


def _generate_tree_edges(
    tree: Structure, node_keys: Sequence[Any], word_keys: Iterable[Any]
) -> Iterator[_Edge]:
    """Yield the edges of ``tree``. An application has the key of its functor."""
    yield _build_root_edge(node_keys[0])
    for word_key, (node, word) in zip(word_keys, tree.iterate_leaves()):
        yield _build_word_edge(word_key, word, node_keys[node])
    for node, functor, argument in tree.list_applications():
        yield from _build_application_edges(
            node_keys[functor], tree.shape[node], node_keys[functor], node_keys[argument], node_keys[node]
        )


def as_pattern(value: Any) -> Network:
    """Return the tree-shaped pattern of a structure or a derivation.

    Args:
        value: The tree, in any form that `structure` accepts.
    """
    tree = structure(value)
    indices = range(len(tree.shape))
    return _build_maximal_network(list(_generate_tree_edges(tree, indices, indices)))


def as_parse(derivation: Derivation, grammar: Grammar) -> Homomorphism:
    """Return a derivation as a parse from ``as_pattern(derivation)`` to ``as_network(grammar)``.

    Args:
        derivation: The derivation to encode.
        grammar: The grammar that it is a derivation in.
    """
    tree = derivation.structure
    pattern = as_pattern(tree)
    category_keys = list(map(str, derivation.categories))
    edge_images = (edge[:2] for edge in _generate_tree_edges(tree, category_keys, tree.words))
    return Homomorphism(pattern, as_network(grammar), edges=dict(zip(pattern.edges, edge_images)))


def as_derivation(parse: Homomorphism) -> Derivation:
    """Return the derivation that a parse encodes. This is the inverse of `as_parse`.

    Args:
        parse: A homomorphism from a connected pattern with one root to the network of a grammar.
    """
    pattern = parse.dom
    hook_images = parse.hooks
    # For each hook that an edge enters, the edge's source node and label.
    incoming = {second: (pattern.hooks[first], label) for first, second, label in pattern.edges.values()}
    hook_by_role = {(node, hook_images[hook][0]): hook for hook, node in pattern.hooks.items()}
    pending = [incoming[hook][0] for (_, role), hook in hook_by_role.items() if role == "root"]
    if not pattern.is_pattern or len(pending) != 1:
        raise BadInput(
            f"parse.dom must be a pattern with one root, got {pattern.summary} with {len(pending)} roots"
        )
    words, shape, categories = [], [], []
    while pending:
        made_hook = hook_by_role[pending.pop(), "made"]
        categories.append(category(hook_images[made_hook][1]))
        source, label = incoming[made_hook]
        if (source, "word") in hook_by_role:
            words.append(label)
            shape.append(WORD)
        else:
            functor, direction = incoming[hook_by_role[source, "functor"]]
            argument, _ = incoming[hook_by_role[source, "argument"]]
            shape.append(direction)
            pending += [argument, functor] if direction == FORWARD else [functor, argument]
    if 2 * len(shape) + 1 != pattern.node_count:
        raise BadInput(
            f"parse.dom must be connected, got {pattern.summary}, which has a component with no root"
        )
    return Derivation(Structure(tuple(words), "".join(shape)), tuple(categories))


def as_homomorphism(substitution: Substitution, grammar: Grammar) -> Homomorphism:
    """Return a substitution as the map from a grammar's network to its instance's. Labels are fixed.

    Args:
        substitution: The substitution to encode.
        grammar: The grammar that it is applied to.
    """
    dom = as_network(grammar)
    key_images = {str(subcategory): str(substitution(subcategory)) for subcategory in grammar.subcategories}
    edge_images = {
        edge: tuple((role, key if role == "word" else key_images[key]) for role, key in edge)
        for edge in dom.edges
    }
    return Homomorphism(dom, as_network(grammar.substitute(substitution)), edges=edge_images)
