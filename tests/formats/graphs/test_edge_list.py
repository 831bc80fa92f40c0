import csv
import io

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcat import BadInput, from_networkx, isomorphism, to_networkx
from tests.formats.helpers import allow_shared_fixtures, join_fragments, list_edges

PATH = [("a", "b", None), ("b", "c", None)]
LABELLED_PATH = [("a", "b", "x"), ("b", "c d", "y")]


@pytest.mark.parametrize(
    "text",
    [
        'a b x\nb "c d" y\n',
        '# a title\n\n  a\u00a0b   x  # a comment\r\nb\t"c d"\ty\na b x',
        "a\tb\tx\nb\tc d\ty\n",
        "\ta\tb\tx\n\tb\tc d\ty\n",
        'a, b, x,\n"b" , "c d" , y,\n',
        "sep=:\na:b:x\nb:c d:y\n",
        "A title, with a comma\nLabel;Source;Target;Weight\nx;a;b;0.5\n;;;\ny; b; c d;1\n",
        "Exported by,Kim\nDate,2020-01-02\n\nfrom,to,label\na,b,x\nb,c d,y\n",
        "a,b,{'label': 'x', 'weight': 2}\nb,c d,{'label': 'y'}\n",
        "a,b,{'w': array([1, 2]), 'label': np.str_('x')}\nb,c d,{'label': 'y'}\n",
        "subject\tpredicate\tobject\na\tx\tb\nb\ty\tc d\n",
        "tail,relation,head\nb,x,a\nc d,y,b\n",
        "memo\tsrc\tdst\tEdge Label\n\ta\tb\tx\nseen\tb\tc d\ty\n",
        '"Source ID","Target ID","Label"\n"a","b","x"\n"b","c d","y"\n',
        'a -> b x\n"c d" <- b y\n',
        "| from | to | label |\n|:--|---|---|\n| a | b | x |\n| b | c d | y |\n",
    ],
)
def test_labelled_edges_are_read_in_any_layout(read_file, text):
    assert list_edges(*read_file("g.arcs", text)) == LABELLED_PATH


@pytest.mark.parametrize(
    "text",
    [
        "My graph\n--------\na b\nb c\n",
        "Links:\na b\nb c\n",
        "The links of my graph\n\na b\nb c\n",
        "My graph\na,b\nb,c\n",
        "My graph\n```\na b\nb c\n```\nThe end\n",
        "#\n%% generated\n#-----\n// note\n#FromNode ToNode Weight Time\na b\n----\nb c #last one\n",
        "a -- b\nb - c\n",
        "a b {}\nb c {'weight': 1}\n",
        "| one | other |\n|:---|---|\n| a | b |\n| b | c |\n",
        'label target source\n\n"" b a\n"" c b\n',
        ",Origin,Destination\n0,a,b\n1,b,c\n",
        "node1 node2\na b\nb c\n",
        "\x1b[32ma\x1b[0m b\n\x1b]8;;x\x07b\x1b]8;;\x07 c\n",
    ],
)
def test_titles_headers_comments_and_rules_are_not_edges(read_file, text):
    assert list_edges(*read_file("g.edges", text)) == PATH


@pytest.mark.parametrize(
    ("text", "edge_count"),
    [
        ("wing body\nfrom to\nto body\n", 3),
        ("arm hand\nsource target\n", 2),
        ("node1 node2\nnode3 node4\n", 2),
        ("u v\nv w\n", 2),
        ("ann bob\ncarl dee\neve fred\n", 3),
        ("1 2\n3 4\n4 5\n", 3),
        ("New York,Boston\nSan Jose,Boston\n", 2),
        ("ann #sun\nbob #sun\n", 2),
        ("a,b,issue #12\nb,c,C# code\n", 2),
        ("ann bob\n\nbob carl\ncarl ann\n", 3),
    ],
)
def test_plain_edges_need_no_option(read_file, text, edge_count):
    assert len(list_edges(*read_file("g.edges", text))) == edge_count


@pytest.mark.parametrize(
    "first_row",
    ["caller callee", "Road network", "caller callee\n", "3 2", "u v", "gene_a gene_b", "from to\nfrom b"],
)
def test_header_option_decides_an_ambiguous_first_row(read_file, first_row):
    text = f"{first_row}\na b\nb c\n"
    row_count = len([line for line in text.splitlines() if line])
    with pytest.raises(BadInput, match=r"g.edges:1: .*--header .*--no-header"):
        read_file("g.edges", text)
    assert len(list_edges(*read_file("g.edges", text, header=True))) == row_count - 1
    assert len(list_edges(*read_file("g.edges", text, header=False))) == row_count


