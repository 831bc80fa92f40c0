import pytest

from netcat import BadInput, to_networkx
from tests.formats.helpers import get_vertex_labels, list_edges

LABEL_KEY = '<key id="k" attr.name="label"/>'
TWO_NODES = '<node id="p"/><node id="q"/>'


@pytest.fixture
def read_graph(read_file):
    def read_document(keys, body, default="directed"):
        [pattern] = read_file(
            "g.graphml",
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">'
            f'{keys}<graph edgedefault="{default}">{body}</graph></graphml>',
        )
        return pattern

    return read_document


def build_edge(label, attributes=""):
    return f'<edge source="p" target="q" {attributes}><data key="k">{label}</data></edge>'


@pytest.mark.parametrize("root", ["<graphml>", '<graphml version="1">', '<graphml xmlns="urn:old">'])
@pytest.mark.parametrize("domain", ["node", "all"])
def test_default_applies_in_any_namespace(read_file, root, domain):
    [pattern] = read_file(
        "g.graphml",
        f"""{root}<key id="k" for="{domain}" attr.name="Label"><default>C</default></key><graph>
        <node id="a"/><node id="b"><data key="k"> O </data></node><node id="c"><data key="k"/></node>
        </graph></graphml>""",
    )
    assert get_vertex_labels(pattern) == {"a": "C", "b": "O", "c": None}


@pytest.mark.parametrize(
    "key",
    [
        "",
        '<key id="u"/>',
        '<key id="u" attr.name="size" attr.type="int"><default/></key>',
        '<key id="u" attr.name="size" attr.type="vector_float"><default>?</default></key>',
    ],
)
def test_unread_key_cannot_cause_an_error(read_graph, key):
    body = '<node id="p"><data key="u">n/a</data><port name="east"/></node><node id="q"/>' + build_edge("x")
    assert list_edges(read_graph(LABEL_KEY + key, body)) == [("p", "q", "x")]


@pytest.mark.parametrize(
    ("declaration", "text", "expected"),
    [
        ('attr.name="Edge Label"', "7", "7"),
        ('attr.name="labelE"', "7", "7"),
        ('attr.name="label" attr.type="long"', " 7 ", 7),
        ('attr.name="label" attr.type="double"', "7.5", 7.5),
        ('attr.name="label" attr.type="boolean"', "False", False),
    ],
)
def test_label_has_its_declared_type(read_graph, declaration, text, expected):
    pattern = read_graph(f'<key id="k" for="edge" {declaration}/>', TWO_NODES + build_edge(text))
    assert repr(list_edges(pattern)) == repr([("p", "q", expected)])


@pytest.mark.parametrize("ids", [("", ""), ('id="0"', ""), ("", 'id="0"'), ('id="1"', 'id="01"')])
def test_parallel_edges_are_kept_whatever_their_ids(read_graph, ids):
    pattern = read_graph(LABEL_KEY, TWO_NODES + "".join(map(build_edge, "xy", ids)))
    assert list_edges(pattern) == [("p", "q", "x"), ("p", "q", "y")]


@pytest.mark.parametrize(
    ("default", "flag", "expected"),
    [("undirected", "true", True), ("undirected", "1", True), ("directed", "false", False)],
)
def test_edges_override_the_default_direction(read_graph, default, flag, expected):
    pattern = read_graph(LABEL_KEY, TWO_NODES + build_edge("x", f'directed="{flag}"'), default)
    assert to_networkx(pattern).is_directed() == expected


def build_shape(shape, *texts, label_tag="NodeLabel"):
    labels = "".join(f"<y:{label_tag}>{text}<y:LabelModel/></y:{label_tag}>" for text in texts)
    return f"<y:{shape}>{labels}</y:{shape}>"


@pytest.mark.parametrize("folder_type", ["group", "folder"])
def test_yed_labels_of_any_shape_and_groups_are_read(read_graph, folder_type):
    realizers = build_shape("GroupNode", "open") + build_shape("GroupNode", "closed")
    edge_shape = build_shape("ArcEdge", "", "uses", label_tag="EdgeLabel")
    pattern = read_graph(
        '<key id="y" for="node" yfiles.type="nodegraphics"/>'
        '<key id="e" for="edge" yfiles.type="edgegraphics"/>',
        f"""<node id="a"><data key="y">{build_shape("UMLClassNode", " ", "A")}</data></node>
        <node id="g" yfiles.foldertype="{folder_type}">
          <data key="y"><y:ProxyAutoBoundsNode><y:Realizers active="1">{realizers}</y:Realizers>
          </y:ProxyAutoBoundsNode></data>
          <graph><node id="b"><data key="y">{build_shape("ShapeNode", "B", "C")}</data></node>
          <edge source="b" target="a"><data key="e">{edge_shape}</data></edge></graph>
        </node>""",
    )
    assert get_vertex_labels(pattern) == {"a": "A", "g": "closed", "b": "B\nC"}
    assert list_edges(pattern) == [("b", "a", "uses")]


@pytest.mark.parametrize(
    ("keys", "body", "message"),
    [
        ("", '<node id="a"><graph/></node>', "nested graph"),
        ("", "<hyperedge/>", "hyperedges"),
        ("", TWO_NODES + build_edge("x") + build_edge("y", 'directed="false"'), "both directed"),
        ("", TWO_NODES + build_edge("x", 'directed="maybe"'), "'directed' must be of type boolean"),
        ("", "<node>", "not valid GraphML"),
        ("", "<node/>", "a node has none"),
        ("", TWO_NODES * 2, "'p' is repeated"),
        ("", '<edge source="a" target="a"/>', "id of a node, got 'a'"),
        ('<key id="k" attr.name="label" attr.type="int"/>', TWO_NODES + build_edge("x"), "type int, got 'x'"),
    ],
)
def test_error_names_its_cause(read_graph, keys, body, message):
    with pytest.raises(BadInput, match=f"g.graphml: .*{message}"):
        read_graph(keys, body)


@pytest.mark.parametrize(
    ("text", "message"),
    [('<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"), ("<gexf/>", "root element is 'gexf'")],
)
def test_other_xml_is_refused(read_file, text, message):
    with pytest.raises(BadInput, match=message):
        read_file("g.graphml", text)
