"""Populations of ordered trees and documents, each with a membership test that knows nothing of grammars."""

from collections.abc import Iterator
from random import Random
from typing import Any

from netcat.patterns.trees import Tree


def iterate_subtrees(tree: Tree) -> Iterator[Tree]:
    yield tree
    for child in tree[1]:
        yield from iterate_subtrees(child)


def sample_block(rng: Random, in_loop: bool = False, depth: int = 0) -> list[Tree]:
    """Return statements in which `exit` occurs only under `loop`, with no `procedure` in between."""
    statements: list[Tree] = []
    for _ in range(rng.randint(1, 3)):
        labels = ["print", "assign", *["exit"] * in_loop, *["if", "if", "loop", "procedure"] * (depth < 4)]
        label = rng.choice(labels)
        if label in ("if", "loop", "procedure"):
            is_inside = label == "loop" or (label == "if" and in_loop)
            statements.append((label, sample_block(rng, is_inside, depth + 1)))
        else:
            statements.append((label, []))
    return statements


def sample_program(rng: Random) -> Tree:
    return "program", sample_block(rng)


def has_valid_exits(tree: Tree, in_loop: bool = False) -> bool:
    label, children = tree
    is_inside = label == "loop" or (label == "if" and in_loop)
    return (label != "exit" or in_loop) and all(has_valid_exits(child, is_inside) for child in children)


# The operand types and the result type of each operator. "T" is the type that the context requires.
OPERATORS = {
    "zero": ((), "int"),
    "one": ((), "int"),
    "true": ((), "bool"),
    "false": ((), "bool"),
    "word": ((), "text"),
    "add": (("int", "int"), "int"),
    "length": (("text",), "int"),
    "less": (("int", "int"), "bool"),
    "not": (("bool",), "bool"),
    "repeat": (("text", "int"), "text"),
    "if": (("bool", "T", "T"), "T"),
    "group": (("T",), "T"),
}


def sample_expression(rng: Random, value_type: str = "int", depth: int = 0) -> Tree:
    candidates = [
        label
        for label, (operands, result) in OPERATORS.items()
        if result in (value_type, "T") and (depth < 5 if operands else depth > 0)
    ]
    label = rng.choice(candidates)
    operand_types = [value_type if operand == "T" else operand for operand in OPERATORS[label][0]]
    return label, [sample_expression(rng, operand, depth + 1) for operand in operand_types]


def is_well_typed(tree: Tree, value_type: str = "int") -> bool:
    operands, result = OPERATORS[tree[0]]
    return (
        result in (value_type, "T")
        and len(operands) == len(tree[1])
        and all(
            is_well_typed(child, value_type if operand == "T" else operand)
            for operand, child in zip(operands, tree[1])
        )
    )


def sample_markup(rng: Random, in_link: bool = False, depth: int = 0) -> Tree:
    """Return inline markup in which a link never contains a link."""
    label = rng.choice(["word"] * depth + ["bold", "italic", "span"] + ["link"] * (not in_link))
    if label == "word" or depth == 5:
        return "word", []
    children = [sample_markup(rng, in_link or label == "link", depth + 1) for _ in range(rng.randint(1, 4))]
    return label, children


def has_no_nested_link(tree: Tree) -> bool:
    links = [subtree for subtree in iterate_subtrees(tree) if subtree[0] == "link"]
    return all(sum(label == "link" for label, _ in iterate_subtrees(link)) == 1 for link in links)


def sample_module(rng: Random) -> Tree:
    """Return definitions in which a generator has a `yield` at some depth. A function may have one too."""

    def sample_body(depth: int = 0) -> list[Tree]:
        labels = rng.choices(
            ["call", "call", "assign", "yield", *["if", "loop"] * (depth < 3)], k=rng.randint(1, 3)
        )
        return [(label, sample_body(depth + 1) if label in ("if", "loop") else []) for label in labels]

    def sample_definition(label: str) -> Tree:
        return next(filter(has_yielding_generators, iter(lambda: (label, sample_body()), None)))

    return "module", list(map(sample_definition, rng.choices(["function", "generator"], k=rng.randint(1, 3))))


def has_yielding_generators(tree: Tree) -> bool:
    generators = [subtree for subtree in iterate_subtrees(tree) if subtree[0] == "generator"]
    return all(any(label == "yield" for label, _ in iterate_subtrees(generator)) for generator in generators)


def sample_name(rng: Random) -> str:
    return "".join(rng.choices("abcdefghij", k=6))


def sample_configuration(rng: Random) -> dict[str, Any]:
    """Return a JSON value with optional keys, enumerations, a tagged union, a map and a pair."""
    document: dict[str, Any] = {
        "name": sample_name(rng),
        "level": rng.choice(["debug", "info", "error"]),
        "servers": [
            {"host": sample_name(rng), "port": rng.randrange(1, 60_000)} for _ in range(rng.randint(1, 5))
        ],
        "users": [{"id": rng.randrange(10**6), "host": sample_name(rng)} for _ in range(rng.randint(0, 3))],
        "origin": [rng.random(), rng.random()],
        "labels": {sample_name(rng): sample_name(rng) for _ in range(rng.randint(0, 3))},
    }
    if rng.random() < 0.5:
        document["storage"] = {"type": "disk", "path": sample_name(rng), "size": rng.randrange(10**6)}
    else:
        document["storage"] = {"type": "cloud", "bucket": sample_name(rng), "size": rng.randrange(10**6)}
    for key in "debug", "retries", "zone":
        if rng.random() < 0.4:
            document[key] = {"debug": rng.random() < 0.5, "retries": rng.randrange(500), "zone": None}[key]
    return dict(rng.sample(list(document.items()), len(document)))


def sample_catalogue(rng: Random) -> str:
    """Return an XML document in which `<name>` has parts in an author, and text in a publisher."""
    books = []
    for _ in range(rng.randint(1, 4)):
        authors = "".join(
            f"<author><name><first>{sample_name(rng)}</first><last>{sample_name(rng)}</last></name></author>"
            for _ in range(rng.randint(1, 3))
        )
        publisher = f"<publisher><name>{sample_name(rng)}</name></publisher>" * rng.randint(0, 1)
        attributes = [f'id="{rng.randrange(10**6)}"', f'format="{rng.choice(["paper", "audio"])}"']
        rng.shuffle(attributes)
        title, price = f"<title>{sample_name(rng)} &amp; co</title>", f"<price>{rng.random():.3f}</price>"
        books.append(f"<book {' '.join(attributes)}>{title}{authors}{publisher}{price}</book>")
    return f'<catalogue xmlns="urn:books">{"".join(books)}</catalogue>'