def test_unknown_header_above_words_is_ambiguous(read_file):
    with pytest.raises(BadInput, match="'employee,manager' could be a header"):
        read_file("g.arcs", "employee,manager\nkim,lee\nlee,max\n")


def test_header_option_accepts_rows_above_a_named_header(read_file):
    text = "Author,Kim\nYear,2020\nsource,target\na,b\nb,c\n"
    with pytest.raises(BadInput, match=r"g.arcs:3: .*--header"):
        read_file("g.arcs", text)
    assert list_edges(*read_file("g.arcs", text, header=True)) == PATH


@pytest.mark.parametrize(
    ("text", "as_comment", "as_data"),
    [
        ("a,b\n#c,a\n", [("a", "b", None)], [("#c", "a", None), ("a", "b", None)]),
        ("a b\n%c a\n", [("a", "b", None)], [("%c", "a", None), ("a", "b", None)]),
        (
            "c,d\na,b # old\n",
            [("a", "b", None), ("c", "d", None)],
            [("a", "b # old", None), ("c", "d", None)],
        ),
    ],
)
def test_comments_option_decides_an_ambiguous_comment(read_file, text, as_comment, as_data):
    with pytest.raises(BadInput, match=r"g.arcs:2: .*--comments .*--no-comments"):
        read_file("g.arcs", text)
    assert list_edges(*read_file("g.arcs", text, comments=True)) == as_comment
    assert list_edges(*read_file("g.arcs", text, comments=False)) == as_data


@pytest.mark.parametrize("text", ["0,0 0,1\n0,1 1,1\n", "db|7 p1\ndb|8 p1\n", "a b x,y\nb c y,z\n"])
def test_delimiter_option_decides_between_two_delimiters(read_file, text):
    with pytest.raises(BadInput, match=r"g.arcs:1: .*--delimiter"):
        read_file("g.arcs", text)
    edges = list_edges(*read_file("g.arcs", text, delimiter="space"))
    assert [list(filter(None, edge)) for edge in edges] == [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    "options", [{"columns": "Who,Whom,How"}, {"columns": (3, 1, 2), "header": True}, {"columns": "who,1,2"}]
)
def test_columns_option_selects_by_name_or_number(read_file, options):
    text = "whom,how,who,when\nb,x,a,1\nc d,y,b,2\n"
    assert list_edges(*read_file("g.arcs", text, **options)) == LABELLED_PATH


def test_unread_column_never_merges_edges(read_file):
    by_time = read_file("g.arcs", "source,target,time\na,b,10:00\na,b,10:05\na,b,10:05\n")
    assert list_edges(*by_time) == [("a", "b", None)] * 2
    by_weight = read_file("g.arcs", "a b {'weight': 1}\na b {'weight': 2}\n")
    assert list_edges(*by_weight) == [("a", "b", None)] * 2
    text = "source,target,medium\na,b,road\na,b,rail\n"
    with pytest.raises(BadInput, match=r"g.arcs:3: only column 3 .*--columns"):
        read_file("g.arcs", text)
    assert list_edges(*read_file("g.arcs", text, columns="source,target")) == [("a", "b", None)] * 2
    assert list_edges(*read_file("g.arcs", text, edge_label="medium")) == [
        ("a", "b", "rail"),
        ("a", "b", "road"),
    ]


def test_undirected_edge_listed_both_ways_is_one_edge(read_file):
    assert isomorphism(*read_file("g.edges", "1 2\n2 1\n2 3\n"), from_networkx(nx.path_graph(3)))


@pytest.mark.parametrize(
    ("name", "text", "directed"),
    [
        ("g.edges", "Source;Target;Type\na;b;Directed\nb;c;Directed\n", True),
        ("g.arcs", "Source;Target;Type\na;b;Undirected\nb;c;Undirected\n", False),
        ("g.edges", "from,to,directed\na,b,TRUE\nb,c,TRUE\n", True),
        ("g.edges", "from,to,direction\na,b,forward\nc,b,reverse\n", True),
        ("g.edges", "a → b\nc ← b\n", True),
        ("g.arcs", "a -- b\nb <-> c\n", False),
    ],
)
def test_direction_column_overrides_the_suffix(read_file, name, text, directed):
    [pattern] = read_file(name, text)
    assert to_networkx(pattern).is_directed() == directed
    assert list_edges(pattern) == PATH


