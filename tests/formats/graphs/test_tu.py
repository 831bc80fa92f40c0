import pytest

from netcat import BadInput, read_patterns, to_networkx
from tests.formats.helpers import get_vertex_labels, list_edges


@pytest.fixture
def write_data_set(write_file):
    def write_files(is_symmetric=False, **replacements):
        texts = {
            "A": "1, 2\n4, 4\n" + "2, 1\n" * is_symmetric,
            "edge_labels": "7\n8\n" + "7\n" * is_symmetric,
            "graph_indicator": "1\r\n1\r\n1\r\n2\r\n\r\n",
            "node_labels": "0\n1\n0\n1",
            "graph_labels": "1\n-1\n",
        }
        paths = [write_file(f"SET_{name}.txt", text) for name, text in (texts | replacements).items()]
        return paths[0].parent

    return write_files


@pytest.mark.parametrize("is_symmetric", [True, False])
def test_directory_is_read_as_its_graphs(write_data_set, is_symmetric, caplog):
    first, second = read_patterns(write_data_set(is_symmetric))
    assert to_networkx(first).is_directed() != is_symmetric
    assert get_vertex_labels(first) == {1: 0, 2: 1, 3: 0}
    assert (list_edges(first), list_edges(second)) == ([(1, 2, 7)], [(4, 4, 8)])
    [message] = caplog.messages
    assert "SET_graph_labels.txt: skipped" in message


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n1;2\n4;4\n",
        "# saved\n1 2.0\n4e0 4\n",
        "\ufeff1\t2,\n4\t4,\n,,\n",
        '```\n"1","2"\n"4","4"\n```\n',
    ],
)
def test_adjacency_file_may_be_saved_by_a_spreadsheet(write_data_set, text):
    expected = read_patterns(write_data_set())
    assert read_patterns(write_data_set(A=text)) == expected


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ({"node_labels": "0\n"}, "each of 4 nodes"),
        ({"A": "1, x\n"}, "A.txt:1"),
        ({"A": "1, 2\n1, 4\n"}, "one graph.*got 1, 4"),
        ({"A": ""}, "A.txt: there is no edge"),
    ],
)
def test_error_names_its_cause(write_data_set, replacements, message):
    with pytest.raises(BadInput, match=message):
        read_patterns(write_data_set(**replacements))
