import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygraphviz import AGraph

from netcat import NetcatError, TooLarge, to_networkx
from netcat.formats.graphs.dot_syntax import parse_dot
from netcat.formats.options import ReadLimits
from netcat.formats.sources import Source
from tests.formats.helpers import get_vertex_labels, list_edges


def test_defaults_subgraphs_ports_and_several_graphs(read_file):
    first, second = read_file(
        "g.gv",
        """// a comment {
        digraph { a; node [label=N]; subgraph cluster { edge [label=in]; "b:c":e -> d }
                  a:p:n -> {d; e} -> a [label="x" + "y"]; d -> d; e [label="\\N"] }
        strict graph {\u00a0a -- b; b -- a }""",
    )
    assert get_vertex_labels(first) == {"a": None, "b:c": "N", "d": "N", "e": None}
    expected = {(*ends, "xy") for ends in ("ad", "ae", "da", "ea")} | {("b:c", "d", "in"), ("d", "d", None)}
    assert set(list_edges(first)) == expected
    assert list_edges(second) == [("a", "b", None)]


def test_fences_and_bare_names_that_graphviz_would_split(read_file, capfd):
    text = '```dot\ndigraph { -1 -> 2a [color=red; label=-3]; 10.0.0.1->a.b [label=<<b>{"</b>>] };\n```'
    assert list_edges(*read_file("g.dot", text)) == [("-1", "2a", "-3"), ("10.0.0.1", "a.b", '<b>{"</b>')]
    [hyphenated] = read_file("g.dot", "graph my-net { web-1 -- db-a-2; a--b; c---1 }")
    assert set(to_networkx(hyphenated)) == {"web-1", "db-a-2", "a", "b", "c", "-1"}
    with pytest.raises(NetcatError):
        read_file("g.dot", "graph { ] }")
    assert capfd.readouterr().err == ""


def test_escapes_and_entities_apply_to_labels_but_not_to_names(read_file):
    text = r"""digraph { charset=latin1; "usr\local" [label="a\lb\l"]
                         "x&amp;é" [label=" Q&amp;A&#33; e&#769; &copy"] }"""
    assert get_vertex_labels(*read_file("g.dot", text)) == {"usr\\local": "a\nb", "x&amp;é": "Q&A! é &copy"}


NAMES = [f"v{index}" for index in range(1500)]
BRACED = "{" + " ".join(NAMES) + "}"
LISTED = ",".join(NAMES)


@pytest.mark.parametrize(
    "body",
    [
        f"{BRACED} -- subgraph s {BRACED}",
        f"{LISTED} -- {LISTED}",
        f"{LISTED} /* */ -- {BRACED}",
        f'subgraph s {BRACED} subgraph s {{}} -- subgraph "s" {{}}',
        f"subgraph s {BRACED} " + "x -- subgraph s {} " * 1500,
    ],
    ids=["braces", "lists", "mixed", "named subgraph", "many statements"],
)
def test_implied_edges_are_limited(read_file, body):
    with pytest.raises(TooLarge, match=r"g.dot:1: .*at most 2,000,000"):
        read_file("g.dot", f"graph {{ {body} }}")


NAME_TEXTS = [
    *["a", "b", "c", "-1.5", "é☃", '"a"', '"edge"', r'"x\"y\\"', '"l\nm; }"', '"u\\\nv"', "<<b>h]</b>>"],
    *['"é -> ]"', '"a" /* " */ + "b"', '"// #"'],
]


def generate_attributes(rng):
    assignments = [
        "key=k",
        "key=j",
        'color="a=b,]"',
        "/* ] */",
        'label=""',
        *(f"label = {name}" for name in NAME_TEXTS),
    ]
    lists = (
        rng.choice(" ,;\n").join(rng.sample(assignments, rng.randint(0, 2))) for _ in range(rng.randint(1, 2))
    )
    return "".join(f"[{text}]" for text in lists).replace("*/,", "*/").replace("*/;", "*/")


def generate_operand(rng, operator, depth):
    if depth and rng.random() < 0.3:
        keyword = rng.choice(["", "subgraph", "subgraph s", 'SubGraph "s"', "subgraph t"])
        return f"{keyword} {{ {generate_statements(rng, operator, depth - 1)} }}"
    names = rng.choices(NAME_TEXTS[: rng.choice([3, None])], k=rng.choice([1, 1, 2]))
    return ", ".join(name + rng.choice(["", "", ":p", ':"p q":n']) for name in names)


def generate_statements(rng, operator, depth):
    statements = []
    for _ in range(rng.randint(0, 4)):
        chain = operator.join(generate_operand(rng, operator, depth) for _ in range(rng.randint(1, 3)))
        defaults = f"{rng.choice(['node', 'EDGE', 'graph'])} [label={rng.choice(NAME_TEXTS)}]"
        statement = rng.choice([chain, chain + generate_attributes(rng), defaults, "label=x"])
        statements.append(statement + rng.choice([";", " ", "\n", " // }\n"]))
    return "".join(statements)


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.sampled_from(["digraph", "graph g", "strict digraph", 'strict graph "g"']))
def test_parser_agrees_with_graphviz(seed, header):
    body = generate_statements(random.Random(seed), " -> " if "digraph" in header else " -- ", 2)
    # Graphviz drops an edge of a strict graph whose key is new.
    text = f"{header} {{ {body.replace('key=', 'k=') if 'strict' in header else body} }}"
    [graph] = parse_dot(text, Source("g.dot"))
    oracle = AGraph().from_string(text)
    names = list(graph.vertices)
    actual_vertices = [(name, attributes.get("label", "")) for name, attributes in graph.vertices.items()]
    assert actual_vertices == [(node, node.attr["label"] or "") for node in oracle.nodes()], text
    actual_edges = [(names[tail], names[head], values.get("label", "")) for tail, head, values in graph.edges]
    order_ends = tuple if graph.directed else sorted
    assert sorted((*order_ends(ends), label) for *ends, label in actual_edges) == sorted(
        (*order_ends(edge), edge.attr["label"] or "") for edge in oracle.edges()
    ), text


def test_plain_edges_do_not_count_towards_the_limit(read_file):
    text = "digraph { a -> b -> c [x=1, y=2] d -> e; subgraph s { f -> g } }"
    assert len(list_edges(*read_file("g.dot", text, limits=ReadLimits(max_implied_edges=0)))) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph {\n\na -- b }\ngraph {\na -- }", "g.dot:5: not valid DOT"),
        ("graph { a -> b }", "g.dot:1: .* an edge of a graph is written --"),
        ('\n\ngraph {\n a [label="b]\n}', "g.dot:[45]: .* endquote"),
        ("graph {\n a [label] }", "g.dot:2: .*syntax error near"),
        ("graph { a -- b", "ends inside a graph"),
        ("graph { a -- node }", "near 'node'"),
        ('graph { "" -- a }', "name must not be empty"),
        pytest.param("graph " + "{" * 400 + "}" * 400, "nested", id="deep"),
    ],
)
def test_error_names_its_cause(read_file, text, message):
    with pytest.raises(NetcatError, match=message):
        read_file("g.dot", text)