def test_quoted_field_may_contain_delimiters_comments_and_line_breaks(read_file):
    [pattern] = read_file("g.arcs", 'a,b,x;y\nb,c,"p\n\n# q\n---"\nc,d,')
    assert list_edges(pattern) == [("a", "b", "x;y"), ("b", "c", "p\n\n# q\n---"), ("c", "d", None)]


def test_networkx_edge_list_with_tuple_vertices_and_numpy_values(read_file):
    graph = nx.grid_2d_graph(2, 3)
    nx.set_edge_attributes(graph, np.float64(0.25), "weight")
    nx.set_edge_attributes(graph, np.int64(7), "label")
    [pattern] = read_file("g.edgelist", "\n".join(nx.generate_edgelist(graph)))
    assert isomorphism(pattern, from_networkx(graph))


@pytest.mark.parametrize(("field", "value", "label"), [("pattern", "", None), ("real", " 0.5", "0.5")])
def test_matrix_market_size_row_is_not_an_edge(read_file, field, value, label):
    text = f"%%MatrixMarket matrix coordinate {field} general\n% note\n5 5 2\n1 2{value}\n2 3{value}\n"
    assert list_edges(*read_file("g.arcs", text)) == [("1", "2", label), ("2", "3", label)]


CELLS = join_fragments([*'ab1 ,;|\t"#%-\n', "é", "---"], min_size=1).map(str.strip).filter(bool)


@allow_shared_fixtures
@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=5, unique=True), st.sampled_from(",;\t|")
)
def test_csv_writer_output_reads_back(read_file, rows, delimiter):
    output = io.StringIO()
    writer = csv.writer(output, delimiter=delimiter, quoting=csv.QUOTE_ALL)
    writer.writerows([("source", "target", "label"), *rows])
    assert list_edges(*read_file("g.arcs", output.getvalue())) == sorted(rows, key=str)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Roads of Wales\na b\nb c\n", {}, "g.edges:1: .* title"),
        ("a b\nb c d e\nc a\n", {}, "g.edges:2: expected 2 fields"),
        ("New York San Jose\na b\nb c\n", {}, "g.edges:1: .*--header"),
        ("a ~> b\nb ~> c\n", {}, "g.edges:1: a direction must be"),
        ("- a b\n- b c\n", {}, "list marker"),
        ("Network 1\n1 2\n2 3\n", {}, "g.edges:1: .*--header"),
        ("a\nb\n", {}, "two vertices"),
        ("a,b\nc\nb,c\n", {}, "g.edges:2: an edge needs two vertices"),
        ("a b 1 2\nb c 3 4\n", {}, "4 columns; .*--columns"),
        ("who,does,whom\na,x,b\n", {"header": True}, "3 columns; .*--columns"),
        ("from,to\na,b\nb,c,d\n", {}, "g.edges:3: expected 2 fields"),
        ("from,to\na,b\nfrom,to\nb,c\n", {"header": True}, "g.edges:3: this row repeats the header"),
        ("a -> b\nb -- c\n", {}, "g.edges:2: .*both directed and undirected"),
        ("from,to,direction\na,b,north\n", {}, "g.edges:2: a direction must be .*'north'"),
        ('a,b\nb,"c\nc,d\n', {}, "g.edges:2: a quoted field is not closed"),
        ("a b {'label': [1]}\n", {}, "g.edges:1: .*literal label"),
        ("from,to\na,b\n", {"columns": "from,too"}, "g.edges:1: --columns names 'too'"),
        ("a b\n", {"columns": "1"}, "--columns must be a source, a target"),
        ("a b\n", {"columns": "1,2,5"}, "--columns .*5"),
        ("from,to,kind\na,b,x\n", {"edge_label": "knid"}, "--edge-label must be one of .*'knid'"),
        ("# nothing\n", {}, "no pattern"),
    ],
)
def test_error_names_its_cause(read_file, text, options, message):
    with pytest.raises(BadInput, match=message):
        read_file("g.edges", text, **options)
